/* What any replay is asked, and what it finds. */
#ifndef FRAGTUNE_TUNER_REPLAY_ENGINE_RESULT_H
#define FRAGTUNE_TUNER_REPLAY_ENGINE_RESULT_H

#include <stdatomic.h>

#include "common/settings.h"
#include "runtime/balance/plan.h"

typedef struct {
    ft_settings settings;
    uint64_t seed; /* of the noise, and of when sleeping threads happen to wake */
    double noise;  /* each fragment's time varies by up to this share; their sum does not */
    const atomic_bool *cancel; /* may be NULL; once it is true, the replay fails at once */
} ft_replay_options;

/* Where the workers' time went, as means over the workers. These add up to the elapsed time. */
typedef struct {
    double work_s;     /* in fragments */
    double program_s;  /* in the program itself, outside its waits */
    double idle_s;     /* with nothing to run and nothing on the way */
    double transfer_s; /* copying data, or idle while data was on the way */
    double overhead_s; /* the balancer's and the runtime's: messages, plans, scheduling */
} ft_time_split;

typedef struct {
    double elapsed_s; /* from the first put or spawn to the end of the last phase */
    double whole_s;   /* with the program's start-up and ending, as recorded: what a job pays for */
    ft_time_split split;
    int workers; /* of a rank: without a helper thread, one whatever the settings say */
    /* The threshold, if that accounts for most of the idle time; otherwise the balancer's most
     * frequent other reason not to move, or FT_REASON_MOVED for none. */
    ft_reason refusal;
    uint64_t fragments;
    uint64_t migrations;
    uint64_t sent_bytes;
    uint64_t messages;
} ft_replay_result;

/* Adds the time of a long run's gaps, which is spent as that of the replayed phases is. */
static inline void ft_result_add_gaps(ft_replay_result *result, double gaps_s)
{
    if (gaps_s == 0 || !(result->elapsed_s > 0)) {
        return;
    }
    const double scale = 1 + gaps_s / result->elapsed_s;
    const ft_time_split split = result->split;
    result->split =
        (ft_time_split){scale * split.work_s, scale * split.program_s, scale * split.idle_s,
                        scale * split.transfer_s, scale * split.overhead_s};
    result->elapsed_s += gaps_s;
    result->whole_s += gaps_s;
    result->migrations = (uint64_t)(scale * (double)result->migrations);
    result->sent_bytes = (uint64_t)(scale * (double)result->sent_bytes);
}

#endif

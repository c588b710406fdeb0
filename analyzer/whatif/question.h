/* A change to a plain program or its machine, and how long the run would then take. */
#ifndef FT_ANALYZER_WHATIF_QUESTION_H
#define FT_ANALYZER_WHATIF_QUESTION_H

#include <math.h>
#include <stdatomic.h>

#include "analyzer/whatif/program.h"
#include "common/clock.h"

#define FT_LEAST_SPEEDUP 1e-3

enum {
    FT_MOST_CHANGES = 16
};

/* Evens some work out over the ranks in each step, or makes it faster. */
typedef struct {
    const char *name; /* as ft_find_work takes it */
    bool balances;
    double speedup; /* unless it balances */
} ft_work_change;

/* A zeroed question changes nothing. */
typedef struct {
    ft_work_change changes[FT_MOST_CHANGES];
    size_t change_count;
    bool has_ideal_network;
    bool has_latency;
    double latency_s;
    double bytes_per_s; /* 0: as recorded */
    double eager_bytes; /* up to this size, a message leaves before its receive; 0: as recorded */
    bool shares_link;   /* all ranks queue for that bandwidth, and not each for its own */
    const atomic_bool *cancel; /* may be NULL */
} ft_question;

/* Its memory grows with the threads, the messages in flight and, to balance, the steps. */
int ft_answer(const ft_plain_program *program, const ft_question *question, double *elapsed_s,
              ft_error *error);

/* How far a real run may lie from an answer, either way: 3% for the noise between runs, and a share
 * of the change that grows as less of the run is in detail. */
static inline double ft_answer_doubt_s(const ft_plain_program *program, double elapsed_s)
{
    const double change_s = fabs(elapsed_s - ft_seconds(program->run->elapsed_ns));
    return 0.03 * elapsed_s + (0.2 - 0.1 * program->run->coverage) * change_s;
}

#endif

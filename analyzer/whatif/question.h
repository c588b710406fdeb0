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
    const char *name; /* "all", a region or a function */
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

static inline bool ft_changes_anything(const ft_question *question)
{
    return question->change_count > 0 || question->has_ideal_network || question->has_latency ||
           question->bytes_per_s > 0 || question->eager_bytes > 0;
}

typedef struct {
    double elapsed_s;
    double doubt_s;          /* how far a real run may lie from that, either way */
    bool balance_is_harmful; /* so the time is that without it */
} ft_answered_time;

/* Its memory grows with the threads and the messages in flight. */
int ft_answer_with_doubt(const ft_plain_program *program, const ft_question *question,
                         ft_answered_time *estimate, ft_error *error);
int ft_answer(const ft_plain_program *program, const ft_question *question, double *elapsed_s,
              ft_error *error);

/* The doubt in any answer: 3% for the noise between runs, and a tenth of the change. */
static inline double ft_least_doubt_s(const ft_plain_program *program, double elapsed_s)
{
    return 0.03 * elapsed_s + 0.1 * fabs(elapsed_s - ft_seconds(program->run->elapsed_ns));
}

#endif

/* What a replay of a plain program needs of its profile, beside the calls themselves. */
#ifndef FT_ANALYZER_WHATIF_PROGRAM_H
#define FT_ANALYZER_WHATIF_PROGRAM_H

#include "analyzer/profile/stacks.h"
#include "analyzer/whatif/stream.h"
#include "common/keyed.h"

typedef struct {
    uint32_t rank;
    uint32_t thread;
    int64_t first_row;
    int64_t end_row;
    bool only_listens; /* so it can take no work */
} ft_program_thread;

/* The samples of one rank at one frame, in computations of one group and about one length. */
typedef struct {
    uint32_t rank;
    uint32_t group; /* FT_NONE in a gap */
    uint32_t place; /* the class of that length, or in a gap its period */
    uint32_t frame;
    uint32_t count;
    double time_ns;
} ft_sampled_time;

/* Where a long run holds only sums: its first and last step, or else nanosecond. */
typedef struct {
    int64_t first;
    int64_t last;
} ft_program_gap;

typedef struct {
    const ft_profile *profile; /* borrowed */
    const ft_profile_run *run;
    ft_stacks stacks;
    FT_ARRAY(ft_program_thread) threads;
    FT_ARRAY(ft_sampled_time) samples; /* by rank, group and place */
    FT_ARRAY(ft_program_gap) gaps;
    bool gaps_are_steps;
    double hidden_ns; /* the imbalance that the gaps' sums do not show */
    char **regions;   /* by group: its name, if it is a region */
    bool *is_master;  /* by rank: it computes little, and waits in calls of its own */
    uint32_t masters;
    bool has_idle_master; /* with under a twentieth of the most work */
    bool has_side_work;   /* much of it, in other threads and other functions than the callers' */
    bool has_wildcards; /* a change could alter which messages meet, which a replay cannot follow */
    bool has_one_sided; /* whose bytes a replay does not see */
    double latency_s;   /* as recorded, or usual figures */
    double bytes_per_s;
} ft_plain_program;

#define FT_USUAL_LATENCY_S 1e-6
#define FT_USUAL_BYTES_PER_S 5e9

/* Free the result even on failure. */
int ft_plain_program_read(const ft_profile *profile, ft_plain_program *program, ft_error *error);
/* The same without the samples, which only a question about a function needs. */
int ft_plain_program_read_calls(const ft_profile *profile, ft_plain_program *program,
                                ft_error *error);
void ft_plain_program_free(ft_plain_program *program);

/* A run's periods are in turn a stretch in detail and a gap, so the gaps' are odd. */
static inline size_t ft_period_count(const ft_plain_program *program)
{
    return 2 * program->gaps.count + 2;
}

uint32_t ft_period_at(const ft_plain_program *program, uint32_t step, int64_t time_ns);

/* `start_ns` is when the call's computation began in the recording. */
static inline uint32_t ft_period_of(const ft_plain_program *program, const ft_streamed_call *call,
                                    int64_t start_ns)
{
    return program->gaps.count == 0
               ? 0
               : ft_period_at(program, call->step, start_ns + call->useful_ns / 2) |
                     ((call->flags & FT_CALL_IS_GAP) != 0);
}

/* Four classes to each doubling. */
static inline uint32_t ft_length_class(int64_t length_ns)
{
    const uint64_t length = (uint64_t)length_ns | 4;
    const uint32_t shift = 61 - (uint32_t)__builtin_clzll(length);
    return 4 * shift + (uint32_t)(length >> shift & 3);
}

#endif

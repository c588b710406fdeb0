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
} ft_program_thread;

/* The samples of one rank in one group at one frame. */
typedef struct {
    uint32_t rank;
    uint32_t group;
    uint32_t frame;
    double time_ns;
} ft_sampled_time;

/* A part of a long run that is held in detail, and how many times a change in it counts. */
typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    double times;
} ft_program_stretch;

typedef struct {
    const ft_profile *profile; /* borrowed */
    const ft_profile_run *run;
    ft_stacks stacks;
    FT_ARRAY(ft_program_thread) threads;
    FT_ARRAY(ft_sampled_time) samples;
    FT_ARRAY(ft_program_stretch) stretches; /* none if all of the run is in detail */
    char **regions;                         /* by group: its name, if it is a region */
    uint32_t steps;
    bool has_wildcards; /* a change could alter which messages meet, which a replay cannot follow */
    bool has_one_sided; /* whose bytes a replay does not see */
    double latency_s;   /* as recorded, or usual figures */
    double bytes_per_s;
} ft_plain_program;

#define FT_USUAL_LATENCY_S 1e-6
#define FT_USUAL_BYTES_PER_S 5e9

/* Free the result even on failure. */
int ft_plain_program_read(const ft_profile *profile, ft_plain_program *program, ft_error *error);
void ft_plain_program_free(ft_plain_program *program);

/* The share that some work has of the computations in each group. */
typedef struct {
    bool is_all;
    FT_KEYED(double) by_rank; /* by rank and group */
    double *overall;          /* by group */
} ft_work_shares;

/* `name` is "all", a region, or a function with all that it calls; namespaces may be left out. One
 * that matches nothing fails with the nearest names. Free the result even on failure. */
int ft_find_work(const ft_plain_program *program, const char *name, ft_work_shares *shares,
                 ft_error *error);
void ft_work_shares_free(ft_work_shares *shares);

static inline double ft_work_share(const ft_work_shares *shares, uint32_t rank, uint32_t group)
{
    const uint64_t *found =
        shares->is_all ? NULL : ft_id_map_find(&shares->by_rank.by_key, ft_pair_key(rank, group));
    return found ? shares->by_rank.items[*found] : shares->is_all;
}

#endif

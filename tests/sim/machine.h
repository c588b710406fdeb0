/* Runs a program on one core per rank under a virtual clock, with messages delayed at random, and
 * checks what must hold of every run: each fragment runs at most once, after its inputs and with
 * the right ones; none moves more than four times; all ranks end each phase alike, with nothing in
 * flight; and data is freed when it should be, and no sooner. */
#ifndef FRAGTUNE_TESTS_SIM_MACHINE_H
#define FRAGTUNE_TESTS_SIM_MACHINE_H

#include "tests/sim/program.h"

typedef struct {
    int rank_count;
    ft_settings settings;
    bool has_helper;
    double latency_s;
    double bandwidth_bytes_per_s; /* of one link that all ranks share */
    double bandwidth_error;       /* the cores are told that it is 1 + this times as fast */
    double jitter_s;              /* the scale of a random delay, by which messages overtake */
    uint64_t seed;
    uint64_t window_bytes; /* these two as in ft_core_config */
    size_t archive_names;
    int slow_rank;
    double extra_slowness;  /* that rank takes 1 + this times as long */
    int rank_lacking_group; /* unless 0, this rank does not register the last group */
    int rank_of_odd_digest; /* likewise */
} sim_options;

typedef struct {
    int runs;
    int rank;
    int moves;
    int deliveries;
    double start_s;
    double end_s;
} sim_trace;

typedef struct {
    char violation[256]; /* the first rule broken; empty if none was */
    ft_outcome outcome;  /* of the first phase that failed */
    int failed_phases;
    double elapsed_s;
    uint64_t steps;           /* how often a rank was woken */
    uint64_t repeated_moves;  /* of fragments that had moved before */
    uint64_t peak_live_bytes; /* of data that some rank or message held */
    ft_core_counters totals;  /* over the ranks; data_entries as the run ended */
    sim_trace *traces;        /* for each task */
} sim_result;

/* Central and refine with threshold 0 and ratio 0.1, on a fast and steady network. */
sim_options sim_default_options(int rank_count);
sim_options sim_random_options(ft_random *random);

/* A run goes on after a failed phase, unless later phases rely on kept data. */
sim_result sim_run(const sim_program *program, const sim_options *options);
void sim_result_free(sim_result *result);

/* Seeds FRAGTUNE_SIM_FIRST_SEED (default 1) onwards, FRAGTUNE_SIM_SEEDS of them. */
typedef struct {
    uint64_t first;
    uint64_t end;
} sim_seeds;

sim_seeds sim_seed_range(uint64_t default_count);

#endif

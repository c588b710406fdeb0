/* The programs on which the balancers' quality is judged. Unless said otherwise, all is born on
 * rank 0. */
#ifndef FRAGTUNE_TESTS_SIM_WORKLOADS_H
#define FRAGTUNE_TESTS_SIM_WORKLOADS_H

#include "tests/sim/machine.h"

/* 10 by 10 blocks of 64 kB: 1,000 products and 100 sums, 60.43 s in all. */
sim_program sim_matrix_product(void);

/* 40 row blocks of 500 kB, each updated in each of 40 steps; 6.19 s in all. */
sim_program sim_diagonal_form(void);

/* A binary tree of spawns whose leaves do the work, at uneven depths. */
sim_program sim_recursion(int depth, double leaf_s);

/* Maps of 128 batches a rank. A stretch of a quarter of one rank's batches holds nearly all the
 * work, and moves on by `drift` batches in each phase. */
sim_program sim_hot_spot(int rank_count, int phase_count, double phase_work_s, int drift);

/* Maps of 8 items a rank that take next to no time, but for as many as there are ranks, which take
 * a second each. Those lie together, and somewhere else in each phase. */
sim_program sim_jumping_spot(int rank_count, int phase_count);

double sim_work_s(const sim_program *program);

/* One link of 1 Gbit/s, and the study's settings of 0.5 s and 0.1. */
sim_options sim_slow_link_options(int rank_count);

#endif

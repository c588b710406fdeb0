/*
 * Traces of a made-up run whose every time is known. In each step the last rank computes for 9 ms
 * and the others for 3 ms; in step 3 the last rank takes 19 ms. All then meet in MPI_Allreduce,
 * which ends 0.8 ms later, and pass a message round a ring in 0.2 ms: 1,000 bytes from rank 0,
 * 2,000 from rank 1, and so on. So a step takes 10 ms, and step 3 takes 20 ms.
 */
#ifndef FRAGTUNE_TESTS_UNIT_LOPSIDED_RUN_H
#define FRAGTUNE_TESTS_UNIT_LOPSIDED_RUN_H

#include <stdint.h>

#include "common/error.h"

enum {
    LOPSIDED_WORST_STEP = 3
};

/* Rank r runs on host node(r / 4). Its computation is a region of that name,
 * unless that is NULL. */
int lopsided_run_write(const char *folder, uint32_t ranks, uint32_t steps, const char *region,
                       ft_error *error);

#endif

/* Makes chosen allocations of the code under test fail. The simulations are linked with malloc,
 * calloc and realloc wrapped. */
#ifndef FRAGTUNE_TESTS_SIM_ALLOCATION_H
#define FRAGTUNE_TESTS_SIM_ALLOCATION_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    bool watching; /* only then are allocations counted, or failed */
    uint64_t count;
    uint64_t first_failing; /* by its number, from 0 */
    uint64_t failing_count;
} sim_allocation_state;

extern sim_allocation_state sim_allocations;

#endif

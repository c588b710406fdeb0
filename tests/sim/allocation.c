#include "tests/sim/allocation.h"

#include <stddef.h>

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *old, size_t size);
void *__wrap_malloc(size_t size);
void *__wrap_calloc(size_t count, size_t size);
void *__wrap_realloc(void *old, size_t size);

sim_allocation_state sim_allocations;

static bool fails(void)
{
    if (!sim_allocations.watching) {
        return false;
    }
    uint64_t number = sim_allocations.count++;
    return number >= sim_allocations.first_failing &&
           number - sim_allocations.first_failing < sim_allocations.failing_count;
}

void *__wrap_malloc(size_t size)
{
    return fails() ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return fails() ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *old, size_t size)
{
    return fails() ? NULL : __real_realloc(old, size);
}

/* Counts the heap blocks of the objects that are linked with --wrap, and can refuse one. */
#ifndef FRAGTUNE_TESTS_MPI_RUNTIME_ALLOCATIONS_H
#define FRAGTUNE_TESTS_MPI_RUNTIME_ALLOCATIONS_H

long allocations_live(void);

/* Makes the allocation fail that follows `count` more; none if `count` is negative. */
void allocations_fail_after(long count);

#endif

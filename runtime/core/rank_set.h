/* A set of ranks that costs no allocation while they are all below 63. Start from {0}. */
#ifndef FRAGTUNE_RUNTIME_CORE_RANK_SET_H
#define FRAGTUNE_RUNTIME_CORE_RANK_SET_H

#include <stdbool.h>
#include <stdint.h>

/* Odd: a bit for each rank, above the lowest. Even: empty, or the address of a sorted list. */
typedef union {
    uintptr_t bits;
    struct ft_rank_list *list;
} ft_rank_set;

/* Returns -1, with the set unchanged, when out of memory. */
int ft_rank_set_add(ft_rank_set *set, int rank);
bool ft_rank_set_has(ft_rank_set set, int rank);
/* The lowest member that is at least `rank`, or -1. */
int ft_rank_set_next(ft_rank_set set, int rank);
void ft_rank_set_clear(ft_rank_set *set);

static inline bool ft_rank_set_is_empty(ft_rank_set set)
{
    return set.bits == 0;
}

#endif

/* A set of ranks that costs no allocation while they are all below 63. Start from {0}. */
#ifndef FRAGTUNE_COMMON_RANK_SET_H
#define FRAGTUNE_COMMON_RANK_SET_H

#include <stdbool.h>
#include <stdint.h>

/* Odd: a bit for each rank, above the lowest. Even: empty, or the address of a sorted list of
 * the 64-rank words that have a member. */
typedef union {
    uintptr_t bits;
    struct ft_rank_list *list;
} ft_rank_set;

/* These return -1, with the set unchanged, when out of memory. */
int ft_rank_set_add(ft_rank_set *set, int rank);
int ft_rank_set_unite(ft_rank_set *set, ft_rank_set more);

int ft_rank_set_count(ft_rank_set set);
/* The lowest member that is at least `rank`, or -1. */
int ft_rank_set_next(ft_rank_set set, int rank);
void ft_rank_set_clear(ft_rank_set *set);

static inline bool ft_rank_set_has(ft_rank_set set, int rank)
{
    return ft_rank_set_next(set, rank) == rank;
}

static inline bool ft_rank_set_is_empty(ft_rank_set set)
{
    return set.bits == 0;
}

#endif

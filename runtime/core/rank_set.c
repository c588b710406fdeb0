#include "runtime/core/rank_set.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
    INLINE_RANKS = sizeof(uintptr_t) * CHAR_BIT - 1
};

typedef struct ft_rank_list {
    int count;
    int capacity;
    int ranks[];
} ft_rank_list;

static bool is_list(ft_rank_set set)
{
    return set.bits != 0 && (set.bits & 1) == 0;
}

/* The place of the first member that is at least `rank`. */
static int place_of(const ft_rank_list *list, int rank)
{
    int low = 0;
    int high = list->count;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (list->ranks[middle] < rank) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

int ft_rank_set_next(ft_rank_set set, int rank)
{
    if (is_list(set)) {
        int place = place_of(set.list, rank);
        return place < set.list->count ? set.list->ranks[place] : -1;
    }
    uintptr_t rest = rank < INLINE_RANKS ? set.bits >> (rank + 1) : 0;
    return rest ? rank + __builtin_ctzll(rest) : -1;
}

bool ft_rank_set_has(ft_rank_set set, int rank)
{
    return ft_rank_set_next(set, rank) == rank;
}

/* Turns the set into a list with room for one more. */
static int widen(ft_rank_set *set)
{
    int count = is_list(*set) ? set->list->count : __builtin_popcountll(set->bits >> 1);
    int capacity = 2 * count + 4;
    ft_rank_list *list = malloc(sizeof *list + (size_t)capacity * sizeof(int));
    if (!list) {
        return -1;
    }
    list->count = 0;
    list->capacity = capacity;
    for (int rank = ft_rank_set_next(*set, 0); rank >= 0; rank = ft_rank_set_next(*set, rank + 1)) {
        list->ranks[list->count++] = rank;
    }
    ft_rank_set_clear(set);
    set->list = list;
    return 0;
}

int ft_rank_set_add(ft_rank_set *set, int rank)
{
    if (!is_list(*set) && rank < INLINE_RANKS) {
        set->bits |= (uintptr_t)2 << rank | 1;
        return 0;
    }
    if (ft_rank_set_has(*set, rank)) {
        return 0;
    }
    if ((!is_list(*set) || set->list->count == set->list->capacity) && widen(set) != 0) {
        return -1;
    }
    ft_rank_list *list = set->list;
    int place = place_of(list, rank);
    memmove(&list->ranks[place + 1], &list->ranks[place],
            (size_t)(list->count++ - place) * sizeof(int));
    list->ranks[place] = rank;
    return 0;
}

void ft_rank_set_clear(ft_rank_set *set)
{
    if (is_list(*set)) {
        free(set->list);
    }
    set->bits = 0;
}

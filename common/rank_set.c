#include "common/rank_set.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
    INLINE_RANKS = sizeof(uintptr_t) * CHAR_BIT - 1
};

/* The members from 64 * index on; never empty. */
typedef struct {
    uint64_t bits;
    int index;
} rank_word;

typedef struct ft_rank_list {
    int count;
    int capacity;
    rank_word words[];
} ft_rank_list;

static bool is_list(ft_rank_set set)
{
    return set.bits != 0 && (set.bits & 1) == 0;
}

/* The place of the first word whose index is at least this. */
static int place_of(const ft_rank_list *list, int index)
{
    int low = 0;
    int high = list->count;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (list->words[middle].index < index) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

int ft_rank_set_next(ft_rank_set set, int rank)
{
    if (!is_list(set)) {
        uintptr_t rest = rank < INLINE_RANKS ? set.bits >> (rank + 1) : 0;
        return rest ? rank + __builtin_ctzll(rest) : -1;
    }
    for (int place = place_of(set.list, rank / 64); place < set.list->count; place++) {
        rank_word word = set.list->words[place];
        word.bits &= word.index == rank / 64 ? UINT64_MAX << rank % 64 : UINT64_MAX;
        if (word.bits) {
            return 64 * word.index + __builtin_ctzll(word.bits);
        }
    }
    return -1;
}

int ft_rank_set_count(ft_rank_set set)
{
    int count = is_list(set) ? 0 : __builtin_popcountll(set.bits >> 1);
    for (int i = 0; is_list(set) && i < set.list->count; i++) {
        count += __builtin_popcountll(set.list->words[i].bits);
    }
    return count;
}

/* Makes the set a list with room for `more` words. */
static int reserve(ft_rank_set *set, int more)
{
    ft_rank_list *old = is_list(*set) ? set->list : NULL;
    int count = old ? old->count : set->bits != 0;
    if (old && count + more <= old->capacity) {
        return 0;
    }
    int capacity = 2 * count + more;
    ft_rank_list *list = realloc(old, sizeof *list + (size_t)capacity * sizeof(rank_word));
    if (!list) {
        return -1;
    }
    if (!old) {
        list->words[0] = (rank_word){set->bits >> 1, 0};
    }
    list->count = count;
    list->capacity = capacity;
    set->list = list;
    return 0;
}

static int add_words(ft_rank_set *set, const rank_word *words, int count)
{
    if (reserve(set, count) != 0) {
        return -1;
    }
    ft_rank_list *list = set->list;
    rank_word *place = &list->words[place_of(list, words[0].index)];
    for (int i = 0; i < count; i++) {
        const rank_word *end = &list->words[list->count];
        while (place < end && place->index < words[i].index) {
            place++;
        }
        if (place < end && place->index == words[i].index) {
            place->bits |= words[i].bits;
        } else {
            memmove(place + 1, place, (size_t)(end - place) * sizeof *place);
            *place = words[i];
            list->count++;
        }
    }
    return 0;
}

int ft_rank_set_add(ft_rank_set *set, int rank)
{
    if (!is_list(*set) && rank < INLINE_RANKS) {
        set->bits |= (uintptr_t)2 << rank | 1;
        return 0;
    }
    return add_words(set, &(rank_word){UINT64_C(1) << rank % 64, rank / 64}, 1);
}

int ft_rank_set_unite(ft_rank_set *set, ft_rank_set more)
{
    if (is_list(more)) {
        return add_words(set, more.list->words, more.list->count);
    }
    if (is_list(*set)) {
        return more.bits ? add_words(set, &(rank_word){more.bits >> 1, 0}, 1) : 0;
    }
    set->bits |= more.bits;
    return 0;
}

void ft_rank_set_clear(ft_rank_set *set)
{
    if (is_list(*set)) {
        free(set->list);
    }
    set->bits = 0;
}

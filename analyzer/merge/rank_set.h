/* A set of ranks, as bits. A rank of a large job has mostly heard only from those near it, so a set
 * keeps the range of words that it uses, and never touches the others. */
#ifndef FRAGTUNE_ANALYZER_MERGE_RANK_SET_H
#define FRAGTUNE_ANALYZER_MERGE_RANK_SET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint32_t first;
    uint32_t end;
    uint64_t words[];
} ft_rank_set;

/* The storage that a set needs, in 64-bit words. */
static inline size_t ft_rank_set_words(size_t ranks)
{
    return sizeof(ft_rank_set) / sizeof(uint64_t) + (ranks + 63) / 64;
}

/* Makes it hold this one rank. */
static inline void ft_rank_set_start(ft_rank_set *set, uint32_t rank)
{
    set->first = rank / 64;
    set->end = set->first + 1;
    set->words[set->first] = UINT64_C(1) << rank % 64;
}

static inline void ft_rank_set_copy(ft_rank_set *set, const ft_rank_set *from)
{
    set->first = from->first;
    set->end = from->end;
    for (size_t word = from->first; word < from->end; word++) {
        set->words[word] = from->words[word];
    }
}

static inline void ft_rank_set_add(ft_rank_set *set, const ft_rank_set *more)
{
    while (set->first > more->first) {
        set->words[--set->first] = 0;
    }
    while (set->end < more->end) {
        set->words[set->end++] = 0;
    }
    for (size_t word = more->first; word < more->end; word++) {
        set->words[word] |= more->words[word];
    }
}

static inline bool ft_rank_set_is_full(const ft_rank_set *set, uint32_t ranks)
{
    uint32_t last = (ranks - 1) / 64;
    bool is_full = set->first == 0 && set->end > last &&
                   set->words[last] == UINT64_MAX >> (63 - (ranks - 1) % 64);
    for (uint32_t word = 0; is_full && word < last; word++) {
        is_full = set->words[word] == UINT64_MAX;
    }
    return is_full;
}

#endif

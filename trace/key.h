/* The name of a data fragment, such as C[i][j],
 * in the form that ranks exchange and traces store. */
#ifndef FRAGTUNE_TRACE_KEY_H
#define FRAGTUNE_TRACE_KEY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    FT_KEY_MAX_INDICES = 4,
    FT_NAME_CAPACITY = 240, /* bytes of a kernel's or a datum's name, with the final NUL */
    FT_KEY_TEXT_CAPACITY = FT_NAME_CAPACITY + FT_KEY_MAX_INDICES * 22,
};

/* Indices past index_count are ignored. The home hint is part of the name: every mention of one
 * data fragment gives the same hint, or none. */
typedef struct {
    uint32_t name;        /* from ft_core_name */
    uint16_t index_count; /* 0 to FT_KEY_MAX_INDICES */
    uint16_t has_home;    /* 0: the home is chosen by hash */
    int64_t home;         /* taken modulo the rank count */
    int64_t index[FT_KEY_MAX_INDICES];
} ft_key;

/* The number that stands for a name on every rank. Never 0. */
uint32_t ft_name_id(const char *text);

/* A 64-bit digest of a key, the same on every rank and in every phase. Never 0. */
uint64_t ft_key_digest(const ft_key *key);

/* Writes "name[3][7]" into `text` and returns it. */
const char *ft_key_format(const ft_key *key, const char *name, char *text, size_t capacity);

/* The rank that a placement or home hint stands for; negative hints wrap around. */
static inline int ft_hint_rank(int64_t hint, int rank_count)
{
    int rank = (int)(hint % rank_count);
    return rank < 0 ? rank + rank_count : rank;
}

/* Reads what ft_key_format wrote. The key has no home. */
void ft_key_parse(const char *text, ft_key *key);

#endif

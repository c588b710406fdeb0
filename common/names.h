/* Interned strings: each distinct name gets the next index from 0. A zeroed table is empty. */
#ifndef FRAGTUNE_COMMON_NAMES_H
#define FRAGTUNE_COMMON_NAMES_H

#include <stdbool.h>
#include <stdint.h>

#include "common/array.h"
#include "common/id_map.h"

typedef struct ft_names {
    FT_ARRAY(char *) texts; /* by index; each stays at its address until the table is freed */
    ft_id_map index_by_hash;
} ft_names;

/* Gives the name's index, copying the name in if it is new. Returns -1 when out of memory. */
int ft_names_intern(ft_names *names, const char *name, uint32_t *index);

bool ft_names_find(const ft_names *names, const char *name, uint32_t *index);

void ft_names_free(ft_names *names);

#endif

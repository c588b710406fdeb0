/* Ranges of addresses, sorted for search. libdw's own searches go through every symbol or entry,
 * which takes minutes for the thousands of places that samples fall on. */
#ifndef FRAGTUNE_ANALYZER_SYMBOLS_EXTENTS_H
#define FRAGTUNE_ANALYZER_SYMBOLS_EXTENTS_H

#include "common/array.h"

#include <elfutils/libdw.h>

typedef struct {
    uint64_t start;
    uint64_t end;
    const char *name; /* of a symbol */
    Dwarf_Die entry;  /* of a unit or a function */
} ft_extent;

typedef FT_ARRAY(ft_extent) ft_extents;

/* Adds each range of an entry. An extent that memory does not suffice for is left out. */
void ft_extents_add_entry(ft_extents *extents, Dwarf_Die *entry);

/* Once all are in. Of several names for one function, the plainest will be found. */
void ft_extents_sort(ft_extents *extents);

ft_extent *ft_extents_find(const ft_extents *extents, uint64_t address); /* or NULL */

#endif

/* Finds source lines and inlined functions in a binary's debug information. */
#ifndef FRAGTUNE_ANALYZER_SYMBOLS_SOURCE_H
#define FRAGTUNE_ANALYZER_SYMBOLS_SOURCE_H

#include "analyzer/symbols/binary.h"
#include "analyzer/symbols/symbols.h"
#include "common/keyed.h"

/* It starts as zeros, and is filled as it is asked. */
typedef struct {
    bool is_listed;
    ft_extents units;
    FT_KEYED(ft_extents) functions; /* by unit */
} ft_source_index;

/* Improves places[0], which has what the symbols tell, and adds the functions inlined into it.
 * Returns the number of places. */
size_t ft_source_find(ft_source_index *index, const ft_binary *binary, uint64_t address,
                      ft_place places[static FT_MOST_INLINED]);

void ft_source_index_free(ft_source_index *index);

#endif

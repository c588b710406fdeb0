/* An executable or a library, opened with elfutils. */
#ifndef FRAGTUNE_ANALYZER_SYMBOLS_BINARY_H
#define FRAGTUNE_ANALYZER_SYMBOLS_BINARY_H

#include "analyzer/symbols/extents.h"

#include <elfutils/libdwfl.h>
#include <stdbool.h>

typedef struct {
    Dwfl *session;
    Dwfl_Module *file;
    ft_extents symbols;
} ft_binary;

/* False if it is missing, or is another build than `build_id` (in hex, or ""). Close it anyway. */
bool ft_binary_open(ft_binary *binary, const char *path, const char *build_id);
void ft_binary_close(ft_binary *binary);

/* Where the function that holds the address starts, and its symbol or NULL. A stripped file still
 * tells the start, in its tables for exceptions. */
uint64_t ft_binary_function(const ft_binary *binary, uint64_t address, const char **symbol);

/* Whether the linker put the code there, to jump into another library. */
bool ft_binary_is_stub(const ft_binary *binary, uint64_t address);

#endif

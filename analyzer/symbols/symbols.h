/* Names a place in a program: the function from the ELF file's symbols, demangled, and the file
 * and line from its debug information, if it has some. Only local files are read. */
#ifndef FRAGTUNE_ANALYZER_SYMBOLS_SYMBOLS_H
#define FRAGTUNE_ANALYZER_SYMBOLS_SYMBOLS_H

#include <stdbool.h>
#include <stdint.h>

/* Keeps each module open that it has been asked about. */
typedef struct ft_symbols ft_symbols;

typedef struct {
    char function[256]; /* without its parameters; "" if unknown */
    char location[256]; /* "file.c:12", or else "module+0x1a2b" */
    /* The module is missing or is another build, and no earlier place has said so. */
    bool is_first_mismatch;
} ft_place;

ft_symbols *ft_symbols_create(void); /* NULL when out of memory */
void ft_symbols_destroy(ft_symbols *symbols);

/* `build_id` is in hex, or "" if unknown. `offset` is a return address as the ELF file numbers
 * them. Whatever cannot be found out is left out. */
void ft_symbols_find(ft_symbols *symbols, const char *module, const char *build_id, uint64_t offset,
                     ft_place *place);

#endif

/* Names the places in a program, from its ELF files' symbols and from their debug information, if
 * they have some or a separate file holds it. Only local files are read. */
#ifndef FRAGTUNE_ANALYZER_SYMBOLS_SYMBOLS_H
#define FRAGTUNE_ANALYZER_SYMBOLS_SYMBOLS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    FT_MOST_INLINED = 24
};

/* Keeps each module open that it has been asked about. */
typedef struct ft_symbols ft_symbols;

typedef struct {
    char function[256];    /* without its parameters; "" if unknown */
    char location[256];    /* "file.c:12", or else "module+0x1a2b" */
    char declaration[256]; /* where the function begins, in the same way */
    bool has_line;
    /* It is part of the C, C++, Fortran, OpenMP or MPI library or of Python's interpreter, or
     * inlined from a system header. */
    bool is_system;
    /* The module is missing or is another build, and no earlier place has said so. */
    bool is_first_mismatch;
} ft_place;

ft_symbols *ft_symbols_create(void); /* NULL when out of memory */
void ft_symbols_destroy(ft_symbols *symbols);

/* Gives the function that holds a place, and then those that were inlined into it there, each with
 * its own line. Returns how many: at least one. `build_id` is in hex, or "" if unknown. `offset` is
 * a return address as the ELF file numbers them. Whatever cannot be found out is left out. */
size_t ft_symbols_find_inlined(ft_symbols *symbols, const char *module, const char *build_id,
                               uint64_t offset, ft_place places[static FT_MOST_INLINED]);

/* The same, but only the innermost function. */
void ft_symbols_find(ft_symbols *symbols, const char *module, const char *build_id, uint64_t offset,
                     ft_place *place);

/* Whether Python's frames in this file are those of its own library, or of a numerical one. */
bool ft_is_python_library(const char *path);

/* Whether native code that Python has called is a library's rather than the
 * user's own extension. */
bool ft_serves_python(const char *module, const ft_place *place);

#endif

/* Turns the names that compilers give to functions into those of the source. */
#ifndef FRAGTUNE_ANALYZER_SYMBOLS_NAMES_H
#define FRAGTUNE_ANALYZER_SYMBOLS_NAMES_H

#include <stddef.h>

/* Writes the function's name, without its parameters and its result type. */
void ft_name_function(const char *symbol, char *name, size_t size);

#endif

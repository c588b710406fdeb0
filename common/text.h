/* Small operations on NUL-terminated text. */
#ifndef FRAGTUNE_COMMON_TEXT_H
#define FRAGTUNE_COMMON_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#include "common/error.h"

/* Cuts white space, no-break spaces included, off both ends in place, and returns the new start. */
char *ft_text_trim(char *text);

/* Whether the word is in the space-separated list, in any letter case. */
bool ft_text_is_one_of(const char *word, const char *list);

/* A formatted copy that the caller frees; NULL when out of memory. */
char *ft_text_format(const char *format, ...) FT_PRINTF(1, 2);

/* Writes the text so that a POSIX shell reads it as one word, quoting only where needed. */
void ft_text_write_shell_word(FILE *stream, const char *word);

#endif

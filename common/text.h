/* Small operations on NUL-terminated UTF-8 text. */
#ifndef FRAGTUNE_COMMON_TEXT_H
#define FRAGTUNE_COMMON_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "common/error.h"

/* Cuts white space, no-break spaces included, off both ends in place, and returns the new start. */
char *ft_text_trim(char *text);

/* Whether the word is in the space-separated list, in any letter case. */
bool ft_text_is_one_of(const char *word, const char *list);

/* A formatted copy that the caller frees; NULL when out of memory. */
char *ft_text_format(const char *format, ...) FT_PRINTF(1, 2);

enum {
    FT_REPLACEMENT_CHARACTER = 0xfffd
};

/* Decodes one character and steps over it. A byte that is not UTF-8 gives the replacement. */
uint32_t ft_text_next(const char **text);

/*
 * Copies text from outside (a name in a profile, a line of a file) for showing. Control codes,
 * marks that reorder text and bytes that are not UTF-8 become '?'. Text that does not fit is cut
 * between characters. Returns `safe`, which may be `text` itself.
 */
char *ft_text_sanitize(char *safe, size_t size, const char *text);

/* Finds the known word nearest to a misspelt one: start with {.word = ...} and offer each. */
typedef struct ft_suggestion {
    const char *word;
    const char *nearest; /* NULL while no candidate is close enough to be a likely slip */
    size_t distance;
} ft_suggestion;

void ft_suggestion_offer(ft_suggestion *suggestion, const char *candidate);

/* Appends "; did you mean X?" to the message if there is a nearest word. Returns whether it did. */
bool ft_suggestion_append(const ft_suggestion *suggestion, ft_error *error);

/* Finds the word, in any case, among choices that end with NULL. The message lists them. */
int ft_text_choose(const char *word, const char *const *choices, size_t *index, ft_error *error);

/* Writes the text so that a POSIX shell reads it as one word, quoting only where needed. */
void ft_text_write_shell_word(FILE *stream, const char *word);

#endif

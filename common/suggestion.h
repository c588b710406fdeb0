/* Matches a word that a user typed against the known ones, and suggests the nearest. */
#ifndef FRAGTUNE_COMMON_SUGGESTION_H
#define FRAGTUNE_COMMON_SUGGESTION_H

#include <stdbool.h>
#include <stddef.h>

#include "common/error.h"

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

#endif

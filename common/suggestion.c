#include "common/suggestion.h"

#include <ctype.h>
#include <string.h>

#include "common/array.h"

enum {
    LONGEST_SUGGESTED = 64
};

static bool same_letter(char left, char right)
{
    return tolower((unsigned char)left) == tolower((unsigned char)right);
}

/* Insertions, deletions, changes and swaps of neighbours, ignoring case. */
static size_t edit_distance(const char *from, size_t from_length, const char *to, size_t to_length)
{
    size_t cost[LONGEST_SUGGESTED + 1][LONGEST_SUGGESTED + 1] = {{0}};
    for (size_t i = 0; i <= from_length; i++) {
        for (size_t j = 0; j <= to_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            size_t best = cost[i - 1][j - 1] + !same_letter(from[i - 1], to[j - 1]);
            best = FT_MIN(best, FT_MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && same_letter(from[i - 1], to[j - 2]) &&
                same_letter(from[i - 2], to[j - 1])) {
                best = FT_MIN(best, cost[i - 2][j - 2] + 1);
            }
            cost[i][j] = best;
        }
    }
    return cost[from_length][to_length];
}

void ft_suggestion_offer(ft_suggestion *suggestion, const char *candidate)
{
    size_t word_length = strlen(suggestion->word);
    size_t candidate_length = strlen(candidate);
    if (word_length > LONGEST_SUGGESTED || candidate_length > LONGEST_SUGGESTED) {
        return;
    }
    size_t distance = edit_distance(suggestion->word, word_length, candidate, candidate_length);
    bool is_part = word_length >= 3 && strcasestr(candidate, suggestion->word);
    bool is_close = is_part || distance <= (candidate_length + 1) / 3;
    if (is_close && (!suggestion->nearest || distance < suggestion->distance)) {
        suggestion->nearest = candidate;
        suggestion->distance = distance;
    }
}

bool ft_suggestion_append(const ft_suggestion *suggestion, ft_error *error)
{
    if (suggestion->nearest && error) {
        ft_error_set(error, "%s; did you mean %s?", error->message, suggestion->nearest);
    }
    return suggestion->nearest != NULL;
}

int ft_text_choose(const char *word, const char *const *choices, size_t *index, ft_error *error)
{
    ft_suggestion suggestion = {.word = word};
    ft_error listed = {{0}};
    for (size_t i = 0; choices[i]; i++) {
        if (strcasecmp(word, choices[i]) == 0) {
            *index = i;
            return 0;
        }
        ft_suggestion_offer(&suggestion, choices[i]);
        const char *separator = choices[i + 1] ? ", " : " or ";
        ft_error_set(&listed, "%s%s%s", listed.message, i > 0 ? separator : "", choices[i]);
    }
    ft_error_set(error, "'%.60s' is not %s", word, listed.message);
    ft_suggestion_append(&suggestion, error);
    return -1;
}

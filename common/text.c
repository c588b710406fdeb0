#include "common/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <string.h>
#include <strings.h>

#include "common/array.h"

static const char NO_BREAK_SPACE[] = "\xc2\xa0";

char *ft_text_trim(char *text)
{
    while (isspace((unsigned char)*text) || strncmp(text, NO_BREAK_SPACE, 2) == 0) {
        text += *text == NO_BREAK_SPACE[0] ? 2 : 1;
    }
    size_t length = strlen(text);
    while (length > 0) {
        if (isspace((unsigned char)text[length - 1])) {
            length--;
        } else if (length >= 2 && strncmp(text + length - 2, NO_BREAK_SPACE, 2) == 0) {
            length -= 2;
        } else {
            break;
        }
    }
    text[length] = '\0';
    return text;
}

bool ft_text_is_one_of(const char *word, const char *list)
{
    size_t word_length = strlen(word);
    while (*list) {
        size_t length = strcspn(list, " ");
        if (length == word_length && strncasecmp(word, list, length) == 0) {
            return true;
        }
        list += length + strspn(list + length, " ");
    }
    return false;
}

char *ft_text_format(const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return length < 0 ? NULL : text;
}

uint32_t ft_text_next(const char **text)
{
    static const uint32_t LEAST_BY_TRAILERS[] = {0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)(*text)++;
    if (bytes[0] < 0x80) {
        return bytes[0];
    }
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8) {
        return FT_REPLACEMENT_CHARACTER;
    }
    unsigned trailers = 1U + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    uint32_t code = bytes[0] & (0x3fU >> trailers);
    for (unsigned i = 1; i <= trailers; i++) {
        if ((bytes[i] & 0xc0) != 0x80) {
            return FT_REPLACEMENT_CHARACTER;
        }
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    if (code < LEAST_BY_TRAILERS[trailers] || code > 0x10ffff ||
        (code >= 0xd800 && code < 0xe000)) {
        return FT_REPLACEMENT_CHARACTER;
    }
    *text += trailers;
    return code;
}

static bool is_safe(uint32_t code)
{
    bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
    bool reorders = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return !control && !reorders && code != FT_REPLACEMENT_CHARACTER;
}

char *ft_text_sanitize(char *safe, size_t size, const char *text)
{
    size_t length = 0;
    while (*text) {
        const char *start = text;
        bool keep = is_safe(ft_text_next(&text));
        size_t width = keep ? (size_t)(text - start) : 1;
        if (length + width >= size) {
            break;
        }
        memmove(safe + length, keep ? start : "?", width);
        length += width;
    }
    if (size > 0) {
        safe[length] = '\0';
    }
    return safe;
}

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

void ft_text_write_shell_word(FILE *stream, const char *word)
{
    static const char PLAIN[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,/:@%";
    if (*word && word[strspn(word, PLAIN)] == '\0') {
        fputs(word, stream);
        return;
    }
    fputc('\'', stream);
    for (; *word; word++) {
        if (*word == '\'') {
            fputs("'\\''", stream);
        } else {
            fputc(*word, stream);
        }
    }
    fputc('\'', stream);
}

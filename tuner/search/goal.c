#include "tuner/search/goal.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/text.h"

int ft_goal_parse(ft_goal *goal, const char *text, ft_error *error)
{
    goal->text = text;
    if (ft_text_is_one_of(text, "time core-hours")) {
        goal->kind = ft_text_is_one_of(text, "time") ? FT_GOAL_TIME : FT_GOAL_CORE_HOURS;
        return 0;
    }
    int code = regcomp(&goal->pattern, text, REG_EXTENDED | REG_NEWLINE);
    if (code != 0) {
        char cause[100];
        regerror(code, &goal->pattern, cause, sizeof cause);
        return ft_fail(error, "give time, core-hours or a regular expression (%s)", cause);
    }
    goal->kind = FT_GOAL_FIGURE;
    return 0;
}

void ft_goal_free(ft_goal *goal)
{
    if (goal->kind == FT_GOAL_FIGURE) {
        regfree(&goal->pattern);
    }
}

/* Finds what programs print for a figure that went wrong, before `end`; NULL if there is none.
 * Fortran fills a field that is too narrow with stars, but a banner has them too. */
static char *find_broken_figure(char *text, const char *end, bool keeps_stars, size_t *length)
{
    for (; text < end; text += FT_MAX(*length, (size_t)1)) {
        for (*length = 0; isalpha((unsigned char)text[*length]);) {
            ++*length;
        }
        char word[16];
        snprintf(word, sizeof word, "%.*s", (int)FT_MIN(*length, sizeof word), text);
        *length += *length == 0 ? strspn(text, "*") : 0;
        if (*text == '*' ? *length >= 3 && !keeps_stars
                         : ft_text_is_one_of(word, "nan nanq nans qnan snan inf infinity")) {
            return text;
        }
    }
    return NULL;
}

/* Stars at the start may be a broken figure only if the pattern asks for more than a number. */
static bool is_banner(const ft_goal *goal, const char *line)
{
    const char *last = strrchr(line, '*');
    return line[strspn(line, " ")] == '*' && (!last[1 + strspn(last + 1, " \r\n")] ||
                                              regexec(&goal->pattern, "1.1 ", 0, NULL, 0) == 0);
}

/* A pattern that asks for digits misses a broken figure, and an earlier line's must not stand in.
 * This puts a number of the same width in the place of each, with `second` as its second character.
 */
static bool matches_if_mended(const ft_goal *goal, const char *line, char second)
{
    char *mended = strdup(line);
    if (!mended) {
        return true; /* better a failed trial than a wrong winner */
    }
    const char *end = mended + strlen(mended);
    const bool keeps_stars = is_banner(goal, line);
    bool has_any = false;
    size_t length = 0;
    for (char *at = mended; (at = find_broken_figure(at, end, keeps_stars, &length));
         at += length) {
        const size_t sign = at > mended && strchr("+-", at[-1]);
        memset(at - sign, '1', length + sign);
        at[1] = second;
        has_any = true;
    }
    const bool matches = has_any && regexec(&goal->pattern, mended, 0, NULL, 0) == 0;
    free(mended);
    return matches;
}

/* NAN if the line has no figure, and INFINITY if it has a broken one. */
static double figure_in(const ft_goal *goal, char *line)
{
    regmatch_t matches[2];
    if (regexec(&goal->pattern, line, 2, matches, 0) != 0) {
        return matches_if_mended(goal, line, '1') || matches_if_mended(goal, line, '.') ? INFINITY
                                                                                        : NAN;
    }
    char *start = line + (matches[1].rm_so >= 0 ? matches[1].rm_so : matches[0].rm_eo);
    char *number = strpbrk(start, "0123456789");
    if (find_broken_figure(start, number ? number : start + strlen(start),
                           line[strspn(line, " ")] == '*', &(size_t){0})) {
        return INFINITY;
    }
    if (!number) {
        return NAN;
    }
    number -= number > start && number[-1] == '.';
    number -= number > start && number[-1] == '-';
    /* Fortran writes 1.5D+02. */
    char *exponent = number + strspn(number, "-0123456789.");
    if (*exponent == 'D' || *exponent == 'd') {
        *exponent = 'e';
    }
    return strtod(number, NULL);
}

double ft_goal_find_figure(const ft_goal *goal, FILE *output)
{
    double figure = NAN;
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, output) >= 0) {
        double found = figure_in(goal, line);
        figure = isnan(found) ? figure : found;
    }
    free(line);
    return figure;
}

ft_formatted ft_goal_format(const ft_goal *goal, double cost)
{
    if (goal->kind == FT_GOAL_TIME) {
        return ft_format_duration(cost);
    }
    ft_formatted text;
    snprintf(text.text, sizeof text.text, "%.4g%s", cost,
             goal->kind == FT_GOAL_CORE_HOURS ? " core-hours" : "");
    return text;
}

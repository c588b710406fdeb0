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
 * Fortran fills a field that is too narrow with stars, but so do the banners that start with one.
 */
static char *find_broken_figure(const char *line, char *text, const char *end, size_t *length)
{
    bool is_banner = line[strspn(line, " ")] == '*';
    for (; text<end; text += *length> 0 ? *length : 1) {
        for (*length = 0; isalpha((unsigned char)text[*length]);) {
            ++*length;
        }
        char word[16];
        snprintf(word, sizeof word, "%.*s", (int)FT_MIN(*length, sizeof word), text);
        *length += *length == 0 ? strspn(text, "*") : 0;
        if (*text == '*' ? *length >= 3 && !is_banner
                         : ft_text_is_one_of(word, "nan nanq nans qnan snan inf infinity")) {
            return text;
        }
    }
    return NULL;
}

/* A pattern that asks for digits misses a broken figure,
 * and an earlier line's must not stand in. */
static bool matches_if_mended(const ft_goal *goal, char *line)
{
    size_t length = 0;
    char *broken = find_broken_figure(line, line, line + strlen(line), &length);
    if (!broken) {
        return false;
    }
    size_t sign = broken > line && strchr("+-", broken[-1]);
    memset(broken - sign, '1', length + sign);
    bool matches = regexec(&goal->pattern, line, 0, NULL, 0) == 0;
    broken[1] = '.';
    return matches || regexec(&goal->pattern, line, 0, NULL, 0) == 0;
}

/* NAN if the line has no figure, and INFINITY if it has a broken one. */
static double figure_in(const ft_goal *goal, char *line)
{
    regmatch_t matches[2];
    if (regexec(&goal->pattern, line, 2, matches, 0) != 0) {
        return matches_if_mended(goal, line) ? INFINITY : NAN;
    }
    char *start = line + (matches[1].rm_so >= 0 ? matches[1].rm_so : matches[0].rm_eo);
    char *number = strpbrk(start, "0123456789");
    if (find_broken_figure(line, start, number ? number : start + strlen(start), &(size_t){0})) {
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

#include "tuner/search/goal.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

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

static double figure_in(const ft_goal *goal, char *line)
{
    regmatch_t matches[2];
    if (regexec(&goal->pattern, line, 2, matches, 0) != 0) {
        return NAN;
    }
    char *start = line + (matches[1].rm_so >= 0 ? matches[1].rm_so : matches[0].rm_eo);
    char *number = strpbrk(start, "0123456789");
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

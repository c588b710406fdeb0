/* What a search minimizes, and how it judges a run's output. */
#ifndef FT_TUNER_SEARCH_GOAL_H
#define FT_TUNER_SEARCH_GOAL_H

#include <regex.h>
#include <stdio.h>

#include "common/error.h"
#include "common/units.h"

typedef enum ft_goal_kind {
    FT_GOAL_TIME,
    FT_GOAL_CORE_HOURS,
    FT_GOAL_FIGURE /* that the program prints */
} ft_goal_kind;

/* A zeroed goal is the command's time, with no check. */
typedef struct ft_goal {
    ft_goal_kind kind;
    const char *text; /* as given */
    regex_t pattern;
    const char *check; /* a shell command that reads a run's output and must succeed; or NULL */
} ft_goal;

/* Takes "time", "core-hours", or an extended regular expression. The text must outlive the goal. */
int ft_goal_parse(ft_goal *goal, const char *text, ft_error *error);
void ft_goal_free(ft_goal *goal);

/* The first number in the pattern's group or, if it has none, after the pattern, in the last line
 * that has one. NAN if none has, and INFINITY if nan, inf or Fortran's **** stands in its place. */
double ft_goal_find_figure(const ft_goal *goal, FILE *output);

ft_formatted ft_goal_format(const ft_goal *goal, double cost);

#endif

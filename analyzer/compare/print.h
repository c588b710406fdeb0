/* The difference between two runs, as text and as JSON. */
#ifndef FRAGTUNE_ANALYZER_COMPARE_PRINT_H
#define FRAGTUNE_ANALYZER_COMPARE_PRINT_H

#include <json-c/json.h>
#include <stdio.h>

#include "analyzer/compare/diff.h"

void ft_diff_print(FILE *stream, const ft_diff *diff);

/* NULL when out of memory. */
json_object *ft_diff_json(const ft_diff *diff);

#endif

/* A rebalancing as text and as JSON. */
#ifndef FRAGTUNE_TUNER_REBALANCE_PRINT_H
#define FRAGTUNE_TUNER_REBALANCE_PRINT_H

#include <json-c/json.h>
#include <stdio.h>

#include "tuner/rebalance/rebalance.h"

/* Lists the moves of the phase that wins most. `path` is the profile's, for the next command. */
void ft_rebalance_print(FILE *stream, const ft_rebalance *result, const char *path);

/* NULL when out of memory. */
json_object *ft_rebalance_json(const ft_rebalance *result);

#endif

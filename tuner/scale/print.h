/* Shows the measured scaling, its fit and the forecasts. */
#ifndef FT_TUNER_SCALE_PRINT_H
#define FT_TUNER_SCALE_PRINT_H

#include <json-c/json.h>
#include <stdio.h>

#include "tuner/scale/scaling.h"

/* At least one of the forecasts has no refusal. */
void ft_scaling_print(FILE *stream, const ft_scaling *scaling, const ft_scaling_forecast *forecasts,
                      size_t count);

/* NULL when out of memory. */
json_object *ft_scaling_json(const ft_scaling *scaling, const ft_scaling_forecast *forecasts,
                             size_t count);

#endif

/* What `place` prints about a choice, its runners-up and the clusters. */
#ifndef FRAGTUNE_TUNER_BATCH_PLACE_REPORT_H
#define FRAGTUNE_TUNER_BATCH_PLACE_REPORT_H

#include <json-c/json.h>
#include <stdio.h>

#include "tuner/batch/place/search.h"

/* `searched` is false for a split that the user gave. */
void ft_place_report_print(FILE *stream, const ft_place_request *request,
                           const ft_place_result *result, bool searched);

/* NULL when out of memory. */
json_object *ft_place_report_json(const ft_place_request *request, const ft_place_result *result);

/* Says why a job for which the search found nothing must wait. */
void ft_place_explain_wait(const ft_place_request *request, const ft_place_result *result,
                           ft_error *reason);

#endif

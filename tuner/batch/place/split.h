/* A split that the user gives, in place of a search. */
#ifndef FRAGTUNE_TUNER_BATCH_PLACE_SPLIT_H
#define FRAGTUNE_TUNER_BATCH_PLACE_SPLIT_H

#include "tuner/batch/place/search.h"

/* Reads "a=20,b=40" into the nodes of each cluster, and their sum. */
int ft_place_parse_split(const ft_sites *sites, const char *text, int split[FT_MAX_CLUSTERS],
                         int *nodes, ft_error *error);

/* Evaluates one split of the request's first size. Fails if the sites cannot provide it. */
int ft_place_given(const ft_place_request *request, const int split[FT_MAX_CLUSTERS],
                   ft_place_result *result, ft_error *error);

#endif

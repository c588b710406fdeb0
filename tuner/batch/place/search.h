/* Chooses where a job runs. The search counts its steps, so it is quick and repeatable. */
#ifndef FRAGTUNE_TUNER_BATCH_PLACE_SEARCH_H
#define FRAGTUNE_TUNER_BATCH_PLACE_SEARCH_H

#include "tuner/batch/place/model.h"

enum {
    FT_PLACE_MOST_RANKED = 4
};

typedef struct ft_place_result {
    /* The choice and its runners-up, each the best found on its own set of clusters. */
    ft_placement ranked[FT_PLACE_MOST_RANKED];
    size_t count;      /* 0 when the job must wait */
    bool exact;        /* no split can beat the choice */
    double least_cost; /* if the job waits for lack of money, the least that would do; else NAN */
} ft_place_result;

/*
 * An `effort` of 1 takes under a second. Splits that lack a link are passed over; the search fails
 * if no others are left.
 */
int ft_place_search(const ft_place_request *request, double effort, ft_place_result *result,
                    ft_error *error);

#endif

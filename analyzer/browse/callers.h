/* Where a function was called from, and on which of its lines the time went. */
#ifndef FT_ANALYZER_BROWSE_CALLERS_H
#define FT_ANALYZER_BROWSE_CALLERS_H

#include "analyzer/metrics/summary.h"
#include "common/array.h"

typedef struct ft_place_time {
    const char *function; /* the caller; "" for a line of the function itself */
    const char *location;
    double time_s; /* over all ranks, with all that is called there */
} ft_place_time;

typedef FT_ARRAY(ft_place_time) ft_place_times;

/* Both lists have the most time first, and point into the summary. A zeroed one is empty. */
typedef struct ft_function_places {
    ft_place_times callers;
    ft_place_times lines;
} ft_function_places;

/* Replaces what the lists held. */
int ft_function_places_find(ft_function_places *places, const ft_summary *summary,
                            uint32_t function, ft_error *error);
void ft_function_places_free(ft_function_places *places);

#endif

/*
 * Ranks x time at any zoom. A map is first drawn from the profile's coarse bins, which takes
 * milliseconds whatever the run's size. Where those are too coarse, it is then made exact from the
 * timeline, row by row, in slices of time:
 *
 *     ft_heat_map_begin(&map, &browser, rows, columns, 1, error);
 *     ft_heat_map_refine(&map, FT_NO_DEADLINE, error);
 *     ... ft_heat_map_lane(&map, lane)[column] ...
 *     ft_heat_map_free(&map);
 */
#ifndef FRAGTUNE_ANALYZER_BROWSE_HEAT_MAP_H
#define FRAGTUNE_ANALYZER_BROWSE_HEAT_MAP_H

#include "analyzer/browse/browser.h"

enum {
    FT_MARK_DEPARTURE = 1, /* a migration left */
    FT_MARK_ARRIVAL = 2,
    FT_MARK_CRITICAL = 4 /* a fragment of the critical path ran */
};

typedef struct ft_heat_cell {
    /* Of the lane's workers' time. They add up to less than 1 where a rank was not running. */
    float shares[FT_ACTIVITIES];
    /* These two are known only in a lane of one thread that was read from the timeline. */
    uint32_t group;  /* of the last computation in the cell, or FT_NONE */
    uint16_t starts; /* how many computations begin in it, up to UINT16_MAX */
    uint16_t marks;
} ft_heat_cell;

typedef struct ft_heat_map {
    ft_rank_rows rows;
    ft_time_columns columns;
    uint32_t lanes_per_row;
    bool refined; /* there is nothing left for ft_heat_map_refine to do */

    /* Private. */
    const ft_browser *browser;
    ft_heat_cell *cells;
    struct ft_heat_scan *scan;
} ft_heat_map;

/* With `lanes_per_row` 1, a row's threads share a lane. With more, which needs a fold of 1, thread
 * t of row r has lane r * lanes_per_row + t. On failure there is nothing to free. */
int ft_heat_map_begin(ft_heat_map *map, const ft_browser *browser, ft_rank_rows rows,
                      ft_time_columns columns, uint32_t lanes_per_row, ft_error *error);

/* Goes on until `refined` is set or the deadline has passed. */
int ft_heat_map_refine(ft_heat_map *map, int64_t deadline_ns, ft_error *error);

/* The share of the refining that is done. */
double ft_heat_map_progress(const ft_heat_map *map);

/* Harmless on a zeroed map. Free a map before its browser. */
void ft_heat_map_free(ft_heat_map *map);

static inline const ft_heat_cell *ft_heat_map_lane(const ft_heat_map *map, uint32_t lane)
{
    return &map->cells[(size_t)lane * map->columns.count];
}

#endif

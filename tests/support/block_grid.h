/* A square grid of blocks with four neighbours each, as the ranks would report it. */
#ifndef FRAGTUNE_TESTS_SUPPORT_BLOCK_GRID_H
#define FRAGTUNE_TESTS_SUPPORT_BLOCK_GRID_H

#include <math.h>

#include "runtime/blocks/survey.h"

/* The share of a step's work, times the number of blocks: 30% lies everywhere, and the rest in a
 * cloud an eighth of the side wide, whose centre is `place` along the diagonal. */
static inline double grid_weight(int side, int64_t id, double place)
{
    int64_t row = id / side;
    double x = ((double)(id % side) + 0.5) / side - place;
    double y = ((double)row + 0.5) / side - place;
    return 0.3 + 0.7 * 32 / M_PI * exp(-32 * (x * x + y * y));
}

/* The neighbour in direction 0 to 3, or -1. */
static inline int64_t grid_neighbour(int side, int64_t id, int direction)
{
    int64_t x = id % side + (direction == 0) - (direction == 1);
    int64_t y = id / side + (direction == 2) - (direction == 3);
    return x < 0 || y < 0 || x == side || y == side ? -1 : y * side + x;
}

/* The owner among `tiles` squared ranks with a square each. */
static inline int grid_tile(int side, int64_t id, int tiles)
{
    return (int)(id / side * tiles / side * tiles + id % side * tiles / side);
}

/* Returns -1 when out of memory. */
static inline int grid_survey(ft_block_survey *survey, int side, int tiles, double place)
{
    int status = 0;
    for (int64_t id = 0; id < (int64_t)side * side; id++) {
        ft_block_report report = {.id = id,
                                  .weight_s = (float)(1e-3 * grid_weight(side, id, place)),
                                  .bytes = 20000,
                                  .rank = grid_tile(side, id, tiles)};
        for (int direction = 0; direction < 4; direction++) {
            ft_link_report link = {grid_neighbour(side, id, direction), 512};
            report.link_count += link.to >= 0;
            status |= link.to >= 0 ? ft_array_push(&survey->links, link) : 0;
        }
        status |= ft_array_push(&survey->reports, report);
    }
    return status;
}

#endif

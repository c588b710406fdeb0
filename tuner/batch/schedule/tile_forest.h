/* Jobs joined into blocks: rectangles of processors x time with no gap,
 * which can be joined again. */
#ifndef FRAGTUNE_TUNER_BATCH_SCHEDULE_TILE_FOREST_H
#define FRAGTUNE_TUNER_BATCH_SCHEDULE_TILE_FOREST_H

#include <stdbool.h>
#include <stdint.h>

enum {
    FT_MOST_JOINED_JOBS = 1000,
    FT_MOST_BLOCKS = 2 * FT_MOST_JOINED_JOBS,
    FT_NO_BLOCK = -1,
    FT_MOST_PARTS = 5,
};

enum {
    FT_PROCS_SIDE,
    FT_TICKS_SIDE,
    FT_SIDES
};

typedef struct ft_tile_block {
    int32_t sides[FT_SIDES]; /* 0 in a block that is not in use */
    int32_t start;           /* in ticks from the parent's */
    int16_t gain;
    int16_t parent;
    int16_t first_part;
    int16_t next_part; /* of the same parent */
} ft_tile_block;

/* A block that could be made. */
typedef struct ft_tile_join {
    int32_t sides[FT_SIDES];
    int gain;
    int count;
    int parts[FT_MOST_PARTS];
    int32_t starts[FT_MOST_PARTS];
} ft_tile_join;

/* The first blocks are the jobs. As many again are enough for all joins. */
typedef struct ft_forest {
    int job_count;
    int gain; /* of all blocks */
    int root_count;
    int spare_count;
    int fresh_count;
    int16_t roots[FT_MOST_JOINED_JOBS];
    int16_t spares[FT_MOST_JOINED_JOBS];
    int16_t fresh[2 * FT_MOST_BLOCKS]; /* became roots since the last ft_forest_next_fresh */
    ft_tile_block blocks[FT_MOST_BLOCKS];
} ft_forest;

/* The forest starts zeroed but for `job_count`, and gets each job in turn. */
void ft_forest_plant(ft_forest *forest, int32_t procs, int32_t ticks);

/* Whether no part lies within another. */
bool ft_forest_can_join(const ft_forest *forest, const ft_tile_join *join);

/* Breaks up the blocks that hold the parts, and makes the new one. */
void ft_forest_join(ft_forest *forest, const ft_tile_join *join);

/* A root that has not been returned since it became one; FT_NO_BLOCK after the last. */
int ft_forest_next_fresh(ft_forest *forest);

/* Leaves no root of the copy fresh. */
void ft_forest_copy(ft_forest *copy, const ft_forest *forest);

/* In ticks from the start of the job's root. */
int64_t ft_forest_start_of(const ft_forest *forest, int job);

#endif

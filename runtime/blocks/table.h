/* One rank's blocks, with what is known of each. Start from {0}. */
#ifndef FRAGTUNE_RUNTIME_BLOCKS_TABLE_H
#define FRAGTUNE_RUNTIME_BLOCKS_TABLE_H

#include "common/array.h"
#include "common/id_map.h"
#include "runtime/blocks/forecast.h"

/* A neighbour that the program has named, or that the block has sent to of late. */
typedef struct {
    int64_t to;
    float named_bytes; /* negative unless it was named */
    float usual_bytes; /* of its messages in a step; negative before the first step has ended */
    double step_bytes;
} ft_block_link;

/* What travels with a block, beside its links. */
typedef struct {
    int64_t id;
    double weight; /* the program's; negative if it gave none */
    ft_block_forecast forecast;
} ft_block_state;

typedef struct {
    ft_block_state state;
    void *data; /* NULL once it is removed */
    FT_ARRAY(ft_block_link) links;
    uint64_t serial; /* rises with each block that comes to this rank */
    int64_t step_ns;
    size_t size_bytes; /* when it was last asked for */
    bool is_published;
} ft_block;

typedef struct {
    FT_ARRAY(ft_block) blocks; /* by rising id and without removed ones, after ft_blocks_tidy */
    ft_id_map index_of;
    uint64_t last_serial;
    uint64_t tidied_serial;
    bool has_gaps;
    bool is_unsorted;
} ft_block_table;

/* Adding and tidying move the blocks' records. */
ft_block *ft_blocks_find(const ft_block_table *table, int64_t id);
/* The id must be new. NULL when out of memory. */
ft_block *ft_blocks_insert(ft_block_table *table, int64_t id, void *data);
/* Returns the block's data, for the caller to destroy. */
void *ft_blocks_take(ft_block_table *table, ft_block *block);
void ft_blocks_tidy(ft_block_table *table);
void ft_blocks_free(ft_block_table *table);

/* Shares out a removed block's time in this step, and its forecast, among the blocks added after
 * `serial` that have no time of their own yet. False if there are none. */
bool ft_blocks_bequeath(ft_block_table *table, uint64_t serial, const ft_block *removed);

/* Counts a message. One that finds no memory, or too many neighbours, only goes uncounted. */
void ft_block_count_message(ft_block *block, int64_t to, size_t size_bytes);
/* Returns -1 when out of memory. */
int ft_block_name_link(ft_block *block, int64_t to, size_t size_bytes);
void ft_block_unname_link(ft_block *block, int64_t to);
/* Averages the step's messages in, and forgets the neighbours that have fallen silent. */
void ft_block_age_links(ft_block *block);

static inline double ft_block_link_bytes(const ft_block_link *link)
{
    return FT_MAX(link->named_bytes, 0) + FT_MAX(link->usual_bytes, 0);
}

#endif

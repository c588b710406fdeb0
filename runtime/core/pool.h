/* Memory for the core's many small objects, with no header on each and no lock. Start from {0}. */
#ifndef FRAGTUNE_RUNTIME_CORE_POOL_H
#define FRAGTUNE_RUNTIME_CORE_POOL_H

#include <stddef.h>

enum {
    FT_POOL_GRAIN = 8,
    FT_POOL_LARGEST = 512,
    FT_POOL_KEPT_BYTES = 16 << 20, /* what an empty pool may keep for the next phase */
};

typedef struct ft_pool_link {
    struct ft_pool_link *next;
} ft_pool_link;

typedef struct {
    ft_pool_link *spare[FT_POOL_LARGEST / FT_POOL_GRAIN + 1]; /* by size */
    ft_pool_link *chunks;
    unsigned char *fresh; /* the unused end of the newest chunk */
    size_t fresh_bytes;
    size_t held_bytes;
    size_t live_count;
} ft_pool;

/* Aligned to 8 bytes and not cleared; NULL when out of memory. */
void *ft_pool_take(ft_pool *pool, size_t size);
/* `size` is the one that it was taken with. */
void ft_pool_give(ft_pool *pool, void *object, size_t size);
/* If no object is live, and the pool holds over `keep_bytes`, returns all of it to the system. */
void ft_pool_trim(ft_pool *pool, size_t keep_bytes);

#endif

#include "runtime/core/pool.h"

#include <stdbool.h>
#include <stdlib.h>

#include "common/array.h"

enum {
    FIRST_CHUNK_BYTES = 2048,
    LARGEST_CHUNK_BYTES = 1 << 20
};

static bool is_pooled(size_t size)
{
#ifdef __SANITIZE_ADDRESS__
    /* The sanitizer can only check the objects that it knows of. */
    return size == 0;
#else
    return size <= FT_POOL_LARGEST;
#endif
}

static size_t grains(size_t size)
{
    return (size + FT_POOL_GRAIN - 1) / FT_POOL_GRAIN;
}

static bool add_chunk(ft_pool *pool)
{
    size_t size = FT_MIN(pool->held_bytes + FIRST_CHUNK_BYTES, (size_t)LARGEST_CHUNK_BYTES);
    ft_pool_link *chunk = malloc(size);
    if (!chunk) {
        return false;
    }
    chunk->next = pool->chunks;
    pool->chunks = chunk;
    pool->fresh = (unsigned char *)(chunk + 1);
    pool->fresh_bytes = size - sizeof *chunk;
    pool->held_bytes += size;
    return true;
}

void *ft_pool_take(ft_pool *pool, size_t size)
{
    if (!is_pooled(size)) {
        return malloc(size);
    }
    ft_pool_link *spare = pool->spare[grains(size)];
    if (spare) {
        pool->spare[grains(size)] = spare->next;
        pool->live_count++;
        return spare;
    }
    size = grains(size) * FT_POOL_GRAIN;
    if (pool->fresh_bytes < size && !add_chunk(pool)) {
        return NULL;
    }
    void *object = pool->fresh;
    pool->fresh += size;
    pool->fresh_bytes -= size;
    pool->live_count++;
    return object;
}

void ft_pool_give(ft_pool *pool, void *object, size_t size)
{
    if (!is_pooled(size)) {
        free(object);
        return;
    }
    ft_pool_link *spare = object;
    spare->next = pool->spare[grains(size)];
    pool->spare[grains(size)] = spare;
    pool->live_count--;
}

void ft_pool_trim(ft_pool *pool, size_t keep_bytes)
{
    if (pool->live_count > 0 || pool->held_bytes <= keep_bytes) {
        return;
    }
    while (pool->chunks) {
        ft_pool_link *chunk = pool->chunks;
        pool->chunks = chunk->next;
        free(chunk);
    }
    *pool = (ft_pool){0};
}

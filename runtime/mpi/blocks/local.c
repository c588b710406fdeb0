/* The calls that only change or read this rank's blocks. */
#include <inttypes.h>
#include <math.h>

#include "runtime/mpi/blocks/directory.h"
#include "runtime/mpi/blocks/record.h"

/* The start of a call on a block of this rank. Gives NULL, and the reason in `*status`. */
static ft_block *own_block(fragtune_blocks *set, const char *function, int64_t id, int *status)
{
    *status = ft_set_check(set, function, FT_IN_KERNEL);
    ft_block *block = *status == FRAGTUNE_OK ? ft_blocks_find(&set->table, id) : NULL;
    if (*status == FRAGTUNE_OK && !block) {
        *status = ft_set_fail(set, FRAGTUNE_ERROR_NO_BLOCK, "%s: this rank has no block %" PRId64,
                              function, id);
    }
    return block;
}

int fragtune_blocks_add(fragtune_blocks *blocks, int64_t id, void *block)
{
    int status = ft_set_check(blocks, __func__, FT_IN_KERNEL);
    if (status != FRAGTUNE_OK) {
        return status;
    }
    if (!block) {
        return ft_set_fail(blocks, FRAGTUNE_ERROR_USAGE, "%s: block %" PRId64 " is NULL", __func__,
                           id);
    }
    if (ft_blocks_find(&blocks->table, id)) {
        return ft_set_fail(blocks, FRAGTUNE_ERROR_DUPLICATE_BLOCK,
                           "block %" PRId64 " was added twice; give each block an id of its own",
                           id);
    }
    if (!ft_blocks_insert(&blocks->table, id, block)) {
        return ft_set_fail_memory(blocks, "one more block");
    }
    if (blocks->caller == FT_IN_KERNEL) {
        ft_record_birth(blocks, id);
    }
    blocks->directory.has_changes = true;
    return FRAGTUNE_OK;
}

int fragtune_blocks_remove(fragtune_blocks *blocks, int64_t id)
{
    int status = FRAGTUNE_OK;
    ft_block *block = own_block(blocks, __func__, id, &status);
    if (!block) {
        return status;
    }
    ft_id_map *removed = &blocks->directory.removed;
    if (!ft_id_map_find(removed, (uint64_t)id) &&
        ft_id_map_put(removed, (uint64_t)id, block->is_published) != 0) {
        return ft_set_fail_memory(blocks, "the list of removed blocks");
    }
    blocks->directory.has_changes = true;
    void *data = ft_blocks_take(&blocks->table, block);
    if (blocks->caller == FT_IN_KERNEL && id == blocks->running_id && !blocks->has_removed_itself) {
        blocks->has_removed_itself = true;
        blocks->running_block = *block;
    } else {
        blocks->step.unclaimed_ns += block->step_ns;
        ft_record_end(blocks, block);
        ft_set_destroy_data(blocks, data);
    }
    return FRAGTUNE_OK;
}

void *fragtune_blocks_find(fragtune_blocks *blocks, int64_t id)
{
    const ft_block *block = blocks ? ft_blocks_find(&blocks->table, id) : NULL;
    return block ? block->data : NULL;
}

size_t fragtune_blocks_count(const fragtune_blocks *blocks)
{
    return blocks ? blocks->table.index_of.count : 0;
}

void *fragtune_blocks_at(fragtune_blocks *blocks, size_t index, int64_t *id)
{
    /* Tidying would move the records under the code that called the type's callback. */
    if (index >= fragtune_blocks_count(blocks) ||
        ft_set_check(blocks, __func__, FT_IN_KERNEL) != FRAGTUNE_OK) {
        return NULL;
    }
    ft_blocks_tidy(&blocks->table);
    const ft_block *block = &blocks->table.blocks.items[index];
    if (id) {
        *id = block->state.id;
    }
    return block->data;
}

int fragtune_blocks_limit_memory(fragtune_blocks *blocks, size_t bytes)
{
    int status = ft_set_check(blocks, __func__, FT_IN_KERNEL);
    if (status == FRAGTUNE_OK) {
        blocks->memory_limit_bytes = bytes;
    }
    return status;
}

int fragtune_blocks_link(fragtune_blocks *blocks, int64_t from, int64_t to, size_t bytes)
{
    int status = FRAGTUNE_OK;
    ft_block *block = own_block(blocks, __func__, from, &status);
    if (!block) {
        return status;
    }
    if (ft_block_name_link(block, to, bytes) != 0) {
        return ft_set_fail_memory(blocks, "one more link");
    }
    blocks->directory.has_questions |= ft_directory_owner(blocks, to) == FT_BLOCK_UNKNOWN;
    return FRAGTUNE_OK;
}

int fragtune_blocks_unlink(fragtune_blocks *blocks, int64_t from, int64_t to)
{
    int status = FRAGTUNE_OK;
    ft_block *block = own_block(blocks, __func__, from, &status);
    if (block) {
        ft_block_unname_link(block, to);
    }
    return status;
}

int fragtune_blocks_weigh(fragtune_blocks *blocks, int64_t id, double weight)
{
    /* Forecasts are floats, and a rank's weights are summed. */
    const double most_weight = 1e30;
    int status = FRAGTUNE_OK;
    ft_block *block = own_block(blocks, __func__, id, &status);
    if (!block) {
        return status;
    }
    if (isnan(weight) || weight > most_weight) {
        return ft_set_fail(blocks, FRAGTUNE_ERROR_USAGE,
                           "%s: the weight of block %" PRId64 " is %g, but must be at most %g",
                           __func__, id, weight, most_weight);
    }
    if ((weight < 0) != (block->state.weight < 0)) {
        block->state.forecast = (ft_block_forecast){0};
    }
    block->state.weight = weight;
    return FRAGTUNE_OK;
}

#include "runtime/blocks/table.h"

enum {
    /* A block in three dimensions has 26. One that sends to all has no neighbours to keep. */
    MOST_LEARNED_LINKS = 96
};

ft_block *ft_blocks_find(const ft_block_table *table, int64_t id)
{
    const uint64_t *index = ft_id_map_find(&table->index_of, (uint64_t)id);
    return index ? &table->blocks.items[*index] : NULL;
}

ft_block *ft_blocks_insert(ft_block_table *table, int64_t id, void *data)
{
    size_t index = table->blocks.count;
    if (ft_array_reserve(&table->blocks, index + 1) != 0 ||
        ft_id_map_put(&table->index_of, (uint64_t)id, index) != 0) {
        return NULL;
    }
    ft_block *block = &table->blocks.items[table->blocks.count++];
    *block =
        (ft_block){.state = {.id = id, .weight = -1}, .data = data, .serial = ++table->last_serial};
    table->is_unsorted |= index > 0 && block[-1].state.id > id;
    return block;
}

void *ft_blocks_take(ft_block_table *table, ft_block *block)
{
    void *data = block->data;
    block->data = NULL;
    ft_array_free(&block->links);
    ft_id_map_remove(&table->index_of, (uint64_t)block->state.id);
    table->has_gaps = true;
    return data;
}

static int compare_blocks(const void *left, const void *right)
{
    return FT_COMPARE(((const ft_block *)left)->state.id, ((const ft_block *)right)->state.id);
}

void ft_blocks_tidy(ft_block_table *table)
{
    if (!table->has_gaps && !table->is_unsorted) {
        return;
    }
    ft_block *blocks = table->blocks.items;
    size_t count = 0;
    for (size_t i = 0; i < table->blocks.count; i++) {
        if (blocks[i].data) {
            blocks[count++] = blocks[i];
        }
    }
    if (table->is_unsorted) {
        ft_sort(blocks, count, sizeof *blocks, compare_blocks);
    }
    for (size_t i = 0; i < count; i++) {
        *ft_id_map_find(&table->index_of, (uint64_t)blocks[i].state.id) = i;
    }
    table->blocks.count = count;
    table->has_gaps = table->is_unsorted = false;
    table->tidied_serial = table->last_serial;
}

void ft_blocks_free(ft_block_table *table)
{
    for (size_t i = 0; i < table->blocks.count; i++) {
        ft_array_free(&table->blocks.items[i].links);
    }
    ft_array_free(&table->blocks);
    ft_id_map_free(&table->index_of);
}

static bool is_heir(const ft_block *block, uint64_t serial)
{
    return block->data && block->serial > serial && block->step_ns == 0 && block->state.weight < 0;
}

bool ft_blocks_bequeath(ft_block_table *table, uint64_t serial, const ft_block *removed)
{
    /* New blocks are last, unless the table has been tidied since. */
    ft_block *end = table->blocks.items + table->blocks.count;
    size_t added = FT_MIN(table->last_serial - serial, table->blocks.count);
    ft_block *first = table->tidied_serial > serial ? table->blocks.items : end - added;
    int64_t heirs = 0;
    for (const ft_block *block = first; block < end; block++) {
        heirs += is_heir(block, serial);
    }
    const ft_block_forecast *forecast = &removed->state.forecast;
    for (ft_block *block = first; block < end && heirs > 0; block++) {
        if (is_heir(block, serial)) {
            block->step_ns = removed->step_ns / heirs;
            if (removed->state.weight < 0) {
                block->state.forecast =
                    ft_block_inherit(forecast, forecast->history[0] / (double)heirs);
            }
        }
    }
    return heirs > 0;
}

/* Adds the link if the block has fewer than `most`. */
static ft_block_link *link_to(ft_block *block, int64_t to, size_t most)
{
    for (size_t i = 0; i < block->links.count; i++) {
        if (block->links.items[i].to == to) {
            return &block->links.items[i];
        }
    }
    if (block->links.count >= most ||
        ft_array_push(&block->links, (ft_block_link){to, -1, -1, 0}) != 0) {
        return NULL;
    }
    return &block->links.items[block->links.count - 1];
}

void ft_block_count_message(ft_block *block, int64_t to, size_t size_bytes)
{
    ft_block_link *link = link_to(block, to, MOST_LEARNED_LINKS);
    if (link) {
        link->step_bytes += (double)size_bytes;
    }
}

int ft_block_name_link(ft_block *block, int64_t to, size_t size_bytes)
{
    ft_block_link *link = link_to(block, to, SIZE_MAX);
    if (link) {
        link->named_bytes = (float)FT_MAX(size_bytes, 1);
    }
    return link ? 0 : -1;
}

void ft_block_unname_link(ft_block *block, int64_t to)
{
    ft_block_link *link = link_to(block, to, 0);
    if (link) {
        link->named_bytes = -1;
    }
}

void ft_block_age_links(ft_block *block)
{
    size_t kept = 0;
    for (size_t i = 0; i < block->links.count; i++) {
        ft_block_link link = block->links.items[i];
        float bytes = (float)link.step_bytes;
        link.usual_bytes = link.usual_bytes < 0 ? bytes : 0.75F * link.usual_bytes + 0.25F * bytes;
        link.usual_bytes = link.usual_bytes < 0.5F ? 0 : link.usual_bytes;
        link.step_bytes = 0;
        if (ft_block_link_bytes(&link) > 0) {
            block->links.items[kept++] = link;
        }
    }
    block->links.count = kept;
}

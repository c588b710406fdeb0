#include "runtime/mpi/blocks/migrate.h"

#include <inttypes.h>
#include <string.h>

#include "runtime/mpi/blocks/directory.h"

/* Its links and its bytes follow. */
typedef struct {
    ft_block_state state;
    uint64_t size_bytes;
    uint64_t link_count;
} packed_block;

static const ft_block_order *next_order(const ft_post *orders, size_t *cursor)
{
    return orders->count > 0 && *cursor < orders->items[0].units.count
               ? ft_post_read(&orders->items[0], cursor, sizeof(ft_block_order))
               : NULL;
}

static void pack_block(fragtune_blocks *set, const ft_block_order *order, ft_post *out)
{
    const ft_block *block = ft_blocks_find(&set->table, order->id);
    packed_block header = {block->state, block->size_bytes, block->links.count};
    ft_block_arrive(&header.state.forecast, order->from,
                    block->state.weight < 0 ? order->slowdown : 1);
    void *bytes = NULL;
    if (ft_post_put(out, order->to, &header, sizeof header) == 0 &&
        ft_post_put(out, order->to, block->links.items,
                    block->links.count * sizeof(ft_block_link)) == 0) {
        bytes = ft_post_add(out, order->to, block->size_bytes);
    }
    if (!bytes) {
        ft_set_fail(set, FRAGTUNE_ERROR_MEMORY, "no room to pack block %" PRId64 " of %zu bytes",
                    order->id, block->size_bytes);
        return;
    }
    set->caller = FT_IN_TYPE_CALLBACK;
    set->type.pack(block->data, bytes, set->type.context);
    set->caller = FT_IN_PROGRAM;
    ft_set_check_callback(set, "pack", order->id);
}

static void unpack_block(fragtune_blocks *set, const ft_post_parcel *parcel, size_t *cursor)
{
    const packed_block *header = ft_post_read(parcel, cursor, sizeof *header);
    size_t link_bytes = header->link_count * sizeof(ft_block_link);
    const void *links = ft_post_read(parcel, cursor, link_bytes);
    const void *bytes = ft_post_read(parcel, cursor, header->size_bytes);
    set->caller = FT_IN_TYPE_CALLBACK;
    void *data = set->type.unpack(header->state.id, bytes, header->size_bytes, set->type.context);
    set->caller = FT_IN_PROGRAM;
    ft_set_check_callback(set, "unpack", header->state.id);
    if (!data) {
        ft_set_fail(set, FRAGTUNE_ERROR_UNPACK,
                    "unpack returned NULL for block %" PRId64 " (%" PRIu64
                    " bytes from rank %d); no block has moved",
                    header->state.id, header->size_bytes, parcel->rank);
        return;
    }
    ft_block *block = ft_blocks_insert(&set->table, header->state.id, data);
    if (!block) {
        ft_set_destroy_data(set, data);
    }
    if (!block || ft_array_reserve(&block->links, header->link_count) != 0) {
        ft_set_fail_memory(set, "the blocks that it was sent");
        return;
    }
    if (link_bytes > 0) {
        memcpy(block->links.items, links, link_bytes);
    }
    block->links.count = header->link_count;
    block->state = header->state;
    block->size_bytes = header->size_bytes;
    block->is_published = true;
}

static int send_copies(fragtune_blocks *set, const ft_post *orders)
{
    ft_post out = {0};
    ft_post in = {0};
    size_t cursor = 0;
    for (const ft_block_order *order; !set->failure && (order = next_order(orders, &cursor));) {
        pack_block(set, order, &out);
    }
    int status = ft_round(set, &out, &in, FT_TRANSFER_MIGRATION, &(ft_vote){0});
    ft_post_free(&out);
    for (size_t i = 0; status == FRAGTUNE_OK && i < in.count; i++) {
        for (cursor = 0; cursor < in.items[i].units.count && !set->failure;) {
            unpack_block(set, &in.items[i], &cursor);
        }
    }
    ft_post_free(&in);
    return status;
}

static void destroy_copies(fragtune_blocks *set, size_t first)
{
    for (size_t i = first; i < set->table.blocks.count; i++) {
        ft_set_destroy_data(set, ft_blocks_take(&set->table, &set->table.blocks.items[i]));
    }
}

static void destroy_originals(fragtune_blocks *set, const ft_post *orders)
{
    size_t cursor = 0;
    for (const ft_block_order *order; (order = next_order(orders, &cursor));) {
        ft_block *block = ft_blocks_find(&set->table, order->id);
        set->totals->migrations++;
        set->step.moved_count++;
        set->step.moved_bytes += block->size_bytes;
        ft_set_destroy_data(set, ft_blocks_take(&set->table, block));
    }
}

/* The room for the news was reserved while a failure could still stop the move. */
static void enter_moves(fragtune_blocks *set)
{
    ft_block_directory *directory = &set->directory;
    for (size_t i = 0; i < set->reviewer.orders.count; i++) {
        const ft_block_order *order = &set->reviewer.orders.items[i];
        *ft_id_map_find(&directory->all, (uint64_t)order->id) = (uint64_t)order->to;
        directory->news.items[directory->news.count++] = (ft_block_owner){order->id, order->to};
    }
}

int ft_migrate(fragtune_blocks *set, const ft_post *orders, size_t move_count, int64_t start_ns,
               double *elapsed_s)
{
    size_t first_copy = set->table.blocks.count;
    if (ft_array_reserve(&set->directory.news, set->reviewer.orders.count) != 0) {
        ft_set_fail_memory(set, "the list of moves");
    }
    int status = send_copies(set, orders);
    ft_vote vote = {.values = {ft_seconds(ft_clock_ns() - start_ns)}};
    status = status == FRAGTUNE_OK ? ft_round(set, NULL, NULL, 0, &vote) : status;
    if (status != FRAGTUNE_OK) {
        /* `destroy` may look blocks up, which can set the thread's message. */
        ft_error failure = *ft_last_error();
        destroy_copies(set, first_copy);
        *ft_last_error() = failure;
        return status;
    }
    *elapsed_s = vote.values[0];
    destroy_originals(set, orders);
    enter_moves(set);
    return ft_directory_announce(set, move_count);
}

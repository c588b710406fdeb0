/* Messages between blocks. Each goes straight to the rank that is thought to have its addressee. If
 * the tally shows that this may have been wrong, the ranks ask, and forward it. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "runtime/mpi/blocks/directory.h"
#include "runtime/mpi/blocks/kernel.h"
#include "runtime/mpi/blocks/record.h"

static int post_message(fragtune_blocks *set, int rank, const ft_block_message *header,
                        const void *bytes)
{
    ft_block_message *message =
        header->size_bytes < SIZE_MAX / 2
            ? ft_post_add(&set->outbox, rank, sizeof *header + header->size_bytes)
            : NULL;
    if (!message) {
        return ft_set_fail(set, FRAGTUNE_ERROR_MEMORY,
                           "no room for a message of %" PRIu64 " bytes to block %" PRId64
                           "; one exchange carries at most 32 GiB between two ranks",
                           header->size_bytes, header->to);
    }
    *message = *header;
    if (header->size_bytes > 0) {
        memcpy(message + 1, bytes, header->size_bytes);
    }
    return FRAGTUNE_OK;
}

int fragtune_blocks_send(fragtune_blocks *blocks, int64_t from, int64_t to, const void *bytes,
                         size_t size)
{
    int status = ft_set_check(blocks, __func__, FT_IN_KERNEL);
    if (status != FRAGTUNE_OK) {
        return status;
    }
    ft_block *sender = ft_blocks_find(&blocks->table, from);
    if (!sender && !ft_id_map_find(&blocks->directory.removed, (uint64_t)from)) {
        return ft_set_fail(blocks, FRAGTUNE_ERROR_NO_BLOCK,
                           "%s: the sender, block %" PRId64 ", is not on this rank", __func__,
                           from);
    }
    if (!bytes && size > 0) {
        return ft_set_fail(blocks, FRAGTUNE_ERROR_USAGE, "%s: the bytes are NULL", __func__);
    }
    int owner = ft_directory_owner(blocks, to);
    blocks->has_strays |= owner == FT_BLOCK_UNKNOWN;
    /* A block can change ranks only in a round. */
    uint64_t order = (blocks->rounds - blocks->exchange_round) << 36 | ++blocks->message_count;
    status = post_message(blocks, owner < 0 ? blocks->ranks.rank : owner,
                          &(ft_block_message){to, from, order, size}, bytes);
    if (status == FRAGTUNE_OK && sender && to != from) {
        ft_block_count_message(sender, to, sizeof(ft_block_message) + size);
    }
    return status;
}

static int forward_strays(fragtune_blocks *set, ft_post *forwarded)
{
    for (size_t i = 0; i < set->inbox.count; i++) {
        const ft_post_parcel *parcel = &set->inbox.items[i];
        for (size_t cursor = 0; cursor < parcel->units.count && !set->failure;) {
            ft_block_message *message = ft_message_read(parcel, &cursor);
            int owner = ft_directory_owner(set, message->to);
            if (owner >= 0 && owner != set->ranks.rank) {
                post_message(set, owner, message, message + 1);
                message->order = 0;
            }
        }
    }
    return ft_round(set, &set->outbox, forwarded, FT_TRANSFER_DATA, &(ft_vote){0});
}

static void fail_for_addressee(fragtune_blocks *set, const ft_block_message *message)
{
    ft_error_set(ft_last_error(),
                 "%s: block %" PRId64 " sent a message to block %" PRId64 ", which does not exist",
                 set->name, message->from, message->to);
    ft_set_keep_failure(set, FRAGTUNE_ERROR_NO_BLOCK);
}

static void list_deliveries(fragtune_blocks *set, const ft_post_parcel *parcel)
{
    const ft_block_message *previous = NULL;
    for (size_t cursor = 0; cursor < parcel->units.count && !set->failure;) {
        const ft_block_message *message = ft_message_read(parcel, &cursor);
        if (message->order == 0) {
            message = NULL;
        } else if (previous && previous->to == message->to && previous->from == message->from &&
                   previous->order + 1 == message->order) {
            set->deliveries.items[set->deliveries.count - 1].count++;
        } else if (!ft_blocks_find(&set->table, message->to)) {
            fail_for_addressee(set, message);
        } else if (ft_array_push(&set->deliveries, (ft_block_delivery){message->to, message->from,
                                                                       message, 1}) != 0) {
            ft_set_fail_memory(set, "the list of messages");
        }
        previous = message;
    }
}

static int compare_deliveries(const void *left_item, const void *right_item)
{
    const ft_block_delivery *left = left_item;
    const ft_block_delivery *right = right_item;
    int order = FT_COMPARE(left->to, right->to);
    order = order ? order : FT_COMPARE(left->from, right->from);
    return order ? order : FT_COMPARE(left->first->order, right->first->order);
}

static void hand_over(fragtune_blocks *set, const ft_block_delivery *run,
                      fragtune_block_receiver receiver, void *context)
{
    const ft_block_message *message = run->first;
    for (size_t i = 0; i < run->count && !set->failure; i++) {
        if (set->has_removed_itself) {
            fail_for_addressee(set, message);
            return;
        }
        int result = receiver(run->to, set->running_data, run->from, message + 1,
                              message->size_bytes, context);
        if (ft_set_check_callback(set, "the receiver", run->to) == FRAGTUNE_OK && result != 0) {
            ft_set_fail(set, FRAGTUNE_ERROR_KERNEL,
                        "the receiver returned %d for a message from block %" PRId64
                        " to block %" PRId64,
                        result, run->from, run->to);
        }
        message = (const void *)((const ft_post_unit *)(message + 1) +
                                 ft_post_units(message->size_bytes));
    }
}

/* Delivers one block's messages, from the one at `next`,
 * and returns where those of the next begin. */
static size_t deliver_to_block(fragtune_blocks *set, ft_kernel_pass *pass, size_t next,
                               fragtune_block_receiver receiver, void *context)
{
    const ft_block_delivery *all = set->deliveries.items;
    int64_t id = all[next].to;
    const ft_block *block = ft_blocks_find(&set->table, id);
    if (!block) {
        fail_for_addressee(set, all[next].first);
        return next;
    }
    ft_kernel_begin(set, pass, block);
    for (; next < set->deliveries.count && all[next].to == id; next++) {
        hand_over(set, &all[next], receiver, context);
    }
    ft_kernel_end(set, pass);
    return next;
}

static void deliver(fragtune_blocks *set, const ft_post *forwarded,
                    fragtune_block_receiver receiver, void *context)
{
    set->deliveries.count = 0;
    for (size_t i = 0; i < set->inbox.count; i++) {
        list_deliveries(set, &set->inbox.items[i]);
    }
    for (size_t i = 0; i < forwarded->count; i++) {
        list_deliveries(set, &forwarded->items[i]);
    }
    if (set->deliveries.count > 0 && !receiver && !set->failure) {
        ft_set_fail(set, FRAGTUNE_ERROR_USAGE,
                    "fragtune_blocks_exchange has messages to deliver, but its receiver is NULL");
    }
    ft_sort(set->deliveries.items, set->deliveries.count, sizeof(ft_block_delivery),
            compare_deliveries);
    char name[FT_NAME_CAPACITY + 16] = "";
    if (set->collector) {
        snprintf(name, sizeof name, "%s (receiver)", set->name);
        ft_record_call(set, FT_BLOCK_CALL_EXCHANGE);
    }
    ft_kernel_pass pass = {name, set->call_site, ft_clock_ns()};
    set->step.exchange_ns += pass.clock_ns - set->call_start_ns;
    for (size_t next = 0; receiver && next < set->deliveries.count && !set->failure;) {
        next = deliver_to_block(set, &pass, next, receiver, context);
    }
    /* What remains is the wait for the other ranks' receivers. */
    set->call = FT_BLOCK_CALL_DELIVERED;
    set->call_start_ns = pass.clock_ns;
}

int fragtune_blocks_exchange(fragtune_blocks *blocks, fragtune_block_receiver receiver,
                             void *context)
{
    int status = ft_call_begin(blocks, FT_BLOCK_CALL_EXCHANGE, __builtin_return_address(0));
    if (status != FRAGTUNE_OK) {
        return status;
    }
    ft_vote vote = {.flags =
                        ft_directory_needs(blocks) | (blocks->has_strays ? FT_VOTE_STRAYS : 0U)};
    blocks->has_strays = false;
    blocks->message_count = 0;
    blocks->exchange_round = blocks->rounds;
    ft_post forwarded = {0};
    status = ft_round(blocks, &blocks->outbox, &blocks->inbox, FT_TRANSFER_DATA, &vote);
    if (status == FRAGTUNE_OK && vote.flags != 0) {
        status = ft_directory_update(blocks, vote.flags);
        status = status == FRAGTUNE_OK ? forward_strays(blocks, &forwarded) : status;
    }
    if (status == FRAGTUNE_OK) {
        deliver(blocks, &forwarded, receiver, context);
        ft_post_clear(&blocks->inbox);
        status = ft_round_agree(blocks);
    }
    ft_post_free(&forwarded);
    blocks->step.exchanges++;
    blocks->step.exchange_ns += ft_clock_ns() - blocks->call_start_ns;
    return ft_call_end(blocks, status);
}

#include "runtime/mpi/blocks/directory.h"

#include <inttypes.h>
#include <string.h>

enum {
    NEWS_PER_BROADCAST = 1024,
    SPARE_OWNERS = 1024
};

int ft_directory_owner(const fragtune_blocks *set, int64_t id)
{
    if (ft_blocks_find(&set->table, id)) {
        return set->ranks.rank;
    }
    const uint64_t *rank = ft_id_map_find(&set->directory.known, (uint64_t)id);
    if (rank) {
        return (int)(int64_t)*rank;
    }
    return set->directory.knows_all ? FT_BLOCK_GONE : FT_BLOCK_UNKNOWN;
}

uint32_t ft_directory_needs(const fragtune_blocks *set)
{
    return (set->directory.has_changes ? FT_VOTE_CHANGES : 0U) |
           (set->directory.has_questions ? FT_VOTE_QUESTIONS : 0U);
}

/* Each unit of these parcels is one owner. */
static const ft_block_owner *owner_at(const ft_post_parcel *parcel, size_t index)
{
    return ft_post_read(parcel, &index, sizeof(ft_block_owner));
}

static void put_owner(fragtune_blocks *set, ft_post *post, int to, int64_t id, int64_t rank)
{
    if (ft_post_put(post, to, &(ft_block_owner){id, rank}, sizeof(ft_block_owner)) != 0 &&
        !set->failure) {
        ft_set_fail_memory(set, "the list of blocks");
    }
}

/* ---- Questions ---- */

static void ask(fragtune_blocks *set, ft_post *questions, ft_id_map *asked, int64_t id)
{
    if (ft_directory_owner(set, id) == FT_BLOCK_UNKNOWN && !ft_id_map_find(asked, (uint64_t)id)) {
        /* Without memory for this, it is only asked twice. */
        (void)ft_id_map_put(asked, (uint64_t)id, 0);
        put_owner(set, questions, 0, id, FT_BLOCK_UNKNOWN);
    }
}

static void forget_if_too_many(fragtune_blocks *set)
{
    size_t links = 0;
    for (size_t i = 0; i < set->table.blocks.count; i++) {
        links += set->table.blocks.items[i].links.count;
    }
    if (set->directory.known.count > 4 * links + SPARE_OWNERS) {
        ft_id_map_free(&set->directory.known);
    }
}

static void list_questions(fragtune_blocks *set, ft_post *questions)
{
    ft_id_map asked = {0};
    forget_if_too_many(set);
    for (size_t i = 0; i < set->table.blocks.count; i++) {
        const ft_block *block = &set->table.blocks.items[i];
        for (size_t link = 0; link < block->links.count; link++) {
            ask(set, questions, &asked, block->links.items[link].to);
        }
    }
    for (size_t i = 0; i < set->inbox.count; i++) {
        const ft_post_parcel *parcel = &set->inbox.items[i];
        for (size_t cursor = 0; cursor < parcel->units.count;) {
            ask(set, questions, &asked, ft_message_read(parcel, &cursor)->to);
        }
    }
    ft_id_map_free(&asked);
}

static void answer(fragtune_blocks *set, const ft_post *questions, ft_post *answers)
{
    for (size_t i = 0; i < questions->count; i++) {
        const ft_post_parcel *parcel = &questions->items[i];
        for (size_t j = 0; j < parcel->units.count; j++) {
            int64_t id = owner_at(parcel, j)->id;
            const uint64_t *rank = ft_id_map_find(&set->directory.all, (uint64_t)id);
            put_owner(set, answers, parcel->rank, id, rank ? (int64_t)*rank : FT_BLOCK_GONE);
        }
    }
}

static void keep_answers(fragtune_blocks *set, const ft_post *answers)
{
    for (size_t i = 0; answers->count > 0 && i < answers->items[0].units.count; i++) {
        const ft_block_owner *owner = owner_at(&answers->items[0], i);
        if (ft_id_map_put(&set->directory.known, (uint64_t)owner->id, (uint64_t)owner->rank) != 0) {
            ft_set_fail_memory(set, "the owners of its neighbours");
            return;
        }
    }
}

static int look_up(fragtune_blocks *set)
{
    ft_post out = {0};
    ft_post in = {0};
    if (!set->directory.knows_all) {
        list_questions(set, &out);
    }
    ft_vote vote = {.flags = out.count > 0 ? FT_VOTE_QUESTIONS : 0};
    int status = ft_round(set, &out, &in, 0, &vote);
    if (status == FRAGTUNE_OK && vote.flags != 0) {
        answer(set, &in, &out);
        ft_post_free(&in);
        status = ft_round(set, &out, &in, 0, &vote);
        if (status == FRAGTUNE_OK) {
            keep_answers(set, &in);
            status = ft_round_agree(set);
        }
    }
    set->directory.has_questions = status != FRAGTUNE_OK;
    ft_post_free(&out);
    ft_post_free(&in);
    return status;
}

/* ---- News ---- */

static void forget_all(ft_block_directory *directory)
{
    ft_id_map_free(&directory->known);
    directory->knows_all = false;
}

static void take_note(ft_block_directory *directory, const ft_block_owner *news)
{
    uint64_t *known = ft_id_map_find(&directory->known, (uint64_t)news->id);
    if (directory->knows_all && news->rank == FT_BLOCK_GONE) {
        ft_id_map_remove(&directory->known, (uint64_t)news->id);
    } else if (known) {
        *known = (uint64_t)news->rank;
    } else if (directory->knows_all &&
               (directory->known.count == FRAGTUNE_BLOCKS_ALL_KNOWN ||
                ft_id_map_put(&directory->known, (uint64_t)news->id, (uint64_t)news->rank) != 0)) {
        forget_all(directory);
    }
}

int ft_directory_announce(fragtune_blocks *set, size_t news_count)
{
    ft_block_directory *directory = &set->directory;
    directory->epoch += news_count > 0;
    set->has_strays |= news_count > 0 && set->message_count > 0;
    /* A set that stays small can still replace all of its blocks at once. */
    if (news_count > 2 * (size_t)FRAGTUNE_BLOCKS_ALL_KNOWN) {
        forget_all(directory);
        news_count = 0;
    }
    for (size_t first = 0; first < news_count; first += NEWS_PER_BROADCAST) {
        ft_block_owner news[NEWS_PER_BROADCAST];
        size_t count = FT_MIN(news_count - first, NEWS_PER_BROADCAST);
        if (set->ranks.rank == 0) {
            memcpy(news, directory->news.items + first, count * sizeof *news);
        }
        int status = ft_round_broadcast(set, news, count * sizeof *news);
        if (status != FRAGTUNE_OK) {
            return status;
        }
        for (size_t i = 0; i < count; i++) {
            take_note(directory, &news[i]);
        }
    }
    ft_array_free(&directory->news);
    return look_up(set);
}

/* ---- Blocks that come and go ---- */

static void list_changes(fragtune_blocks *set, ft_post *changes)
{
    size_t cursor = 0;
    for (ft_id_entry entry; ft_id_map_next(&set->directory.removed, &cursor, &entry);) {
        if (entry.value) {
            put_owner(set, changes, 0, (int64_t)entry.key, FT_BLOCK_GONE);
        }
    }
    for (size_t i = 0; i < set->table.blocks.count; i++) {
        const ft_block *block = &set->table.blocks.items[i];
        if (block->data && !block->is_published) {
            put_owner(set, changes, 0, block->state.id, set->ranks.rank);
        }
    }
}

static int enter_change(fragtune_blocks *set, const ft_block_owner *change)
{
    ft_block_directory *directory = &set->directory;
    const uint64_t *other = ft_id_map_find(&directory->all, (uint64_t)change->id);
    if (change->rank == FT_BLOCK_GONE) {
        ft_id_map_remove(&directory->all, (uint64_t)change->id);
    } else if (other) {
        int64_t rank = (int64_t)*other;
        ft_error_set(ft_last_error(),
                     "%s: ranks %" PRId64 " and %" PRId64 " both have a block %" PRId64
                     "; give each block an id of its own",
                     set->name, FT_MIN(rank, change->rank), FT_MAX(rank, change->rank), change->id);
        return ft_set_keep_failure(set, FRAGTUNE_ERROR_DUPLICATE_BLOCK);
    }
    if (ft_array_push(&directory->news, *change) != 0 ||
        (change->rank != FT_BLOCK_GONE &&
         ft_id_map_put(&directory->all, (uint64_t)change->id, (uint64_t)change->rank) != 0)) {
        return ft_set_fail_memory(set, "the list of blocks");
    }
    return FRAGTUNE_OK;
}

/* Removals come first, as a program may move a block by removing it and adding it elsewhere. */
static void enter_changes(fragtune_blocks *set, const ft_post *changes)
{
    for (int adds = 0; adds < 2; adds++) {
        for (size_t i = 0; i < changes->count; i++) {
            for (size_t j = 0; j < changes->items[i].units.count && !set->failure; j++) {
                const ft_block_owner *change = owner_at(&changes->items[i], j);
                if ((change->rank != FT_BLOCK_GONE) == adds) {
                    enter_change(set, change);
                }
            }
        }
    }
}

/* After a failure the ranks send all their changes again. A removal may be entered twice. */
static void take_back_additions(ft_block_directory *directory)
{
    for (size_t i = 0; i < directory->news.count; i++) {
        ft_id_map_remove(&directory->all, (uint64_t)directory->news.items[i].id);
    }
    ft_array_free(&directory->news);
}

static int publish_changes(fragtune_blocks *set)
{
    ft_block_directory *directory = &set->directory;
    ft_post out = {0};
    ft_post in = {0};
    list_changes(set, &out);
    int status = ft_round(set, &out, &in, 0, &(ft_vote){0});
    ft_vote news = {0};
    if (status == FRAGTUNE_OK) {
        enter_changes(set, &in);
        news.sum = (int64_t)directory->news.count;
        status = ft_round(set, NULL, NULL, 0, &news);
    }
    ft_post_free(&out);
    ft_post_free(&in);
    if (status != FRAGTUNE_OK) {
        take_back_additions(directory);
        return status;
    }
    for (size_t i = 0; i < set->table.blocks.count; i++) {
        set->table.blocks.items[i].is_published = true;
    }
    ft_id_map_free(&directory->removed);
    directory->has_changes = false;
    return ft_directory_announce(set, (size_t)news.sum);
}

int ft_directory_update(fragtune_blocks *set, uint32_t flags)
{
    if (flags & FT_VOTE_CHANGES) {
        return publish_changes(set);
    }
    return flags & (FT_VOTE_QUESTIONS | FT_VOTE_STRAYS) ? look_up(set) : FRAGTUNE_OK;
}

void ft_directory_free(ft_block_directory *directory)
{
    ft_id_map_free(&directory->known);
    ft_id_map_free(&directory->removed);
    ft_id_map_free(&directory->all);
    ft_array_free(&directory->news);
}

int fragtune_blocks_publish(fragtune_blocks *blocks)
{
    int status = ft_call_begin(blocks, FT_BLOCK_CALL_PUBLISH, __builtin_return_address(0));
    if (status != FRAGTUNE_OK) {
        return status;
    }
    ft_vote vote = {.flags = ft_directory_needs(blocks)};
    status = ft_round(blocks, NULL, NULL, 0, &vote);
    if (status == FRAGTUNE_OK) {
        status = ft_directory_update(blocks, vote.flags);
    }
    int64_t now_ns = ft_clock_ns();
    if (blocks->step.number == 0 && !blocks->has_run_kernels) {
        blocks->step.start_ns = now_ns;
    } else {
        blocks->step.exchange_ns += now_ns - blocks->call_start_ns;
    }
    return ft_call_end(blocks, status);
}

int fragtune_blocks_owner(fragtune_blocks *blocks, int64_t id, int *rank)
{
    int status = ft_set_check(blocks, __func__, FT_IN_TYPE_CALLBACK);
    if (status != FRAGTUNE_OK) {
        return status;
    }
    if (!rank) {
        return ft_set_fail(blocks, FRAGTUNE_ERROR_USAGE, "%s: the last argument is NULL", __func__);
    }
    int owner = ft_directory_owner(blocks, id);
    *rank = FT_MAX(owner, -1);
    if (owner == FT_BLOCK_UNKNOWN) {
        return ft_report(
            FRAGTUNE_ERROR_NO_BLOCK,
            "%s: in so large a set, rank %d knows only its neighbours; name block %" PRId64
            " with fragtune_blocks_link before a collective call",
            blocks->name, blocks->ranks.rank, id);
    }
    return owner >= 0 ? FRAGTUNE_OK
                      : ft_report(FRAGTUNE_ERROR_NO_BLOCK,
                                  "%s had no block %" PRId64 " at the last collective call",
                                  blocks->name, id);
}

uint64_t fragtune_blocks_epoch(const fragtune_blocks *blocks)
{
    return blocks ? blocks->directory.epoch : 0;
}

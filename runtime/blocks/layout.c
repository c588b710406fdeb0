#include "runtime/blocks/layout.h"

static void count_in(ft_layout *layout, uint32_t index, int32_t rank, double sign)
{
    const ft_problem_block *block = &layout->problem->blocks[index];
    ft_layout_rank *sums = &layout->ranks[rank];
    sums->load_s += sign * ft_layout_time_s(layout, index, rank);
    sums->bytes += sign * block->bytes;
    sums->peak_bytes += block->rank == rank ? 0 : sign * block->bytes;
}

static void note_load(ft_layout *layout, int32_t rank)
{
    layout->out_of_memory |=
        ft_heap_push(&layout->by_load, layout->ranks[rank].load_s, (uint64_t)rank) != 0;
}

int ft_layout_create(ft_layout *layout, const ft_problem *problem, int32_t *owners)
{
    *layout = (ft_layout){.problem = problem,
                          .owners = owners,
                          .slots = calloc((size_t)problem->block_count + 1, sizeof(uint32_t)),
                          .ranks = calloc((size_t)problem->rank_count, sizeof(ft_layout_rank))};
    if (!layout->slots || !layout->ranks) {
        return -1;
    }
    for (uint32_t block = 0; block < problem->block_count; block++) {
        ft_layout_rank *rank = &layout->ranks[owners[block]];
        layout->slots[block] = (uint32_t)rank->blocks.count;
        if (ft_array_push(&rank->blocks, block) != 0) {
            return -1;
        }
        count_in(layout, block, owners[block], 1);
        layout->ranks[problem->blocks[block].rank].peak_bytes += problem->blocks[block].bytes;
    }
    for (int32_t rank = 0; rank < problem->rank_count; rank++) {
        layout->ranks[rank].load_s += problem->ranks[rank].fixed_s;
        note_load(layout, rank);
    }
    return layout->out_of_memory ? -1 : 0;
}

void ft_layout_free(ft_layout *layout)
{
    for (int32_t rank = 0; layout->ranks && rank < layout->problem->rank_count; rank++) {
        ft_array_free(&layout->ranks[rank].blocks);
    }
    free(layout->ranks);
    free(layout->slots);
    ft_heap_free(&layout->by_load);
}

void ft_layout_move(ft_layout *layout, uint32_t block, int32_t to)
{
    int32_t from = layout->owners[block];
    ft_layout_rank *donor = &layout->ranks[from];
    ft_layout_rank *receiver = &layout->ranks[to];
    if (ft_array_push(&receiver->blocks, block) != 0) {
        layout->out_of_memory = true;
        return;
    }
    uint32_t last = donor->blocks.items[--donor->blocks.count];
    donor->blocks.items[layout->slots[block]] = last;
    layout->slots[last] = layout->slots[block];
    layout->slots[block] = (uint32_t)receiver->blocks.count - 1;
    layout->owners[block] = to;
    count_in(layout, block, from, -1);
    count_in(layout, block, to, 1);
    note_load(layout, from);
    note_load(layout, to);
}

int32_t ft_layout_least_loaded(ft_layout *layout)
{
    ft_heap *heap = &layout->by_load;
    ft_heap_entry stale;
    while (heap->count > 1 && heap->items[0].key != layout->ranks[heap->items[0].value].load_s) {
        ft_heap_pop(heap, &stale);
    }
    return (int32_t)heap->items[0].value;
}

bool ft_layout_has_room(const ft_layout *layout, uint32_t block, int32_t to)
{
    const ft_problem_block *wanted = &layout->problem->blocks[block];
    double limit_bytes = layout->problem->ranks[to].memory_bytes;
    const ft_layout_rank *rank = &layout->ranks[to];
    return limit_bytes == 0 ||
           (wanted->rank == to ? rank->bytes : rank->peak_bytes) + wanted->bytes <= limit_bytes;
}

void ft_layout_queue(ft_layout *layout, int32_t rank, double (*key)(const ft_problem_block *),
                     ft_heap *queue)
{
    queue->count = 0;
    for (size_t i = 0; i < layout->ranks[rank].blocks.count; i++) {
        uint32_t block = layout->ranks[rank].blocks.items[i];
        layout->out_of_memory |=
            ft_heap_push(queue, key(&layout->problem->blocks[block]), block) != 0;
    }
}

static double work_per_byte_s(const ft_problem_block *block)
{
    return block->work_s / (block->bytes + 1);
}

/* The least loaded rank with room, or the next such after `*cursor`; -1 if there is none. */
static int32_t find_room(ft_layout *layout, uint32_t block, int32_t *cursor)
{
    int32_t least = ft_layout_least_loaded(layout);
    if (least != layout->owners[block] && ft_layout_has_room(layout, block, least)) {
        return least;
    }
    for (int32_t tried = 0; tried < layout->problem->rank_count; tried++) {
        if (*cursor != layout->owners[block] && ft_layout_has_room(layout, block, *cursor)) {
            return *cursor;
        }
        *cursor = (*cursor + 1) % layout->problem->rank_count;
    }
    return -1;
}

static void send_guests_home(ft_layout *layout, int32_t rank, ft_heap *queue)
{
    double limit_bytes = layout->problem->ranks[rank].memory_bytes;
    if (limit_bytes == 0 || layout->ranks[rank].peak_bytes <= limit_bytes) {
        return;
    }
    ft_layout_queue(layout, rank, work_per_byte_s, queue);
    for (ft_heap_entry next;
         layout->ranks[rank].peak_bytes > limit_bytes && ft_heap_pop(queue, &next);) {
        int32_t home = layout->problem->blocks[next.value].rank;
        if (home != rank) {
            ft_layout_move(layout, (uint32_t)next.value, home);
        }
    }
}

void ft_layout_obey_limits(ft_layout *layout)
{
    /* Each block that fits nowhere costs a look at all ranks. */
    int refusals_left = 256;
    const ft_problem *problem = layout->problem;
    ft_heap queue = {0};
    for (int32_t rank = 0; rank < problem->rank_count; rank++) {
        send_guests_home(layout, rank, &queue);
    }
    int32_t cursor = 0;
    for (int32_t rank = 0; rank < problem->rank_count; rank++) {
        double limit_bytes = problem->ranks[rank].memory_bytes;
        if (limit_bytes == 0 || layout->ranks[rank].bytes <= limit_bytes) {
            continue;
        }
        ft_layout_queue(layout, rank, work_per_byte_s, &queue);
        for (ft_heap_entry next; layout->ranks[rank].bytes > limit_bytes && refusals_left > 0 &&
                                 ft_heap_pop(&queue, &next);) {
            int32_t to = find_room(layout, (uint32_t)next.value, &cursor);
            if (to < 0) {
                refusals_left--;
            } else {
                ft_layout_move(layout, (uint32_t)next.value, to);
            }
        }
    }
    ft_heap_free(&queue);
}

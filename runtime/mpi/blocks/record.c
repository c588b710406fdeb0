#include "runtime/mpi/blocks/record.h"

#include <fragtune/annotate.h>
#include <string.h>

enum {
    LINK_INTERVAL_STEPS = 16
};

static void emit(const fragtune_blocks *set, ft_event *event)
{
    event->phase = set->step.number;
    event->time_ns = ft_clock_ns();
    set->collector->event(event);
}

static const struct fragtune_annotations_1 *annotations(const fragtune_blocks *set)
{
    return set->collector ? fragtune_annotations_() : NULL;
}

void ft_record_call(const fragtune_blocks *set, ft_block_call call)
{
    if (set->collector) {
        emit(set, &(ft_event){.kind = FT_EVENT_BLOCK_CALL,
                              .block_call = {set->call_start_ns, set->number, call}});
    }
}

void ft_record_parcel(fragtune_blocks *set, uint32_t event, uint32_t kind, int peer, size_t units)
{
    uint64_t size_bytes = units * sizeof(ft_post_unit);
    if (event == FT_EVENT_SEND) {
        set->totals->sent_bytes += size_bytes;
        set->step.sent_bytes += kind == FT_TRANSFER_DATA ? size_bytes : 0;
    }
    if (set->collector && kind != 0) {
        /* Both ends work out the same number, far from those that the runtime counts. */
        uint64_t receiver = (uint64_t)(event == FT_EVENT_SEND ? peer : set->ranks.rank);
        uint64_t number = (uint64_t)(set->number + 1) << 52 ^ set->rounds << 20 ^ receiver;
        emit(set, &(ft_event){.kind = event, .transfer = {number, size_bytes, 0, peer, kind}});
    }
}

void ft_record_kernel_begin(const fragtune_blocks *set, const char *name, int64_t id,
                            const void *site)
{
    const struct fragtune_annotations_1 *collector = annotations(set);
    if (collector) {
        collector->region_begin(name, id, site);
    }
}

void ft_record_kernel_end(const fragtune_blocks *set, const void *site)
{
    const struct fragtune_annotations_1 *collector = annotations(set);
    if (collector) {
        collector->region_end(site);
    }
}

void ft_record_birth(const fragtune_blocks *set, int64_t id)
{
    if (set->collector) {
        emit(set,
             &(ft_event){.kind = FT_EVENT_BLOCK_BIRTH,
                         .block_link = {.from = set->running_id, .to = id, .set = set->number}});
    }
}

void ft_record_end(const fragtune_blocks *set, const ft_block *block)
{
    if (set->collector && block->step_ns > 0 && block->state.weight < 0) {
        emit(set,
             &(ft_event){
                 .kind = FT_EVENT_BLOCK_END,
                 .block = {.id = block->state.id, .time_ns = block->step_ns, .set = set->number}});
    }
}

static void record_links(const fragtune_blocks *set, const ft_block *block)
{
    for (size_t i = 0; i < block->links.count; i++) {
        const ft_block_link *link = &block->links.items[i];
        emit(set, &(ft_event){.kind = FT_EVENT_BLOCK_LINK,
                              .block_link = {.from = block->state.id,
                                             .to = link->to,
                                             .size_bytes = (uint64_t)ft_block_link_bytes(link),
                                             .set = set->number}});
    }
}

void ft_record_blocks(fragtune_blocks *set)
{
    /* Sizes and links change slowly, and `size` may be dear. */
    uint64_t steps = set->trigger.steps;
    bool is_thorough = (steps & (steps - 1)) == 0 || steps % LINK_INTERVAL_STEPS == 0;
    for (size_t i = 0; set->collector && i < set->table.blocks.count; i++) {
        ft_block *block = &set->table.blocks.items[i];
        if (is_thorough || block->size_bytes == 0) {
            block->size_bytes = ft_set_measure(set, block);
        }
        int64_t time_ns = block->state.weight < 0
                              ? block->step_ns
                              : (int64_t)(block->state.weight * set->seconds_per_weight * 1e9);
        set->step.load_ns += time_ns;
        set->step.block_count++;
        emit(set, &(ft_event){.kind = FT_EVENT_BLOCK,
                              .block = {.id = block->state.id,
                                        .time_ns = time_ns,
                                        .size_bytes = block->size_bytes,
                                        .set = set->number}});
        if (is_thorough) {
            record_links(set, block);
        }
    }
}

void ft_record_review(fragtune_blocks *set, const ft_step_loads *loads,
                      const ft_review_verdict *verdict)
{
    ft_reason reason = set->trigger.refusal;
    if (!set->collector || set->ranks.rank != 0 || (!verdict && reason == set->recorded_refusal)) {
        return;
    }
    set->recorded_refusal = reason;
    const ft_reviewer *reviewer = &set->reviewer;
    ft_event event = {.kind = FT_EVENT_DECISION,
                      .decision = {.from_load_s = loads->longest_s,
                                   .to_load_s = loads->shortest_s,
                                   .total_load_s = loads->total_s,
                                   .from = verdict ? reviewer->before.longest_rank : -1,
                                   .to = verdict ? reviewer->before.shortest_rank : -1,
                                   .reason = reason,
                                   .fragment_count = verdict ? verdict->move_count : 0}};
    for (size_t i = 0; i < event.decision.fragment_count; i++) {
        const ft_block_order *order = &reviewer->orders.items[i];
        event.decision.amount_s += order->weight_s;
        emit(set,
             &(ft_event){.kind = FT_EVENT_BLOCK_MOVE,
                         .block_link = {.from = order->id, .to = order->to, .set = set->number}});
    }
    emit(set, &event);
}

void ft_record_step(const fragtune_blocks *set, int64_t review_start_ns, int64_t end_ns)
{
    if (!set->collector) {
        return;
    }
    const ft_block_step *step = &set->step;
    emit(set, &(ft_event){.kind = FT_EVENT_BLOCK_STEP,
                          .block_step = {.elapsed_ns = end_ns - step->start_ns,
                                         .load_ns = step->load_ns,

                                         .review_ns = end_ns - review_start_ns,
                                         .sent_bytes = step->sent_bytes,
                                         .moved_bytes = step->moved_bytes,
                                         .set = set->number,
                                         .exchanges = step->exchanges,
                                         .block_count = step->block_count,
                                         .moved_count = step->moved_count}});
    const struct fragtune_annotations_1 *collector = annotations(set);
    if (collector) {
        collector->phase_end(set->call_site);
    }
}

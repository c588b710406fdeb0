#include "runtime/core/flow.h"

enum {
    MOST_DEPTH = 16
};

static bool is_blocked(const ft_flow_control *flow, const ft_flow_link *link)
{
    return link->depth > 0 && link->unasked_bytes >= flow->context->config.window_bytes;
}

static ft_flow_link *link_to(ft_flow_control *flow, int rank)
{
    const uint64_t *index = ft_id_map_find(&flow->link_of, (uint64_t)rank);
    if (index) {
        return &flow->links.items[*index];
    }
    if (ft_array_reserve(&flow->links, flow->links.count + 1) != 0 ||
        ft_id_map_put(&flow->link_of, (uint64_t)rank, flow->links.count) != 0) {
        ft_fail_for_memory(flow->context);
        return NULL;
    }
    flow->links.items[flow->links.count] = (ft_flow_link){.rank = rank};
    return &flow->links.items[flow->links.count++];
}

static void ask_if_due(ft_flow_control *flow, ft_flow_link *link)
{
    if (link->depth == 0 && link->unasked_bytes >= flow->context->config.window_bytes) {
        link->depth = FT_MIN(flow->deepest_heard + 1, (uint32_t)MOST_DEPTH);
        link->unasked_bytes = 0;
        ft_outbox_post(flow->outbox, link->rank, FT_RECORD_WINDOW, &link->depth,
                       sizeof link->depth);
    }
}

void ft_flow_count(ft_flow_control *flow, int rank, uint64_t size_bytes)
{
    ft_flow_link *link = link_to(flow, rank);
    if (link) {
        flow->blocked_count -= is_blocked(flow, link);
        link->unasked_bytes += size_bytes;
        ask_if_due(flow, link);
        flow->blocked_count += is_blocked(flow, link);
    }
}

void ft_flow_receive(ft_flow_control *flow, const ft_record *record)
{
    ft_flow_question question = {record->source, *(const uint32_t *)record->body};
    if (record->kind == FT_RECORD_WINDOW) {
        flow->deepest_heard = FT_MAX(flow->deepest_heard, question.depth);
        if (ft_array_push(&flow->questions, question) != 0) {
            ft_fail_for_memory(flow->context);
        }
        return;
    }
    ft_flow_link *link = link_to(flow, record->source);
    if (link) {
        flow->blocked_count -= is_blocked(flow, link);
        link->depth = 0;
        ask_if_due(flow, link);
    }
}

void ft_flow_answer(ft_flow_control *flow)
{
    uint32_t blocked_depth = 0;
    for (size_t i = 0; flow->blocked_count > 0 && i < flow->links.count; i++) {
        const ft_flow_link *link = &flow->links.items[i];
        blocked_depth = is_blocked(flow, link) ? FT_MAX(blocked_depth, link->depth) : blocked_depth;
    }
    size_t kept = 0;
    for (size_t i = 0; i < flow->questions.count; i++) {
        ft_flow_question question = flow->questions.items[i];
        if (question.depth < blocked_depth) {
            flow->questions.items[kept++] = question;
        } else {
            ft_outbox_post(flow->outbox, question.rank, FT_RECORD_GO_ON, &question.depth,
                           sizeof question.depth);
        }
    }
    flow->questions.count = kept;
}

void ft_flow_reset(ft_flow_control *flow)
{
    ft_array_free(&flow->links);
    ft_array_free(&flow->questions);
    ft_id_map_free(&flow->link_of);
    *flow = (ft_flow_control){.context = flow->context, .outbox = flow->outbox};
}

#include "runtime/core/flow.h"

enum {
    MOST_DEPTH = 16,
    MOST_UNREAD_WINDOWS = 4,
    LEAST_PATIENCE_NS = 10000000, /* about a time slice, which the awaited rank may have lost */
    PATIENCE_FACTOR = 4,
    MOST_PATIENCE_NS = 250000000, /* beyond this, idle cores cost more than the memory would */
    /* Waits in vain may take this share of the phase, plus the time of a few short fragments. */
    WASTE_DIVISOR = 8,
    WASTE_FRAGMENTS = 8,
    MOST_WASTED_FRAGMENT_NS = 25000000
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

static void ask(ft_flow_control *flow, const ft_flow_link *link)
{
    ft_flow_question question = {flow->context->config.rank, link->depth, link->serial,
                                 link->has_urged};
    ft_outbox_post(flow->outbox, link->rank, FT_RECORD_WINDOW, &question, sizeof question);
}

static void ask_if_due(ft_flow_control *flow, ft_flow_link *link)
{
    if (link->depth == 0 && link->unasked_bytes >= flow->context->config.window_bytes) {
        link->depth = FT_MIN(flow->deepest_heard + 1, (uint32_t)MOST_DEPTH);
        link->unasked_bytes = 0;
        ask(flow, link);
    }
}

void ft_flow_urge(ft_flow_control *flow)
{
    for (size_t i = 0; flow->blocked_count > 0 && i < flow->links.count; i++) {
        ft_flow_link *link = &flow->links.items[i];
        if (is_blocked(flow, link) && !link->has_urged) {
            link->has_urged = true;
            ask(flow, link);
        }
    }
}

void ft_flow_count(ft_flow_control *flow, int rank, uint64_t size_bytes)
{
    ft_flow_link *link = link_to(flow, rank);
    if (link) {
        link->is_overrun = is_blocked(flow, link);
        flow->blocked_count -= is_blocked(flow, link);
        link->unasked_bytes += size_bytes;
        ask_if_due(flow, link);
        flow->blocked_count += is_blocked(flow, link);
    }
}

void ft_flow_receive(ft_flow_control *flow, const ft_record *record)
{
    ft_flow_question question = *(const ft_flow_question *)record->body;
    if (record->kind == FT_RECORD_WINDOW) {
        flow->deepest_heard = FT_MAX(flow->deepest_heard, question.depth);
        if (ft_array_push(&flow->questions, question) != 0) {
            ft_fail_for_memory(flow->context);
        }
        return;
    }
    ft_flow_link *link = link_to(flow, record->source);
    if (link && link->serial == question.serial) {
        flow->blocked_count -= is_blocked(flow, link);
        link->serial++;
        link->depth = 0;
        link->is_overrun = link->has_urged = false;
        ask_if_due(flow, link);
    }
}

/* Returns whether it has answered any. */
static bool answer(ft_flow_control *flow)
{
    uint32_t blocked_depth = 0;
    for (size_t i = 0; flow->blocked_count > 0 && i < flow->links.count; i++) {
        const ft_flow_link *link = &flow->links.items[i];
        blocked_depth = link->is_overrun ? FT_MAX(blocked_depth, link->depth) : blocked_depth;
    }
    size_t kept = 0;
    for (size_t i = 0; i < flow->questions.count; i++) {
        ft_flow_question question = flow->questions.items[i];
        if (question.depth < blocked_depth) {
            flow->questions.items[kept++] = question;
        } else {
            ft_outbox_post(flow->outbox, question.rank, FT_RECORD_GO_ON, &question,
                           sizeof question);
        }
    }
    bool has_answered = kept < flow->questions.count;
    flow->questions.count = kept;
    if (kept > 0) {
        ft_flow_urge(flow);
    }
    return has_answered;
}

/* A wait too short to outlast the stall would only use up the ration, so then it is saved. */
static void wait_for(ft_flow_control *flow, int64_t wanted_ns)
{
    const ft_context *context = flow->context;
    ft_flow_stall *stall = &flow->stall;
    int64_t left_ns =
        LEAST_PATIENCE_NS +
        WASTE_FRAGMENTS * FT_MIN(stall->longest_fragment_ns, MOST_WASTED_FRAGMENT_NS) +
        (context->now_ns - context->wait_begin_ns) / WASTE_DIVISOR - stall->wasted_ns;
    stall->wait_ns = left_ns >= 2 * stall->last_ns ? FT_MIN(wanted_ns, left_ns) : 0;
    stall->due_ns = FT_MAX(context->now_ns + stall->wait_ns, 1);
}

/* The longer a stall lasts, the surer it is that data is lacking, so answers come ever faster. */
static int64_t answer_in_stall(ft_flow_control *flow)
{
    ft_flow_stall *stall = &flow->stall;
    if (stall->due_ns == 0) {
        stall->begin_ns = flow->context->now_ns;
        int64_t usual_ns = FT_MAX(stall->longest_ns, stall->longest_fragment_ns);
        wait_for(flow, FT_MIN(LEAST_PATIENCE_NS + PATIENCE_FACTOR * usual_ns, MOST_PATIENCE_NS));
    }
    bool is_urgent = false;
    for (size_t i = 0; i < flow->questions.count; i++) {
        is_urgent |= flow->questions.items[i].is_urgent;
    }
    if (!is_urgent) {
        return FT_NEVER;
    }
    if (flow->context->now_ns < stall->due_ns) {
        return stall->due_ns;
    }
    if (answer(flow)) {
        stall->wasted_ns += stall->wait_ns;
        wait_for(flow, stall->wait_ns / 2);
    }
    return FT_NEVER;
}

int64_t ft_flow_answer(ft_flow_control *flow, bool has_room, bool is_idle)
{
    ft_flow_stall *stall = &flow->stall;
    if (!is_idle && stall->due_ns != 0) {
        stall->last_ns = flow->context->now_ns - stall->begin_ns;
        stall->longest_ns = FT_MAX(stall->last_ns, stall->longest_ns - stall->longest_ns / 8);
        stall->due_ns = 0;
    }
    if (flow->questions.count == 0 || !has_room) {
        return FT_NEVER;
    }
    if (flow->unread_bytes <= MOST_UNREAD_WINDOWS * flow->context->config.window_bytes) {
        answer(flow);
        return FT_NEVER;
    }
    return is_idle ? answer_in_stall(flow) : FT_NEVER;
}

void ft_flow_reset(ft_flow_control *flow)
{
    ft_array_free(&flow->links);
    ft_array_free(&flow->questions);
    ft_id_map_free(&flow->link_of);
    *flow = (ft_flow_control){.context = flow->context, .outbox = flow->outbox};
}

/* Each function's time on each rank, and the waiting that it caused. */
#include "analyzer/metrics/parts.h"

#include <math.h>
#include <string.h>

#include "common/clock.h"

typedef FT_ARRAY(ft_function_share) share_list;

typedef struct {
    ft_summary_culprit culprit;
    double frame_s;
} culprit_sum;

typedef struct {
    ft_summary *summary;
    share_list *shares;  /* by function */
    uint64_t *last_rows; /* likewise: a function counts once in a stack that has it twice */
    uint64_t row;
    FT_KEYED(culprit_sum) culprits;
} adder;

/* Rows come by rank. NULL when out of memory. */
static ft_function_share *share_of(adder *state, uint32_t function, uint32_t rank)
{
    share_list *list = &state->shares[function];
    if ((list->count == 0 || list->items[list->count - 1].rank != rank) &&
        ft_array_push(list, (ft_function_share){.rank = rank}) != 0) {
        return NULL;
    }
    return &list->items[list->count - 1];
}

static void read_time(ft_query *row, adder *state)
{
    ft_summary *summary = state->summary;
    const ft_stack_frame *frames = summary->stacks.frames;
    const uint32_t rank = ft_query_index(row, 0, (uint32_t)summary->rank_count);
    const uint32_t frame = ft_query_index(row, 1, summary->stacks.frame_count);
    const double time_s = ft_query_real(row, 2) / 1e9;
    const double critical_s = ft_query_real(row, 3) / 1e9;
    if (!ft_query_ok(row)) {
        return;
    }
    const uint32_t own = frames[frames[frame].own].function;
    summary->frame_times_s[frame] += time_s;
    summary->functions[own].self_s += time_s;
    summary->functions[own].critical_s += critical_s;
    state->row++;
    size_t depth = 0;
    for (uint32_t at = frame; at != FT_NONE && depth++ < FT_MOST_STACK_DEPTH;
         at = frames[at].caller) {
        const uint32_t function = frames[at].function;
        ft_function_share *share =
            state->last_rows[function] == state->row ? NULL : share_of(state, function, rank);
        if (share) {
            share->total_s += time_s;
            share->self_s += function == own ? time_s : 0;
            summary->functions[function].total_s += time_s;
        } else if (state->last_rows[function] != state->row) {
            ft_query_out_of_memory(row);
        }
        state->last_rows[function] = state->row;
    }
}

static int read_times(const ft_summary_job *job, adder *state)
{
    ft_query query = ft_query_begin(
        job->profile,
        job->summary->windowed
            ? "SELECT rank, frame, total(weight_ns), 0.0 FROM samples WHERE time_ns >= ?1 AND "
              "time_ns < ?2 GROUP BY 1, 2"
            : "SELECT rank, frame, time_ns + 0.0, critical_ns + 0.0 FROM frame_totals");
    if (job->summary->windowed) {
        ft_query_bind(&query, 1, job->tally->from_ns);
        ft_query_bind(&query, 2, job->tally->to_ns);
    }
    while (ft_query_next(&query)) {
        read_time(&query, state);
    }
    return ft_query_end(&query, job->error);
}

static void read_culprit(ft_query *row, void *context)
{
    adder *state = context;
    ft_summary *summary = state->summary;
    const uint32_t rank = ft_query_index(row, 0, (uint32_t)summary->rank_count);
    const uint32_t frame = ft_query_index(row, 1, summary->stacks.frame_count);
    const double wait_s = ft_seconds(ft_query_time(row, 2));
    if (!ft_query_ok(row)) {
        return;
    }
    const uint32_t function = summary->stacks.frames[frame].function;
    culprit_sum *sum = ft_keyed_at(&state->culprits, ft_pair_key(rank, function),
                                   (culprit_sum){{rank, function, frame, 0}, 0});
    if (!sum) {
        ft_query_out_of_memory(row);
        return;
    }
    summary->frame_waits_s[frame] += wait_s;
    summary->functions[function].caused_wait_s += wait_s;
    sum->culprit.wait_s += wait_s;
    sum->culprit.frame = wait_s > sum->frame_s ? frame : sum->culprit.frame;
    sum->frame_s = fmax(sum->frame_s, wait_s);
}

static int compare_culprits(const void *left_item, const void *right_item)
{
    const ft_summary_culprit *left = left_item;
    const ft_summary_culprit *right = right_item;
    return left->wait_s != right->wait_s ? FT_COMPARE(right->wait_s, left->wait_s)
                                         : FT_COMPARE(ft_pair_key(left->rank, left->function),
                                                      ft_pair_key(right->rank, right->function));
}

static int list_culprits(const ft_summary_job *job, adder *state)
{
    static const ft_query_table table = {"SELECT rank, frame, wait_ns FROM culprits", read_culprit};
    ft_summary *summary = job->summary;
    if (!summary->windowed && ft_query_tables(job->profile, &table, 1, state, job->error) != 0) {
        return -1;
    }
    summary->culprits = calloc(state->culprits.count + 1, sizeof *summary->culprits);
    if (!summary->culprits) {
        return ft_fail_memory(job->error);
    }
    for (; summary->culprit_count < state->culprits.count; summary->culprit_count++) {
        summary->culprits[summary->culprit_count] =
            state->culprits.items[summary->culprit_count].culprit;
    }
    ft_sort(summary->culprits, summary->culprit_count, sizeof *summary->culprits, compare_culprits);
    return 0;
}

static int compare_functions(const void *left_item, const void *right_item)
{
    const ft_summary_function *left = left_item;
    const ft_summary_function *right = right_item;
    if (left->self_s != right->self_s) {
        return FT_COMPARE(right->self_s, left->self_s);
    }
    return left->total_s != right->total_s ? FT_COMPARE(right->total_s, left->total_s)
                                           : FT_COMPARE(left->id, right->id);
}

/* A Python function is known by its file alone, and gets the first of its lines that was seen. */
static void locate_functions(ft_summary *summary)
{
    const ft_stacks *stacks = &summary->stacks;
    for (uint32_t id = 0; id < stacks->function_count; id++) {
        summary->functions[id].location = stacks->functions[id].location;
    }
    for (const ft_stack_frame *frame = stacks->frames; frame < stacks->frames + stacks->frame_count;
         frame++) {
        const char *file = stacks->functions[frame->function].location;
        const char **location = &summary->functions[frame->function].location;
        if (strncmp(frame->location, file, strlen(file)) == 0 &&
            frame->location[strlen(file)] == ':' &&
            (*location == file || !*location || strverscmp(frame->location, *location) < 0)) {
            *location = frame->location;
        }
    }
}

static void keep_used_functions(ft_summary *summary, const adder *state)
{
    const bool has_path = summary->has_calls && !summary->windowed && summary->coverage == 1;
    double path_s = 0;
    locate_functions(summary);
    for (uint32_t id = 0; id < summary->stacks.function_count; id++) {
        ft_summary_function function = summary->functions[id];
        function.id = id;
        function.name = summary->stacks.functions[id].name;

        function.shares = state->shares[id].items;
        function.share_count = state->shares[id].count;
        function.critical_s = has_path ? function.critical_s : NAN;
        function.caused_wait_s = summary->windowed ? NAN : function.caused_wait_s;
        path_s += function.critical_s;
        if (function.shares) {
            summary->functions[summary->function_count++] = function;
        }
    }
    /* It is a sum of samples, whose error must not take it past the run's end. */
    summary->critical_path_s =
        path_s > 0 ? fmin(path_s, summary->elapsed_s) : summary->critical_path_s;
    ft_sort(summary->functions, summary->function_count, sizeof *summary->functions,
            compare_functions);
}

int ft_summarize_functions(const ft_summary_job *job)
{
    ft_summary *summary = job->summary;
    if (ft_stacks_read(job->profile, &summary->stacks, job->error) != 0) {
        return -1;
    }
    const size_t functions = (size_t)summary->stacks.function_count + 1;
    const size_t frames = (size_t)summary->stacks.frame_count + 1;
    adder state = {.summary = summary,
                   .shares = calloc(functions, sizeof(share_list)),
                   .last_rows = calloc(functions, sizeof(uint64_t))};
    summary->functions = calloc(functions, sizeof *summary->functions);
    summary->frame_times_s = calloc(frames, sizeof(double));
    summary->frame_waits_s = calloc(frames, sizeof(double));
    const bool has_memory = state.shares && state.last_rows && summary->functions &&
                            summary->frame_times_s && summary->frame_waits_s;
    int status = !has_memory                    ? ft_fail_memory(job->error)
                 : read_times(job, &state) == 0 ? list_culprits(job, &state)
                                                : -1;
    if (has_memory) {
        keep_used_functions(summary, &state);
    }
    free(state.shares);
    free(state.last_rows);
    ft_keyed_free(&state.culprits);
    return status;
}

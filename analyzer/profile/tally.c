#include "analyzer/profile/tally.h"

#include "common/clock.h"

int ft_tally_init(ft_tally *tally, ft_program_kind kind, uint32_t ranks, uint32_t groups,
                  ft_error *error)
{
    *tally = (ft_tally){.to_ns = INT64_MAX, .kind = kind, .rank_count = ranks};
    tally->ranks = calloc(ranks, sizeof *tally->ranks);
    tally->group_kinds = calloc((size_t)groups + 1, sizeof *tally->group_kinds);
    return tally->ranks && tally->group_kinds ? 0 : ft_fail_memory(error);
}

void ft_tally_free(ft_tally *tally)
{
    free(tally->ranks);
    free(tally->group_kinds);
    ft_keyed_free(&tally->calls);
    ft_keyed_free(&tally->groups);
    ft_keyed_free(&tally->causes);
    ft_keyed_free(&tally->traffic);
    ft_series_free(&tally->steps);
    ft_series_free(&tally->phases);
    ft_array_free(&tally->stretches);
    ft_array_free(&tally->gap_steps);
}

void ft_tally_calls(ft_tally *tally, ft_call_total more)
{
    ft_call_total *total = ft_keyed_at(&tally->calls, ft_pair_key(more.rank, more.site),
                                       (ft_call_total){.rank = more.rank, .site = more.site});
    tally->failed |= !total;
    if (total) {
        total->calls += more.calls;
        total->time_ns += more.time_ns;
        total->sent_bytes += more.sent_bytes;
    }
}

void ft_tally_group(ft_tally *tally, ft_group_total more)
{
    ft_group_total *total = ft_keyed_at(&tally->groups, ft_pair_key(more.group, more.rank),
                                        (ft_group_total){.group = more.group, .rank = more.rank});
    tally->failed |= !total;
    if (total) {
        if (more.fragments > 0 &&
            (total->fragments == 0 || more.shortest_ns < total->shortest_ns)) {
            total->shortest_ns = more.shortest_ns;
        }
        total->longest_ns = FT_MAX(total->longest_ns, more.longest_ns);
        total->fragments += more.fragments;
        total->total_ns += more.total_ns;
        total->self_ns += more.self_ns;
        total->squares_s2 += more.squares_s2;
    }
}

void ft_tally_cause(ft_tally *tally, uint32_t rank, uint32_t group, ft_wait_kind kind,
                    uint64_t wait_ns)
{
    ft_cause_total *total = ft_keyed_at(&tally->causes, ft_pair_key(rank, group),
                                        (ft_cause_total){.rank = rank, .group = group});
    tally->failed |= !total;
    if (total) {
        total->wait_ns[kind] += wait_ns;
    }
}

void ft_tally_traffic(ft_tally *tally, uint32_t from, uint32_t to, uint64_t messages,
                      uint64_t bytes)
{
    ft_traffic_total *total = ft_keyed_at(&tally->traffic, ft_pair_key(from, to),
                                          (ft_traffic_total){.from = from, .to = to});
    tally->failed |= !total;
    if (total) {
        total->messages += messages;
        total->bytes += bytes;
    }
}

static ft_group_total one_fragment(uint32_t group, uint32_t rank, int64_t duration_ns)
{
    return (ft_group_total){.group = group,
                            .rank = rank,
                            .fragments = 1,
                            .total_ns = (uint64_t)duration_ns,
                            .shortest_ns = duration_ns,
                            .longest_ns = duration_ns,
                            .squares_s2 = ft_seconds(duration_ns) * ft_seconds(duration_ns)};
}

void ft_tally_fragment(ft_tally *tally, uint32_t group, uint32_t rank, int64_t duration_ns)
{
    ft_tally_group(tally, one_fragment(group, rank, duration_ns));
}

static int64_t clip(const ft_tally *tally, int64_t time_ns)
{
    return FT_MIN(FT_MAX(time_ns, tally->from_ns), tally->to_ns);
}

/* The part of the next `duration_ns` that lies in the window. */
static uint64_t take(const ft_tally *tally, int64_t *time_ns, int64_t duration_ns)
{
    int64_t begin_ns = clip(tally, *time_ns);
    *time_ns += duration_ns;
    return (uint64_t)(clip(tally, *time_ns) - begin_ns);
}

static bool holds(const ft_tally *tally, int64_t time_ns)
{
    return time_ns >= tally->from_ns && time_ns < tally->to_ns;
}

static void add_computation(ft_tally *tally, const ft_row *row, uint64_t useful_ns)
{
    if (row->group == FT_NONE) {
        return;
    }
    bool is_fragment =
        tally->group_kinds[row->group] == FT_GROUP_BETWEEN_CALLS && holds(tally, row->start_ns);
    if (is_fragment || useful_ns > 0) {
        ft_group_total more = is_fragment
                                  ? one_fragment(row->group, row->rank, row->useful_ns)
                                  : (ft_group_total){.group = row->group, .rank = row->rank};
        more.self_ns = useful_ns;
        ft_tally_group(tally, more);
    }
}

static void add_loads(ft_tally *tally, const ft_row *row, int64_t useful_ns, int64_t end_ns)
{
    int64_t start_ns = clip(tally, row->start_ns);
    if (clip(tally, end_ns) == start_ns) {
        return;
    }
    /* A further thread's pause can last through many steps, and says nothing of their ends. */
    end_ns = clip(tally, row->thread == 0 ? end_ns : row->start_ns + row->useful_ns);
    if (ft_row_is_timed(tally, row)) {
        ft_series_add(tally, &tally->steps, row->rank, row->step, useful_ns, start_ns, end_ns);
    }
    bool is_work =
        tally->kind == FT_PROGRAM_PLAIN ||
        (row->group != FT_NONE && tally->group_kinds[row->group] == ft_fragment_kind(tally->kind));
    ft_series_add(tally, &tally->phases, row->rank, row->phase, is_work ? useful_ns : 0, start_ns,
                  end_ns);
}

void ft_tally_row(ft_tally *tally, const ft_row *row)
{
    int64_t time_ns = row->start_ns;
    uint64_t useful_ns = take(tally, &time_ns, row->useful_ns);
    bool is_counted = holds(tally, time_ns);
    uint64_t wait_ns = take(tally, &time_ns, row->wait_ns);
    uint64_t transfer_ns = take(tally, &time_ns, row->transfer_ns);
    uint64_t overhead_ns = take(tally, &time_ns, row->overhead_ns);
    const uint64_t taken_ns = useful_ns + wait_ns;
    if (ft_row_is_gap(row) && taken_ns < (uint64_t)(row->useful_ns + row->wait_ns)) {
        useful_ns = (uint64_t)((double)taken_ns * (double)row->useful_ns /
                               (double)(row->useful_ns + row->wait_ns));
        wait_ns = taken_ns - useful_ns;
    }
    const bool is_timed = ft_row_is_timed(tally, row);
    if (is_timed) {
        ft_rank_total *rank = &tally->ranks[row->rank];
        rank->useful_ns += useful_ns;
        rank->wait_ns[row->wait_kind] += wait_ns;
        rank->transfer_ns += transfer_ns;
        rank->overhead_ns += overhead_ns;
    }
    add_computation(tally, row, useful_ns);
    add_loads(tally, row, (int64_t)useful_ns, time_ns);
    uint64_t pause_ns = wait_ns + transfer_ns + overhead_ns;
    if (row->site != FT_NONE && (is_counted || pause_ns > 0)) {
        ft_tally_calls(tally, (ft_call_total){row->rank, row->site, is_counted ? row->calls : 0,
                                              pause_ns, is_counted ? row->sent_bytes : 0});
    }
    if (row->peer != FT_NONE && is_counted) {
        ft_tally_traffic(tally, row->rank, row->peer, 1, row->sent_bytes);
    }
    if (is_timed && row->cause_rank != FT_NONE && wait_ns > 0) {
        ft_tally_cause(
            tally, row->cause_rank, row->cause_group, row->wait_kind,
            (uint64_t)FT_MIN(
                (double)wait_ns * ft_cause_weight(tally, row->start_ns + row->useful_ns) + 0.5,
                1e18));
    }
}

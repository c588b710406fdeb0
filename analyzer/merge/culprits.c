/* Shares the waiting that a rank caused among its functions, by the extra time that it spent in
 * each.
 *
 * blame.c compares the samples of each late rank with those of the rank that waited, which also
 * catches an imbalance that moves. Where that leaves too few, as with the runtime's idle workers or
 * in a long run's stretches, the rank's whole run is compared with the others' mean. */
#include "analyzer/merge/waits.h"

enum {
    ENOUGH_SAMPLES = 50
};

/* Extra time explains a rank's lateness if it is at least this share of it. */
static const double EXPLAINING_SHARE = 0.5;

void ft_add_excess(ft_recording *recording, ft_path_excesses *excesses, uint32_t rank,
                   const ft_sample *sample, double times)
{
    const ft_frame *frame = &recording->frames.items[sample->frame];
    if (frame->is_idle) {
        return;
    }
    const uint32_t path = recording->frames.items[frame->own].path;
    ft_path_excess *found =
        ft_keyed_at(excesses, ft_pair_key(rank, path), (ft_path_excess){rank, path, 0});
    recording->failed |= !found;
    if (found) {
        found->extra_ns += times * sample->weight_ns * (1 - sample->aside);
    }
}

typedef struct {
    double net_ns;
    double positive_ns;
} function_excess;

/* Noise cancels within a function, so a path gets only its part of that function's net excess. It
 * leaves `by_function` zeroed, and gives the sum. */
static double keep_net_excess(const ft_recording *recording, ft_path_excess *paths, size_t count,
                              function_excess *by_function)
{
    const ft_frame *frames = recording->frames.items;
    for (const ft_path_excess *each = paths; each < paths + count; each++) {
        by_function[frames[each->path].function].net_ns += each->extra_ns;
        by_function[frames[each->path].function].positive_ns += fmax(each->extra_ns, 0);
    }
    double sum_ns = 0;
    for (ft_path_excess *each = paths; each < paths + count; each++) {
        const function_excess *own = &by_function[frames[each->path].function];
        each->extra_ns = each->extra_ns > 0 && own->net_ns > 0
                             ? each->extra_ns * own->net_ns / own->positive_ns
                             : 0;
        sum_ns += each->extra_ns;
    }
    for (const ft_path_excess *each = paths; each < paths + count; each++) {
        by_function[frames[each->path].function] = (function_excess){0};
    }
    return sum_ns;
}

typedef struct {
    ft_recording *recording;
    const ft_tally *tally;
    ft_table *table;
    ft_path_excesses all; /* every rank's time, under rank 0 */
    function_excess *by_function;
} sharer;

static void add_samples(ft_recording *recording, ft_path_excesses *excesses, ft_range samples)
{
    for (size_t index = samples.first; index < samples.end; index++) {
        ft_add_excess(recording, excesses, 0, &recording->samples.items[index], 1);
    }
}

static void compare_with_mean(sharer *state, const ft_rank *rank, ft_path_excesses *own)
{
    add_samples(state->recording, own, rank->samples);
    for (ft_path_excess *each = own->items; each < own->items + own->count; each++) {
        const uint64_t *all = ft_id_map_find(&state->all.by_key, each->path);
        const double others_ns =
            all && state->all.items ? state->all.items[*all].extra_ns - each->extra_ns : 0;
        each->extra_ns -= others_ns / FT_MAX(state->tally->traced_ranks - 1, 1);
    }
}

static void store_rank(sharer *state, uint32_t rank, double caused_ns, ft_path_excess *paths,
                       size_t count)
{
    ft_recording *recording = state->recording;
    const double waiters = FT_MAX(state->tally->traced_ranks - 1, 1);
    double sum_ns = keep_net_excess(recording, paths, count, state->by_function);
    const double seen_ns =
        sum_ns / waiters * ft_tally_coverage(state->tally, recording->elapsed_ns);
    ft_path_excesses whole = {0};
    if (sum_ns < EXPLAINING_SHARE * caused_ns ||
        seen_ns < ENOUGH_SAMPLES * (double)recording->sample_period_ns) {
        compare_with_mean(state, &recording->ranks[rank], &whole);
        const double whole_ns =
            keep_net_excess(recording, whole.items, whole.count, state->by_function);
        if (whole_ns * waiters >= EXPLAINING_SHARE * caused_ns &&
            (recording->gaps.count > 0 || sum_ns < EXPLAINING_SHARE * caused_ns)) {
            paths = whole.items;
            count = whole.count;
            sum_ns = whole_ns;
        }
    }
    for (const ft_path_excess *each = paths; each < paths + count; each++) {
        if (each->extra_ns > 0) {
            ft_table_add(state->table, ft_cell_integer(rank), ft_cell_integer(each->path - 1),
                         ft_cell_integer(llround(fmin(caused_ns * each->extra_ns / sum_ns,
                                                      (double)FT_PROFILE_MAX_NS))));
        }
    }
    ft_keyed_free(&whole);
}

static int compare_ranks(const void *left, const void *right)
{
    return FT_COMPARE(((const ft_path_excess *)left)->rank, ((const ft_path_excess *)right)->rank);
}

void ft_store_culprits(ft_recording *recording, const ft_tally *tally, ft_path_excesses *excesses,
                       ft_table *table)
{
    sharer state = {.recording = recording,
                    .tally = tally,
                    .table = table,
                    .by_function = ft_recording_allocate(recording, recording->functions.count,
                                                         sizeof(function_excess))};
    double *caused_ns = ft_recording_allocate(recording, recording->rank_count, sizeof *caused_ns);
    add_samples(recording, &state.all, (ft_range){0, recording->samples.count});
    for (size_t index = 0; caused_ns && index < tally->causes.count; index++) {
        const ft_cause_total *cause = &tally->causes.items[index];
        for (int kind = 0; kind < FT_WAIT_KINDS && cause->group != FT_NONE; kind++) {
            caused_ns[cause->rank] += (double)(int64_t)cause->wait_ns[kind];
        }
    }
    ft_sort(excesses->items, excesses->count, sizeof *excesses->items, compare_ranks);
    size_t end = 0;
    for (uint32_t rank = 0; caused_ns && rank < recording->rank_count && !recording->failed;
         rank++) {
        const size_t first = end;
        while (end < excesses->count && excesses->items[end].rank == rank) {
            end++;
        }
        if (caused_ns[rank] > 0) {
            store_rank(&state, rank, caused_ns[rank],
                       end > first ? excesses->items + first : &(ft_path_excess){0}, end - first);
        }
    }
    ft_keyed_free(&state.all);
    ft_spill_release(state.by_function);
    ft_spill_release(caused_ns);
}

/* The groups' weights, spread and counters, and the waiting that each caused. */
#include "analyzer/metrics/parts.h"

#include "common/clock.h"
#include "common/text.h"

#include <math.h>
#include <string.h>

static size_t find_counter(const ft_summary *summary, const char *names)
{
    size_t index = 0;
    while (index < summary->counter_count &&
           (summary->counters[index].unavailable[0] ||
            !ft_text_is_one_of(summary->counters[index].name, names))) {
        index++;
    }
    return index;
}

size_t ft_cycles_counter(const ft_summary *summary)
{
    return find_counter(summary, "PAPI_TOT_CYC perf::CYCLES perf::CPU-CYCLES "
                                 "perf::PERF_COUNT_HW_CPU_CYCLES cycles cpu-cycles");
}

size_t ft_instructions_counter(const ft_summary *summary)
{
    return find_counter(summary, "PAPI_TOT_INS perf::INSTRUCTIONS "
                                 "perf::PERF_COUNT_HW_INSTRUCTIONS instructions");
}

static void read_group(ft_query *row, void *context)
{
    ft_summary *summary = context;
    uint32_t id = (uint32_t)summary->group_count;
    ft_query_integer(row, 0, id,
                     FT_MIN(id, (int64_t)ft_profile_describe(row->profile)->groups - 1));
    ft_group_kind kind = ft_query_word(row, 1, ft_group_kind_names, FT_GROUP_KINDS);
    if (ft_query_ok(row)) {
        summary->groups[summary->group_count++] =
            (ft_summary_group){.id = id,
                               .kind = kind,
                               .holds_fragments = kind == ft_fragment_kind(summary->kind),
                               .name = ft_query_copy(row, 2),
                               .location = ft_query_copy(row, 3),
                               .ipc = NAN};
        /* The runtime runs the program's fetches as fragments of its own. */
        summary->groups[id].holds_fragments &= strcmp(ft_query_text(row, 2), "fragtune_fetch") != 0;
    }
}

static int compare_totals(const void *left_item, const void *right_item)
{
    const ft_group_total *left = left_item;
    const ft_group_total *right = right_item;
    return FT_COMPARE(ft_pair_key(left->group, left->rank), ft_pair_key(right->group, right->rank));
}

/* All unknown, or NULL if there are no counters. */
static int new_counters(const ft_summary *summary, double **counters)
{
    if (summary->counter_count == 0) {
        return 0;
    }
    *counters = malloc(summary->counter_count * sizeof **counters);
    for (size_t index = 0; *counters && index < summary->counter_count; index++) {
        (*counters)[index] = NAN;
    }
    return *counters ? 0 : -1;
}

static int add_up_group(const ft_summary_job *job, ft_summary_group *group,
                        const ft_group_total *totals, size_t count)
{
    group->shares = calloc(count, sizeof *group->shares);
    if (!group->shares || new_counters(job->summary, &group->counters) != 0) {
        return ft_fail_memory(job->error);
    }
    double squares_s2 = 0;
    double most_s = 0;
    group->shortest_s = group->longest_s = NAN;
    for (const ft_group_total *total = totals; total < totals + count; total++) {
        ft_summary_share *share = &group->shares[group->share_count++];
        *share = (ft_summary_share){.rank = total->rank,
                                    .count = total->fragments,
                                    .total_s = ft_total_seconds(total->total_ns),
                                    .self_s = ft_total_seconds(total->self_ns),
                                    .ipc = NAN};
        if (new_counters(job->summary, &share->counters) != 0) {
            return ft_fail_memory(job->error);
        }
        group->count += total->fragments;
        group->total_s += share->total_s;
        group->self_s += share->self_s;
        most_s = FT_MAX(most_s, share->total_s);
        /* A region that is open at a trace's size limit is measured in two parts. */
        if (total->fragments == 1) {
            squares_s2 += share->total_s * share->total_s;
            group->shortest_s = fmin(group->shortest_s, share->total_s);
            group->longest_s = fmax(group->longest_s, share->total_s);
        } else if (total->fragments > 1) {
            squares_s2 += total->squares_s2;
            group->shortest_s = fmin(group->shortest_s, ft_seconds(total->shortest_ns));
            group->longest_s = fmax(group->longest_s, ft_seconds(total->longest_ns));
        }
    }
    double fragments = group->count > 0 ? (double)group->count : NAN;
    group->mean_s = group->total_s / fragments;
    double variance_s2 = squares_s2 / fragments - group->mean_s * group->mean_s;
    group->deviation_s =
        variance_s2 < 0 || group->shortest_s == group->longest_s ? 0 : sqrt(variance_s2);
    group->imbalance =
        group->total_s > 0 ? fmax(most_s * job->tally->traced_ranks / group->total_s - 1, 0) : 0;
    return 0;
}

static int add_up_groups(const ft_summary_job *job)
{
    ft_group_total *totals = job->tally->groups.items;
    size_t count = job->tally->groups.count;
    ft_sort(totals, count, sizeof *totals, compare_totals);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && totals[end].group == totals[first].group) {
            end++;
        }
        if (add_up_group(job, &job->summary->groups[totals[first].group], &totals[first],
                         end - first) != 0) {
            return -1;
        }
    }
    return 0;
}

static int compare_share_ranks(const void *left, const void *right)
{
    return FT_COMPARE(((const ft_summary_share *)left)->rank,
                      ((const ft_summary_share *)right)->rank);
}

static void read_count(ft_query *row, void *context)
{
    ft_summary *summary = context;
    ft_summary_group *group =
        &summary->groups[ft_query_index(row, 0, (uint32_t)summary->group_count)];
    ft_summary_share wanted = {.rank = ft_query_index(row, 1, (uint32_t)summary->rank_count)};
    uint32_t counter = ft_query_index(row, 2, (uint32_t)summary->counter_count);
    double value = (double)ft_query_count(row, 3);
    ft_summary_share *share = ft_query_ok(row) && group->shares
                                  ? bsearch(&wanted, group->shares, group->share_count,
                                            sizeof wanted, compare_share_ranks)
                                  : NULL;
    if (share) {
        share->counters[counter] = value;
    }
}

static double ipc_of(const double *counters, size_t instructions, size_t cycles)
{
    return counters[cycles] > 0 ? counters[instructions] / counters[cycles] : NAN;
}

/* A rank whose few short fragments were never sampled counts at the rate of the others. */
static void add_up_counters(const ft_summary *summary, ft_summary_group *group)
{
    for (size_t counter = 0; counter < summary->counter_count; counter++) {
        double sum = 0;
        double counted_s = 0;
        for (const ft_summary_share *share = group->shares;
             share < group->shares + group->share_count; share++) {
            sum += isnan(share->counters[counter]) ? 0 : share->counters[counter];
            counted_s += isnan(share->counters[counter]) ? 0 : share->self_s;
        }
        group->counters[counter] = counted_s > 0 ? round(sum * (group->self_s / counted_s)) : NAN;
    }
    size_t instructions = ft_instructions_counter(summary);
    size_t cycles = ft_cycles_counter(summary);
    if (instructions < summary->counter_count && cycles < summary->counter_count) {
        group->ipc = ipc_of(group->counters, instructions, cycles);
        for (size_t index = 0; index < group->share_count; index++) {
            group->shares[index].ipc = ipc_of(group->shares[index].counters, instructions, cycles);
        }
    }
}

static double cause_wait_s(const ft_cause_total *total)
{
    double wait_s = 0;
    for (int kind = 0; kind < FT_WAIT_KINDS; kind++) {
        wait_s += ft_total_seconds(total->wait_ns[kind]);
    }
    return wait_s;
}

static void charge_groups(const ft_summary_job *job)
{
    ft_summary *summary = job->summary;
    double charged_s = 0;
    for (size_t index = 0; index < job->tally->causes.count; index++) {
        const ft_cause_total *total = &job->tally->causes.items[index];
        charged_s += cause_wait_s(total);
        summary->ranks[total->rank].caused_wait_s += cause_wait_s(total);
        if (total->group != FT_NONE) {
            summary->groups[total->group].caused_wait_s += cause_wait_s(total);
        }
    }
    for (size_t index = 0; index < summary->group_count; index++) {
        ft_summary_group *group = &summary->groups[index];
        group->imbalance_share = charged_s > 0 ? group->caused_wait_s / charged_s : 0;
    }
}

static bool is_used(const ft_summary_group *group)
{
    return group->share_count > 0 || group->caused_wait_s > 0;
}

static int compare_groups(const void *left_item, const void *right_item)
{
    const ft_summary_group *left = left_item;
    const ft_summary_group *right = right_item;
    if (is_used(left) != is_used(right)) {
        return is_used(left) ? -1 : 1;
    }
    if (left->holds_fragments != right->holds_fragments) {
        return left->holds_fragments ? -1 : 1;
    }
    return left->total_s != right->total_s ? FT_COMPARE(right->total_s, left->total_s)
                                           : FT_COMPARE(left->id, right->id);
}

static void order_groups(ft_summary *summary)
{
    ft_sort(summary->groups, summary->group_count, sizeof *summary->groups, compare_groups);
    while (summary->group_count > 0 && !is_used(&summary->groups[summary->group_count - 1])) {
        summary->group_count--;
        free(summary->groups[summary->group_count].name);
        free(summary->groups[summary->group_count].location);
    }
    for (size_t index = 0; index < summary->group_count; index++) {
        const ft_summary_group *group = &summary->groups[index];
        summary->fragments += group->holds_fragments ? group->count : 0;
        summary->work_s += group->holds_fragments ? group->self_s : 0;
    }
}

static int compare_causes(const void *left_item, const void *right_item)
{
    const ft_summary_cause *left = left_item;
    const ft_summary_cause *right = right_item;
    if (left->wait_s != right->wait_s) {
        return FT_COMPARE(right->wait_s, left->wait_s);
    }
    return FT_COMPARE(ft_pair_key(left->rank, left->group ? left->group->id : FT_NONE),
                      ft_pair_key(right->rank, right->group ? right->group->id : FT_NONE));
}

static int list_causes(const ft_summary_job *job)
{
    ft_summary *summary = job->summary;
    uint32_t *position_of = calloc((size_t)job->run->groups + 1, sizeof *position_of);
    summary->causes = calloc(job->tally->causes.count + 1, sizeof *summary->causes);
    if (!position_of || !summary->causes) {
        free(position_of);
        return ft_fail_memory(job->error);
    }
    for (uint32_t position = 0; position < summary->group_count; position++) {
        position_of[summary->groups[position].id] = position;
    }
    for (size_t index = 0; index < job->tally->causes.count; index++) {
        const ft_cause_total *total = &job->tally->causes.items[index];
        ft_summary_cause cause = {
            .rank = total->rank, .group_name = "(inside MPI)", .wait_s = cause_wait_s(total)};
        for (int kind = 0; kind < FT_WAIT_KINDS; kind++) {
            cause.wait_by_kind_s[kind] = ft_total_seconds(total->wait_ns[kind]);
        }
        if (cause.wait_s > 0) {
            cause.group =
                total->group == FT_NONE ? NULL : &summary->groups[position_of[total->group]];
            cause.group_name = cause.group ? cause.group->name : cause.group_name;
            summary->causes[summary->cause_count++] = cause;
        }
    }
    ft_sort(summary->causes, summary->cause_count, sizeof *summary->causes, compare_causes);
    free(position_of);
    return 0;
}

int ft_summarize_groups(const ft_summary_job *job)
{
    static const ft_query_table names = {"SELECT id, kind, name, location FROM groups ORDER BY id",
                                         read_group};
    static const ft_query_table counts = {
        "SELECT group_id, rank, counter, value FROM group_counters", read_count};
    ft_summary *summary = job->summary;
    summary->groups = calloc((size_t)job->run->groups + 1, sizeof *summary->groups);
    if (!summary->groups) {
        return ft_fail_memory(job->error);
    }
    if (ft_query_tables(job->profile, &names, 1, summary, job->error) != 0 ||
        add_up_groups(job) != 0 ||
        (!summary->windowed &&
         ft_query_tables(job->profile, &counts, 1, summary, job->error) != 0)) {
        return -1;
    }
    for (size_t index = 0; index < summary->group_count; index++) {
        if (summary->groups[index].counters) {
            add_up_counters(summary, &summary->groups[index]);
        }
    }
    charge_groups(job);
    order_groups(summary);
    return list_causes(job);
}

int ft_summary_score_weights(const ft_profile *profile, ft_summary *summary, ft_error *error)
{
    if (summary->kind == FT_PROGRAM_PLAIN || summary->windowed) {
        return 0;
    }
    ft_estimator_scores *by_id =
        calloc((size_t)ft_profile_describe(profile)->groups + 1, sizeof *by_id);
    if (!by_id) {
        return ft_fail_memory(error);
    }
    summary->has_weight_errors =
        ft_estimators_score(profile, by_id, &summary->weight_error, error) == 0;
    for (size_t index = 0; index < summary->group_count; index++) {
        summary->groups[index].weight_error = by_id[summary->groups[index].id];
    }
    free(by_id);
    return summary->has_weight_errors ? 0 : -1;
}

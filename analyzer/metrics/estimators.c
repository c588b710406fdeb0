#include "analyzer/metrics/estimators.h"

#include <math.h>

#include "common/array.h"
#include "common/clock.h"
#include "common/hash.h"
#include "common/heap.h"
#include "common/id_map.h"

typedef struct {
    ft_weights weights;
    double final_mean_s;
    uint32_t last_phase; /* in which it ran; FT_NONE before the first */
} group_knowledge;

typedef struct {
    uint32_t group;
    uint32_t phase;
    int64_t start_ns;
    int64_t end_ns;
    double duration_s;
    uint64_t recurrence;
    ft_traits traits;
} judged_fragment;

/* A recurring fragment's time in the last phase that had it, and in the one before. */
typedef struct {
    uint32_t phase;
    double latest_s;
    double earlier_s;
} history;

/* Until the end, a score's `error` holds seconds. */
typedef struct {
    const ft_profile_run *run;
    ft_estimator_scores *by_group;
    ft_estimator_scores *overall;
    group_knowledge *groups;
    ft_id_map history_by_key;
    FT_ARRAY(history) histories;
    uint32_t phase;
    FT_ARRAY(judged_fragment) started; /* since the last moment when none was running */
    ft_heap running;                   /* indices into that, by their end */
} judging;

static int recall(judging *state, judged_fragment *fragment)
{
    if (fragment->recurrence == 0) {
        return 0;
    }
    uint64_t key = ft_hash_combine(fragment->recurrence, fragment->group);
    const uint64_t *known = ft_id_map_find(&state->history_by_key, key);
    size_t index = known ? *known : state->histories.count;
    if (index >= state->histories.count &&
        (ft_id_map_put(&state->history_by_key, key, index) != 0 ||
         ft_array_push(&state->histories, (history){.phase = FT_NONE}) != 0)) {
        return -1;
    }
    history *own = &state->histories.items[index];
    if (own->phase != fragment->phase) {
        *own = (history){.phase = fragment->phase, .earlier_s = own->latest_s};
    }
    /* To the estimator, zero means that there was no such fragment. */
    own->latest_s = fmax(fragment->duration_s, 1e-9);
    fragment->traits.previous_s = own->earlier_s;
    return 0;
}

static void learn_until(judging *state, double time_ns)
{
    ft_heap_entry next;
    while (state->running.count > 0 && state->running.items[0].key <= time_ns &&
           ft_heap_pop(&state->running, &next)) {
        const judged_fragment *ended = &state->started.items[next.value];
        ft_weights_learn(&state->groups[ended->group].weights, &ended->traits, ended->duration_s);
    }
    if (state->running.count == 0) {
        state->started.count = 0;
    }
}

static void charge(ft_estimator_score *score, double weight_s, double duration_s)
{
    score->fragments++;
    score->work_s += duration_s;
    score->error += fabs(weight_s - duration_s);
}

static void charge_all(ft_estimator_scores *scores, const group_knowledge *group,
                       const judged_fragment *fragment)
{
    ft_estimator chosen = ft_weights_choose(&group->weights, &fragment->traits);
    for (ft_estimator estimator = 0; estimator < FT_ESTIMATOR_LIMIT; estimator++) {
        double weight_s = 0;
        if (ft_weights_estimate(&group->weights, estimator, &fragment->traits, &weight_s)) {
            charge(&scores->by_estimator[estimator], weight_s, fragment->duration_s);
            if (estimator == chosen) {
                charge(&scores->chosen, weight_s, fragment->duration_s);
            }
        }
    }
    charge(&scores->hindsight, group->final_mean_s, fragment->duration_s);
}

static int judge(judging *state, judged_fragment fragment)
{
    learn_until(state, fragment.phase == state->phase ? (double)fragment.start_ns : INFINITY);
    state->phase = fragment.phase;
    group_knowledge *group = &state->groups[fragment.group];
    if (group->last_phase != fragment.phase) {
        ft_weights_end_phase(&group->weights);
        group->last_phase = fragment.phase;
    }
    if (recall(state, &fragment) != 0 || ft_array_push(&state->started, fragment) != 0) {
        return -1;
    }
    charge_all(&state->by_group[fragment.group], group, &fragment);
    charge_all(state->overall, group, &fragment);
    return ft_heap_push(&state->running, (double)fragment.end_ns, state->started.count - 1);
}

static int read_final_means(const ft_profile *profile, judging *state, ft_error *error)
{
    ft_query query = ft_query_begin(profile, "SELECT group_id, total(total_ns), total(fragments)"
                                             " FROM group_totals GROUP BY group_id");
    while (ft_query_next(&query)) {
        uint32_t group = ft_query_index(&query, 0, state->run->groups);
        double mean_ns = ft_query_real(&query, 1) / fmax(ft_query_real(&query, 2), 1);
        state->groups[group].final_mean_s = mean_ns / (double)FT_NS_PER_S;
    }
    return ft_query_end(&query, error);
}

/* The sample is stretches of consecutive ids, which are read without a scan. Regions are numbered
 * rank by rank, so several stretches cover several ranks; other fragments are numbered phase by
 * phase. */
static int judge_fragments(const ft_profile *profile, judging *state, ft_error *error)
{
    enum {
        MOST_STRETCHES = 16
    };
    const ft_profile_run *run = state->run;
    ft_query query = ft_query_begin(
        profile, "WITH RECURSIVE stretch(first) AS (SELECT 0 UNION ALL"
                 "  SELECT first + ?1 FROM stretch WHERE first + ?1 < ?3)"
                 " SELECT group_id, phase, start_ns, end_ns, duration_ns, ifnull(recurrence, 0),"
                 " item_count, ifnull(cost_hint, 0) FROM stretch CROSS JOIN fragments"
                 " ON id >= first AND id < first + ?2 ORDER BY phase, start_ns, id");
    uint32_t stretches = run->kind == FT_PROGRAM_ANNOTATED ? FT_MIN(run->ranks, MOST_STRETCHES) : 1;
    uint32_t spacing = run->fragments / stretches + 1;
    ft_query_bind(&query, 1, spacing);
    ft_query_bind(&query, 2, FT_MIN(spacing, FT_ESTIMATORS_MOST_FRAGMENTS / stretches));
    ft_query_bind(&query, 3, run->fragments);
    while (ft_query_next(&query)) {
        const judged_fragment fragment = {
            .group = ft_query_index(&query, 0, run->groups),
            .phase = ft_query_index(&query, 1, run->phases),
            .start_ns = ft_query_time(&query, 2),
            .end_ns = ft_query_time(&query, 3),
            .duration_s = ft_seconds(ft_query_time(&query, 4)),
            .recurrence = ft_query_bits(&query, 5),
            .traits = {.item_count = (double)ft_query_count(&query, 6),
                       .cost_hint = ft_query_real(&query, 7)},
        };
        if (ft_query_ok(&query) && judge(state, fragment) != 0) {
            ft_query_out_of_memory(&query);
        }
    }
    return ft_query_end(&query, error);
}

static void turn_into_share(ft_estimator_score *score)
{
    score->error = score->work_s > 0 ? score->error / score->work_s : NAN;
}

static void turn_into_shares(ft_estimator_scores *scores)
{
    for (ft_estimator estimator = 0; estimator < FT_ESTIMATOR_LIMIT; estimator++) {
        turn_into_share(&scores->by_estimator[estimator]);
    }
    turn_into_share(&scores->chosen);
    turn_into_share(&scores->hindsight);
}

int ft_estimators_score(const ft_profile *profile, ft_estimator_scores *by_group,
                        ft_estimator_scores *overall, ft_error *error)
{
    const ft_profile_run *run = ft_profile_describe(profile);
    judging state = {.run = run, .by_group = by_group, .overall = overall};
    state.groups = calloc((size_t)run->groups + 1, sizeof *state.groups);
    if (!state.groups) {
        return ft_fail_memory(error);
    }
    *overall = (ft_estimator_scores){0};
    for (uint32_t group = 0; group < run->groups; group++) {
        by_group[group] = (ft_estimator_scores){0};
        state.groups[group].last_phase = FT_NONE;
    }
    int status = read_final_means(profile, &state, error);
    if (status == 0) {
        status = judge_fragments(profile, &state, error);
    }
    for (uint32_t group = 0; group < run->groups; group++) {
        turn_into_shares(&by_group[group]);
    }
    turn_into_shares(overall);
    free(state.groups);
    ft_id_map_free(&state.history_by_key);
    ft_array_free(&state.histories);
    ft_array_free(&state.started);
    ft_heap_free(&state.running);
    return status;
}

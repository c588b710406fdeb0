#include "runtime/core/group.h"

#include <math.h>

/* The least weight of a fragment of which nothing is known. */
static const double first_guess_s = 1e-3;

/* In a group of fragments shorter than this, keeping each one's time costs more than it wins. */
static const double least_remembered_s = 10e-6;

/* A map's batches aim at the first length. They are cut shorter, down to the second, to make enough
 * of them to balance, and longer so as not to make too many. */
static const double batch_s = 200e-6;
static const double shortest_batch_s = 20e-6;
static const double batch_cost_s = 0.5e-6;
enum {
    FEWEST_BATCHES = 128,
    FEWEST_LIGHT_BATCHES = 8, /* in case the items turn heavy */
    MOST_BATCHES = 4096,
    FIRST_BATCHES = 1024
};

static ft_kernel_group *add(ft_kernel_groups *groups, uint32_t id)
{
    ft_kernel_group *group = calloc(1, sizeof *group);
    if (!group || ft_array_reserve(&groups->all, groups->all.count + 1) != 0 ||
        ft_id_map_put(&groups->index_of, id, groups->all.count) != 0) {
        free(group);
        return NULL;
    }
    group->id = id;
    group->overall = &groups->overall;
    group->output_bytes = -1;
    groups->all.items[groups->all.count++] = group;
    return group;
}

ft_kernel_group *ft_group_get(ft_kernel_groups *groups, uint32_t id)
{
    if (!groups->last_used || groups->last_used->id != id) {
        const uint64_t *index = ft_id_map_find(&groups->index_of, id);
        groups->last_used = index ? groups->all.items[*index] : add(groups, id);
    }
    if (!groups->last_used) {
        ft_fail_for_memory(groups->context);
    }
    return groups->last_used;
}

double ft_group_weigh(const ft_kernel_group *group, ft_estimator estimator, double units,
                      double count)
{
    if (estimator == FT_ESTIMATOR_PREVIOUS) {
        return units;
    }
    const ft_rate *rate =
        estimator == FT_ESTIMATOR_HINT ? &group->weights.per_hint : &group->weights.per_item;
    if (rate->units > 0) {
        return units * rate->seconds / rate->units;
    }
    double guess_s = units;
    if (estimator == FT_ESTIMATOR_MEAN) {
        const ft_rate *overall = group->overall;
        double typical_s = overall->units > 0 ? overall->seconds / overall->units : 0;
        guess_s = count * FT_MAX(typical_s, first_guess_s);
    }
    return FT_MAX(guess_s, units * group->least_rate[estimator]);
}

static void mark_ran(ft_kernel_groups *groups, ft_kernel_group *group)
{
    if (!group->ran) {
        group->ran = true;
        group->next_ran = groups->ran;
        groups->ran = group;
    }
}

void ft_group_learn(ft_kernel_groups *groups, ft_kernel_group *group, const ft_traits *traits,
                    double duration_s)
{
    mark_ran(groups, group);
    ft_weights_learn(&group->weights, traits, duration_s);
    groups->overall.seconds += duration_s;
    groups->overall.units++;
}

void ft_group_borrow(ft_kernel_group *group, const ft_traits *traits, double duration_s)
{
    if (!ft_group_knows(group, traits->cost_hint > 0 ? FT_ESTIMATOR_HINT : FT_ESTIMATOR_MEAN)) {
        ft_weights_learn(&group->weights, traits, duration_s);
    }
}

void ft_group_remember(ft_kernel_groups *groups, ft_kernel_group *group, uint64_t recurrence,
                       const ft_traits *traits, double duration_s)
{
    if (traits->item_count == 0 &&
        ft_group_weigh(group, FT_ESTIMATOR_MEAN, 1, 1) < least_remembered_s) {
        return;
    }
    mark_ran(groups, group);
    if (traits->item_count > 0) {
        double item_s = duration_s / traits->item_count;
        group->peak_item_s = FT_MAX(group->peak_item_s, FT_MIN(item_s, group->latest_item_s));
        group->latest_item_s = item_s;
    }
    if (ft_id_map_put(&group->times, recurrence, (uint64_t)ft_capped_ns(duration_s) + 1) != 0) {
        ft_fail_for_memory(groups->context);
    }
}

double ft_group_recall(const ft_kernel_group *group, uint64_t recurrence)
{
    const uint64_t *time_ns = ft_id_map_find(&group->previous_times, recurrence);
    return time_ns ? ft_seconds((int64_t)*time_ns) : 0;
}

uint64_t ft_group_batch_items(ft_kernel_group *group, uint64_t item_count)
{
    double items = (double)item_count / FIRST_BATCHES;
    if (ft_group_knows(group, FT_ESTIMATOR_MEAN)) {
        double item_s = ft_group_weigh(group, FT_ESTIMATOR_MEAN, 1, 1);
        items = FT_MIN(batch_s / item_s, (double)item_count / FEWEST_BATCHES);
        items = FT_MAX(
            items, FT_MIN(shortest_batch_s / item_s, (double)item_count / FEWEST_LIGHT_BATCHES));
        if (group->previous_peak_item_s > 0) {
            /* Here the cost of more batches equals the wait for the last of the heaviest. */
            items = fmin(items,
                         sqrt(2 * (double)item_count * batch_cost_s / group->previous_peak_item_s));
        }
        items = FT_MAX(items, (double)item_count / MOST_BATCHES);
    }
    /* New batches have no previous times, so the size changes only when it is well off. */
    double present = (double)group->batch_items;
    if (present == 0 || items > 4 * present || FT_MAX(items, 1) < 0.75 * present) {
        group->batch_items = 1;
        while ((double)group->batch_items * 2 <= items) {
            group->batch_items *= 2;
        }
    }
    return group->batch_items;
}

/* A program that gives each step's map a new name would otherwise keep every step's times. */
static void forget_stale_times(ft_kernel_groups *groups)
{
    enum {
        MANY = 256 /* of groups, and of phases */
    };
    if (groups->all.count < MANY || ++groups->untidied_phases < MANY) {
        return;
    }
    groups->untidied_phases = 0;
    for (size_t i = 0; i < groups->all.count; i++) {
        ft_kernel_group *group = groups->all.items[i];
        if (!group->ran_lately) {
            ft_id_map_free(&group->previous_times);
            ft_id_map_free(&group->times);
        }
        group->ran_lately = false;
    }
}

void ft_groups_end_phase(ft_kernel_groups *groups)
{
    for (ft_kernel_group *group = groups->ran; group; group = group->next_ran) {
        group->ran = false;
        group->ran_lately = true;
        group->previous_peak_item_s = group->peak_item_s;
        group->peak_item_s = 0;
        group->surges[0] = group->surges[1] = (ft_surge){0};
        ft_weights_end_phase(&group->weights);
        ft_id_map older = group->previous_times;
        group->previous_times = group->times;
        group->times = older;
        if (older.count > 0) {
            ft_id_map_clear(&group->times);
        }
    }
    groups->ran = NULL;
    forget_stale_times(groups);
}

void ft_groups_free(ft_kernel_groups *groups)
{
    for (size_t i = 0; i < groups->all.count; i++) {
        ft_kernel_group *group = groups->all.items[i];
        ft_id_map_free(&group->previous_times);
        ft_id_map_free(&group->times);
        free(group);
    }
    ft_array_free(&groups->all);
    ft_id_map_free(&groups->index_of);
}

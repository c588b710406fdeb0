#include "runtime/core/ready.h"

#include <string.h>

/* ---- Bins ---- */

static double units_of(const ft_pending *fragment, ft_estimator estimator)
{
    ft_traits traits = ft_pending_traits(fragment);
    return ft_traits_units(&traits, estimator);
}

static double items_of(const ft_pending *fragment)
{
    return ft_pending_traits(fragment).item_count;
}

/* A float's exponent and first bit of fraction: two classes to each doubling. */
static uint32_t size_class_of(double units)
{
    float narrow = (float)units;
    uint32_t bits = 0;
    memcpy(&bits, &narrow, sizeof bits);
    return bits >> 22;
}

static ft_mobility mobility_of(const ft_pending *fragment)
{
    if (fragment->pinned || fragment->moves >= FT_MOST_MOVES) {
        return FT_MOBILITY_FIXED;
    }
    return fragment->moves > 0 ? FT_MOBILITY_MOVED : FT_MOBILITY_FREE;
}

/* A map's lighter batches differ mostly by noise. They are treated alike, and so stay in the order
 * of their items, in which a new hot spot shows as a run of heavy ones. */
static bool is_ordinary_batch(const ft_pending *fragment, ft_estimator estimator)
{
    return fragment->is_batch && estimator == FT_ESTIMATOR_PREVIOUS &&
           fragment->previous_s <
               2 * ft_group_weigh(fragment->group, FT_ESTIMATOR_MEAN, items_of(fragment), 1);
}

static ft_bin *find_bin(const ft_pending *fragment)
{
    ft_kernel_group *group = fragment->group;
    ft_traits traits = ft_pending_traits(fragment);
    ft_estimator estimator = ft_weights_choose(&group->weights, &traits);
    uint32_t size_class = is_ordinary_batch(fragment, estimator)
                              ? 0
                              : size_class_of(ft_traits_units(&traits, estimator));
    ft_mobility mobility = mobility_of(fragment);
    for (ft_bin *bin = group->bins; bin; bin = bin->next_of_group) {
        if (bin->size_class == size_class && bin->estimator == estimator &&
            bin->mobility == mobility) {
            return bin;
        }
    }
    ft_bin *bin = malloc(sizeof *bin);
    if (bin) {
        *bin = (ft_bin){.next_of_group = group->bins,
                        .group = group,
                        .size_class = size_class,
                        .estimator = estimator,
                        .mobility = mobility};
        group->bins = bin;
    }
    return bin;
}

static void add_to_bin(ft_ready *ready, ft_pending *fragment, bool in_front)
{
    ft_bin *bin = fragment->bin;
    if (bin->count++ == 0) {
        bin->units = 0;
        bin->movable = bin->mobility == FT_MOBILITY_FREE ||
                       (bin->mobility == FT_MOBILITY_MOVED && ready->is_released);
        bin->previous_filled = NULL;
        bin->next_filled = ready->filled_bins;
        if (bin->next_filled) {
            bin->next_filled->previous_filled = bin;
        }
        ready->filled_bins = bin;
    }
    bin->units += units_of(fragment, bin->estimator);
    bin->items += items_of(fragment);
    fragment->next_in_bin = in_front ? bin->first : NULL;
    fragment->previous_in_bin = in_front ? NULL : bin->last;
    *(fragment->next_in_bin ? &fragment->next_in_bin->previous_in_bin : &bin->last) = fragment;
    *(fragment->previous_in_bin ? &fragment->previous_in_bin->next_in_bin : &bin->first) = fragment;
}

static void remove_from_bin(ft_ready *ready, const ft_pending *fragment)
{
    ft_bin *bin = fragment->bin;
    ft_pending *next = fragment->next_in_bin;
    ft_pending *previous = fragment->previous_in_bin;
    *(next ? &next->previous_in_bin : &bin->last) = previous;
    *(previous ? &previous->next_in_bin : &bin->first) = next;
    bin->units -= units_of(fragment, bin->estimator);
    bin->items -= items_of(fragment);
    if (--bin->count == 0) {
        if (bin->next_filled) {
            bin->next_filled->previous_filled = bin->previous_filled;
        }
        *(bin->previous_filled ? &bin->previous_filled->next_filled : &ready->filled_bins) =
            bin->next_filled;
    }
}

static double usual_weight_s(const ft_pending *fragment)
{
    ft_estimator estimator = fragment->bin->estimator;
    return ft_group_weigh(fragment->group, estimator, units_of(fragment, estimator), 1);
}

double ft_surge_item_s(const ft_pending *fragment, double duration_s)
{
    if (!fragment->is_batch || !ft_group_knows(fragment->group, fragment->bin->estimator)) {
        return 0;
    }
    double usual_s = usual_weight_s(fragment);
    return duration_s > 2 * usual_s ? (duration_s - usual_s) / items_of(fragment) : 0;
}

/* A map's heavy items tend to lie together, and to move between phases. So when batches have just
 * been taking far longer than they weigh, the rest are expected to do so too. */
static double surge_s(const ft_surge *surge, double items)
{
    return items * FT_MAX(surge->ended_item_s, surge->running_item_s);
}

double ft_pending_weight_s(const ft_pending *fragment)
{
    return usual_weight_s(fragment) + surge_s(ft_pending_surge(fragment), items_of(fragment));
}

bool ft_weight_is_guess(const ft_pending *fragment)
{
    const ft_surge *surge = ft_pending_surge(fragment);
    return !ft_group_knows(fragment->group, fragment->bin->estimator) ||
           (surge->running_item_s - surge->ended_item_s) * items_of(fragment) >
               ft_pending_weight_s(fragment) / 2;
}

bool ft_weight_is_surge(const ft_pending *fragment)
{
    return ft_pending_weight_s(fragment) > 2 * usual_weight_s(fragment);
}

static double total_weight_s(const ft_bin *bin)
{
    return ft_group_weigh(bin->group, bin->estimator, bin->units, (double)bin->count) +
           surge_s(ft_pending_surge(bin->first), bin->items);
}

double ft_bin_weight_s(const ft_bin *bin)
{
    return total_weight_s(bin) / (double)bin->count;
}

ft_ready_load ft_ready_weigh(const ft_ready *ready)
{
    ft_ready_load load = {0};
    for (const ft_bin *bin = ready->filled_bins; bin; bin = bin->next_filled) {
        double weight_s = total_weight_s(bin);
        load.all_s += weight_s;
        load.movable_s += bin->movable ? weight_s : 0;
        load.moved_s += bin->mobility == FT_MOBILITY_MOVED ? weight_s : 0;
    }
    return load;
}

void ft_ready_release(ft_ready *ready, bool is_released)
{
    if (ready->is_released == is_released) {
        return;
    }
    ready->is_released = is_released;
    ready->movable_count += is_released ? ready->moved_count : -ready->moved_count;
    for (ft_bin *bin = ready->filled_bins; bin; bin = bin->next_filled) {
        if (bin->mobility == FT_MOBILITY_MOVED) {
            bin->movable = is_released;
        }
    }
}

/* ---- The heap. Fragments know their place in it, since the balancer takes them from anywhere. */

static bool runs_before(const ft_pending *left, const ft_pending *right)
{
    return left->priority != right->priority ? left->priority > right->priority
                                             : left->heap_order > right->heap_order;
}

static void put_in_heap(ft_ready *ready, size_t index, ft_pending *fragment)
{
    ready->heap.items[index] = fragment;
    fragment->heap_index = index;
}

/* Fills the hole at `index` with the fragment, moving the hole up or down as need be. */
static void settle(ft_ready *ready, size_t index, ft_pending *fragment)
{
    ft_pending **items = ready->heap.items;
    for (; index > 0 && runs_before(fragment, items[(index - 1) / 2]); index = (index - 1) / 2) {
        put_in_heap(ready, index, items[(index - 1) / 2]);
    }
    for (size_t child = 2 * index + 1; child < ready->heap.count; child = 2 * index + 1) {
        child += child + 1 < ready->heap.count && runs_before(items[child + 1], items[child]);
        if (!runs_before(items[child], fragment)) {
            break;
        }
        put_in_heap(ready, index, items[child]);
        index = child;
    }
    put_in_heap(ready, index, fragment);
}

/* Within a priority, the heap follows the lanes' order; plain fragments go heaviest first, which
 * leaves the light ones for evening out the end. */
static int64_t heap_order(ft_ready *ready, const ft_pending *fragment, ft_ready_queue lane)
{
    int64_t arrival = ++ready->arrivals;
    int64_t size_class = lane == FT_LANE_PLAIN && fragment->bin->estimator != FT_ESTIMATOR_MEAN &&
                                 fragment->bin->size_class > 0
                             ? size_class_of(ft_pending_weight_s(fragment))
                             : 0;
    return (int64_t)(FT_LANE_COUNT - lane) * (INT64_C(1) << 60) + size_class * (INT64_C(1) << 50) +
           (lane == FT_LANE_FRESH ? arrival : -arrival);
}

/* ---- Both ---- */

static ft_ready_queue lane_of(const ft_pending *fragment, bool is_fresh)
{
    if (fragment->moves > 0) {
        return FT_LANE_MOVED;
    }
    if (is_fresh) {
        return FT_LANE_FRESH;
    }
    return fragment->pinned ? FT_LANE_PINNED : FT_LANE_PLAIN;
}

static void add_to_lane(ft_ready *ready, ft_pending *fragment, ft_ready_queue lane)
{
    ft_pending **first = &ready->lanes[lane].first;
    ft_pending **last = &ready->lanes[lane].last;
    fragment->lane = (uint8_t)lane;
    fragment->next = lane == FT_LANE_FRESH ? *first : NULL;
    fragment->previous = lane == FT_LANE_FRESH ? NULL : *last;
    *(fragment->next ? &fragment->next->previous : last) = fragment;
    *(fragment->previous ? &fragment->previous->next : first) = fragment;
}

bool ft_ready_add(ft_ready *ready, ft_pending *fragment, bool is_fresh)
{
    ft_ready_queue lane = lane_of(fragment, is_fresh);
    ft_bin *bin = find_bin(fragment);
    bool needs_heap = fragment->priority != 0 ||
                      (bin && lane == FT_LANE_PLAIN && bin->estimator != FT_ESTIMATOR_MEAN);
    if (!bin || (needs_heap && ft_array_reserve(&ready->heap, ready->heap.count + 1) != 0)) {
        return false;
    }
    fragment->bin = bin;
    add_to_bin(ready, fragment, lane == FT_LANE_FRESH);
    if (needs_heap) {
        fragment->lane = FT_LANE_HEAP;
        fragment->heap_order = heap_order(ready, fragment, lane);
        settle(ready, ready->heap.count++, fragment);
    } else {
        add_to_lane(ready, fragment, lane);
    }
    ready->count++;
    ready->movable_count += bin->movable;
    ready->moved_count += bin->mobility == FT_MOBILITY_MOVED;
    return true;
}

ft_pending *ft_ready_next(const ft_ready *ready)
{
    ft_pending *top = ready->heap.count > 0 ? ready->heap.items[0] : NULL;
    if (top && top->priority > 0) {
        return top;
    }
    for (int lane = 0; lane < FT_LANE_COUNT; lane++) {
        if (ready->lanes[lane].first) {
            return ready->lanes[lane].first;
        }
    }
    return top;
}

void ft_ready_remove(ft_ready *ready, ft_pending *fragment)
{
    if (fragment->lane == FT_LANE_HEAP) {
        ft_pending *last = ready->heap.items[--ready->heap.count];
        if (last != fragment) {
            settle(ready, fragment->heap_index, last);
        }
    } else {
        ft_pending *next = fragment->next;
        ft_pending *previous = fragment->previous;
        *(next ? &next->previous : &ready->lanes[fragment->lane].last) = previous;
        *(previous ? &previous->next : &ready->lanes[fragment->lane].first) = next;
    }
    remove_from_bin(ready, fragment);
    ready->count--;
    ready->movable_count -= fragment->bin->movable;
    ready->moved_count -= fragment->bin->mobility == FT_MOBILITY_MOVED;
}

void ft_ready_clear(ft_ready *ready, const ft_kernel_groups *groups)
{
    for (size_t i = 0; i < groups->all.count; i++) {
        ft_kernel_group *group = groups->all.items[i];
        while (group->bins) {
            ft_bin *bin = group->bins;
            group->bins = bin->next_of_group;
            free(bin);
        }
    }
    ft_array_free(&ready->heap);
    *ready = (ft_ready){0};
}

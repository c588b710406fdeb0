/* Sorts entries by thread, and tells what a thread was computing before each of its entries. */
#include "analyzer/merge/stages.h"

#include "common/bounds.h"

#include <string.h>

typedef struct {
    FT_ARRAY(uint32_t) regions; /* the groups of the open ones, the innermost last */
    uint32_t kernel;            /* the group of the running one, or FT_NONE */
    bool is_waiting;            /* inside the runtime's wait or map */
    bool only_annotates;
} lane_state;

static uint32_t group_before(ft_recording *recording, const lane_state *state, size_t entry)
{
    const ft_shape *from = ft_shape_of(recording, entry - 1);
    const ft_shape *to = ft_shape_of(recording, entry);
    if (to->role == FT_ROLE_SUMMARY || from->role == FT_ROLE_SUMMARY) {
        return FT_NONE;
    }
    if (state->kernel != FT_NONE) {
        return state->kernel;
    }
    if (state->regions.count > 0) {
        return state->regions.items[state->regions.count - 1];
    }
    bool is_empty = ft_end_of(recording, entry - 1) == ft_begin_of(recording, entry);
    if (state->only_annotates || from->site == FT_NONE || to->site == FT_NONE ||
        (is_empty && !ft_is_call(from) && !ft_is_call(to))) {
        return FT_NONE;
    }
    return ft_recording_group_between(recording, from->site, to->site);
}

static void follow(ft_recording *recording, lane_state *state, ft_shape raw)
{
    switch (raw.role) {
    case FT_ROLE_REGION_BEGIN:
        ft_recording_push(recording, &state->regions, raw.group);
        break;
    case FT_ROLE_REGION_END:
        state->regions.count -= state->regions.count > 0;
        break;
    case FT_ROLE_KERNEL_BEGIN:
        state->kernel = raw.group;
        break;
    case FT_ROLE_KERNEL_END:
        state->kernel = FT_NONE;
        break;
    case FT_ROLE_WAIT_BEGIN:
        state->is_waiting = true;
        break;
    case FT_ROLE_SUMMARY:
        state->regions.count = 0;
        state->kernel = FT_NONE;
        state->is_waiting = false;
        break;
    case FT_ROLE_WAIT_END:
        state->is_waiting = false;
        break;
    default:
        break;
    }
}

void ft_label_lane(ft_recording *recording, const ft_lane *lane)
{
    lane_state state = {.kernel = FT_NONE, .only_annotates = lane->only_annotates};
    for (size_t entry = lane->entries.first; entry < lane->entries.end && !recording->failed;
         entry++) {
        ft_shape raw = *ft_shape_of(recording, entry);
        uint32_t group = FT_NONE;
        if (entry > lane->entries.first) {
            int64_t free_ns = ft_end_of(recording, entry - 1);
            if (ft_begin_of(recording, entry) < free_ns) {
                ft_move_entry(recording, entry, free_ns, ft_end_of(recording, entry));
            }
            if ((state.is_waiting || lane->is_worker) && state.kernel == FT_NONE &&
                raw.role != FT_ROLE_SUMMARY) {
                ft_move_entry(recording, entry - 1, ft_begin_of(recording, entry - 1),
                              ft_begin_of(recording, entry));
            } else {
                group = group_before(recording, &state, entry);
            }
        }
        follow(recording, &state, raw);
        recording->entries.items[entry].shape =
            ft_recording_shape(recording, raw.role, raw.site, group);
    }
    ft_spill_free(&state.regions);
}

typedef struct {
    ft_entry entry;
    uint32_t lane_key;
    uint32_t old_index;
} keyed_entry;

/* In a key, below FT_HIGH_BIT. */
#define LISTENS (FT_HIGH_BIT >> 1)

enum {
    /* A first thread works at least so many times as long as one that only listens. */
    LISTENER_RATIO = 20,
    /* And makes so many times as many calls. A worker that lacks work still makes its calls. */
    LISTENER_CALL_RATIO = 4
};

static int compare_keyed(const void *left_item, const void *right_item, void *recording)
{
    (void)recording;
    const keyed_entry *left = left_item;
    const keyed_entry *right = right_item;
    return left->lane_key != right->lane_key
               ? FT_COMPARE(left->lane_key, right->lane_key)
               : FT_COMPARE(left->entry.begin_ns, right->entry.begin_ns);
}

typedef struct {
    size_t count;
    double span_ns;
    double useful_ns;
} thread_sums;

/* Of the entries from `first` on that have its key. */
static thread_sums sum_thread(const ft_recording *recording, const keyed_entry *first,
                              const keyed_entry *end)
{
    thread_sums sums = {0};
    double paused_ns = 0;
    for (const keyed_entry *each = first; each < end && each->lane_key == first->lane_key; each++) {
        const double duration_ns = (double)ft_unpack(recording, each->entry.duration_ns);
        sums.count++;
        sums.span_ns = (double)each->entry.begin_ns - (double)first->entry.begin_ns + duration_ns;
        paused_ns += duration_ns;
    }
    sums.useful_ns = sums.span_ns - paused_ns;
    return sums;
}

/* Gives whether there are any. */
static bool mark_listeners(const ft_recording *recording, keyed_entry *sorted, size_t count)
{
    const thread_sums leader = sum_thread(recording, sorted, sorted + count);
    const double run_ns = /* without MPI_Init */
        leader.span_ns - (double)ft_unpack(recording, sorted->entry.duration_ns);
    bool has_any = false;
    for (size_t first = leader.count; first < count;) {
        const thread_sums own = sum_thread(recording, sorted + first, sorted + count);
        const uint32_t key = sorted[first].lane_key;
        const bool listens = key >= FT_MAX_WORKERS && key < LISTENS &&
                             LISTENER_CALL_RATIO * own.count < leader.count &&
                             2 * own.span_ns > run_ns &&
                             LISTENER_RATIO * own.useful_ns < leader.useful_ns;
        for (const size_t end = first + own.count; first < end; first++) {
            sorted[first].lane_key |= listens ? LISTENS : 0;
        }
        has_any |= listens;
    }
    return has_any;
}

static void add_lane(ft_recording *recording, uint32_t rank, ft_range entries, uint32_t key)
{
    ft_range *lanes = &recording->ranks[rank].lanes;
    ft_lane lane = {.entries = entries,
                    .rank = rank,
                    .thread = (uint32_t)(lanes->end - lanes->first),
                    .key = key & ~(FT_HIGH_BIT | LISTENS),
                    .is_worker = key > 0 && key < FT_MAX_WORKERS,
                    .only_listens = (key & LISTENS) != 0,
                    .only_annotates = (key & FT_HIGH_BIT) != 0};
    ft_recording_add_lane(recording, lane);
    lanes->end = recording->lanes.count;
    ft_label_lane(recording, &lane);
}

uint32_t *ft_form_lanes(ft_recording *recording, uint32_t rank, size_t first_entry,
                        const uint32_t *lane_keys)
{
    size_t count = recording->entries.count - first_entry;
    recording->ranks[rank].lanes = (ft_range){recording->lanes.count, recording->lanes.count};
    if (!lane_keys) {
        if (count > 0) {
            add_lane(recording, rank, (ft_range){first_entry, first_entry + count}, 0);
        }
        return NULL;
    }
    keyed_entry *sorted = ft_recording_allocate(recording, count, sizeof *sorted);
    uint32_t *new_index = ft_recording_allocate(recording, count, sizeof *new_index);
    ft_entry *entries = recording->entries.items + first_entry;
    for (uint32_t index = 0; sorted && index < count; index++) {
        sorted[index] = (keyed_entry){entries[index], lane_keys[index], index};
    }
    ft_sort_range(recording, sorted, (ft_range){0, sorted ? count : 0}, sizeof *sorted,
                  compare_keyed);
    if (sorted && count > 0 && mark_listeners(recording, sorted, count)) {
        ft_sort_range(recording, sorted, (ft_range){0, count}, sizeof *sorted, compare_keyed);
    }
    for (size_t index = 0, first = 0; sorted && new_index && index < count; index++) {
        entries[index] = sorted[index].entry;
        new_index[sorted[index].old_index] = (uint32_t)(first_entry + index);
        if (index + 1 == count || sorted[index + 1].lane_key != sorted[index].lane_key) {
            add_lane(recording, rank, (ft_range){first_entry + first, first_entry + index + 1},
                     sorted[index].lane_key);
            first = index + 1;
        }
    }
    ft_spill_release(sorted);
    return new_index;
}

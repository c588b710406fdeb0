/* Ties samples to the computations in which they were taken. A sample says only where the time
 * went; how much of it there was, the calls' times say far better. */
#include "analyzer/merge/stages.h"

enum {
    /* With fewer samples to be expected, a group is scaled with the rank's other small ones. */
    LEAST_SAMPLES = 8,
    /* A stray sample must not take the blame for all of a rank's blocked time. */
    MOST_BLOCKED_SCALE = 50,
    /* A computation of so many periods is scaled by itself, if its samples fit its length. */
    LONG_PERIODS = 4,
    /* So many looks in a row that find a thread blocked in one place have seen one long wait. */
    LONG_WAIT_LOOKS = 3
};

static int compare_time_to_entry(const void *entry, const void *time_ns)
{
    return ((const ft_entry *)entry)->begin_ns < *(const int64_t *)time_ns ? -1 : 1;
}

/* FT_NONE if the thread was in MPI. A gap's computing may have been at any time of it. */
static uint32_t find_entry(const ft_recording *recording, const ft_lane *lane,
                           const ft_sample *sample)
{
    const ft_range entries = lane->entries;
    const size_t next =
        entries.first + ft_count_up_to(&sample->time_ns, recording->entries.items + entries.first,
                                       entries.end - entries.first, sizeof(ft_entry),
                                       compare_time_to_entry);
    if (next == entries.first) {
        return FT_NONE;
    }
    if (sample->time_ns < ft_end_of(recording, next - 1)) {
        const bool counts = ft_shape_of(recording, next - 1)->role == FT_ROLE_SUMMARY ||
                            sample->flags & FT_SAMPLE_OF_HELPER;
        return counts ? (uint32_t)next - 1 : FT_NONE;
    }
    return next < entries.end ? (uint32_t)next : FT_NONE;
}

static int compare_samples(const void *left_item, const void *right_item)
{
    const ft_sample *left = left_item;
    const ft_sample *right = right_item;
    return left->entry != right->entry ? FT_COMPARE(left->entry, right->entry)
                                       : FT_COMPARE(left->time_ns, right->time_ns);
}

void ft_place_samples(ft_recording *recording, ft_rank *rank)
{
    ft_id_map lanes = {0};
    for (size_t index = rank->lanes.first; index < rank->lanes.end; index++) {
        ft_recording_map(recording, &lanes, recording->lanes.items[index].key, index);
    }
    size_t end = rank->samples.first;
    for (size_t index = rank->samples.first; index < rank->samples.end; index++) {
        ft_sample sample = recording->samples.items[index];
        const uint64_t *lane = ft_id_map_find(&lanes, sample.entry);
        sample.entry = lane && sample.frame != 0
                           ? find_entry(recording, &recording->lanes.items[*lane], &sample)
                           : FT_NONE;
        recording->samples.items[end] = sample;
        end += sample.entry != FT_NONE;
    }
    recording->samples.count = rank->samples.end = end;
    if (end > rank->samples.first) {
        ft_sort(recording->samples.items + rank->samples.first, end - rank->samples.first,
                sizeof(ft_sample), compare_samples);
    }
    ft_id_map_free(&lanes);
}

typedef struct {
    double useful_ns;
    double sampled_ns;
    double threads_ns; /* sampled in threads that the program started itself */
} group_time;

/* Gaps have no group, and take the place after the last. */
static size_t class_of(const ft_recording *recording, size_t entry)
{
    return FT_MIN((size_t)ft_shape_of(recording, entry)->group, recording->groups.count);
}

static bool is_scaled(const ft_recording *recording, const ft_sample *sample)
{
    return !(sample->flags & FT_SAMPLE_OF_HELPER) &&
           !ft_lane_of(recording, sample->entry)->only_annotates;
}

/* It may stand for a thread that waits for it, of which there are no samples then. But a rank that
 * only ever blocks for other things has merely missed some samples of its own. */
static bool is_of_own_thread(const ft_rank *rank, const ft_sample *sample)
{
    return sample->flags & FT_SAMPLE_OF_OWN_THREAD &&
           (rank->awaits_threads || !rank->was_seen_blocked);
}

static void add_sample(const ft_recording *recording, const ft_rank *rank, const ft_sample *sample,
                       group_time *time)
{
    time->sampled_ns += is_scaled(recording, sample) ? sample->weight_ns : 0;
    time->threads_ns += is_of_own_thread(rank, sample) ? sample->weight_ns : 0;
}

/* Where the program's threads work side by side, their samples add up to more than the time that
 * passed, and stay as they are. */
static void scale_sample(const ft_recording *recording, const ft_rank *rank, ft_sample *sample,
                         const group_time *time)
{
    if (sample->weight_ns <= 0) {
        return;
    }
    const double scale = time->useful_ns / (time->sampled_ns + time->threads_ns);
    if (is_scaled(recording, sample)) {
        sample->weight_ns *= fmax(scale, fmin(time->useful_ns / time->sampled_ns, 1));
    } else if (is_of_own_thread(rank, sample)) {
        sample->weight_ns *= fmax(scale, 1);
    }
}

/* Moves `*next` past the samples that see the same wait as `first`. Gives that end if they show a
 * short wait or file access, and otherwise `first`. */
static ft_sample *find_short_waits(const ft_recording *recording, ft_sample *first,
                                   const ft_sample *end, ft_sample **next)
{
    const bool is_blocked = first->flags & FT_SAMPLE_BLOCKED;
    *next = first + 1;
    while (is_blocked && *next < end && (*next)->flags == first->flags &&
           (*next)->entry == first->entry && (*next)->frame == first->frame) {
        ++*next;
    }
    const bool counts = is_blocked ? *next - first < LONG_WAIT_LOOKS
                                   : recording->frames.items[first->frame].uses_files;
    return counts && is_scaled(recording, first) ? *next : first;
}

/* A wait of some microseconds, as for a fast disk, is often over before it can be sampled. The rank
 * has measured their sum, which goes to the places where it was seen to block briefly or to use
 * files. A long wait is seen whole, and gets none of it. */
static void add_unseen_blocking(ft_recording *recording, const ft_rank *rank)
{
    ft_sample *first = recording->samples.items + rank->samples.first;
    const ft_sample *end = recording->samples.items + rank->samples.end;
    double unseen_ns = rank->has_usage ? (double)rank->usage.blocked_ns : 0;
    for (const ft_sample *sample = first; sample < end; sample++) {
        const bool is_seen = is_scaled(recording, sample) ? sample->flags & FT_SAMPLE_BLOCKED
                                                          : is_of_own_thread(rank, sample);
        unseen_ns -= is_seen ? sample->weight_ns : 0;
    }
    double places_ns = 0;
    for (ft_sample *sample = first, *next = NULL; sample < end; sample = next) {
        for (const ft_sample *last = find_short_waits(recording, sample, end, &next); sample < last;
             sample++) {
            places_ns += sample->weight_ns;
        }
    }
    for (ft_sample *sample = first, *next = NULL; sample < end && unseen_ns > 0 && places_ns > 0;
         sample = next) {
        for (const ft_sample *last = find_short_waits(recording, sample, end, &next); sample < last;
             sample++) {
            sample->weight_ns *= fmin(1 + unseen_ns / places_ns, MOST_BLOCKED_SCALE);
        }
    }
}

/* Sums the samples of one computation, from `*sample` on, and moves that past them. Gives whether
 * they are enough to be scaled to its own length. Short computations lose more of their samples
 * than long ones do, so one scale for both would swell the long ones. */
static bool read_computation(const ft_recording *recording, const ft_rank *rank, ft_sample **sample,
                             group_time *time)
{
    const uint32_t entry = (*sample)->entry;
    const ft_lane *lane = ft_lane_of(recording, entry);
    *time = (group_time){.useful_ns = (double)ft_useful_before(recording, lane, entry)};
    for (; *sample < recording->samples.items + rank->samples.end && (*sample)->entry == entry;
         ++*sample) {
        add_sample(recording, rank, *sample, time);
    }
    return !lane->only_annotates && ft_shape_of(recording, entry)->group != FT_NONE &&
           time->useful_ns >= LONG_PERIODS * (double)recording->sample_period_ns &&
           4 * fabs(time->sampled_ns + time->threads_ns - time->useful_ns) <= time->useful_ns;
}

static void add_time(group_time *sum, const group_time *part)
{
    sum->useful_ns += part->useful_ns;
    sum->sampled_ns += part->sampled_ns;
    sum->threads_ns += part->threads_ns;
}

static void weigh_rank(ft_recording *recording, const ft_rank *rank, group_time *groups)
{
    for (size_t index = rank->lanes.first; index < rank->lanes.end; index++) {
        const ft_lane *lane = &recording->lanes.items[index];
        for (size_t entry = lane->entries.first; entry < lane->entries.end && !lane->only_annotates;
             entry++) {
            groups[class_of(recording, entry)].useful_ns +=
                (double)ft_useful_before(recording, lane, entry);
        }
    }
    ft_sample *first = recording->samples.items + rank->samples.first;
    const ft_sample *end = recording->samples.items + rank->samples.end;
    double all_ns = 0;
    for (const ft_sample *sample = first; sample < end; sample++) {
        all_ns += sample->weight_ns;
    }
    group_time own;
    for (ft_sample *sample = first; sample < end;) {
        group_time *group = &groups[class_of(recording, sample->entry)];
        const bool is_long = read_computation(recording, rank, &sample, &own);
        add_time(group, is_long ? &(group_time){.useful_ns = -own.useful_ns}
                                : &(group_time){0, own.sampled_ns, own.threads_ns});
    }
    const double large_ns = LEAST_SAMPLES * all_ns / (double)(end - first);
    group_time small = {0};
    for (const group_time *group = groups; group <= groups + recording->groups.count; group++) {
        if (group->useful_ns < large_ns) {
            add_time(&small, group);
        }
    }
    for (ft_sample *sample = first, *next = first; sample < end;) {
        const group_time *group = &groups[class_of(recording, sample->entry)];
        group = group->useful_ns < large_ns ? &small : group;
        for (group = read_computation(recording, rank, &next, &own) ? &own : group; sample < next;
             sample++) {
            scale_sample(recording, rank, sample, group);
        }
    }
}

void ft_weigh_samples(ft_recording *recording)
{
    for (const ft_rank *rank = recording->ranks; rank < recording->ranks + recording->rank_count;
         rank++) {
        group_time *groups =
            rank->samples.end > rank->samples.first
                ? ft_recording_allocate(recording, recording->groups.count, sizeof *groups)
                : NULL;
        if (groups) {
            add_unseen_blocking(recording, rank);
            weigh_rank(recording, rank, groups);
        }
        ft_spill_release(groups);
    }
}

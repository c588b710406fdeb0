/* Notes on habits of a program that make its figures misleading. */
#include "analyzer/merge/stages.h"

#include "common/units.h"

enum {
    LONG_SERIES = 1000,
    SECTORS = 32,
    TICKS = 3
};

static const double NOTABLE_SHARE = 0.2;

/* Linux's usual ones. The sampler's timers can fire only at a tick. */
static const int64_t TICK_NS[TICKS] = {1000000, 4000000, 10000000};

static void note_listeners(ft_recording *recording)
{
    for (size_t index = 0; index < recording->lanes.count; index++) {
        if (recording->lanes.items[index].only_listens) {
            ft_recording_note(recording,
                              "A thread of rank %u only waits in MPI. Such threads are left out "
                              "of the ranks' times, but their calls are counted.",
                              recording->lanes.items[index].rank);
            return;
        }
    }
}

static int compare_extra_to_entry(const void *extra, const void *entry)
{
    return ((const ft_extra *)extra)->entry < *(const uint32_t *)entry ? -1 : 1;
}

/* The index of the entry's first extra, or else of a later entry's. */
static size_t first_extra(const ft_recording *recording, uint32_t entry)
{
    return ft_count_up_to(&entry, recording->extras.items, recording->extras.count,
                          sizeof(ft_extra), compare_extra_to_entry);
}

/* The collector moves the work between polls before their record. So a sample lies in a loop of
 * polls if it is in the function that polls, and a long series ends its computation. */
static bool is_in_polling_loop(const ft_recording *recording, const ft_sample *sample)
{
    const ft_frame *own = &recording->frames.items[recording->frames.items[sample->frame].own];
    const ft_extra *extras = recording->extras.items;
    for (size_t index = first_extra(recording, sample->entry);
         index < recording->extras.count && extras[index].entry == sample->entry; index++) {
        if (extras[index].kind == FT_EXTRA_POLLS && extras[index].value >= LONG_SERIES &&
            recording->sites.items[extras[index].subject].function ==
                recording->functions.items[own->function].name) {
            return true;
        }
    }
    return false;
}

static void note_polling(ft_recording *recording)
{
    for (uint32_t rank = 0; rank < recording->rank_count; rank++) {
        const ft_range samples = recording->ranks[rank].samples;
        double all_ns = 0;
        double polling_ns = 0;
        for (size_t index = samples.first; index < samples.end; index++) {
            const ft_sample *sample = &recording->samples.items[index];
            all_ns += sample->weight_ns;
            polling_ns += is_in_polling_loop(recording, sample) ? sample->weight_ns : 0;
        }
        if (polling_ns > NOTABLE_SHARE * fmax(all_ns, (double)recording->elapsed_ns)) {
            ft_recording_note(recording,
                              "Up to %s of rank %u's useful time lies between fruitless polls. If "
                              "that loop only waits, record with --poll-gap 10us.",
                              ft_format_percent(polling_ns / all_ns).text, rank);
            return;
        }
    }
}

/* Where points have fallen on a circle. */
typedef struct {
    uint32_t sectors; /* a bit for each */
    uint32_t points;
} circle;

static void add_point(circle *own, int64_t position, int64_t length)
{
    own->sectors |= UINT32_C(1) << (int)((double)position / (double)length * SECTORS) % SECTORS;
    own->points++;
}

/* The share of the circle in its longest empty arc, or 0 if chance can explain that. */
static double empty_share(circle own)
{
    int longest = 0;
    for (int sector = 0, empty = 0; sector < 2 * SECTORS && own.points > 0; sector++) {
        empty = own.sectors >> sector % SECTORS & 1 ? 0 : empty + 1;
        longest = FT_MAX(longest, empty);
    }
    const double share = (double)longest / SECTORS;
    return SECTORS * pow(1 - share, own.points) < 1e-4 ? share : 0;
}

typedef struct {
    double weight_ns;
    circle samples;       /* within their computations */
    circle starts[TICKS]; /* of those computations, between two ticks */
} group_rhythm;

/* A long system call leaves an empty arc too, so the starts must show that ticks are the cause. */
static double missed_share(const group_rhythm *group)
{
    for (size_t tick = 0; tick < TICKS; tick++) {
        if (empty_share(group->starts[tick]) > 0) {
            return empty_share(group->samples);
        }
    }
    return 0;
}

/* Then its computation was not all at the time that the entry shows. */
static bool has_polls(const ft_recording *recording, uint32_t entry)
{
    const ft_extra *extras = recording->extras.items;
    size_t index = first_extra(recording, entry);
    for (; index < recording->extras.count && extras[index].entry == entry; index++) {
        if (extras[index].kind == FT_EXTRA_POLLS) {
            return true;
        }
    }
    return false;
}

/* Of the rank's computations that matter, the largest share that no sample ever fell in. */
static double find_blind_spot(ft_recording *recording, const ft_rank *rank)
{
    const ft_range samples = rank->samples;
    FT_KEYED(group_rhythm) groups = {0};
    double all_ns = 0;
    for (size_t index = samples.first; index < samples.end; index++) {
        const ft_sample *sample = &recording->samples.items[index];
        const uint32_t group = ft_shape_of(recording, sample->entry)->group;
        const int64_t length_ns =
            ft_useful_before(recording, ft_lane_of(recording, sample->entry), sample->entry);
        const int64_t start_ns = ft_begin_of(recording, sample->entry) - length_ns;
        all_ns += sample->weight_ns;
        if (group == FT_NONE || start_ns < 0 || sample->time_ns < start_ns ||
            sample->time_ns - start_ns >= length_ns || has_polls(recording, sample->entry)) {
            continue;
        }
        group_rhythm *own = ft_keyed_at(&groups, group, (group_rhythm){0});
        if (!own) {
            recording->failed = true;
            break;
        }
        own->weight_ns += sample->weight_ns;
        add_point(&own->samples, sample->time_ns - start_ns, length_ns);
        const bool is_first = index == samples.first || sample[-1].entry != sample->entry;
        for (size_t tick = 0; tick < TICKS && is_first; tick++) {
            add_point(&own->starts[tick], start_ns % TICK_NS[tick], TICK_NS[tick]);
        }
    }
    double most = 0;
    for (size_t index = 0; index < groups.count; index++) {
        const group_rhythm *group = &groups.items[index];
        most = group->weight_ns > NOTABLE_SHARE * all_ns ? fmax(most, missed_share(group)) : most;
    }
    ft_keyed_free(&groups);
    /* A sleep is an empty arc too. */
    return (double)rank->usage.blocked_ns < NOTABLE_SHARE * all_ns ? most : 0;
}

static void note_rhythm(ft_recording *recording)
{
    for (uint32_t rank = 0; rank < recording->rank_count; rank++) {
        const double missed = find_blind_spot(recording, &recording->ranks[rank]);
        if (missed >= NOTABLE_SHARE / 2) {
            ft_recording_note(recording,
                              "Rank %u's steps keep time with the kernel's clock tick, so the "
                              "samples always missed the same %s of a computation. Its time may be "
                              "charged to the wrong functions; steps of another length avoid that.",
                              rank, ft_format_percent(missed).text);
            return;
        }
    }
}

void ft_note_caveats(ft_recording *recording)
{
    note_listeners(recording);
    note_polling(recording);
    note_rhythm(recording);
}

#include "analyzer/merge/caveats.h"

#include "common/units.h"

enum {
    LONG_SERIES = 1000,
    LISTENER_RATIO = 20
};

static const double NOTABLE_SHARE = 0.2;

static double useful_ns(const ft_recording *recording, const ft_lane *lane)
{
    double sum_ns = 0;
    for (size_t entry = lane->entries.first; entry < lane->entries.end; entry++) {
        sum_ns += (double)ft_useful_before(recording, lane, entry);
    }
    return sum_ns;
}

static size_t entry_count(const ft_lane *lane)
{
    return lane->entries.end - lane->entries.first;
}

static bool is_listener(const ft_recording *recording, const ft_lane *lane)
{
    const ft_lane *first = &recording->lanes.items[recording->ranks[lane->rank].lanes.first];
    return lane != first && !lane->is_worker && !lane->only_annotates &&
           entry_count(lane) < entry_count(first) &&
           ft_end_of(recording, lane->entries.end - 1) -
                   ft_begin_of(recording, lane->entries.first) >
               recording->elapsed_ns / 2 &&
           LISTENER_RATIO * useful_ns(recording, lane) < useful_ns(recording, first);
}

static void note_listeners(ft_recording *recording)
{
    uint32_t rank = FT_NONE;
    for (size_t index = 0; index < recording->lanes.count; index++) {
        ft_lane *lane = &recording->lanes.items[index];
        lane->only_listens = is_listener(recording, lane);
        rank = lane->only_listens ? FT_MIN(rank, lane->rank) : rank;
    }
    if (rank != FT_NONE) {
        ft_recording_note(recording,
                          "A thread of rank %u only waits in MPI. A rank's times are the mean "
                          "over its threads, so the useful share and the cost of imbalance are "
                          "too low, and that of communication is too high.",
                          rank);
    }
}

static int compare_extra_to_entry(const void *extra, const void *entry)
{
    return ((const ft_extra *)extra)->entry < *(const uint32_t *)entry ? -1 : 1;
}

/* The collector moves the work between polls before their record. So a sample lies in a loop of
 * polls if it is in the function that polls, and a long series ends its computation. */
static bool is_in_polling_loop(const ft_recording *recording, const ft_sample *sample)
{
    const ft_frame *own = &recording->frames.items[recording->frames.items[sample->frame].own];
    const ft_extra *extras = recording->extras.items;
    for (size_t index = ft_count_up_to(&sample->entry, extras, recording->extras.count,
                                       sizeof *extras, compare_extra_to_entry);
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

void ft_note_caveats(ft_recording *recording)
{
    note_listeners(recording);
    note_polling(recording);
}

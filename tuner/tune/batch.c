/* The size of a map's batches. A run sizes them by the items' mean time, and cannot try others. */
#include "common/array.h"
#include "tuner/replay/engine/parallel.h"
#include "tuner/tune/trials.h"

enum {
    MOST_SIZES = 9, /* the automatic one, and eight fixed ones */
    SIZE_STEP = 4,
    /* Smaller batches than these allow would make the replays slow, and are mostly overhead. */
    MOST_BATCHES = 100000,
    MOST_BATCHES_PER_RECORDED = 4,
    FIRST_SEED = 300
};

typedef struct {
    ft_trials *trials;
    ft_seeds seeds;
    ft_candidate candidates[MOST_SIZES];
    size_t count;
} comparison;

static void list_sizes(comparison *self, ft_settings settings)
{
    const ft_trials *trials = self->trials;
    uint64_t smallest = 1;
    uint64_t largest = 0;
    for (size_t i = 0; i < trials->tuning->recording_count; i++) {
        const ft_graph *graph = &trials->studies[i].graph;
        uint64_t items = 0;
        uint64_t maps = 0;
        for (uint32_t fragment = 0; fragment < graph->fragment_count; fragment++) {
            items += graph->fragments[fragment].item_count;
        }
        for (uint32_t phase = 0; phase < graph->phase_count; phase++) {
            maps += graph->phases[phase].is_map;
        }
        uint64_t batches =
            FT_MAX((uint64_t)graph->fragment_count * MOST_BATCHES_PER_RECORDED, MOST_BATCHES);
        smallest = FT_MAX(smallest, items / batches);
        largest = FT_MAX(largest, items / FT_MAX(maps, 1) / trials->scripts[i].ranks);
    }
    self->candidates[self->count++].settings = settings;
    for (uint64_t size = 1; size <= FT_MIN(largest, INT32_MAX) && self->count < MOST_SIZES;
         size *= SIZE_STEP) {
        if (size >= smallest) {
            settings.batch_items = (int)size;
            self->candidates[self->count++].settings = settings;
        }
    }
}

static int replay_size(void *context, size_t index, ft_error *error)
{
    comparison *self = context;
    return ft_trials_run(self->trials, self->seeds, &self->candidates[index], error);
}

int ft_choose_batch(ft_trials *trials, size_t seed_count, ft_settings *settings, ft_error *error)
{
    comparison self = {.trials = trials, .seeds = {FIRST_SEED, seed_count}};
    list_sizes(&self, *settings);
    if (self.count == 1) {
        return 0;
    }
    if (ft_parallel_for(self.count, replay_size, &self, error) != 0) {
        return -1;
    }
    double to_beat_s = self.candidates[0].elapsed_s * (1 - FT_TUNE_CLEAR_GAIN);
    for (size_t i = 1; i < self.count; i++) {
        if (self.candidates[i].elapsed_s < to_beat_s) {
            to_beat_s = self.candidates[i].elapsed_s;
            *settings = self.candidates[i].settings;
        }
    }
    return 0;
}

/* The last stage. A finalist replaces `auto` only if it clearly wins on the recordings, and does
 * not lose on any of them or on their variations: the next input is never the recorded one. */
#include "tuner/replay/engine/parallel.h"
#include "tuner/tune/trials.h"

#include <math.h>

/* How much longer than `auto` a safe finalist may take on its worst input. */
#define TOLERATED_RATIO 1.02

enum {
    FIRST_SEED = 400
};

typedef struct {
    ft_trials *trials;
    ft_seeds seeds;
    ft_candidate *contenders[FT_TUNE_MAX_FINALISTS]; /* best first */
    size_t count;
    /* Of the variation that is being tried. The last result is the baseline's. */
    ft_script script;
    const ft_model *model;
    ft_candidate results[FT_TUNE_MAX_FINALISTS + 1];
} stress_test;

static bool wins_clearly(const ft_candidate *finalist, const ft_candidate *baseline,
                         size_t seed_count)
{
    double noise_s = hypot(finalist->spread_s, baseline->spread_s) / sqrt((double)seed_count);
    return finalist->elapsed_s <
           baseline->elapsed_s - fmax(FT_TUNE_CLEAR_GAIN * baseline->elapsed_s, 2 * noise_s);
}

static void note_time(ft_candidate *contender, double time_s, double baseline_s, size_t recording,
                      ft_variation variation)
{
    double ratio = baseline_s > 0 ? time_s / baseline_s : 1;
    if (ratio > contender->worst.time_ratio) {
        contender->worst = (ft_worst_case){ratio, recording, variation};
    }
}

static int replay_contender(void *context, size_t index, ft_error *error)
{
    stress_test *self = context;
    const ft_candidate *source =
        index < self->count ? self->contenders[index] : &self->trials->tuning->baseline;
    self->results[index].settings = source->settings;
    return ft_trials_run_one(self->trials, &self->script, self->model, self->seeds,
                             &self->results[index], error);
}

static int try_variation(stress_test *self, size_t recording, ft_variation variation,
                         ft_error *error)
{
    const ft_study *study = &self->trials->studies[recording];
    int ranks = self->trials->tuning->each_ranks[recording];
    ft_graph varied;
    self->model = &study->model;
    int status = ft_variation_create(&study->graph, variation, &varied) == 0
                     ? ft_script_create(&varied, ranks, &self->script, error)
                     : ft_fail_memory(error);
    if (status == 0) {
        status = ft_parallel_for(self->count + 1, replay_contender, self, error);
    }
    for (size_t i = 0; status == 0 && i < self->count; i++) {
        note_time(self->contenders[i], self->results[i].elapsed_s,
                  self->results[self->count].elapsed_s, recording, variation);
    }
    ft_script_free(&self->script);
    ft_variation_free(&varied);
    return status;
}

static int try_recording(stress_test *self, size_t recording, ft_error *error)
{
    for (size_t i = 0; i < self->count; i++) {
        note_time(self->contenders[i], self->contenders[i]->each_s[recording],
                  self->trials->tuning->baseline.each_s[recording], recording, FT_VARIATION_NONE);
    }
    for (ft_variation variation = FT_VARIATION_HALVED; variation < FT_VARIATION_COUNT;
         variation++) {
        if (try_variation(self, recording, variation, error) != 0) {
            return -1;
        }
    }
    return 0;
}

/* The first safe contender, unless one that is about as fast has a better worst case. */
static const ft_candidate *pick(const stress_test *self, size_t seed_count)
{
    const ft_candidate *leader = NULL;
    const ft_candidate *baseline = &self->trials->tuning->baseline;
    const ft_candidate *best = baseline;
    for (size_t i = 0; i < self->count; i++) {
        const ft_candidate *contender = self->contenders[i];
        if (!ft_tune_is_safe(contender) || !wins_clearly(contender, baseline, seed_count)) {
            continue;
        }
        if (!leader) {
            leader = best = contender;
        } else if (contender->elapsed_s <= leader->elapsed_s * (1 + FT_TUNE_NEAR_TIE) &&
                   contender->worst.time_ratio < best->worst.time_ratio - FT_TUNE_NEAR_TIE) {
            best = contender;
        }
    }
    return best;
}

bool ft_tune_is_safe(const ft_candidate *finalist)
{
    return finalist->worst.time_ratio <= TOLERATED_RATIO;
}

int ft_choose_best(ft_trials *trials, size_t seed_count, ft_error *error)
{
    ft_tuning *tuning = trials->tuning;
    stress_test self = {.trials = trials, .seeds = {FIRST_SEED, (seed_count + 1) / 2}};
    for (size_t i = 0; i < tuning->finalist_count; i++) {
        if (trials->request->will_verify ||
            wins_clearly(&tuning->finalists[i], &tuning->baseline, seed_count)) {
            self.contenders[self.count++] = &tuning->finalists[i];
        }
    }
    for (size_t i = 0; self.count > 0 && i < tuning->recording_count; i++) {
        if (try_recording(&self, i, error) != 0) {
            return -1;
        }
    }
    tuning->best = *pick(&self, seed_count);
    return 0;
}

/* The replays of one tuning, shared by its stages: counted, and reported as they finish. */
#ifndef FRAGTUNE_TUNER_TUNE_TRIALS_H
#define FRAGTUNE_TUNER_TUNE_TRIALS_H

#include "tuner/replay/fragments/replay.h"
#include "tuner/tune/tune.h"

#include <pthread.h>

/* Predictions closer than this share are as good as equal. */
#define FT_TUNE_NEAR_TIE 0.015
/* What it takes to leave `auto`: about twice a replay's usual error. */
#define FT_TUNE_CLEAR_GAIN 0.03

enum {
    FT_TUNE_MOST_SEEDS = 8,
    FT_REFINE_REPLAYS_PER_POINT = 2
};

typedef struct {
    const ft_study *studies;
    ft_script scripts[FT_TUNE_MOST_RECORDINGS]; /* tuning->recording_count of each */
    const ft_tune_request *request;
    ft_tuning *tuning;
    size_t planned_replays;
    pthread_mutex_t lock; /* of the tuning, and the observer */
} ft_trials;

/* Consecutive seeds of timing noise. */
typedef struct {
    uint64_t first;
    size_t count;
} ft_seeds;

/* Replays the settings on one script. Any thread may call it, like the next. */
int ft_trials_run_one(ft_trials *trials, const ft_script *script, const ft_model *model,
                      ft_seeds seeds, ft_candidate *candidate, ft_error *error);

/* Replays the candidate's settings on every recording, and fills in its times. */
int ft_trials_run(ft_trials *trials, ft_seeds seeds, ft_candidate *candidate, ft_error *error);

/* Enters a finished cell in the landscape. */
void ft_trials_fill(ft_trials *trials, ft_landscape_index place, const ft_candidate *candidate);

/* shape.c: sets the tuning's rank counts and shapes, and the workers of `settings`. */
int ft_choose_shape(const ft_study *studies, const ft_tune_request *request, ft_settings *settings,
                    ft_tuning *tuning, ft_error *error);

/* batch.c: the size of a map's batches that beats the automatic one, or else the same settings. */
int ft_choose_batch(ft_trials *trials, size_t seed_count, ft_settings *settings, ft_error *error);

/* refine.c: tries so many points in the cells around `start`, for better settings. */
int ft_refine(ft_trials *trials, ft_landscape_index start, size_t points, ft_settings *refined,
              ft_error *error);

/* choose.c: tries the leading finalists on varied loads, and sets the tuning's best candidate. */
int ft_choose_best(ft_trials *trials, size_t seed_count, ft_error *error);

/* verdict.c: sets the verdict, once the candidates are in. */
int ft_judge(ft_trials *trials, ft_error *error);

#endif

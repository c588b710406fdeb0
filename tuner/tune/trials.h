/* The replays of one tuning, shared by its stages: counted, and reported as they finish. */
#ifndef FRAGTUNE_TUNER_TUNE_TRIALS_H
#define FRAGTUNE_TUNER_TUNE_TRIALS_H

#include "tuner/replay/fragments/replay.h"
#include "tuner/tune/tune.h"

#include <pthread.h>

/* Predictions closer than this share are as good as equal. */
#define FT_TUNE_CLEAR_GAIN 0.015

enum {
    FT_TUNE_MOST_SEEDS = 8,
    FT_REFINE_REPLAYS_PER_POINT = 2
};

typedef struct {
    const ft_study *study;
    const ft_tune_request *request;
    ft_script script;
    ft_tuning *tuning;
    size_t planned_replays;
    pthread_mutex_t lock; /* of the tuning, and the observer */
} ft_trials;

/* Replays the settings under so many consecutive seeds. Any thread may call it. */
int ft_trials_run(ft_trials *trials, const ft_settings *settings, uint64_t first_seed,
                  size_t seed_count, ft_candidate *candidate, ft_error *error);

/* Enters a finished cell in the landscape. */
void ft_trials_fill(ft_trials *trials, ft_landscape_index place, const ft_candidate *candidate);

/* Tries so many points in the cells around `start`, for better settings. */
int ft_refine(ft_trials *trials, ft_landscape_index start, size_t points, ft_settings *refined,
              ft_error *error);

/* Sets the verdict, once the candidates are in. */
int ft_judge(ft_trials *trials, ft_error *error);

#endif

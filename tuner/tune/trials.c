#include "tuner/tune/trials.h"

#include "common/statistics.h"

#include <math.h>

/* About how much fragments' times vary from one run to the next on a busy cluster. */
#define NOISE 0.06

/* Call with the lock held. */
static void report(const ft_trials *trials)
{
    const ft_tune_request *request = trials->request;
    if (request->observer) {
        double share = (double)trials->tuning->replays / (double)trials->planned_replays;
        request->observer(request->context, &trials->tuning->landscape, fmin(share, 1));
    }
}

int ft_trials_run(ft_trials *trials, const ft_settings *settings, uint64_t first_seed,
                  size_t seed_count, ft_candidate *candidate, ft_error *error)
{
    double times_s[FT_TUNE_MOST_SEEDS] = {0};
    double migrations[FT_TUNE_MOST_SEEDS] = {0};
    for (size_t i = 0; i < seed_count; i++) {
        const ft_replay_options options = {.settings = *settings,
                                           .seed = first_seed + i,
                                           .noise = NOISE,
                                           .cancel = trials->request->cancel};
        ft_replay_result result;
        if (ft_replay(&trials->script, &trials->study->model, &options, &result, error) != 0) {
            return -1;
        }
        times_s[i] = result.elapsed_s;
        migrations[i] = (double)result.migrations;
    }
    *candidate = (ft_candidate){*settings, ft_mean(times_s, seed_count),
                                ft_deviation(times_s, seed_count), ft_mean(migrations, seed_count)};
    pthread_mutex_lock(&trials->lock);
    trials->tuning->replays += seed_count;
    report(trials);
    pthread_mutex_unlock(&trials->lock);
    return 0;
}

void ft_trials_fill(ft_trials *trials, ft_landscape_index place, const ft_candidate *candidate)
{
    pthread_mutex_lock(&trials->lock);
    trials->tuning->landscape.cells[place.plan][place.threshold][place.ratio] = (ft_landscape_cell){
        .done = true, .elapsed_s = candidate->elapsed_s, .migrations = candidate->migrations};
    report(trials);
    pthread_mutex_unlock(&trials->lock);
}

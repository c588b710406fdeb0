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

int ft_trials_run_one(ft_trials *trials, const ft_script *script, const ft_model *model,
                      ft_seeds seeds, ft_candidate *candidate, ft_error *error)
{
    double times_s[FT_TUNE_MOST_SEEDS] = {0};
    double migrations[FT_TUNE_MOST_SEEDS] = {0};
    for (size_t i = 0; i < seeds.count; i++) {
        const ft_replay_options options = {.settings = candidate->settings,
                                           .seed = seeds.first + i,
                                           .noise = NOISE,
                                           .cancel = trials->request->cancel};
        ft_replay_result result;
        if (ft_replay(script, model, &options, &result, error) != 0) {
            return -1;
        }
        times_s[i] = result.elapsed_s;
        migrations[i] = (double)result.migrations;
    }
    candidate->elapsed_s = ft_mean(times_s, seeds.count);
    candidate->spread_s = ft_deviation(times_s, seeds.count);
    candidate->migrations = ft_mean(migrations, seeds.count);
    pthread_mutex_lock(&trials->lock);
    trials->tuning->replays += seeds.count;
    report(trials);
    pthread_mutex_unlock(&trials->lock);
    return 0;
}

/* In a geometric mean, a short recording counts as much as a long one. */
int ft_trials_run(ft_trials *trials, ft_seeds seeds, ft_candidate *candidate, ft_error *error)
{
    size_t count = trials->tuning->recording_count;
    double spread = 0;
    *candidate = (ft_candidate){.settings = candidate->settings, .elapsed_s = 1};
    for (size_t i = 0; i < count; i++) {
        ft_candidate one = {.settings = candidate->settings};
        if (ft_trials_run_one(trials, &trials->scripts[i], &trials->studies[i].model, seeds, &one,
                              error) != 0) {
            return -1;
        }
        candidate->each_s[i] = one.elapsed_s;
        candidate->elapsed_s *= pow(one.elapsed_s, 1 / (double)count);
        candidate->migrations += one.migrations / (double)count;
        spread = hypot(spread, one.elapsed_s > 0 ? one.spread_s / one.elapsed_s : 0);
    }
    candidate->spread_s = candidate->elapsed_s * spread / (double)count;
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

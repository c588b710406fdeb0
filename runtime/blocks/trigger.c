#include "runtime/blocks/trigger.h"

#include <math.h>

enum {
    /* Weights are medians from this step on. */
    FIRST_SURE_STEP = 3,
    /* Moved blocks are measured on their new ranks before anything moves again. */
    STEPS_AFTER_MOVE = 2,
    FIRST_ROUTINE_STEP = 4,
    ROUTINE_GROWTH = 16,
    LEAST_HORIZON = 10,
    MOST_HORIZON = 10000,
    MOST_STEPS_AHEAD = 6,
    MOST_OVERFULL_WAIT = 64
};

/* Before the weights are sure, only an excess past both of these is acted on. */
static const double EARLY_EXCESS_SHARE = 0.3;
static const double EARLY_EXCESS_S = 1e-3;
/* An excess under this share of the mean is partly noise, and counts for less. */
static const double NOISY_SHARE = 0.1;
/* What no plan could remove counts this much, so that the planner tries again in time. */
static const double RESIDUE_WORTH = 0.02;

static double loss_of_step_s(const ft_trigger *trigger, double excess_s, double mean_s)
{
    double new_s = fmax(excess_s - trigger->residue * mean_s, 0);
    return new_s * fmin(new_s / (NOISY_SHARE * mean_s), 1) + RESIDUE_WORTH * excess_s;
}

static bool is_routine_due(ft_trigger *trigger, const ft_settings *settings,
                           const ft_step_loads *loads)
{
    if (!loads->has_traffic || !ft_settings_is_auto(settings, FT_SETTING_RATIO) ||
        trigger->steps < FIRST_ROUTINE_STEP ||
        trigger->steps < trigger->routine_step * ROUTINE_GROWTH) {
        return false;
    }
    trigger->routine_step = trigger->steps;
    return true;
}

bool ft_trigger_step(ft_trigger *trigger, const ft_settings *settings, int rank_count,
                     const ft_step_loads *loads)
{
    ft_parameters parameters = ft_settings_in_force(settings);
    double mean_s = loads->total_s / rank_count;
    trigger->steps++;
    if (settings->balancer == FT_BALANCER_NONE || rank_count < 2) {
        return false;
    }
    if (!loads->is_overfull) {
        trigger->overfull_wait = 0;
    } else if (trigger->steps >= trigger->overfull_step) {
        trigger->overfull_wait = trigger->overfull_wait * 2 % MOST_OVERFULL_WAIT + 1;
        trigger->overfull_step = trigger->steps + trigger->overfull_wait;
        return true;
    }
    if (loads->total_s < parameters.threshold_s) {
        trigger->refusal = FT_REASON_THRESHOLD;
        return false;
    }
    if (!ft_loads_differ(loads->longest_s, loads->shortest_s, parameters.ratio)) {
        trigger->refusal = FT_REASON_RATIO;
        trigger->lost_s /= 2;
        return is_routine_due(trigger, settings, loads);
    }
    trigger->lost_s += loss_of_step_s(trigger, loads->longest_s - mean_s, mean_s);
    if (trigger->moved_step > 0 && trigger->steps < trigger->moved_step + STEPS_AFTER_MOVE) {
        return false;
    }
    if (trigger->steps < FIRST_SURE_STEP &&
        loads->surely_longest_s - mean_s < fmax(EARLY_EXCESS_SHARE * mean_s, EARLY_EXCESS_S)) {
        return false;
    }
    return trigger->lost_s >= trigger->price_s;
}

void ft_trigger_settle(ft_trigger *trigger, const ft_review_verdict *verdict, double cost_s)
{
    trigger->refusal = (ft_reason)verdict->reason;
    trigger->residue = verdict->residue;
    trigger->lost_s = 0;
    if (verdict->reason == FT_REASON_MOVED) {
        trigger->moved_step = trigger->steps;
        /* The next move, after a drift, is far smaller than one that ends a gross imbalance. */
        trigger->price_s = fmax(cost_s - verdict->move_s, cost_s / 4) +
                           fmin(verdict->move_s, trigger->price_s + cost_s / 4);
    } else {
        trigger->price_s =
            fmin(fmax(2 * trigger->price_s, 4 * cost_s), 200 * cost_s) + verdict->move_s / 4;
    }
}

double ft_trigger_steps_ahead(const ft_trigger *trigger)
{
    return fmin((double)(trigger->steps - trigger->moved_step + 1) / 2, MOST_STEPS_AHEAD);
}

double ft_trigger_horizon(const ft_trigger *trigger)
{
    return fmin(fmax(2 * (double)(trigger->steps - trigger->moved_step), LEAST_HORIZON),
                MOST_HORIZON);
}

double ft_trigger_plan_life(const ft_trigger *trigger)
{
    double horizon = ft_trigger_horizon(trigger);
    return trigger->moved_step > 0
               ? fmin(2 * (double)(trigger->steps - trigger->moved_step), horizon)
               : horizon;
}

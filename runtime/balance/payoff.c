#include "runtime/balance/payoff.h"

#include <math.h>

#include "common/array.h"

/* Balancing stops if it loses more than this share of a phase. */
static const double tolerated_loss = 0.01;

/* The weight of the latest phase in the moving average of wins. */
static const double win_gain = 0.25;

/* A phase this many times as long as usual is balanced in any case. */
static const double unusual_length = 2;

/* Balancing is tried again once the wins given up exceed this many times a trial's likely loss.
 * Doing without is tried after this many phases. Both intervals grow fourfold with each trial. */
static const double first_trial_on = 8;
static const double first_trial_off = 32;

static double interval(double first, unsigned trials)
{
    return ldexp(first, 2 * (int)trials);
}

static void add_time(ft_recent_times *recent, double value_s)
{
    recent->values_s[recent->count++ % FT_RECENT_PHASES] = value_s;
}

/* The lower median, so that a phase in which a rank lost its core decides nothing. 0 for none. */
static double typical_s(const ft_recent_times *recent)
{
    size_t count = FT_MIN(recent->count, (size_t)FT_RECENT_PHASES);
    double sorted_s[FT_RECENT_PHASES] = {0};
    for (size_t i = 0; i < count; i++) {
        size_t place = i;
        for (; place > 0 && sorted_s[place - 1] > recent->values_s[i]; place--) {
            sorted_s[place] = sorted_s[place - 1];
        }
        sorted_s[place] = recent->values_s[i];
    }
    return sorted_s[count > 0 ? (count - 1) / 2 : 0];
}

/* A new kind replaces the one that has gone unused for longest. */
static ft_kind_history *history_of(ft_payoff_history *history, uint32_t kind)
{
    ft_kind_history *oldest = history->kinds;
    for (ft_kind_history *entry = history->kinds; entry < history->kinds + FT_PHASE_KINDS;
         entry++) {
        if (entry->kind == kind) {
            return entry;
        }
        oldest = entry->last_phase < oldest->last_phase ? entry : oldest;
    }
    *oldest = (ft_kind_history){.kind = kind};
    return oldest;
}

static double cost_s(const ft_kind_history *kind)
{
    return typical_s(&kind->overshoots_on) - typical_s(&kind->overshoots_off);
}

static bool stops_balancing(ft_kind_history *kind, const ft_phase_figures *phase)
{
    add_time(&kind->overshoots_on, phase->elapsed_s - phase->balanced_s);
    kind->forgone_s = 0;
    if ((double)++kind->phases_on >= interval(first_trial_off, kind->trials_off)) {
        kind->trials_off++;
        kind->overshoots_off.count = 0;
    } else if (kind->overshoots_off.count == 0 && phase->has_moves && phase->has_dependencies) {
        /* Waiting for inputs can make the unbalanced time far longer than its estimate, so a
         * trial has to be spread over many phases. */
        return false;
    }
    return cost_s(kind) - kind->payoff.win_s > tolerated_loss * typical_s(&kind->lengths);
}

static bool resumes_balancing(ft_kind_history *kind, const ft_phase_figures *phase)
{
    if (!phase->has_moves) {
        add_time(&kind->overshoots_off, phase->elapsed_s - phase->unbalanced_s);
    }
    kind->phases_on = 0;
    kind->forgone_s += kind->payoff.win_s;
    double loss_s = cost_s(kind) - kind->payoff.win_s;
    if (loss_s <= 0) {
        return true;
    }
    if (kind->forgone_s < interval(first_trial_on, kind->trials_on) * loss_s) {
        return false;
    }
    kind->trials_on++;
    kind->overshoots_on.count = 0;
    return true;
}

ft_payoff ft_payoff_learn(ft_payoff_history *history, const ft_phase_figures *phase)
{
    ft_kind_history *kind = history_of(history, phase->kind);
    ft_payoff *payoff = &kind->payoff;
    kind->last_phase = ++history->phase_count;
    add_time(&kind->lengths, phase->elapsed_s);
    double win_s = FT_MAX(phase->unbalanced_s - phase->balanced_s, 1e-12);
    payoff->win_s += (kind->lengths.count > 1 ? win_gain : 1) * (win_s - payoff->win_s);
    bool is_quiet =
        payoff->quiet_s > 0 ? !resumes_balancing(kind, phase) : stops_balancing(kind, phase);
    payoff->quiet_s = is_quiet ? unusual_length * typical_s(&kind->lengths) : 0;
    if (kind->overshoots_on.count > 0) {
        payoff->cost_s = FT_MAX(cost_s(kind), 0);
    }
    return *payoff;
}

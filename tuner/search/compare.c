#include "tuner/search/compare.h"

#include <math.h>

#include "common/json/values.h"
#include "common/statistics.h"
#include "common/units.h"

static const double CONFIDENCE = 0.95;

/* A smaller gain does not pay for leaving the defaults, however well it is measured. */
static const double LEAST_GAIN = 0.01;

/* P(|T| < sqrt(freedom) tan(angle)) under Student's distribution, by its finite series. */
static double student_mass(double angle, size_t freedom)
{
    bool odd = freedom % 2 == 1;
    double term = odd ? cos(angle) : 1;
    double sum = 0;
    for (size_t power = odd; power + 2 <= freedom; power += 2) {
        sum += term;
        term *= cos(angle) * cos(angle) * (double)(power + 1) / (double)(power + 2);
    }
    return odd ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

/* The half-width of the confidence interval of a mean, in standard errors. */
static double student_width(size_t freedom)
{
    double low = 0;
    double high = M_PI_2;
    while (high - low > 1e-12) {
        double middle = (low + high) / 2;
        *(student_mass(middle, freedom) < CONFIDENCE ? &low : &high) = middle;
    }
    return sqrt((double)freedom) * tan(low);
}

/* Noise multiplies times, so the statistics are those of the logarithms of their ratios. */
static void estimate_gain(const double *logarithms, size_t count, ft_comparison *result)
{
    double mean = count > 0 ? ft_mean(logarithms, count) : NAN;
    double standard_error = count > 1 ? ft_deviation(logarithms, count) / sqrt((double)count) : NAN;
    double margin = count > 1 ? student_width(count - 1) * standard_error : NAN;
    result->gain = 1 - exp(mean);
    result->gain_low = 1 - exp(mean + margin);
    result->gain_high = 1 - exp(mean - margin);
}

ft_comparison ft_compare_times(const double *baseline_s, const double *candidate_s, size_t rounds)
{
    double times_s[FT_COMPARE_MOST_ROUNDS];
    double logarithms[FT_COMPARE_MOST_ROUNDS];
    size_t pairs = 0;
    ft_comparison result = {.median_s = NAN, .shortest_s = NAN, .longest_s = NAN};
    for (size_t round = 0; round < FT_MIN(rounds, FT_COMPARE_MOST_ROUNDS); round++) {
        if (isnan(candidate_s[round])) {
            result.failed = true;
            continue;
        }
        times_s[result.runs++] = candidate_s[round];
        result.shortest_s = fmin(result.shortest_s, candidate_s[round]);
        result.longest_s = fmax(result.longest_s, candidate_s[round]);
        if (!isnan(baseline_s[round])) {
            logarithms[pairs++] = log(candidate_s[round] / baseline_s[round]);
        }
    }
    if (result.runs > 0) {
        result.median_s = ft_median(times_s, result.runs);
    }
    estimate_gain(logarithms, pairs, &result);
    return result;
}

typedef struct race_state {
    const ft_compare_options *options;
    size_t rounds;
    ft_delivery delivery;
    double longest_baseline_s; /* 0 before its first run */
    bool out[FT_COMPARE_MOST_CANDIDATES];
    double times_s[FT_COMPARE_MOST_CANDIDATES][FT_COMPARE_MOST_ROUNDS];
} race_state;

static int take_measurement(race_state *race, size_t candidate, size_t round,
                            ft_measurement *measurement, ft_error *error)
{
    const ft_compare_options *options = race->options;
    double limit_s = options->limit_s;
    if (candidate == 0) {
        limit_s = 0;
    } else if (limit_s <= 0) {
        limit_s = ft_overlong_s(race->longest_baseline_s);
    }
    if (options->measure) {
        return options->measure(options->context, candidate, round, limit_s, measurement, error);
    }
    race->delivery.warnings = options->progress;
    const ft_trial_run run = {
        options->command, &options->candidates[candidate], &(ft_goal){0}, limit_s, 0,
        &race->delivery};
    return ft_measure(&run, measurement, error);
}

static int run_once(race_state *race, size_t candidate, size_t round, ft_error *error)
{
    race->times_s[candidate][round] = NAN;
    if (race->out[candidate]) {
        return 0;
    }
    ft_measurement measurement;
    if (take_measurement(race, candidate, round, &measurement, error) != 0) {
        return -1;
    }
    bool succeeded = measurement.outcome == FT_OUTCOME_OK;
    if (succeeded) {
        race->times_s[candidate][round] = ft_cost_of(&measurement);
    }
    if (candidate > 0) {
        race->out[candidate] = !succeeded;
        ft_warn(race->options->progress, "round %zu of %zu: finalist %zu: %s", round + 1,
                race->rounds, candidate, measurement.summary);
        return 0;
    }
    if (!succeeded && round == 0) {
        return ft_fail(error, "the baseline run %s, so there is nothing to compare with",
                       measurement.summary);
    }
    race->longest_baseline_s = fmax(race->longest_baseline_s, race->times_s[0][round]);
    ft_warn(race->options->progress, "round %zu of %zu: baseline: %s", round + 1, race->rounds,
            measurement.summary);
    return 0;
}

static bool has_finalists(const race_state *race)
{
    for (size_t candidate = 1; candidate < race->options->candidate_count; candidate++) {
        if (!race->out[candidate]) {
            return true;
        }
    }
    return false;
}

int ft_compare(const ft_compare_options *options, ft_comparison *results, ft_error *error)
{
    size_t count = options->candidate_count;
    race_state race = {options,
                       .rounds = options->rounds ? options->rounds : FT_COMPARE_DEFAULT_ROUNDS};
    if (count < 2 || count > FT_COMPARE_MOST_CANDIDATES || race.rounds > FT_COMPARE_MOST_ROUNDS) {
        return ft_fail(error, "a comparison takes 2 to %d candidates and at most %d rounds",
                       FT_COMPARE_MOST_CANDIDATES, FT_COMPARE_MOST_ROUNDS);
    }
    size_t round = 0;
    for (; round < race.rounds && has_finalists(&race); round++) {
        for (size_t turn = 0; turn < count; turn++) {
            if (run_once(&race, (round + turn) % count, round, error) != 0) {
                return -1;
            }
        }
    }
    for (size_t candidate = 0; candidate < count; candidate++) {
        results[candidate] = ft_compare_times(race.times_s[0], race.times_s[candidate], round);
    }
    return 0;
}

bool ft_comparison_is_faster(const ft_comparison *comparison)
{
    return !comparison->failed && comparison->gain_low > 0 && comparison->gain >= LEAST_GAIN;
}

size_t ft_compare_winner(const ft_comparison *results, size_t count)
{
    size_t winner = 0;
    for (size_t i = 1; i < count; i++) {
        if (ft_comparison_is_faster(&results[i]) && results[i].gain > results[winner].gain) {
            winner = i;
        }
    }
    return winner;
}

void ft_comparison_add_cells(ft_text_table *table, const ft_goal *goal,
                             const ft_comparison *comparison, bool is_baseline)
{
    ft_text_table_cell(table, "%s", ft_goal_format(goal, comparison->median_s).text);
    ft_text_table_cell(table, "%zu", comparison->runs);
    ft_text_table_cell(table, "%s", is_baseline ? "" : ft_format_percent(comparison->gain).text);
    if (is_baseline || comparison->failed || isnan(comparison->gain_low)) {
        ft_text_table_cell(table, "%s", comparison->failed ? "a run failed" : "");
    } else {
        ft_text_table_cell(table, "%s to %s", ft_format_percent(comparison->gain_low).text,
                           ft_format_percent(comparison->gain_high).text);
    }
}

json_object *ft_comparison_json(const ft_comparison *comparison)
{
    return FT_JSON_OBJECT({"runs", ft_json_count(comparison->runs)},
                          {"failed", ft_json_bool(comparison->failed)},
                          {"elapsed_s", ft_json_number(comparison->median_s)},
                          {"gain", ft_json_number(comparison->gain)},
                          {"gain_low", ft_json_number(comparison->gain_low)},
                          {"gain_high", ft_json_number(comparison->gain_high)});
}

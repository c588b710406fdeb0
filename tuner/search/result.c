#include "tuner/search/result.h"

#include <math.h>
#include <string.h>

#include "common/json/values.h"
#include "common/output_file.h"
#include "common/settings.h"
#include "common/text.h"
#include "common/units.h"

static size_t count_outcome(const ft_search *search, ft_trial_outcome outcome)
{
    size_t count = 0;
    for (size_t i = 0; i < search->trials.count; i++) {
        count += search->trials.items[i].measurement.outcome == outcome;
    }
    return count;
}

static void write_verdict(FILE *stream, const ft_search *search, const ft_goal *goal)
{
    if (!search->winner) {
        const char *reason = "no finalist was faster than the baseline by more than the noise";
        if (search->finalist_count == 0) {
            reason = count_outcome(search, FT_OUTCOME_OK) ? "no trial was faster than the baseline"
                                                          : "no trial succeeded";
        }
        fprintf(stream, "Keep the defaults: %s.\n", reason);
        return;
    }
    const ft_comparison *best = &search->winner->comparison;
    fprintf(stream, "The best settings save %s: %s against the baseline's %s",
            ft_format_percent(best->gain).text, ft_goal_format(goal, best->median_s).text,
            ft_goal_format(goal, search->baseline.median_s).text);
    if (ft_comparison_is_faster(best)) {
        fprintf(stream, " (95%% confidence: %s to %s).\n", ft_format_percent(best->gain_low).text,
                ft_format_percent(best->gain_high).text);
    } else {
        fputs(", in too few runs to confirm it.\n", stream);
    }
}

/* The variables of the best run. Free the list even on failure. */
static int best_variables(const ft_search *search, const ft_search_options *options,
                          ft_assignments *variables, ft_error *error)
{
    static const ft_assignments NONE = {0};
    return ft_search_variables(options->baseline,
                               search->winner ? &search->winner->trial->settings : &NONE, variables,
                               error);
}

/* The baseline empties this variable to hide the user's own file; that is no result. */
static bool is_result(const ft_assignment *variable)
{
    return strcmp(variable->key, FT_CONFIG_VARIABLE) != 0;
}

int ft_search_save(const ft_search *search, const ft_search_options *options, const char *path,
                   ft_error *error)
{
    ft_assignments variables = {0};
    ft_output_file output;
    int status = best_variables(search, options, &variables, error);
    if (status == 0) {
        status = ft_output_open(&output, path, error);
    }
    if (status == 0) {
        fputs("# Written by fragtune search; fragtune run --config applies it.\n# ", output.stream);
        write_verdict(output.stream, search, &options->goal);
        for (size_t i = 0; i < variables.count; i++) {
            if (is_result(&variables.items[i])) {
                ft_assignment_write(output.stream, variables.items[i].key,
                                    variables.items[i].value);
            }
        }
        status = ft_output_commit(&output, error);
    }
    ft_assignments_free(&variables);
    return status;
}

static void print_next_command(FILE *stream, const ft_search *search,
                               const ft_search_options *options, const char *path)
{
    const ft_assignments *settings = &search->winner->trial->settings;
    for (size_t i = 0; i < settings->count; i++) {
        const char *set = getenv(settings->items[i].key);
        if (set && *set && strcmp(set, settings->items[i].value) != 0) {
            fprintf(stream, "Unset %s: the environment wins over the file.\n",
                    settings->items[i].key);
        }
    }
    fputs("\nNext: fragtune run --config ", stream);
    ft_text_write_shell_word(stream, path);
    fputs(" --", stream);
    for (char *const *word = options->command; *word; word++) {
        fputc(' ', stream);
        ft_text_write_shell_word(stream, *word);
    }
    fputc('\n', stream);
}

static void print_shares(FILE *stream, const ft_search *search)
{
    const ft_assignments *settings = &search->winner->trial->settings;
    for (size_t i = 0; settings->count > 1 && i < settings->count; i++) {
        if (!isnan(search->shares[i])) {
            fprintf(stream, "Without %s, one run lost %.0f%% of the gain.\n",
                    settings->items[i].key, 100 * search->shares[i]);
        }
    }
}

void ft_search_print(FILE *stream, const ft_search *search, const ft_search_options *options,
                     const char *path)
{
    write_verdict(stream, search, &options->goal);
    ft_text_table table = ft_text_table_start(FT_COMPARISON_HEADINGS "|<Settings");
    ft_comparison_add_cells(&table, &options->goal, &search->baseline, true);
    FT_TEXT_ROW(&table, "the baseline");
    for (size_t i = 0; i < search->finalist_count; i++) {
        ft_comparison_add_cells(&table, &options->goal, &search->finalists[i].comparison, false);
        FT_TEXT_ROW(&table, search->finalists[i].trial->text);
    }
    fputc('\n', stream);
    ft_text_table_print(&table, stream);
    fprintf(stream, "\n%zu runs took %s", search->runs, ft_format_duration(search->spent_s).text);
    if (search->stored_runs > 0) {
        fprintf(stream, " (%zu of them in an earlier session)", search->stored_runs);
    }
    fprintf(stream, ". Trials: %zu", search->trials.count);
    if ((double)search->trials.count >= ft_space_size(options->space)) {
        fputs(", the whole space", stream);
    }
    for (ft_trial_outcome outcome = FT_OUTCOME_FAILED; outcome < FT_OUTCOME_COUNT; outcome++) {
        if (count_outcome(search, outcome) > 0) {
            fprintf(stream, "; %zu %s", count_outcome(search, outcome), ft_outcome_names[outcome]);
        }
    }
    fputs(".\n", stream);
    if (search->winner) {
        print_shares(stream, search);
        print_next_command(stream, search, options, path);
    }
}

/* A value that reads as a number is one, as in the settings that `tune` prints. */
static json_object *value_json(const char *text)
{
    json_object *value = json_tokener_parse(text);
    bool is_number =
        json_object_is_type(value, json_type_int) || json_object_is_type(value, json_type_double);
    if (is_number && isfinite(json_object_get_double(value)) &&
        strcmp(json_object_to_json_string(value), text) == 0) {
        return value;
    }
    json_object_put(value);
    return ft_json_text(text);
}

static json_object *settings_json(const ft_assignments *variables)
{
    json_object *object = ft_json_object(NULL);
    for (size_t i = 0; i < variables->count; i++) {
        if (is_result(&variables->items[i])) {
            ft_json_set(object, variables->items[i].key, value_json(variables->items[i].value));
        }
    }
    return object;
}

/* For a goal other than the time, the comparison is of costs,
 * and the time is that of `first_run`. */
static json_object *candidate_json(const ft_comparison *comparison, const ft_measurement *first_run,
                                   const ft_assignments *variables)
{
    json_object *object = ft_comparison_json(comparison);
    if (first_run->cost > 0) {
        ft_json_set(object, "elapsed_s", ft_json_number(first_run->elapsed_s));
    }
    ft_json_set(object, "cost", ft_json_number(comparison->median_s));
    ft_json_set(object, "settings", settings_json(variables));
    return object;
}

static json_object *shares_json(const ft_search *search)
{
    json_object *object = ft_json_object(NULL);
    for (size_t i = 0; search->winner && i < search->winner->trial->settings.count; i++) {
        ft_json_set(object, search->winner->trial->settings.items[i].key,
                    ft_json_number(search->shares[i]));
    }
    return object;
}

json_object *ft_search_json(const ft_search *search, const ft_search_options *options)
{
    ft_assignments variables = {0};
    const ft_comparison *best = search->winner ? &search->winner->comparison : &search->baseline;
    if (best_variables(search, options, &variables, NULL) != 0) {
        ft_assignments_free(&variables);
        return NULL;
    }
    json_object *best_json = candidate_json(
        best, search->winner ? &search->winner->trial->measurement : &search->first_baseline,
        &variables);
    ft_assignments_free(&variables);
    json_object *finalists = ft_json_array();
    for (size_t i = 0; i < search->finalist_count; i++) {
        const ft_finalist *finalist = &search->finalists[i];
        ft_json_append(finalists,
                       candidate_json(&finalist->comparison, &finalist->trial->measurement,
                                      &finalist->trial->settings));
    }
    json_object *trials = ft_json_array();
    for (size_t i = 0; i < search->trials.count; i++) {
        const ft_trial *trial = &search->trials.items[i];
        ft_json_append(
            trials,
            FT_JSON_OBJECT({"settings", settings_json(&trial->settings)},
                           {"outcome", ft_json_text(ft_outcome_names[trial->measurement.outcome])},
                           {"elapsed_s", ft_json_number(trial->measurement.elapsed_s)},
                           {"cost", ft_json_number(trial->measurement.outcome == FT_OUTCOME_OK
                                                       ? ft_cost_of(&trial->measurement)
                                                       : NAN)}));
    }
    return FT_JSON_OBJECT(
        {"keep_defaults", ft_json_bool(!search->winner)},
        {"confirmed", ft_json_bool(ft_comparison_is_faster(best))},
        {"baseline", candidate_json(&search->baseline, &search->first_baseline, options->baseline)},
        {"best", best_json}, {"gain_shares", shares_json(search)}, {"finalists", finalists},
        {"trials", trials}, {"runs", ft_json_count(search->runs)},
        {"stored_runs", ft_json_count(search->stored_runs)},
        {"spent_s", ft_json_number(search->spent_s)});
}

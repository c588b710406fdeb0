#include "cli/tuning_output.h"

#include <math.h>

#include "cli/machine.h"
#include "cli/print.h"
#include "common/json/values.h"
#include "common/text.h"
#include "common/text_table.h"

/* ---- JSON ---- */

static json_object *worst_case_json(const ft_worst_case *worst)
{
    if (worst->time_ratio == 0) {
        return NULL;
    }
    return FT_JSON_OBJECT({"time_over_auto", ft_json_number(worst->time_ratio)},
                          {"recording", ft_json_count(worst->recording)},
                          {"load", ft_json_text(ft_variation_names[worst->variation])});
}

static json_object *candidate_json(const ft_candidate *candidate)
{
    return FT_JSON_OBJECT({"elapsed_s", ft_json_number(candidate->elapsed_s)},
                          {"spread_s", ft_json_number(candidate->spread_s)},
                          {"migrations", ft_json_number(candidate->migrations)},
                          {"worst_case", worst_case_json(&candidate->worst)},
                          {"settings", ft_json_settings(&candidate->settings)});
}

static json_object *landscape_json(const ft_landscape *landscape)
{
    json_object *cells = ft_json_array();
    for (size_t i = 0; i < FT_LANDSCAPE_CELLS; i++) {
        const ft_landscape_cell *cell = ft_landscape_at(landscape, ft_landscape_place(i));
        const ft_settings settings = ft_landscape_settings(landscape, ft_landscape_place(i));
        ft_json_append(cells, FT_JSON_OBJECT({"plan", ft_json_text(ft_plan_name(settings.plan))},
                                             {"threshold_s", ft_json_number(settings.threshold_s)},
                                             {"ratio", ft_json_number(settings.ratio)},
                                             {"elapsed_s", ft_json_number(cell->elapsed_s)},
                                             {"migrations", ft_json_number(cell->migrations)},
                                             {"interpolated", ft_json_bool(cell->interpolated)}));
    }
    return cells;
}

static json_object *verification_json(const ft_verification *verification)
{
    json_object *runs = ft_json_array();
    for (size_t i = 0; i < verification->count; i++) {
        json_object *entry = ft_comparison_json(&verification->measured[i]);
        ft_json_set(entry, "settings", ft_json_settings(&verification->candidates[i].settings));
        ft_json_append(runs, entry);
    }
    return FT_JSON_OBJECT({"candidates", runs},
                          {"chosen", ft_json_integer((int)verification->chosen)},
                          {"confirmed", ft_json_bool(verification->confirmed)});
}

static json_object *recordings_json(const cli_tuning_result *result)
{
    const ft_tuning *tuning = &result->tuning;
    json_object *recordings = ft_json_array();
    for (size_t i = 0; i < tuning->recording_count; i++) {
        ft_json_append(
            recordings,
            FT_JSON_OBJECT({"profile", ft_json_text(result->paths[i])},
                           {"ranks", ft_json_integer(tuning->each_ranks[i])},
                           {"unbalanced_s", ft_json_number(tuning->unbalanced.each_s[i])},
                           {"study_s", ft_json_number(tuning->study.each_s[i])},
                           {"baseline_s", ft_json_number(tuning->baseline.each_s[i])},
                           {"best_s", ft_json_number(tuning->best.each_s[i])}));
    }
    return recordings;
}

static json_object *shapes_json(const ft_tuning *tuning)
{
    json_object *shapes = ft_json_array();
    for (size_t i = 0; i < tuning->shape_count; i++) {
        const ft_tune_shape *shape = &tuning->shapes[i];
        ft_json_append(shapes, FT_JSON_OBJECT({"ranks", ft_json_integer(shape->ranks)},
                                              {"workers", ft_json_integer(shape->workers)},
                                              {"elapsed_s", ft_json_number(shape->elapsed_s)}));
    }
    return shapes;
}

int cli_print_tuning_json(const cli_tuning_result *result)
{
    const ft_tuning *tuning = &result->tuning;
    const ft_verification *verification = &result->verification;
    json_object *finalists = ft_json_array();
    for (size_t i = 0; i < tuning->finalist_count; i++) {
        ft_json_append(finalists, candidate_json(&tuning->finalists[i]));
    }
    json_object *document = FT_JSON_OBJECT(
        {"ranks", ft_json_integer(tuning->ranks)},
        {"verdict", ft_json_text(ft_tune_verdict_name(tuning->verdict))},
        {"summary", ft_json_text(result->summary)}, {"baseline", candidate_json(&tuning->baseline)},
        {"best", candidate_json(&tuning->best)}, {"study", candidate_json(&tuning->study)},
        {"recordings", recordings_json(result)}, {"shapes", shapes_json(tuning)},
        {"unbalanced", candidate_json(&tuning->unbalanced)},
        {"bound_s", ft_json_number(tuning->bound_s)}, {"finalists", finalists},
        {"landscape", landscape_json(&tuning->landscape)},
        {"replays", ft_json_integer((int)tuning->replays)},
        {"verification", verification->count ? verification_json(verification) : NULL});
    cli_add_model(document, result->studies, tuning->ranks);
    return cli_print_json(document);
}

/* ---- Text ---- */

static void print_table(ft_text_table *table)
{
    putchar('\n');
    ft_text_table_print(table, stdout);
}

static void add_candidate(ft_text_table *table, const ft_tuning *tuning,
                          const ft_candidate *candidate, const char *role)
{
    const ft_worst_case *worst = &candidate->worst;
    char worst_text[sizeof(ft_formatted) + 32] = "";
    if (worst->time_ratio > 0) {
        snprintf(worst_text, sizeof worst_text, "%+.1f%% (%s)", 100 * (worst->time_ratio - 1),
                 ft_worst_case_text(tuning, worst).text);
    }
    FT_TEXT_ROW(table, role, ft_format_duration(candidate->elapsed_s).text,
                ft_format_count((uint64_t)llround(candidate->migrations)).text, worst_text,
                ft_describe_settings(&candidate->settings).text);
}

static void print_candidates(const ft_tuning *tuning)
{
    ft_text_table table =
        ft_text_table_start("<Predicted|Time|Migrations|<At worst, over auto|<Settings");
    add_candidate(&table, tuning, &tuning->baseline, "auto");
    add_candidate(&table, tuning, &tuning->study, "LuNA study");
    for (size_t i = 0; i < tuning->finalist_count; i++) {
        const ft_candidate *finalist = &tuning->finalists[i];
        bool is_chosen = ft_tune_same_settings(&finalist->settings, &tuning->best.settings);
        const char *otherwise = ft_tune_is_safe(finalist) ? "" : "unsafe";
        add_candidate(&table, tuning, finalist, is_chosen ? "chosen" : otherwise);
    }
    FT_TEXT_ROW(&table, "bound", ft_format_duration(tuning->bound_s).text);
    print_table(&table);
}

static void print_recordings(const cli_tuning_result *result)
{
    const ft_tuning *tuning = &result->tuning;
    ft_text_table table = ft_text_table_start("Run|Ranks|No balancing|Auto|Chosen|<Profile");
    for (size_t i = 0; i < tuning->recording_count; i++) {
        FT_TEXT_ROW(&table, ft_format_count(i + 1).text,
                    ft_format_count((uint64_t)tuning->each_ranks[i]).text,
                    ft_format_duration(tuning->unbalanced.each_s[i]).text,
                    ft_format_duration(tuning->baseline.each_s[i]).text,
                    ft_format_duration(tuning->best.each_s[i]).text, result->paths[i]);
    }
    print_table(&table);
    puts("The other times are geometric means over these runs.");
}

static void print_shapes(const ft_tuning *tuning)
{
    ft_text_table table = ft_text_table_start("Ranks|Workers|With auto|<");
    for (size_t i = 0; i < tuning->shape_count; i++) {
        const ft_tune_shape *shape = &tuning->shapes[i];
        FT_TEXT_ROW(&table, ft_format_count((uint64_t)shape->ranks).text,
                    ft_format_count((uint64_t)shape->workers).text,
                    ft_format_duration(shape->elapsed_s).text,
                    shape->ranks == tuning->ranks ? "chosen" : "");
    }
    print_table(&table);
}

static void print_landscape(const ft_tuning *tuning)
{
    const ft_landscape *landscape = &tuning->landscape;
    const ft_landscape_index best = ft_landscape_nearest(landscape, &tuning->best.settings);
    bool is_on_grid = ft_landscape_holds(landscape, &tuning->best.settings);
    printf("\nTime by threshold and ratio (central, %s%s)\n%11s",
           ft_plan_name(tuning->best.settings.plan), is_on_grid ? "; * is nearest the choice" : "",
           "");
    for (size_t ratio = 0; ratio < FT_LANDSCAPE_RATIOS; ratio++) {
        printf("%8g ", landscape->ratios[ratio]);
    }
    for (ft_landscape_index place = {best.plan, 0, 0}; place.threshold < FT_LANDSCAPE_THRESHOLDS;
         place.threshold++) {
        printf("\n%8g s ", landscape->thresholds_s[place.threshold]);
        for (place.ratio = 0; place.ratio < FT_LANDSCAPE_RATIOS; place.ratio++) {
            bool is_best = place.threshold == best.threshold && place.ratio == best.ratio;
            const ft_landscape_cell *cell = ft_landscape_at(landscape, place);
            const char *mark = cell->interpolated ? "~" : " ";
            printf("%8s%s", ft_format_duration(cell->elapsed_s).text,
                   is_on_grid && is_best ? "*" : mark);
        }
    }
    putchar('\n');
}

static void print_verification(const ft_verification *verification)
{
    ft_text_table table = ft_text_table_start("<Measured|" FT_COMPARISON_HEADINGS "|<Settings");
    for (size_t i = 0; i < verification->count; i++) {
        const char *role = i == verification->chosen ? "chosen" : "";
        ft_text_table_cell(&table, "%s", i == 0 ? "auto" : role);
        ft_comparison_add_cells(&table, &(ft_goal){0}, &verification->measured[i], i == 0);
        FT_TEXT_ROW(&table, ft_describe_settings(&verification->candidates[i].settings).text);
    }
    print_table(&table);
}

static void print_next_step(const cli_tuning_result *result)
{
    const ft_tuning *tuning = &result->tuning;
    int workers = tuning->best.settings.workers;
    if (workers > 1 && result->studies->graph.workers == 1) {
        puts("The recording had one worker a rank. With more, the kernels must be thread-safe.");
    }
    if (!tuning->states_workers &&
        ft_tune_same_settings(&tuning->best.settings, &tuning->baseline.settings)) {
        printf("Next: run it with no settings: mpirun -np %d ...\n", tuning->ranks);
        return;
    }
    fputs("Next: fragtune run --config ", stdout);
    ft_text_write_shell_word(stdout, result->output);
    printf(" -- mpirun -np %d", tuning->ranks);
    if (workers > 1) {
        printf(" --map-by slot:PE=%d", workers);
    }
    puts(" ...");
}

void cli_print_tuning(const cli_tuning_result *result)
{
    const ft_tuning *tuning = &result->tuning;
    puts(result->summary);
    print_next_step(result);
    if (result->verification.count > 0) {
        print_verification(&result->verification);
    }
    if (tuning->shape_count > 0) {
        print_shapes(tuning);
    }
    if (tuning->recording_count > 1) {
        print_recordings(result);
    }
    print_candidates(tuning);
    print_landscape(tuning);
    cli_print_model(result->studies, tuning->ranks);
}

#include <math.h>

#include "cli/machine.h"
#include "cli/print.h"
#include "cli/progress.h"
#include "common/bounds.h"
#include "common/json/values.h"
#include "common/text.h"
#include "common/text_table.h"
#include "tuner/tune/verify.h"

static void show_progress(void *context, const ft_landscape *landscape, double share_done)
{
    (void)landscape;
    cli_progress_show(context, share_done);
}

static void show_run(void *context, const char *message)
{
    (void)context;
    cli_note("%s", message);
}

/* ---- JSON ---- */

static json_object *candidate_json(const ft_candidate *candidate)
{
    return FT_JSON_OBJECT({"elapsed_s", ft_json_number(candidate->elapsed_s)},
                          {"spread_s", ft_json_number(candidate->spread_s)},
                          {"migrations", ft_json_number(candidate->migrations)},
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

static int print_json(const ft_study *study, const ft_tuning *tuning,
                      const ft_verification *verification, const char *summary)
{
    json_object *finalists = ft_json_array();
    for (size_t i = 0; i < tuning->finalist_count; i++) {
        ft_json_append(finalists, candidate_json(&tuning->finalists[i]));
    }
    json_object *result = FT_JSON_OBJECT(
        {"ranks", ft_json_integer(tuning->ranks)},
        {"verdict", ft_json_text(ft_tune_verdict_name(tuning->verdict))},
        {"summary", ft_json_text(summary)}, {"baseline", candidate_json(&tuning->baseline)},
        {"best", candidate_json(&tuning->best)},
        {"unbalanced", candidate_json(&tuning->unbalanced)},
        {"bound_s", ft_json_number(tuning->bound_s)}, {"finalists", finalists},
        {"landscape", landscape_json(&tuning->landscape)},
        {"replays", ft_json_integer((int)tuning->replays)},
        {"verification", verification->count ? verification_json(verification) : NULL});
    cli_add_model(result, study, tuning->ranks);
    return cli_print_json(result);
}

/* ---- Text ---- */

static void add_candidate(ft_text_table *table, const ft_candidate *candidate, const char *role)
{
    FT_TEXT_ROW(table, role, ft_format_duration(candidate->elapsed_s).text,
                ft_format_count((uint64_t)llround(candidate->migrations)).text,
                cli_describe_settings(&candidate->settings).text);
}

static void print_candidates(const ft_tuning *tuning)
{
    ft_text_table table = ft_text_table_start("<Predicted|Time|Migrations|<Settings");
    add_candidate(&table, &tuning->baseline, "defaults");
    for (size_t i = 0; i < tuning->finalist_count; i++) {
        const ft_candidate *finalist = &tuning->finalists[i];
        bool is_chosen = ft_tune_same_settings(&finalist->settings, &tuning->best.settings);
        add_candidate(&table, finalist, is_chosen ? "chosen" : "");
    }
    FT_TEXT_ROW(&table, "bound", ft_format_duration(tuning->bound_s).text);
    putchar('\n');
    ft_text_table_print(&table, stdout);
}

static void print_landscape(const ft_tuning *tuning)
{
    const ft_landscape *landscape = &tuning->landscape;
    const ft_landscape_index best = ft_landscape_nearest(landscape, &tuning->best.settings);
    bool is_on_grid = tuning->best.settings.balancer == landscape->base.balancer;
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
        ft_text_table_cell(&table, "%s", i == 0 ? "defaults" : role);
        ft_comparison_add_cells(&table, &verification->measured[i], i == 0);
        FT_TEXT_ROW(&table, cli_describe_settings(&verification->candidates[i].settings).text);
    }
    putchar('\n');
    ft_text_table_print(&table, stdout);
}

static void print_text(const ft_study *study, const ft_tuning *tuning,
                       const ft_verification *verification, const char *summary, const char *output)
{
    printf("%s\nNext: fragtune run --config ", summary);
    ft_text_write_shell_word(stdout, output);
    printf(" -- mpirun -np %d ...\n", tuning->ranks);
    if (verification->count > 0) {
        print_verification(verification);
    }
    print_candidates(tuning);
    print_landscape(tuning);
    cli_print_model(study, tuning->ranks);
}

/* ---- The command ---- */

static int search(const cli_arguments *arguments, const ft_study *study, ft_tuning *tuning,
                  ft_error *error)
{
    cli_progress meter = cli_progress_begin();
    const ft_tune_request request = {.ranks = (int)cli_integer(arguments, "ranks", 0),
                                     .workers = (int)cli_integer(arguments, "workers", 0),
                                     .observer = show_progress,
                                     .context = &meter};
    int status = ft_tune(study, &request, tuning, error);
    cli_progress_end(&meter);
    return status;
}

static int tune(const cli_arguments *arguments, const ft_study *study)
{
    ft_error error;
    ft_tuning tuning;
    if (search(arguments, study, &tuning, &error) != 0) {
        return cli_fail(&error);
    }
    if (!cli_given(arguments, "ranks") && tuning.ranks != (int)study->graph.ranks) {
        cli_note("the profile has one rank, so this is for %d, which suit its graph; see --ranks",
                 tuning.ranks);
    }
    char summary[FT_TUNE_TEXT_CAPACITY];
    ft_tuning_describe(&tuning, summary);
    ft_verification verification = {0};
    if (arguments->program) {
        const ft_compare_options runs = {.command = arguments->program,
                                         .rounds = (size_t)cli_integer(arguments, "rounds", 0),
                                         .progress = &(ft_warnings){.emit = show_run}};
        if (ft_verify(&tuning, runs, &verification, &error) != 0) {
            return cli_fail(&error);
        }
        ft_verification_describe(&verification, summary);
    }
    const char *output = cli_text(arguments, "output", NULL);
    if (ft_tune_save(&tuning.best.settings, summary, output, &error) != 0) {
        return cli_fail(&error);
    }
    if (cli_wants_json(arguments)) {
        return print_json(study, &tuning, &verification, summary);
    }
    print_text(study, &tuning, &verification, summary, output);
    return CLI_SUCCESS;
}

static int check_usage(const cli_arguments *arguments)
{
    bool verifies = cli_given(arguments, "verify");
    if (verifies && !arguments->program) {
        return cli_usage_error("--verify needs the command to run, as in: -- mpirun -np 4 ./app");
    }
    if (!verifies && (arguments->program || cli_given(arguments, "rounds"))) {
        return cli_usage_error("tune runs a command only with --verify");
    }
    int64_t rounds = cli_integer(arguments, "rounds", FT_COMPARE_DEFAULT_ROUNDS);
    if (rounds < 2 || rounds > FT_COMPARE_MOST_ROUNDS) {
        return cli_usage_error("--rounds must lie between 2 and %d", FT_COMPARE_MOST_ROUNDS);
    }
    if (cli_integer(arguments, "ranks", 1) > FT_MAX_RANKS) {
        return cli_usage_error("--ranks must lie between 1 and %d", FT_MAX_RANKS);
    }
    if (cli_integer(arguments, "workers", 1) > FT_MAX_WORKERS) {
        return cli_usage_error("--workers must lie between 1 and %d", FT_MAX_WORKERS);
    }
    return CLI_SUCCESS;
}

static int run(const cli_arguments *arguments)
{
    ft_study study;
    int status = check_usage(arguments);
    if (status == CLI_SUCCESS) {
        status = cli_open_study(arguments, &study);
    }
    if (status == CLI_SUCCESS) {
        status = tune(arguments, &study);
        ft_study_free(&study);
    }
    return status;
}

static const cli_option OPTIONS[] = {
    {.name = "output",
     .letter = 'o',
     .kind = CLI_OUTPUT,
     .value_name = "FILE",
     .help = "where to write the settings",
     .required = true},
    {.name = "ranks",
     .kind = CLI_COUNT,
     .value_name = "N",
     .help = "the rank count to tune for (default: the recording's)"},
    {.name = "workers",
     .kind = CLI_COUNT,
     .value_name = "N",
     .help = "worker threads per rank (default: the recording's)"},
    {.name = "verify",
     .kind = CLI_FLAG,
     .help = "run the command with the finalists and the defaults, and keep the fastest"},
    {.name = "rounds",
     .kind = CLI_COUNT,
     .value_name = "N",
     .help = "how often --verify runs each (default: 5)"},
    CLI_MACHINE_OPTIONS,
    CLI_FORMAT_OPTION,
    {0},
};

const cli_command cli_command_tune = {
    .name = "tune",
    .section = CLI_TUNE,
    .summary = "find the balancer's best settings by replaying one recording",
    .description = "Searches the threshold, the ratio and the plan under several seeds of timing "
                   "noise, and picks a point well inside the good region. It keeps the defaults "
                   "when nothing beats them, and says why when balancing cannot pay.",
    .example = "fragtune tune run.db -o tuned.conf --verify -- mpirun -np 4 ./app",
    .operands = {"PROFILE"},
    .program = CLI_OPTIONAL_PROGRAM,
    .options = OPTIONS,
    .run = run,
};

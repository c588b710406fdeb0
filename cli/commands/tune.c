#include "cli/machine.h"
#include "cli/print.h"
#include "cli/progress.h"
#include "cli/tuning_output.h"
#include "common/bounds.h"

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

static int search(const cli_arguments *arguments, cli_tuning_result *result, ft_error *error)
{
    cli_progress meter = cli_progress_begin();
    const ft_tune_request request = {.ranks = (int)cli_integer(arguments, "ranks", 0),
                                     .workers = (int)cli_integer(arguments, "workers", 0),
                                     .cores = (int)cli_integer(arguments, "cores", 0),
                                     .will_verify = cli_given(arguments, "verify"),
                                     .observer = show_progress,
                                     .context = &meter};
    ft_tuning *tuning = &result->tuning;
    int status = ft_tune(result->studies, arguments->operand_count, &request, tuning, error);
    cli_progress_end(&meter);
    if (status == 0 && request.ranks == 0 && request.cores == 0 &&
        tuning->ranks != (int)result->studies->graph.ranks) {
        cli_note("the profile has one rank, so this is for %d, which suit its graph; see --ranks",
                 tuning->ranks);
    }
    return status;
}

static int tune(const cli_arguments *arguments, const ft_study *studies)
{
    ft_error error;
    cli_tuning_result result = {.studies = studies,
                                .paths = arguments->operands,
                                .output = cli_text(arguments, "output", NULL)};
    if (search(arguments, &result, &error) != 0) {
        return cli_fail(&error);
    }
    ft_tuning_describe(&result.tuning, result.summary);
    if (arguments->program) {
        const ft_compare_options runs = {.command = arguments->program,
                                         .rounds = (size_t)cli_integer(arguments, "rounds", 0),
                                         .progress = &(ft_warnings){.emit = show_run}};
        if (ft_verify(&result.tuning, runs, &result.verification, &error) != 0) {
            return cli_fail(&error);
        }
        ft_verification_describe(&result.verification, result.summary);
    }
    if (ft_tune_save(&result.tuning, &result.tuning.best.settings, result.summary, result.output,
                     &error) != 0) {
        return cli_fail(&error);
    }
    if (cli_wants_json(arguments)) {
        return cli_print_tuning_json(&result);
    }
    cli_print_tuning(&result);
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
    bool has_cores = cli_given(arguments, "cores");
    if (has_cores && (verifies || cli_given(arguments, "ranks"))) {
        return cli_usage_error("--cores chooses the rank count, which --ranks and the command of "
                               "--verify fix; give one of them");
    }
    const char *size = has_cores ? "cores" : "ranks";
    if (cli_integer(arguments, size, 1) > FT_MAX_RANKS) {
        return cli_usage_error("--%s must lie between 1 and %d", size, FT_MAX_RANKS);
    }
    if (arguments->operand_count > FT_TUNE_MOST_RECORDINGS) {
        return cli_usage_error("tune takes at most %d profiles", FT_TUNE_MOST_RECORDINGS);
    }
    if (cli_integer(arguments, "workers", 1) > FT_MAX_WORKERS) {
        return cli_usage_error("--workers must lie between 1 and %d", FT_MAX_WORKERS);
    }
    return CLI_SUCCESS;
}

static int run(const cli_arguments *arguments)
{
    ft_study studies[FT_TUNE_MOST_RECORDINGS];
    size_t count = 0;
    int status = check_usage(arguments);
    while (status == CLI_SUCCESS && count < arguments->operand_count) {
        status = cli_open_study(arguments, arguments->operands[count], &studies[count]);
        count += status == CLI_SUCCESS;
    }
    if (status == CLI_SUCCESS) {
        status = tune(arguments, studies);
    }
    for (size_t i = 0; i < count; i++) {
        ft_study_free(&studies[i]);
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
    {.name = "cores",
     .kind = CLI_COUNT,
     .value_name = "N",
     .help = "also divide so many cores into ranks and workers; --workers is then the most"},
    {.name = "verify",
     .kind = CLI_FLAG,
     .help = "run the command with the finalists and with auto, and keep the fastest"},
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
    .summary = "find settings that beat auto, by replaying recordings of one program",
    .description = "Searches the threshold, the ratio, the balancer and a map's batch size. It "
                   "keeps auto unless other settings clearly win, and still do not lose when the "
                   "load is halved, doubled or placed elsewhere.",
    .example = "fragtune tune run.db -o tuned.conf --verify -- mpirun -np 4 ./app",
    .operands = {"PROFILE"},
    .last_operand_repeats = true,
    .program = CLI_OPTIONAL_PROGRAM,
    .options = OPTIONS,
    .run = run,
};

#include "tuner/search/search.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/command.h"
#include "cli/print.h"
#include "common/text.h"
#include "tuner/search/baseline.h"
#include "tuner/search/result.h"

static void print_progress(void *context, const char *message)
{
    (void)context;
    cli_note("%s", message);
}

static int read_space(const cli_arguments *arguments, ft_space *space)
{
    ft_error error;
    for (size_t i = 0; cli_text_at(arguments, "param", i); i++) {
        const char *text = cli_text_at(arguments, "param", i);
        if (ft_space_add(space, text, &error) != 0) {
            return cli_usage_error("--param %s: %s", text, error.message);
        }
    }
    if (ft_baseline_check_command(space, arguments->program, &error) != 0) {
        return cli_usage_error("%s", error.message);
    }
    return CLI_SUCCESS;
}

static int read_budget(const cli_arguments *arguments, ft_search_options *options)
{
    int64_t fallback = cli_given(arguments, "time") ? FT_SEARCH_MOST_RUNS : FT_SEARCH_DEFAULT_RUNS;
    options->runs = (size_t)cli_integer(arguments, "runs", fallback);
    options->time_s = cli_number(arguments, "time", INFINITY);
    options->trial_limit_s = cli_number(arguments, "trial-limit", 0);
    if (options->runs < 2 || options->runs > FT_SEARCH_MOST_RUNS) {
        return cli_usage_error("--runs counts the baseline too, and must lie between 2 and %d",
                               FT_SEARCH_MOST_RUNS);
    }
    if (options->time_s == 0 || cli_number(arguments, "trial-limit", 1) == 0) {
        return cli_usage_error("--time and --trial-limit must be above 0");
    }
    return CLI_SUCCESS;
}

static int read_goal(const cli_arguments *arguments, ft_goal *goal)
{
    ft_error error;
    goal->check = cli_text(arguments, "check", NULL);
    return ft_goal_parse(goal, cli_text(arguments, "minimize", "time"), &error) == 0
               ? CLI_SUCCESS
               : cli_usage_error("--minimize: %s", error.message);
}

/* Beside the output, unless that is a device such as /dev/stdout. The caller frees it. */
static char *trials_path(const cli_arguments *arguments, const char *output)
{
    struct stat status;
    bool is_device =
        lstat(output, &status) == 0 && strncmp(output, "/dev/", 5) == 0 && !S_ISREG(status.st_mode);
    const char *given = cli_text(arguments, "trials", NULL);
    return given ? strdup(given) : ft_text_format("%s.trials.db", is_device ? "search" : output);
}

static int search_and_print(const cli_arguments *arguments, const ft_search_options *options,
                            const char *output)
{
    ft_error error;
    ft_search search;
    int status = CLI_SUCCESS;
    if (ft_search_run(&search, options, &error) != 0 ||
        ft_search_save(&search, options, output, &error) != 0) {
        status = cli_fail(&error);
    } else if (cli_wants_json(arguments)) {
        status = cli_print_json(ft_search_json(&search, options));
    } else {
        ft_search_print(stdout, &search, options, output);
    }
    ft_search_free(&search);
    return status;
}

static int run(const cli_arguments *arguments)
{
    const char *output = cli_text(arguments, "output", "");
    if (strcmp(output, cli_text(arguments, "trials", "")) == 0) {
        return cli_usage_error("--trials and --output must be two files");
    }
    char *trials = trials_path(arguments, output);
    if (!trials) {
        return cli_fail(&(ft_error){"out of memory"});
    }
    ft_space space = {0};
    ft_assignments baseline = {0};
    ft_search_options options = {
        .command = arguments->program,
        .space = &space,
        .baseline = &baseline,
        .trials_path = trials,
        .restart = cli_given(arguments, "restart"),
        .progress = &(ft_warnings){.emit = print_progress},
        .measure = ft_measure,
    };
    int status = read_budget(arguments, &options);
    if (status == CLI_SUCCESS) {
        status = read_goal(arguments, &options.goal);
    }
    if (status == CLI_SUCCESS) {
        status = read_space(arguments, &space);
    }
    if (status == CLI_SUCCESS) {
        ft_error error;
        const char *config = cli_text(arguments, "config", NULL);
        status = ft_baseline_read(&baseline, &space, config, &cli_warnings, &error) == 0
                     ? search_and_print(arguments, &options, output)
                     : cli_fail(&error);
    }
    ft_assignments_free(&baseline);
    ft_goal_free(&options.goal);
    ft_space_free(&space);
    free(trials);
    return status;
}

static const cli_option OPTIONS[] = {
    {.name = "param",
     .kind = CLI_TEXT,
     .value_name = "NAME=RANGE",
     .help = "a variable and its values: 1..64, 0.0..1.0, 1024..65536:log or a,b,c",
     .required = true,
     .repeats = true},
    {.name = "output",
     .letter = 'o',
     .kind = CLI_OUTPUT,
     .value_name = "FILE",
     .help = "the settings file to write",
     .required = true},
    {.name = "minimize",
     .kind = CLI_TEXT,
     .value_name = "WHAT",
     .help = "time (the default), core-hours, or a regular expression that a number in the output "
             "follows"},
    {.name = "check",
     .kind = CLI_TEXT,
     .value_name = "COMMAND",
     .help = "a shell command that reads a run's output; a non-zero exit status rejects the run"},
    {.name = "runs",
     .kind = CLI_COUNT,
     .value_name = "N",
     .help = "the most runs in all (default: 30, or no limit with --time)"},
    {.name = "time",
     .kind = CLI_DURATION,
     .value_name = "T",
     .help = "the most time for all runs, such as 2h (default: no limit)"},
    {.name = "trial-limit",
     .kind = CLI_DURATION,
     .value_name = "T",
     .help = "stop a trial after this (default: twice the baseline's time, and 3 s)"},
    {.name = "config",
     .kind = CLI_PATH,
     .value_name = "FILE",
     .help = "settings to start from, which the result keeps"},
    {.name = "trials",
     .kind = CLI_PATH,
     .value_name = "FILE",
     .help = "where to keep the runs (default: the output's name and .trials.db)"},
    {.name = "restart", .kind = CLI_FLAG, .help = "measure again in place of resuming"},
    CLI_FORMAT_OPTION,
    {0},
};

const cli_command cli_command_search = {
    .name = "search",
    .section = CLI_TUNE,
    .summary = "tune any program's environment variables by real runs",
    .description = "Times the command as it is, then with other values of the variables on every "
                   "rank, and confirms the best by fresh runs in turn with the baseline. Each run "
                   "is kept, so the same command resumes a search that was interrupted, and a "
                   "larger budget extends one.",
    .example = "fragtune search --param OMPI_MCA_btl_tcp_eager_limit=4096..1048576:log "
               "-o tuned.conf -- mpirun -np 4 ./app",
    .program = CLI_REQUIRED_PROGRAM,
    .options = OPTIONS,
    .run = run,
};

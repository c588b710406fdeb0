#include <math.h>
#include <string.h>

#include "cli/command.h"
#include "cli/machine.h"
#include "cli/print.h"
#include "common/json/values.h"
#include "common/output_file.h"
#include "tuner/batch/estimate.h"
#include "tuner/batch/slurm/script.h"

enum {
    MOST_DIRECTIVES = 64
};

static int read_script_options(const cli_arguments *arguments, const char **directives)
{
    ft_error error;
    if (ft_slurm_check_line(cli_text(arguments, "launcher", ""), &error) != 0) {
        return cli_usage_error("--launcher: %s", error.message);
    }
    for (size_t i = 0; (directives[i] = cli_text_at(arguments, "directive", i)); i++) {
        if (i == MOST_DIRECTIVES) {
            return cli_usage_error("--directive may be given at most %d times", MOST_DIRECTIVES);
        }
        if (ft_slurm_check_directive(directives[i], &error) != 0) {
            return cli_usage_error("--directive: %s", error.message);
        }
    }
    return CLI_SUCCESS;
}

/* A later word may be a mere argument, and giving --launcher says that it is. */
static bool has_own_launcher(const cli_arguments *arguments)
{
    char *const *word = ft_find_launcher(arguments->program);
    return word == arguments->program || (word && !cli_given(arguments, "launcher"));
}

/* The caller frees `*text` even on failure. */
static int compose(const cli_arguments *arguments, const ft_slurm_script *script, char **text,
                   ft_error *error)
{
    char *command = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&command, &size);
    if (!stream) {
        return ft_fail_memory(error);
    }
    const char *launcher =
        has_own_launcher(arguments) ? "" : cli_text(arguments, "launcher", "srun");
    int status = ft_slurm_write_launch(stream, launcher, arguments->program,
                                       cli_text(arguments, "record", NULL), error);
    stream = fclose(stream) == 0 ? open_memstream(text, &size) : NULL;
    if (stream) {
        ft_slurm_write_script(stream, script, command);
    }
    free(command);
    return !stream || fclose(stream) != 0 ? ft_fail_memory(error) : status;
}

static int save(const char *path, const char *text, const ft_slurm_script *script, ft_error *error)
{
    ft_output_file output;
    if (ft_output_open(&output, path, error) != 0) {
        return -1;
    }
    fputs(text, output.stream);
    if (ft_output_commit(&output, error) != 0) {
        return -1;
    }
    cli_note("%d rank%s should take %s, %s; submit with: sbatch %s", script->tasks,
             script->tasks == 1 ? "" : "s", ft_format_duration(script->expected_s).text,
             script->basis, path);
    return 0;
}

static int write_script(const cli_arguments *arguments, const ft_estimates *estimates,
                        const char *const *directives)
{
    const ft_estimate *choice = &estimates->rows.items[estimates->recommended];
    bool own_launcher = has_own_launcher(arguments);
    const ft_slurm_script script = {
        .name = cli_text(arguments, "job-name",
                         basename(own_launcher ? arguments->operands[0] : arguments->program[0])),
        .tasks = choice->ranks,
        .cpus_per_task = (int)cli_integer(arguments, "cpus-per-task", estimates->workers),
        .expected_s = choice->elapsed_s,
        .basis = estimates->basis,
        .high_s = choice->high_s,
        .margin = cli_number(arguments, "margin", FT_DEFAULT_MARGIN),
        .directives = directives,
        .variables = &estimates->variables,
    };
    if (own_launcher) {
        ft_warn(&cli_warnings, "the command has its own launcher; see that it starts %d ranks",
                script.tasks);
    }
    ft_error error;
    char *text = NULL;
    const char *path = cli_text(arguments, "output", NULL);
    int status = CLI_SUCCESS;
    if (compose(arguments, &script, &text, &error) != 0 ||
        (path && save(path, text, &script, &error) != 0)) {
        status = cli_fail(&error);
    } else if (cli_wants_json(arguments)) {
        status = cli_print_json(FT_JSON_OBJECT(
            {"ranks", ft_json_integer(script.tasks)},
            {"cpus_per_task", ft_json_integer(script.cpus_per_task)},
            {"elapsed_s", ft_json_number(script.expected_s)},
            {"high_s", script.high_s > 0 ? ft_json_number(script.high_s) : NULL},
            {"outside_s", ft_json_number(estimates->outside_s)},
            {"predicted", ft_json_bool(estimates->predicted)},
            {"coverage", ft_json_number(estimates->coverage)},
            {"margin", ft_json_number(script.margin)},
            {"time_limit_s", ft_json_integer((int64_t)ft_slurm_limit_minutes(&script) * 60)},
            {"script", ft_json_text(text)}));
    } else if (!path) {
        fputs(text, stdout);
    }
    free(text);
    return status;
}

static bool describes_machine(const cli_arguments *arguments)
{
    static const cli_option MACHINE_OPTIONS[] = {CLI_MACHINE_OPTIONS};
    bool given = false;
    for (size_t i = 0; i < FT_COUNT_OF(MACHINE_OPTIONS); i++) {
        given |= cli_given(arguments, MACHINE_OPTIONS[i].name);
    }
    return given;
}

static int run(const cli_arguments *arguments)
{
    const char *directives[MOST_DIRECTIVES + 1];
    ft_study study;
    bool has_study = describes_machine(arguments);
    if (has_study && arguments->operand_count > 1) {
        return cli_usage_error(
            "the options that describe a machine are for the replay of one profile");
    }
    int status = read_script_options(arguments, directives);
    if (status != CLI_SUCCESS ||
        (has_study &&
         (status = cli_open_study(arguments, arguments->operands[0], &study)) != CLI_SUCCESS)) {
        return status;
    }
    const ft_estimate_request request = {
        .profile = arguments->operands[0],
        .all_profiles = arguments->operands,
        .profile_count = arguments->operand_count,
        .has_goal = cli_given(arguments, "deadline") || cli_given(arguments, "budget"),
        .study = has_study ? &study : NULL,
        .config = cli_text(arguments, "config", NULL),
        .least = (int)cli_integer(arguments, "ranks", 0),
        .most = (int)cli_integer(arguments, "ranks", 0),
        .ranks_per_unit = 1,
    };
    ft_error error;
    ft_estimates estimates;
    const bool has_choice =
        ft_estimate_profile(&request, &estimates, &cli_warnings, &error) == 0 &&
        (!request.has_goal ||
         ft_estimates_choose(&estimates, cli_number(arguments, "deadline", INFINITY),
                             cli_number(arguments, "budget", INFINITY),
                             (int)cli_integer(arguments, "cpus-per-task", estimates.workers),
                             &error) == 0);
    status = has_choice ? write_script(arguments, &estimates, directives) : cli_fail(&error);
    ft_estimates_free(&estimates);
    if (has_study) {
        ft_study_free(&study);
    }
    return status;
}

static const cli_option OPTIONS[] = {
    CLI_CONFIG_OPTION,
    {.name = "ranks",
     .kind = CLI_COUNT,
     .value_name = "N",
     .help = "how many ranks to ask for (default: the recommended count)"},
    {.name = "deadline",
     .kind = CLI_DURATION,
     .value_name = "TIME",
     .help = "take the cheapest rank count that runs within this time"},
    {.name = "budget",
     .kind = CLI_NUMBER,
     .value_name = "CORE-HOURS",
     .help = "take the fastest rank count that costs no more"},
    {.name = "margin",
     .kind = CLI_FRACTION,
     .value_name = "SHARE",
     .help = "what the time limit adds to the prediction (default: 25%)"},
    {.name = "record",
     .kind = CLI_PATH,
     .value_name = "FILE",
     .help = "record the job too, into this profile"},
    {.name = "launcher",
     .kind = CLI_TEXT,
     .value_name = "COMMAND",
     .help = "what starts the ranks, such as mpirun or 'srun --mpi=pmix' (default: srun)"},
    {.name = "job-name",
     .kind = CLI_TEXT,
     .value_name = "NAME",
     .help = "the job's name (default: the program's)"},
    {.name = "cpus-per-task",
     .kind = CLI_COUNT,
     .value_name = "N",
     .help = "processors for each rank (default: its workers or OpenMP threads)"},
    {.name = "directive",
     .kind = CLI_TEXT,
     .value_name = "OPTION",
     .repeats = true,
     .help = "one more #SBATCH line, as in --directive=--partition=short"},
    {.name = "output",
     .letter = 'o',
     .kind = CLI_OUTPUT,
     .value_name = "FILE",
     .help = "where to write the script (default: stdout)"},
    CLI_MACHINE_OPTIONS,
    CLI_FORMAT_OPTION,
    {0},
};

const cli_command cli_command_sbatch = {
    .name = "sbatch",
    .section = CLI_BATCH,
    .summary = "write a Slurm script with the ranks, time limit and settings",
    .description = "Takes the rank count and the time from a replay of the profile or, if it has "
                   "no graph, from its recorded run. Profiles on three rank counts or more are "
                   "fitted as by scale. The script holds the settings themselves, so the job needs "
                   "no settings file. Nothing is submitted.",
    .example = "fragtune sbatch run.db --config tuned.conf -o job.sh -- ./app input.dat",
    .operands = {"PROFILE"},
    .last_operand_repeats = true,
    .program = CLI_REQUIRED_PROGRAM,
    .options = OPTIONS,
    .run = run,
};

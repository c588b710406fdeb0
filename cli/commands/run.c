#include <stdlib.h>

#include "cli/command.h"
#include "cli/print.h"
#include "launch/launch.h"
#include "launch/run_variables.h"

static void warn_unconfirmed(void *context, bool is_launch)
{
    bool *has_warned = context;
    if (is_launch && !*has_warned) {
        *has_warned = true;
        ft_warn(&cli_warnings, FT_UNCONFIRMED_WARNING);
    }
}

static int run(const cli_arguments *arguments)
{
    ft_error error;
    ft_assignments settings = {0};
    bool has_warned = false;
    ft_launch_result result = {.exit_status = CLI_FAILURE};
    const ft_launch launch = {.command = arguments->program,
                              .defaults = &settings,
                              .warnings = &cli_warnings,
                              .on_no_rank = warn_unconfirmed,
                              .context = &has_warned};
    if (ft_run_variables(&settings, cli_text(arguments, "config", NULL), &cli_warnings, &error) !=
            0 ||
        ft_launch_run(&launch, &result, &error) != 0) {
        cli_fail(&error);
    } else if (result.exit_status == 0 && result.unreached.message[0]) {
        result.exit_status = cli_fail(&(ft_error){"the job ran without the file's settings"});
    } else if (result.exit_status == 0 && !result.is_confirmed) {
        warn_unconfirmed(&has_warned, result.is_launch);
    }
    ft_assignments_free(&settings);
    return result.exit_status;
}

static const cli_option OPTIONS[] = {
    {.name = "config",
     .kind = CLI_PATH,
     .value_name = "FILE",
     .help = "the settings that tune or search wrote",
     .required = true},
    {0},
};

const cli_command cli_command_run = {
    .name = "run",
    .section = CLI_TUNE,
    .summary = "run a program with tuned settings on every rank",
    .description = "Checks the file, then starts the command with its variables in the "
                   "environment of every rank, on every host. A variable that is already set, or "
                   "that the command sets, "
                   "wins over the file, with a warning. The exit status is the command's own, or 1 "
                   "if the settings did not arrive.",
    .example = "fragtune run --config tuned.conf -- mpirun -np 4 ./app",
    .program = CLI_REQUIRED_PROGRAM,
    .options = OPTIONS,
    .run = run,
};

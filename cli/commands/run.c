#include <stdlib.h>

#include "cli/command.h"
#include "cli/print.h"
#include "launch/launch.h"
#include "launch/run_variables.h"

static int run(const cli_arguments *arguments)
{
    ft_error error;
    ft_assignments variables = {0};
    ft_launch_result result = {.exit_status = CLI_FAILURE};
    const ft_launch launch = {
        .command = arguments->program, .variables = &variables, .warnings = &cli_warnings};
    if (ft_run_variables(&variables, cli_text(arguments, "config", NULL), &cli_warnings, &error) !=
            0 ||
        ft_launch_run(&launch, &result, &error) != 0) {
        cli_fail(&error);
    } else if (result.exit_status == 0 && result.unreached.message[0]) {
        result.exit_status = cli_fail(&(ft_error){"the job ran without the file's settings"});
    }
    ft_assignments_free(&variables);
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
                   "environment of every rank, on every host. A variable that is already set "
                   "wins over the file, with a warning. The exit status is the command's own, or 1 "
                   "if the settings did not arrive.",
    .example = "fragtune run --config tuned.conf -- mpirun -np 4 ./app",
    .program = CLI_REQUIRED_PROGRAM,
    .options = OPTIONS,
    .run = run,
};

#include <math.h>
#include <stdio.h>

#include "analyzer/merge/open.h"
#include "analyzer/report/report.h"
#include "cli/command.h"
#include "cli/print.h"

static int run(const cli_arguments *arguments)
{
    ft_window window = {cli_number(arguments, "from", 0), cli_number(arguments, "to", INFINITY)};
    if (window.from_s >= window.to_s) {
        return cli_usage_error("--to must lie after --from, which is 0 unless given");
    }
    ft_error error;
    ft_profile *profile = NULL;
    if (ft_open_run(arguments->operands[0], &profile, &error) != 0) {
        return cli_fail(&error);
    }
    ft_summary summary;
    int result = ft_summary_compute(profile, &window, &summary, &error);
    if (result == 0 && (result = ft_summary_score_weights(profile, &summary, &error)) != 0) {
        ft_summary_free(&summary);
    }
    ft_profile_close(profile);
    if (result != 0) {
        return cli_fail(&error);
    }
    int status = CLI_SUCCESS;
    if (cli_wants_json(arguments)) {
        status = cli_print_json(ft_report_json(&summary));
    } else {
        ft_report_text(stdout, &summary, cli_given(arguments, "all"));
    }
    ft_summary_free(&summary);
    return status;
}

static const cli_option options[] = {
    {.name = "from",
     .kind = CLI_DURATION,
     .value_name = "TIME",
     .help = "leave out what came before this time (default: 0, the end of MPI_Init)"},
    {.name = "to",
     .kind = CLI_DURATION,
     .value_name = "TIME",
     .help = "leave out what came after this time (default: the end of the run)"},
    {.name = "all",
     .kind = CLI_FLAG,
     .help = "list every row of each table, not only the most telling"},
    CLI_FORMAT_OPTION,
    {0},
};

const cli_command cli_command_report = {
    .name = "report",
    .section = CLI_INSPECT,
    .summary = "say what imbalance costs, and which rank and code cause it",
    .description = "PROFILE may also be a folder of traces, such as the run.db.traces that a job "
                   "leaves when it is killed at its time limit.",
    .example = "fragtune report run.db --from 2s",
    .operands = {"PROFILE"},
    .options = options,
    .run = run,
};

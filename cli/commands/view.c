#include <unistd.h>

#include "analyzer/merge/open.h"
#include "analyzer/report/report.h"
#include "cli/command.h"
#include "cli/print.h"
#include "common/output_file.h"
#include "tui/view.h"

static int print_report(const char *path)
{
    ft_error error;
    ft_profile *profile = NULL;
    ft_summary summary;
    if (ft_open_run(path, &profile, &error) != 0 ||
        ft_summary_compute(profile, NULL, &summary, &error) != 0) {
        ft_profile_close(profile);
        return cli_fail(&error);
    }
    ft_report_text(stdout, &summary, false);
    ft_summary_free(&summary);
    ft_profile_close(profile);
    return CLI_SUCCESS;
}

static int run(const cli_arguments *arguments)
{
    const char *path = arguments->operands[0];
    if (!isatty(STDOUT_FILENO)) {
        return print_report(path);
    }
    ft_error error;
    switch (tui_view(path, &error)) {
    case TUI_VIEWED:
        return CLI_SUCCESS;
    case TUI_NO_SCREEN:
        cli_note("%s; here is the text report", error.message);
        return print_report(path);
    case TUI_LEFT_MERGING:
        ft_output_abandon_all();
        _exit(CLI_SUCCESS);
    default:
        return cli_fail(&error);
    }
}

const cli_command cli_command_view = {
    .name = "view",
    .section = CLI_INSPECT,
    .summary = "explore a profile, or follow a running job, in the terminal",
    .description = "Shows the verdict, the timeline, the groups, the transfers, the balancer's "
                   "decisions and the tuning landscape; '?' lists the keys. Given the trace folder "
                   "of a running job, it follows the job and shows the MPI call that each rank is "
                   "in. If the output is no terminal, it prints the text report.",
    .example = "fragtune view run.db",
    .operands = {"PROFILE"},
    .run = run,
};

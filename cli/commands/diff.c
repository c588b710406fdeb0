#include "analyzer/compare/diff.h"
#include "analyzer/merge/open.h"

#include <string.h>

#include "analyzer/compare/print.h"
#include "cli/command.h"
#include "cli/print.h"

static const char LIMIT_OPTION[] = "fail-if-slower";

static int summarize(const char *path, ft_summary *summary, ft_error *error)
{
    ft_profile *profile = NULL;
    if (ft_open_run(path, &profile, error) != 0) {
        return -1;
    }
    int status = ft_summary_compute(profile, NULL, summary, error);
    ft_profile_close(profile);
    return status;
}

static int compare(const cli_arguments *arguments, const ft_summary *before,
                   const ft_summary *after)
{
    ft_error error;
    ft_diff diff;
    int status = CLI_SUCCESS;
    if (ft_diff_compute(&diff, before, after, &error) != 0) {
        status = cli_fail(&error);
    } else if (cli_wants_json(arguments)) {
        status = cli_print_json(ft_diff_json(&diff));
    } else {
        ft_diff_print(stdout, &diff);
    }
    if (status == CLI_SUCCESS && cli_given(arguments, LIMIT_OPTION) &&
        ft_diff_check_slowdown(&diff, cli_number(arguments, LIMIT_OPTION, 0), &error) != 0) {
        fflush(stdout); /* so that the reason comes last in a log of both streams */
        status = cli_fail(&error);
    }
    ft_diff_free(&diff);
    return status;
}

static int run(const cli_arguments *arguments)
{
    /* Taken for 500%, a bare 5 would let every slowdown pass. */
    const char *limit = cli_text(arguments, LIMIT_OPTION, "");
    if (cli_number(arguments, LIMIT_OPTION, 0) >= 1 && !strchr(limit, '%')) {
        return cli_usage_error("--%s %s is ambiguous; write a percentage, such as %s%%",
                               LIMIT_OPTION, limit, limit);
    }
    ft_error error;
    ft_summary before;
    ft_summary after;
    if (summarize(arguments->operands[0], &before, &error) != 0) {
        return cli_fail(&error);
    }
    if (summarize(arguments->operands[1], &after, &error) != 0) {
        ft_summary_free(&before);
        return cli_fail(&error);
    }
    int status = compare(arguments, &before, &after);
    ft_summary_free(&before);
    ft_summary_free(&after);
    return status;
}

static const cli_option OPTIONS[] = {
    {.name = LIMIT_OPTION,
     .kind = CLI_FRACTION,
     .value_name = "PERCENT",
     .help = "exit with status 1 if AFTER is slower by more than this, such as 5%"},
    CLI_FORMAT_OPTION,
    {0},
};

const cli_command cli_command_diff = {
    .name = "diff",
    .section = CLI_INSPECT,
    .summary = "show what changed between two runs",
    .description =
        "Compares two profiles overall, by function, group and MPI call, and lists the settings "
        "that differ. With --fail-if-slower, a run that did not finish fails too.",
    .example = "fragtune diff before.db after.db --fail-if-slower 5%",
    .operands = {"BEFORE", "AFTER"},
    .options = OPTIONS,
    .run = run,
};

#include "tuner/rebalance/rebalance.h"

#include "analyzer/merge/open.h"
#include "cli/command.h"
#include "cli/print.h"
#include "common/json/values.h"
#include "tuner/rebalance/print.h"

static int rebalance_graph(const cli_arguments *arguments, const ft_graph *graph,
                           const ft_settings *settings)
{
    ft_error error;
    ft_rebalance result;
    int64_t phase = cli_integer(arguments, "phase", -1);
    int status = CLI_SUCCESS;
    if (ft_rebalance_compute(&result, graph, settings, phase < 0 ? NULL : &phase, &error) != 0) {
        status = cli_fail(&error);
    } else if (cli_wants_json(arguments)) {
        json_object *object = ft_rebalance_json(&result);
        ft_json_set(object, "coverage", ft_json_number(graph->coverage));
        status = cli_print_json(object);
    } else {
        ft_rebalance_print(stdout, &result, arguments->operands[0]);
    }
    ft_rebalance_free(&result);
    return status;
}

static int run(const cli_arguments *arguments)
{
    ft_settings settings = ft_settings_default();
    settings.threshold_s = 0;
    settings.ratio = settings.learned.ratio;
    int status = cli_read_settings(arguments, &settings);
    if (status != CLI_SUCCESS) {
        return status;
    }
    ft_error error;
    ft_profile *profile = NULL;
    if (ft_open_run(arguments->operands[0], &profile, &error) != 0) {
        return cli_fail(&error);
    }
    ft_graph graph;
    if (ft_graph_load(profile, &graph, &error) != 0) {
        status = cli_fail(&error);
    } else {
        if (!graph.complete) {
            ft_warn(&cli_warnings, "the recording is incomplete; these are the phases that it has");
        }
        cli_warn_of_coverage(arguments->operands[0], graph.coverage);
        status = rebalance_graph(arguments, &graph, &settings);
    }
    ft_graph_free(&graph);
    ft_profile_close(profile);
    return status;
}

static const cli_option OPTIONS[] = {
    CLI_SET_OPTION,
    CLI_CONFIG_OPTION,
    {.name = "phase",
     .kind = CLI_INTEGER,
     .value_name = "ID",
     .help = "plan one phase, and list all of its moves (default: every phase)"},
    CLI_FORMAT_OPTION,
    {0},
};

const cli_command cli_command_rebalance = {
    .name = "rebalance",
    .section = CLI_TUNE,
    .summary = "show what moving fragments would win in each phase, and the moves",
    .description =
        "Applies FRAGTUNE_PLAN and JOBS_DIFFERENCE_RATIO to the true times of each phase "
        "of an annotated program, a program on the runtime, or imported load data. "
        "JOBS_LEFT_THRESHOLD is 0 unless it is set.",
    .example = "fragtune rebalance run.db --set JOBS_DIFFERENCE_RATIO=0.2",
    .operands = {"PROFILE"},
    .options = OPTIONS,
    .run = run,
};

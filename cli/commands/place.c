#include <math.h>

#include "cli/command.h"
#include "cli/print.h"
#include "common/output_file.h"
#include "common/units.h"
#include "tuner/batch/jobs/fields.h"
#include "tuner/batch/place/hosts.h"
#include "tuner/batch/place/report.h"
#include "tuner/batch/place/sizes.h"
#include "tuner/batch/place/split.h"
#include "tuner/batch/place/sweep.h"
#include "tuner/scale/growth.h"

static int check_usage(const cli_arguments *arguments)
{
    static const char *const CLASHES[][2] = {{"runtime", "serial-time"},
                                             {"sweep", "split"},
                                             {"sweep", "hostfile"},
                                             {"sweep", "runtime"},
                                             {"sweep", "deadline"}};
    static const char *const NEEDS[][2] = {{"svg", "sweep"}, {"config", "profile"}};
    for (size_t i = 0; i < FT_COUNT_OF(CLASHES); i++) {
        if (cli_given(arguments, CLASHES[i][0]) && cli_given(arguments, CLASHES[i][1])) {
            return cli_usage_error("give --%s or --%s, not both", CLASHES[i][0], CLASHES[i][1]);
        }
    }
    for (size_t i = 0; i < FT_COUNT_OF(NEEDS); i++) {
        if (cli_given(arguments, NEEDS[i][0]) && !cli_given(arguments, NEEDS[i][1])) {
            return cli_usage_error("--%s needs --%s", NEEDS[i][0], NEEDS[i][1]);
        }
    }
    ft_error error;
    double memory_bytes = 0;
    if (ft_parse_node_memory(cli_text(arguments, "memory", "0"), &memory_bytes, &error) != 0) {
        return cli_usage_error("--memory: %s", error.message);
    }
    if (cli_given(arguments, "profile")) {
        return CLI_SUCCESS;
    }
    if (!cli_given(arguments, "nodes") && !cli_given(arguments, "split")) {
        return cli_usage_error("say how large the job is: --nodes, --split or --profile");
    }
    if (!cli_given(arguments, "runtime") && !cli_given(arguments, "serial-time")) {
        return cli_usage_error("say how long the job runs: --runtime, --serial-time or --profile");
    }
    return CLI_SUCCESS;
}

/* Reads --nodes and --split, which narrows the range to its own sum. */
static int read_nodes(const cli_arguments *arguments, const ft_sites *sites,
                      ft_job_description *job, int *split)
{
    ft_error error;
    const char *range = cli_text(arguments, "nodes", NULL);
    const char *shares = cli_text(arguments, "split", NULL);
    if (range && ft_parse_count_range(range, FT_MAX_NODES, &job->least_nodes, &job->most_nodes,
                                      &error) != 0) {
        return cli_usage_error("--nodes: %s", error.message);
    }
    if (!shares) {
        return CLI_SUCCESS;
    }
    int nodes = 0;
    if (ft_place_parse_split(sites, shares, split, &nodes, &error) != 0) {
        return cli_usage_error("--split: %s", error.message);
    }
    if (range && (nodes < job->least_nodes || nodes > job->most_nodes)) {
        return cli_usage_error("--split takes %d nodes, but --nodes is %s", nodes, range);
    }
    job->least_nodes = job->most_nodes = nodes;
    return CLI_SUCCESS;
}

static int sweep(const cli_arguments *arguments, const ft_place_request *request, double serial_s)
{
    ft_error error;
    ft_sweep curves;
    ft_output_file output;
    const char *path = cli_text(arguments, "svg", NULL);
    if (ft_sweep_compute(&curves, request, serial_s, &error) != 0 ||
        (path && ft_output_open(&output, path, &error) != 0)) {
        return cli_fail(&error);
    }
    if (path) {
        ft_sweep_draw_svg(output.stream, &curves);
        if (ft_output_commit(&output, &error) != 0) {
            return cli_fail(&error);
        }
    }
    ft_place_warn_of_links(request, &cli_warnings);
    if (cli_wants_json(arguments)) {
        return cli_print_json(ft_sweep_json(&curves));
    }
    ft_sweep_print(stdout, &curves);
    return CLI_SUCCESS;
}

static int write_hostfile(const char *path, const ft_place_request *request,
                          const ft_place_result *result, int slots, ft_error *error)
{
    ft_output_file output = {0};
    if (result->count == 0) {
        ft_place_explain_wait(request, result, error);
        return ft_fail_within(error, "cannot write %s", path);
    }
    if (ft_output_open(&output, path, error) != 0 ||
        ft_hostfile_write(output.stream, request->sites, request->home, result->ranked[0].split,
                          slots, &cli_warnings, error) != 0) {
        ft_output_discard(&output);
        return -1;
    }
    return ft_output_commit(&output, error);
}

static int choose(const cli_arguments *arguments, const ft_place_request *request,
                  const ft_job_description *job, const int *split)
{
    ft_error error;
    ft_place_result result;
    bool searched = !cli_given(arguments, "split");
    const char *hostfile = cli_text(arguments, "hostfile", NULL);
    if ((searched ? ft_place_search(request, cli_number(arguments, "effort", 1), &result, &error)
                  : ft_place_given(request, split, &result, &error)) != 0 ||
        (hostfile &&
         write_hostfile(hostfile, request, &result, job->ranks_per_node, &error) != 0)) {
        return cli_fail(&error);
    }
    if (searched) {
        ft_place_warn_of_links(request, &cli_warnings);
    } else if (!ft_place_is_affordable(request, &result.ranked[0])) {
        ft_warn(&cli_warnings, "the split costs %.6g, which is over the budget",
                result.ranked[0].cost);
    }
    if (result.count > 0 && result.ranked[0].time_s > job->deadline_s) {
        ft_warn(&cli_warnings,
                "with staging, waiting and exchange, the job takes %s and misses the deadline%s",
                ft_format_duration(result.ranked[0].time_s).text,
                request->goal == FT_GOAL_RULE ? "; try --goal time" : "");
    }
    if (cli_wants_json(arguments)) {
        return cli_print_json(ft_place_report_json(request, &result));
    }
    ft_place_report_print(stdout, request, &result, searched);
    return CLI_SUCCESS;
}

static int place_on(const cli_arguments *arguments, const ft_sites *sites)
{
    const char *profiles[FT_MOST_RUNS + 1];
    size_t profile_count = 0;
    while (profile_count <= FT_MOST_RUNS &&
           (profiles[profile_count] = cli_text_at(arguments, "profile", profile_count))) {
        profile_count++;
    }
    ft_job_description job = {
        .runtime_s = cli_number(arguments, "runtime", NAN),
        .serial_s = cli_number(arguments, "serial-time", NAN),
        .pair_bytes = cli_number(arguments, "pair-volume", NAN),
        .profiles = profiles,
        .profile_count = profile_count,
        .deadline_s = cli_number(arguments, "deadline", INFINITY),
        .has_budget = cli_given(arguments, "budget"),
        .config = cli_text(arguments, "config", NULL),
        .ranks_per_node = (int)cli_integer(arguments, "ranks-per-node", 1),
        .beyond_free_nodes = cli_given(arguments, "sweep"),
    };
    ft_place_request request = {
        .sites = sites,
        .memory_bytes = cli_number(arguments, "memory", 0),
        .data_per_node_bytes = cli_number(arguments, "data-per-node", 0),
        .image_bytes = cli_number(arguments, "image", 0),
        .budget = cli_number(arguments, "budget", INFINITY),
        .goal = (ft_place_goal)cli_integer(arguments, "goal", FT_GOAL_RULE),
    };
    ft_error error;
    if (ft_sites_find(sites, cli_text(arguments, "home", ""), &request.home, &error) != 0) {
        ft_error_prefix(&error, "--home");
        return cli_fail(&error);
    }
    int split[FT_MAX_CLUSTERS];
    int status = read_nodes(arguments, sites, &job, split);
    if (status != CLI_SUCCESS) {
        return status;
    }
    if (profile_count == 0 && isnan(job.pair_bytes)) {
        ft_warn(&cli_warnings, "without --pair-volume, exchange between clusters counts as free");
    }
    ft_job_sizes sizes;
    double serial_s = NAN;
    if (ft_job_sizes_create(&sizes, &serial_s, &job, &request, &cli_warnings, &error) == 0) {
        request.sizes = sizes.items;
        request.size_count = sizes.count;
        status = cli_given(arguments, "sweep") ? sweep(arguments, &request, serial_s)
                                               : choose(arguments, &request, &job, split);
    } else {
        status = cli_fail(&error);
    }
    ft_array_free(&sizes);
    return status;
}

static int run(const cli_arguments *arguments)
{
    ft_error error;
    ft_sites *sites = NULL;
    int status = check_usage(arguments);
    if (status == CLI_SUCCESS) {
        status = ft_sites_read(&sites, arguments->operands[0], &cli_warnings, &error) == 0
                     ? place_on(arguments, sites)
                     : cli_fail(&error);
    }
    ft_sites_free(sites);
    return status;
}

static const cli_option OPTIONS[] = {
    {.name = "home",
     .kind = CLI_TEXT,
     .value_name = "NAME",
     .required = true,
     .help = "the cluster at which the job enters"},
    {.name = "nodes",
     .kind = CLI_TEXT,
     .value_name = "N|MIN..MAX",
     .help = "how many nodes it can use"},
    {.name = "runtime", .kind = CLI_DURATION, .value_name = "TIME", .help = "how long it computes"},
    {.name = "serial-time",
     .kind = CLI_DURATION,
     .value_name = "TIME",
     .help = "or how long on one node, to be divided by the nodes"},
    {.name = "pair-volume",
     .kind = CLI_BYTES,
     .value_name = "BYTES",
     .help = "what one node sends another over the whole run"},
    {.name = "profile",
     .kind = CLI_PATH,
     .value_name = "FILE",
     .repeats = true,
     .help =
         "a recording, for whichever of those three are not given; several are fitted as by scale"},
    CLI_CONFIG_OPTION,
    {.name = "ranks-per-node",
     .kind = CLI_COUNT,
     .value_name = "N",
     .help = "for the profile and the hostfile (default: 1)"},
    {.name = "memory",
     .kind = CLI_BYTES,
     .value_name = "BYTES",
     .help = "what each node must have"},
    {.name = "data-per-node",
     .kind = CLI_BYTES,
     .value_name = "BYTES",
     .help = "input to stage to each node away from home (default: 0)"},
    {.name = "image",
     .kind = CLI_BYTES,
     .value_name = "BYTES",
     .help = "the image to stage to each other cluster (default: 0)"},
    {.name = "budget",
     .kind = CLI_NUMBER,
     .value_name = "COST",
     .help = "the most that it may cost"},
    {.name = "deadline",
     .kind = CLI_DURATION,
     .value_name = "TIME",
     .help = "leave out the node counts on which it may run longer"},
    {.name = "goal",
     .kind = CLI_CHOICE,
     .value_name = "rule|time",
     .help = "choose by the rule, or for the least time (default: rule)"},
    {.name = "effort",
     .kind = CLI_NUMBER,
     .value_name = "FACTOR",
     .help = "lengthen a search that was not exact (default: 1)"},
    {.name = "split",
     .kind = CLI_TEXT,
     .value_name = "a=20,b=40",
     .help = "evaluate this split in place of a search"},
    {.name = "hostfile",
     .kind = CLI_OUTPUT,
     .value_name = "FILE",
     .help = "write an Open MPI hostfile for the choice"},
    {.name = "sweep", .kind = CLI_FLAG, .help = "plot speedup over the range of nodes"},
    {.name = "svg",
     .kind = CLI_OUTPUT,
     .value_name = "FILE",
     .help = "draw that plot into an SVG file"},
    CLI_FORMAT_OPTION,
    {0},
};

const cli_command cli_command_place = {
    .name = "place",
    .section = CLI_BATCH,
    .summary = "choose the clusters for a job: local, elsewhere or several",
    .description = "SITES is an INI file of clusters and links. The rule tries the home cluster, "
                   "then one other cluster, then several together, and takes the cheapest "
                   "placement of the first kind that meets the limits on nodes, memory and cost. "
                   "If none does, the job waits.",
    .example = "fragtune place sites.ini --home alpha --nodes 60 --runtime 2h --pair-volume 50MB",
    .operands = {"SITES"},
    .options = OPTIONS,
    .run = run,
};

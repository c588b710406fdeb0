#include <string.h>

#include "cli/command.h"
#include "cli/print.h"
#include "common/output_file.h"
#include "common/units.h"
#include "tuner/batch/jobs/fields.h"
#include "tuner/batch/jobs/profiles.h"
#include "tuner/batch/jobs/read.h"
#include "tuner/batch/schedule/draw.h"
#include "tuner/batch/schedule/report.h"
#include "tuner/batch/slurm/batch.h"
#include "tuner/batch/slurm/script.h"

static int parse_new_job(const char *text, ft_job_shape *shape, ft_error *error)
{
    char *end = NULL;
    long procs = strtol(text, &end, 10);
    double time_s = 0;
    if (procs < 1 || procs > FT_MAX_PROCS || *end != 'x' ||
        ft_parse_duration(end + 1, &time_s, NULL) != 0 || time_s == 0) {
        return ft_fail(error, "'%.60s' is not processors x time, such as 16x2h", text);
    }
    shape->procs = (int)procs;
    return ft_job_microseconds(time_s, &shape->time_us, error);
}

static int parse_moment(const char *text, const ft_job_list *list, int64_t *time_us,
                        ft_error *error)
{
    double time_s = 0;
    if (!ft_is_date(text)) {
        return ft_parse_duration(text, &time_s, error) == 0
                   ? ft_job_microseconds(time_s, time_us, error)
                   : -1;
    }
    if (!list->dated) {
        return ft_fail(error, "%s has no dates; give a time from its start", list->name);
    }
    if (ft_parse_date(text, time_us, error) != 0) {
        return -1;
    }
    *time_us -= list->origin_s * FT_US_PER_S;
    return *time_us >= 0 ? 0 : ft_fail(error, "%s is before the first job of %s", text, list->name);
}

static int check_usage(const cli_arguments *arguments, ft_schedule_report *report)
{
    ft_error error;
    const char *new_job = cli_text(arguments, "new-job", NULL);
    if (new_job && parse_new_job(new_job, &report->new_job, &error) != 0) {
        return cli_usage_error("--new-job: %s", error.message);
    }
    if (!new_job && cli_given(arguments, "at")) {
        return cli_usage_error("--at says when a --new-job is submitted; give both");
    }
    if (cli_given(arguments, "scripts") && !cli_given(arguments, "policy")) {
        return cli_usage_error("--scripts needs one plan; add --policy tile");
    }
    if (cli_integer(arguments, "procs", 0) > FT_MAX_PROCS) {
        return cli_usage_error("--procs is past the limit of %d", FT_MAX_PROCS);
    }
    return CLI_SUCCESS;
}

static int plan(const cli_arguments *arguments, const ft_job_list *list, int procs,
                ft_schedule_report *report, ft_error *error)
{
    const ft_schedule_request request = {list->jobs.items, list->jobs.count, procs,
                                         (uint64_t)cli_integer(arguments, "seed", 1),
                                         cli_number(arguments, "effort", 1)};
    for (ft_queue_policy policy = 0; policy < FT_POLICY_COUNT; policy++) {
        if (cli_integer(arguments, "policy", policy) != policy) {
            continue;
        }
        size_t index = report->count++;
        if (ft_schedule_create(&report->schedules[index], &request, policy, error) != 0 ||
            (report->new_job.procs > 0 &&
             ft_schedule_start_of(&report->schedules[index], report->new_job, report->new_submit_us,
                                  &report->new_starts_us[index], error) != 0)) {
            return -1;
        }
    }
    return 0;
}

static int write_files(const cli_arguments *arguments, const ft_schedule_report *report,
                       ft_error *error)
{
    const char *svg = cli_text(arguments, "svg", NULL);
    const char *folder = cli_text(arguments, "scripts", NULL);
    double margin = cli_number(arguments, "margin", FT_DEFAULT_MARGIN);
    ft_output_file output = {0};
    if ((svg &&
         (ft_output_open(&output, svg, error) != 0 ||
          ft_schedule_draw_svg(output.stream, report->schedules, report->count, error) != 0)) ||
        (folder && ft_slurm_batch_write(folder, &report->schedules[0], margin, error) != 0)) {
        ft_output_discard(&output);
        return -1;
    }
    if (folder) {
        cli_note("wrote a script for each job; submit them with %s/submit.sh", folder);
    }
    return svg ? ft_output_commit(&output, error) : 0;
}

static int schedule_list(const cli_arguments *arguments, ft_job_list *list,
                         ft_schedule_report *report)
{
    ft_error error;
    int procs = (int)cli_integer(arguments, "procs", list->stated_procs);
    if (procs == 0) {
        return cli_usage_error("%s does not state the machine's size; add --procs N", list->name);
    }
    const char *at = cli_text(arguments, "at", NULL);
    if (at && parse_moment(at, list, &report->new_submit_us, &error) != 0) {
        return cli_usage_error("--at: %s", error.message);
    }
    if ((cli_given(arguments, "scripts") && ft_slurm_batch_check(list, &error) != 0) ||
        ft_job_list_estimate(list, procs, &cli_warnings, &error) != 0 ||
        ft_job_list_prepare(list, procs, &cli_warnings, &error) != 0) {
        return cli_fail(&error);
    }
    if (!at) {
        report->new_submit_us = list->jobs.items[list->jobs.count - 1].submit_us;
    }
    if (plan(arguments, list, procs, report, &error) != 0 ||
        write_files(arguments, report, &error) != 0) {
        return cli_fail(&error);
    }
    int status =
        cli_wants_json(arguments)
            ? ft_schedule_report_write_json(stdout, report, &error)
            : ft_schedule_report_print(stdout, report, cli_given(arguments, "draw"), &error);
    return status == 0 ? CLI_SUCCESS : cli_fail(&error);
}

static int run(const cli_arguments *arguments)
{
    ft_error error;
    ft_job_list list = {0};
    ft_schedule_report report = {.list = &list};
    int status = check_usage(arguments, &report);
    if (status == CLI_SUCCESS) {
        const char *columns = cli_text(arguments, "columns", NULL);
        status =
            ft_job_list_read(&list, arguments->operands[0], columns, &cli_warnings, &error) == 0
                ? schedule_list(arguments, &list, &report)
                : cli_fail(&error);
    }
    for (size_t i = 0; i < report.count; i++) {
        ft_schedule_free(&report.schedules[i]);
    }
    ft_job_list_free(&list);
    return status;
}

static const cli_option OPTIONS[] = {
    {.name = "procs",
     .kind = CLI_COUNT,
     .value_name = "N",
     .help = "the machine's processors (default: what an SWF header states)"},
    {.name = "columns",
     .kind = CLI_TEXT,
     .value_name = "NAMES",
     .help = "for sacct --noheader: what its -o was given"},
    {.name = "policy",
     .kind = CLI_CHOICE,
     .value_name = "fifo|first-fit|easy|tile",
     .help = "the one policy to run (default: compare all four)"},
    {.name = "new-job",
     .kind = CLI_TEXT,
     .value_name = "PROCSxTIME",
     .help = "say when one more job, such as 16x2h, would start"},
    {.name = "at",
     .kind = CLI_TEXT,
     .value_name = "TIME",
     .help = "when that job is submitted, or a date (default: with the last job)"},
    {.name = "draw", .kind = CLI_FLAG, .help = "draw each policy of a comparison too"},
    {.name = "svg",
     .kind = CLI_OUTPUT,
     .value_name = "FILE",
     .help = "draw processors x time into an SVG file"},
    {.name = "scripts",
     .kind = CLI_PATH,
     .value_name = "FOLDER",
     .help = "write Slurm scripts that realise the plan"},
    {.name = "margin",
     .kind = CLI_FRACTION,
     .value_name = "SHARE",
     .help = "what their time limits add, where a job has none (default: 25%)"},
    {.name = "seed",
     .kind = CLI_INTEGER,
     .value_name = "N",
     .help = "the seed of tile's search (default: 1)"},
    {.name = "effort",
     .kind = CLI_NUMBER,
     .value_name = "FACTOR",
     .help = "lengthen or shorten tile's search (default: 1)"},
    CLI_FORMAT_OPTION,
    {0},
};

const cli_command cli_command_schedule = {
    .name = "schedule",
    .section = CLI_BATCH,
    .summary = "schedule a list of jobs on a cluster, or compare policies",
    .description = "JOBS is an SWF log, sacct output, or CSV with the columns id,procs,time and "
                   "optionally submit, limit, command and config; any of them may be gzipped. A "
                   "row may name a profile in place of its time, and with a range such as 2..16 "
                   "for procs, or none, tile chooses its rank count too.",
    .example = "fragtune schedule jobs.csv --procs 64 --policy tile --scripts night",
    .operands = {"JOBS"},
    .options = OPTIONS,
    .run = run,
};

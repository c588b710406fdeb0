#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/merging.h"
#include "cli/print.h"
#include "common/text.h"
#include "common/units.h"
#include "launch/launch.h"
#include "launch/preload.h"
#include "launch/programs.h"
#include "launch/run_variables.h"
#include "trace/folder.h"
#include "trace/variables.h"

typedef struct recording {
    const char *output;
    char *folder;              /* beside the output, as the user would write it */
    ft_trace_launches earlier; /* left there by recordings that were killed */
    int lock;                  /* on the folder, or -1 */
    bool is_taken;             /* by another recording */
    struct stat replaced;      /* the output as it was at the start */
    ft_assignments settings;
    ft_assignments variables; /* the collector's */
    ft_assignments list_entries;
} recording;

static int parse_rate(const char *text, double *rate, ft_error *error)
{
    if (ft_parse_number(text, rate, error) != 0) {
        return -1;
    }
    return *rate >= 0 && *rate <= 1e4 ? 0 : ft_fail(error, "%s is not between 0 and 10000", text);
}

/* An option wins over its variable, which is passed on too, as other hosts would not get it. */
static int add_collector_settings(ft_assignments *variables, const cli_arguments *arguments,
                                  ft_error *error)
{
    static const struct {
        const char *option;
        const char *variable;
        int (*parse)(const char *text, double *value, ft_error *error);
    } settings[] = {{"counters", FT_COUNTERS_VARIABLE, NULL},
                    {"trace-limit", FT_TRACE_LIMIT_VARIABLE, ft_parse_bytes},
                    {"poll-gap", FT_POLL_GAP_VARIABLE, ft_parse_duration},
                    {"sample-rate", FT_SAMPLE_RATE_VARIABLE, parse_rate}};
    for (size_t i = 0; i < FT_COUNT_OF(settings); i++) {
        const char *text = cli_text(arguments, settings[i].option, getenv(settings[i].variable));
        double value = 0;
        if (text == NULL || text[0] == 0) {
            continue;
        }
        if (settings[i].parse != NULL && settings[i].parse(text, &value, error) != 0) {
            return ft_fail_within(error, "%s", settings[i].variable);
        }
        if (ft_assignments_add(variables, settings[i].variable, text) != 0) {
            return ft_fail_memory(error);
        }
    }
    return 0;
}

static int add_collector(ft_assignments *entries, const cli_arguments *arguments, ft_error *error)
{
    ft_mpi_family family = cli_given(arguments, "mpi")
                               ? (ft_mpi_family)cli_integer(arguments, "mpi", 0)
                               : ft_guess_mpi_family(arguments->program);
    char *prefix = ft_install_prefix(error);
    int status = prefix != NULL ? ft_preload_collector(entries, prefix, family, error) : -1;
    free(prefix);
    return status;
}

static int make_folder(recording *job, ft_error *error)
{
    job->folder = ft_text_format("%s.traces", job->output);
    if (job->folder == NULL) {
        return ft_fail_memory(error);
    }
    if ((mkdir(job->folder, 0777) != 0 && errno != EEXIST) || access(job->folder, W_OK) != 0) {
        return ft_fail_errno(error, "cannot write traces to %s", job->folder);
    }
    /* Where the file system has no locks, `merge` still notices the other's profile. */
    job->lock = open(job->folder, O_RDONLY | O_CLOEXEC);
    job->is_taken =
        job->lock >= 0 && flock(job->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (job->is_taken) {
        return ft_fail(error, "another recording is writing %s; wait for it, or give another -o",
                       job->output);
    }
    (void)stat(job->output, &job->replaced);
    if (ft_trace_find_launches(job->folder, &job->earlier, error) != 0) {
        return -1;
    }
    /* Ranks may start in other folders. */
    char *absolute = realpath(job->folder, NULL);
    int status = absolute != NULL
                     ? ft_assignments_add(&job->variables, FT_TRACE_DIR_VARIABLE, absolute)
                     : -1;
    free(absolute);
    return status == 0 ? 0 : ft_fail_errno(error, "%s", job->folder);
}

static int merge(const recording *job, const ft_trace_launch *launch, bool keeps_traces,
                 ft_error *error)
{
    enum {
        SLOW_MERGE_BYTES = 50000000
    };
    if (launch->bytes >= SLOW_MERGE_BYTES) {
        cli_note("merging %s of traces; if this is stopped, 'fragtune merge' can do it later, on "
                 "any machine",
                 ft_format_bytes((double)launch->bytes).text);
    }
    struct stat now = {0};
    if (stat(job->output, &now) == 0 &&
        (now.st_ino != job->replaced.st_ino || now.st_mtime != job->replaced.st_mtime)) {
        return ft_fail(error,
                       "%s was written by something else during this run, and is left alone; "
                       "'fragtune merge %s -o OTHER.db' makes this run's profile",
                       job->output, launch->folder);
    }
    ft_merge_result result;
    if (cli_merge(launch->folder, job->output, &result, error) != 0) {
        return ft_fail(error, "%s (the traces stay in %s)", error->message, launch->folder);
    }
    /* Traces that are missing may lie on other hosts' own disks,
     * and can be merged once gathered. */
    if (!keeps_traces && launch->path_count >= result.ranks) {
        ft_trace_remove_launch(launch);
    } else {
        cli_note("the traces stay in %s", launch->folder);
    }
    cli_note("recorded %s of %u rank%s%s; next: fragtune report %s",
             ft_format_duration(result.elapsed_s).text, result.ranks, result.ranks == 1 ? "" : "s",
             result.complete ? "" : " (incomplete)", job->output);
    return 0;
}

/* Why ranks leave no trace, if their launcher runs on this host and if it does not. */
static const char OUT_OF_SIGHT[] = "they must call MPI_Init, link MPI dynamically and see that "
                                   "folder, and no wrapper may replace LD_PRELOAD";
static const char ELSEWHERE[] = "ssh and containers drop fragtune's variables, so put 'fragtune "
                                "record' right before the launcher, on its host";

/* Ranks on other hosts show only by their traces. */
static void look_for_traces(void *context, bool saw_launcher)
{
    const recording *job = context;
    ft_trace_launches launches;
    if (ft_trace_find_launches(job->folder, &launches, NULL) == 0 &&
        !ft_trace_choose_launch(&launches, &job->earlier)) {
        cli_note(
            "no trace has appeared in %s yet; if the ranks are running, they are not recorded: %s",
            job->folder, saw_launcher ? OUT_OF_SIGHT : ELSEWHERE);
    }
    ft_trace_free_launches(&launches);
}

static int explain_absence(const recording *job, const char *program,
                           const ft_launch_result *result, ft_error *error)
{
    if (result->unreached.message[0]) {
        return ft_fail(error, "nothing was recorded: %s", result->unreached.message);
    }
    if (result->is_launch && !result->is_confirmed && result->exit_status == 0) {
        return ft_fail(error, "nothing was recorded in %s, and no %s seen on this host: %s",
                       job->folder, result->saw_launcher ? "ranks were" : "launcher was",
                       result->saw_launcher ? OUT_OF_SIGHT : ELSEWHERE);
    }
    return ft_fail(error,
                   "nothing was recorded: '%s' must start a program that calls "
                   "MPI_Init, links MPI dynamically and can write to %s",
                   program, job->folder);
}

static int collect(const recording *job, const cli_arguments *arguments,
                   const ft_launch_result *result, ft_error *error)
{
    /* Ctrl-C ends a `tee` behind us too. */
    (void)signal(SIGPIPE, SIG_IGN);
    ft_trace_launches launches;
    if (ft_trace_find_launches(job->folder, &launches, error) != 0) {
        return -1;
    }
    const ft_trace_launch *chosen = ft_trace_choose_launch(&launches, &job->earlier);
    if (chosen != NULL && launches.count > 1) {
        ft_trace_mark_chosen(chosen);
        ft_warn(&cli_warnings,
                "%s holds %zu other launch%s, which 'fragtune merge' can take one by one",
                job->folder, launches.count - 1, launches.count == 2 ? "" : "es");
    }
    (void)signal(SIGXFSZ, SIG_IGN);
    if (chosen != NULL && ft_trace_save_command_time(chosen, result->elapsed_s, error) != 0) {
        ft_warn(&cli_warnings, "%s", error->message);
    }
    int status = chosen != NULL ? merge(job, chosen, cli_given(arguments, "keep-traces"), error)
                                : explain_absence(job, arguments->program[0], result, error);
    ft_trace_free_launches(&launches);
    return status;
}

static int record(const cli_arguments *arguments)
{
    ft_error error;
    recording job = {.output = cli_text(arguments, "output", NULL), .lock = -1};
    const ft_launch launch = {.command = arguments->program,
                              .variables = &job.variables,
                              .defaults = &job.settings,
                              .list_entries = &job.list_entries,
                              .warnings = &cli_warnings,
                              .on_no_rank = look_for_traces,
                              .context = &job};
    ft_launch_result result = {0};
    if (ft_run_variables(&job.settings, cli_text(arguments, "config", NULL), &cli_warnings,
                         &error) != 0 ||
        add_collector_settings(&job.variables, arguments, &error) != 0 ||
        add_collector(&job.list_entries, arguments, &error) != 0 ||
        make_folder(&job, &error) != 0 || ft_launch_run(&launch, &result, &error) != 0 ||
        collect(&job, arguments, &result, &error) != 0) {
        int failure = cli_fail(&error);
        result.exit_status = result.exit_status != 0 ? result.exit_status : failure;
    }
    if (job.folder != NULL && !job.is_taken) {
        rmdir(job.folder); /* only if it is empty */
    }
    if (job.lock >= 0) {
        close(job.lock);
    }
    free(job.folder);
    ft_trace_free_launches(&job.earlier);
    ft_assignments_free(&job.settings);
    ft_assignments_free(&job.variables);
    ft_assignments_free(&job.list_entries);
    return result.exit_status;
}

static const cli_option OPTIONS[] = {
    {.name = "output",
     .letter = 'o',
     .kind = CLI_OUTPUT,
     .value_name = "FILE",
     .help = "the profile to write",
     .required = true},
    {.name = "counters",
     .kind = CLI_TEXT,
     .value_name = "A,B",
     .help = "up to 8 PAPI events to count, such as PAPI_TOT_CYC,PAPI_TOT_INS"},
    CLI_CONFIG_OPTION,
    {.name = "trace-limit",
     .kind = CLI_BYTES,
     .value_name = "SIZE",
     .help = "the size that a rank's trace stays within, by keeping only stretches of a long run "
             "(default: 2.5GB shared among the ranks, 2MB to 600MB each, less on a full disk)"},
    {.name = "sample-rate",
     .kind = CLI_INTEGER,
     .value_name = "HZ",
     .help = "call stacks to sample in each second; 0 for none (default: 250)"},
    {.name = "poll-gap",
     .kind = CLI_DURATION,
     .value_name = "TIME",
     .help = "count every gap between two polls up to this as waiting, and all others as work "
             "(default: told apart by themselves)"},
    {.name = "mpi",
     .kind = CLI_CHOICE,
     .value_name = "openmpi|mpich",
     .help = "the program's MPI family (default: judged from the command)"},
    {.name = "keep-traces", .kind = CLI_FLAG, .help = "keep the traces after merging them"},
    {0},
};

const cli_command cli_command_record = {
    .name = "record",
    .section = CLI_RECORD,
    .summary = "run an MPI program, unchanged, and write its profile",
    .description = "Starts the command with the collector in every rank, and merges the ranks' "
                   "traces when it ends, even if it fails or is interrupted. Traces gather in "
                   "FILE.traces, which every host must be able to write; should record itself be "
                   "killed, report, view and merge accept that folder. The exit status is the "
                   "command's own, or 1 if that is 0 but no profile could be written.",
    .example = "fragtune record -o run.db -- mpirun -np 4 ./app",
    .program = CLI_REQUIRED_PROGRAM,
    .options = OPTIONS,
    .run = record,
};

#include "tuner/search/measure.h"

#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "common/text.h"
#include "common/units.h"
#include "common/utf8.h"
#include "launch/launch.h"

const char *const ft_outcome_names[] = {"ok", "failed", "overlong"};

enum {
    TAIL_BYTES = 1 << 14
};

/*
 * The line most likely to say why a command failed. Open MPI follows a program's last words with
 * boxes of its own between dashed lines; its own complaints have nothing in front of them.
 */
static const char *last_words(char *output)
{
    const char *found = "";
    bool in_box = false;
    for (char *line = strsep(&output, "\n"); line; line = strsep(&output, "\n")) {
        line = ft_text_trim(line);
        bool is_rule = strlen(line) >= 60 && line[strspn(line, "-")] == '\0';
        if (*found && (is_rule || in_box)) {
            break;
        }
        in_box = in_box || is_rule;
        found = *line && !is_rule ? line : found;
    }
    return found;
}

static void describe_failure(int log, int exit_status, ft_measurement *measurement)
{
    char tail[TAIL_BYTES + 1];
    off_t size = lseek(log, 0, SEEK_END);
    ssize_t got = pread(log, tail, TAIL_BYTES, FT_MAX(size - TAIL_BYTES, 0));
    tail[FT_MAX(got, 0)] = '\0';
    char words[160];
    ft_text_sanitize(words, sizeof words, last_words(tail));
    snprintf(measurement->summary, sizeof measurement->summary, "failed with status %d%s%s%s",
             exit_status, *words ? " (" : "", words, *words ? ")" : "");
}

static void describe(int log, const ft_launch_result *result, ft_measurement *measurement)
{
    *measurement = (ft_measurement){.elapsed_s = fmax(result->elapsed_s, 1e-9)};
    if (result->exit_status != 0 && !result->timed_out) {
        measurement->outcome = FT_OUTCOME_FAILED;
        describe_failure(log, result->exit_status, measurement);
        return;
    }
    measurement->outcome = result->timed_out ? FT_OUTCOME_OVERLONG : FT_OUTCOME_OK;
    snprintf(measurement->summary, sizeof measurement->summary, "%s%s",
             result->timed_out ? "was stopped after " : "",
             ft_format_duration(result->elapsed_s).text);
}

static void reject(ft_measurement *measurement, const char *cause)
{
    measurement->outcome = FT_OUTCOME_FAILED;
    snprintf(measurement->summary, sizeof measurement->summary, "%s", cause);
}

static void set_cost(const ft_goal *goal, FILE *log, double cores, ft_measurement *measurement)
{
    rewind(log);
    bool is_figure = goal->kind == FT_GOAL_FIGURE;
    double cost =
        is_figure ? ft_goal_find_figure(goal, log) : cores * measurement->elapsed_s / 3600;
    if (cost > 0 && isfinite(cost)) {
        measurement->cost = cost;
        snprintf(measurement->summary, sizeof measurement->summary, "%s in %s",
                 ft_goal_format(goal, cost).text, ft_format_duration(measurement->elapsed_s).text);
    } else {
        reject(measurement, is_figure
                                ? "printed no number above 0 for --minimize, or nan, inf or ****"
                                : "showed no rank on this host, so its cores cannot be counted");
    }
}

static int run_unattended(const ft_launch *launch, ft_launch_result *result, ft_error *error)
{
    if (ft_launch_run(launch, result, error) != 0) {
        return -1;
    }
    if (result->interrupted_by != 0) {
        return ft_fail(error, "interrupted by signal %d", result->interrupted_by);
    }
    return result->unreached.message[0] ? ft_fail(error, "%s", result->unreached.message) : 0;
}

/* A doubt stops the search only while no rank has been seen with the values. */
static int judge_delivery(const ft_trial_run *run, const ft_launch_result *result, ft_error *error)
{
    ft_delivery *delivery = run->delivery;
    if (run->variables->count == 0) {
        return 0;
    }
    delivery->is_confirmed |= result->is_confirmed;
    const char *doubt = result->doubt.message;
    if (!delivery->is_confirmed && result->exit_status != 0 && !result->timed_out) {
        return 0; /* its ranks may never have started */
    }
    if (*doubt && !delivery->is_confirmed) {
        return ft_fail(error, "%s, and no rank was seen to have them; leave it out", doubt);
    }
    if (!delivery->has_warned && (*doubt || (result->is_launch && !delivery->is_confirmed))) {
        delivery->has_warned = true;
        ft_warn(delivery->warnings, "warning: %s%s", *doubt ? doubt : FT_UNCONFIRMED_WARNING,
                *doubt ? ", though a rank on this host has them" : "");
    }
    return 0;
}

static int check_output(const ft_trial_run *run, char *log_path, ft_measurement *measurement,
                        ft_error *error)
{
    char *command[] = {
        "/bin/sh", "-c", "exec <\"$0\" && eval \"$1\"", log_path, (char *)run->goal->check, NULL};
    const ft_launch launch = {
        .command = command, .variables = run->variables, .output_path = "/dev/null"};
    ft_launch_result result;
    int status = run_unattended(&launch, &result, error);
    if (status == 0 && result.exit_status != 0) {
        reject(measurement, "was rejected by --check");
    }
    return status;
}

int ft_measure(const ft_trial_run *run, ft_measurement *measurement, ft_error *error)
{
    /* A file without a name leaves nothing behind, however this process ends. */
    FILE *log = tmpfile();
    if (!log) {
        return ft_fail_errno(error, "cannot create a temporary file for the command's output");
    }
    fcntl(fileno(log), F_SETFD, FD_CLOEXEC);
    char log_path[40];
    snprintf(log_path, sizeof log_path, "/proc/%d/fd/%d", getpid(), fileno(log));
    const ft_launch launch = {.command = run->command,
                              .variables = run->variables,
                              .time_limit_s = run->limit_s,
                              .limit_cores = run->limit_cores,
                              .output_path = log_path};
    ft_launch_result result;
    int status = run_unattended(&launch, &result, error);
    if (status == 0) {
        status = judge_delivery(run, &result, error);
        describe(fileno(log), &result, measurement);
    }
    if (status == 0 && measurement->outcome == FT_OUTCOME_OK && run->goal->kind != FT_GOAL_TIME) {
        set_cost(run->goal, log, result.cores, measurement);
    }
    if (status == 0 && measurement->outcome == FT_OUTCOME_OK && run->goal->check) {
        status = check_output(run, log_path, measurement, error);
    }
    fclose(log);
    return status;
}

double ft_overlong_s(double baseline_s)
{
    /* The constant spares short runs, whose launch alone can vary by that much. */
    return 2 * baseline_s + 3;
}

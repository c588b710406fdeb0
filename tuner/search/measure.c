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

int ft_measure(char *const *command, const ft_assignments *variables, double limit_s,
               ft_measurement *measurement, ft_error *error)
{
    /* A file without a name leaves nothing behind, however this process ends. */
    FILE *log = tmpfile();
    if (!log) {
        return ft_fail_errno(error, "cannot create a temporary file for the command's output");
    }
    fcntl(fileno(log), F_SETFD, FD_CLOEXEC);
    char log_path[40];
    snprintf(log_path, sizeof log_path, "/proc/self/fd/%d", fileno(log));
    const ft_launch launch = {
        .command = command,
        .variables = variables,
        .time_limit_s = limit_s,
        .output_path = log_path,
    };
    ft_launch_result result;
    int status = ft_launch_run(&launch, &result, error);
    if (status == 0 && result.interrupted_by != 0) {
        status = ft_fail(error, "interrupted by signal %d", result.interrupted_by);
    }
    if (status == 0) {
        describe(fileno(log), &result, measurement);
    }
    fclose(log);
    return status;
}

double ft_overlong_s(double baseline_s)
{
    /* The constant spares short runs, whose launch alone can vary by that much. */
    return 2 * baseline_s + 3;
}

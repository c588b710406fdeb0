#include "cli/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "common/clock.h"

enum {
    /* Progress is shown no sooner, and no more often, than this. */
    TERMINAL_PAUSE_MS = 200,
    LOG_PAUSE_MS = 2000
};

cli_progress cli_progress_begin(void)
{
    return (cli_progress){
        .activity = "replaying", .on_terminal = isatty(STDERR_FILENO), .shown_ns = ft_clock_ns()};
}

void cli_progress_show(cli_progress *meter, double share_done)
{
    int64_t now_ns = ft_clock_ns();
    if (ft_seconds(now_ns - meter->shown_ns) * 1000 <
        (meter->on_terminal ? TERMINAL_PAUSE_MS : LOG_PAUSE_MS)) {
        return;
    }
    meter->shown_ns = now_ns;
    meter->has_line = meter->on_terminal;
    fprintf(stderr, "fragtune: %s, %3.0f%% done%c", meter->activity, 100 * share_done,
            meter->on_terminal ? '\r' : '\n');
}

void cli_progress_end(const cli_progress *meter)
{
    if (meter->has_line) {
        fprintf(stderr, "%40s\r", "");
    }
}

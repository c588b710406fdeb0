#include "cli/merging.h"

#include <signal.h>

#include "cli/print.h"
#include "cli/progress.h"

static void show_progress(void *meter, double share_done)
{
    cli_progress_show(meter, share_done);
}

int cli_merge(const char *traces, const char *output, ft_merge_result *result, ft_error *error)
{
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
    cli_progress meter = cli_progress_begin();
    meter.activity = "merging";
    int status = ft_merge(traces, output, &(ft_merge_options){&cli_warnings, show_progress, &meter},
                          result, error);
    cli_progress_end(&meter);
    return status;
}

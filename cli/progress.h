/* How far a command has come, on stderr: one line on a terminal, and now and then a new
 * one in a log. A quick command shows none. */
#ifndef FRAGTUNE_CLI_PROGRESS_H
#define FRAGTUNE_CLI_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *activity;
    bool on_terminal;
    bool has_line; /* one on the terminal, to be erased */
    int64_t shown_ns;
} cli_progress;

cli_progress cli_progress_begin(void);
void cli_progress_show(cli_progress *meter, double share_done);
void cli_progress_end(const cli_progress *meter);

#endif

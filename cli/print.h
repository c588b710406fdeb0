/* How commands talk: results on stdout; errors, warnings and progress on stderr, made safe. */
#ifndef FRAGTUNE_CLI_PRINT_H
#define FRAGTUNE_CLI_PRINT_H

#include "common/error.h"
#include "common/json/values.h"

/* Prints "fragtune: MESSAGE" and returns CLI_FAILURE. */
int cli_fail(const ft_error *error);

/* Prints the line and returns CLI_USAGE. */
int cli_usage_error(const char *format, ...) FT_PRINTF(1, 2);

/* Prints "fragtune: ..." on stderr: progress, or what a command has done. */
void cli_note(const char *format, ...) FT_PRINTF(1, 2);

/* Prints each warning as "fragtune: warning: ...". */
extern const ft_warnings cli_warnings;

/* Prints the value and releases it. NULL means out of memory. Returns an exit status. */
int cli_print_json(json_object *value);

/* Warns if less than the whole run is held in detail. */
void cli_warn_of_coverage(const char *profile, double coverage);

#endif

/* The list of commands, and all that is derived from their tables. */
#ifndef FRAGTUNE_CLI_HELP_H
#define FRAGTUNE_CLI_HELP_H

#include "cli/command.h"

/* In order of name; ends with NULL. */
extern const cli_command *const cli_commands[];

void cli_print_overview(void);
void cli_print_command_help(const cli_command *command);
void cli_print_settings_help(void);

/* The manual page, docs/reference.md, and the script that completes commands in bash. */
void cli_print_manual_page(void);
void cli_print_reference(void);
void cli_print_completion(void);

#endif

/* Reads a subcommand's words by its option table. */
#ifndef FRAGTUNE_CLI_PARSE_H
#define FRAGTUNE_CLI_PARSE_H

#include "cli/command.h"

/* `words` start with the command's name and end with NULL. Call it once. Free the arguments'
 * `operands` and `values` even on failure. */
int cli_parse(const cli_command *command, char **words, cli_arguments *arguments, ft_error *error);

/* Fails if the option names the same file as an operand. */
int cli_check_not_input(const cli_arguments *arguments, const char *name, ft_error *error);

/* The same for each CLI_OUTPUT option, which must also be writable. */
int cli_check_outputs(const cli_arguments *arguments, ft_error *error);

#endif

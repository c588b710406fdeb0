/* Reads a subcommand's words by its option table. */
#ifndef FRAGTUNE_CLI_PARSE_H
#define FRAGTUNE_CLI_PARSE_H

#include "cli/command.h"

/* `words` follow the command's name and end with NULL. Free `arguments->values` even on failure. */
int cli_parse(const cli_command *command, char **words, cli_arguments *arguments, ft_error *error);

/* Fails for an output that cannot be written, or that is one of the command's inputs. */
int cli_check_outputs(const cli_arguments *arguments, ft_error *error);

#endif

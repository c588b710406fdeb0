/* The option --ranks as a list of counts. */
#ifndef FT_CLI_RANK_LIST_H
#define FT_CLI_RANK_LIST_H

#include "cli/command.h"

typedef FT_ARRAY(int) cli_rank_list;

/* Leaves the list empty without the option. Returns an exit status, having printed any error. The
 * caller frees the list either way. */
int cli_read_rank_list(const cli_arguments *arguments, cli_rank_list *ranks);

#endif

/* `predict` for a plain MPI program. */
#ifndef FT_CLI_WHAT_IF_H
#define FT_CLI_WHAT_IF_H

#include "analyzer/profile/profile.h"
#include "cli/rank_list.h"

/* Returns an exit status. */
int cli_answer_what_if(const cli_arguments *arguments, const ft_profile *profile,
                       const cli_rank_list *ranks);

#endif

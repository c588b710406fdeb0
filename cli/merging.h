/* The merge as the commands run it. */
#ifndef FT_CLI_MERGING_H
#define FT_CLI_MERGING_H

#include "analyzer/merge/merge.h"

/* Shows its progress and its warnings. A reader of those that has gone does not stop it. */
int cli_merge(const char *traces, const char *output, ft_merge_result *result, ft_error *error);

#endif

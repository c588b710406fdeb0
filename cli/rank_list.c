#include "cli/rank_list.h"

#include <string.h>

#include "cli/print.h"
#include "common/bounds.h"
#include "common/units.h"

int cli_read_rank_list(const cli_arguments *arguments, cli_rank_list *ranks)
{
    ft_error error;
    char *copy = strdup(cli_text(arguments, "ranks", ""));
    int status = copy ? 0 : ft_fail_memory(&error);
    for (char *rest = cli_given(arguments, "ranks") ? copy : NULL; status == 0 && rest;) {
        int64_t count = 0;
        if (ft_parse_integer(strsep(&rest, ","), 1, FT_MAX_RANKS, &count, &error) != 0) {
            status = ft_fail_within(&error, "--ranks takes a list such as 2,4,16");
        } else if (ft_array_push(ranks, (int)count) != 0) {
            status = ft_fail_memory(&error);
        }
    }
    free(copy);
    return status == 0 ? CLI_SUCCESS : cli_usage_error("%s", error.message);
}

#include "runtime/mpi/options.h"

#include <string.h>

#include "runtime/mpi/errors.h"

static int apply_assignments(ft_settings *settings, const char *assignments, ft_error *error)
{
    static const char blanks[] = " \t\r\n";
    char *copy = strdup(assignments);
    if (!copy) {
        return ft_fail_memory(error);
    }
    int status = 0;
    char *rest = NULL;
    for (char *word = strtok_r(copy, blanks, &rest); word && status == 0;
         word = strtok_r(NULL, blanks, &rest)) {
        status = ft_settings_assign(settings, word, error);
    }
    free(copy);
    return status;
}

static int apply_options(ft_settings *settings, const fragtune_options *options, ft_error *error)
{
    if (!ft_is_zeroed(options->reserved, FT_COUNT_OF(options->reserved))) {
        return ft_fail(error, FT_RESERVED_ADVICE);
    }
    if (options->workers != 0) {
        settings->workers = options->workers;
    }
    settings->quiet = options->quiet;
    if (ft_settings_check(settings, error) != 0) {
        return -1;
    }
    return options->settings ? apply_assignments(settings, options->settings, error) : 0;
}

static int read_settings(const fragtune_options *options, ft_settings *settings, ft_error *error)
{
    if (options && apply_options(settings, options, error) != 0) {
        return ft_fail_within(error, "in the options of fragtune_init");
    }
    return ft_settings_read_environment(settings, error);
}

int ft_share_settings(const ft_ranks *ranks, const fragtune_options *options, ft_settings *settings,
                      ft_error *error)
{
    *settings = ft_settings_default();
    bool is_bad = ranks->rank == 0 && read_settings(options, settings, error) != 0;
    int status = ft_ranks_agree(ranks, is_bad ? FRAGTUNE_ERROR_SETTINGS : FRAGTUNE_OK, error);
    if (status == FRAGTUNE_OK && ft_ranks_broadcast(ranks, 0, settings, sizeof *settings, error)) {
        return FRAGTUNE_ERROR_MPI;
    }
    return status;
}

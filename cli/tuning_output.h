/* The result of `tune`, as text and as JSON. */
#ifndef FRAGTUNE_CLI_TUNING_OUTPUT_H
#define FRAGTUNE_CLI_TUNING_OUTPUT_H

#include "tuner/tune/verify.h"

typedef struct {
    const ft_study *studies; /* one for each of the tuning's recordings, like the paths */
    const char *const *paths;
    const char *output; /* the settings file */
    ft_tuning tuning;
    ft_verification verification; /* empty without --verify */
    char summary[FT_TUNE_TEXT_CAPACITY];
} cli_tuning_result;

void cli_print_tuning(const cli_tuning_result *result);

/* Returns an exit status. */
int cli_print_tuning_json(const cli_tuning_result *result);

#endif

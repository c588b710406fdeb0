/* Checks a tuning by real runs: its leading finalists against `auto`, interleaved. */
#ifndef FRAGTUNE_TUNER_TUNE_VERIFY_H
#define FRAGTUNE_TUNER_TUNE_VERIFY_H

#include "tuner/search/compare.h"
#include "tuner/tune/tune.h"

enum {
    FT_VERIFY_MOST_CANDIDATES = 3
}; /* the baseline and two finalists */

typedef struct {
    ft_candidate candidates[FT_VERIFY_MOST_CANDIDATES]; /* the first is the baseline */
    ft_comparison measured[FT_VERIFY_MOST_CANDIDATES];
    size_t count;
    size_t chosen;
    bool confirmed; /* the chosen finalist is faster beyond the runs' noise */
} ft_verification;

/* `runs` gives the command, the rounds and the progress; its candidates are filled in here. The
 * tuning's best candidate and its verdict then follow what the runs showed. */
int ft_verify(ft_tuning *tuning, ft_compare_options runs, ft_verification *verification,
              ft_error *error);

/* The outcome in a sentence. Returns `text`. */
const char *ft_verification_describe(const ft_verification *verification,
                                     char text[FT_TUNE_TEXT_CAPACITY]);

#endif

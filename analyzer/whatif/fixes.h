/* Ranks the changes that a user could make by what each would win. */
#ifndef FT_ANALYZER_WHATIF_FIXES_H
#define FT_ANALYZER_WHATIF_FIXES_H

#include "analyzer/whatif/question.h"

#define FT_FIX_SPEEDUP_FACTOR 2.0

enum {
    FT_MOST_FIXED_FUNCTIONS = 6,
    FT_MOST_FIXES = 2 + 2 * FT_MOST_FIXED_FUNCTIONS
};

typedef struct {
    ft_fix_kind kind;
    const char *function; /* the program's; NULL for all of the work */
    double time_s;        /* of that function, on the mean rank */
    double gain_s;
} ft_fix;

typedef struct {
    double baseline_s;           /* as recorded, or of a replay that changes nothing */
    ft_fix items[FT_MOST_FIXES]; /* the greatest gain first */
    size_t count;
} ft_fixes;

/* Tries an ideal network, an even load, and for so many of the heaviest functions both evening and
 * halving their time. Each takes one replay, or a balance two. `cancel` may be NULL. */
int ft_rank_fixes(const ft_plain_program *program, size_t functions, bool replays_baseline,
                  const atomic_bool *cancel, ft_fixes *fixes, ft_error *error);

#endif

/* Inputs that the program might get next, made from the one that was recorded. Settings that win on
 * the recording but lose on one of these are fitted to that input, and not to the program. */
#ifndef FRAGTUNE_TUNER_TUNE_VARIATION_H
#define FRAGTUNE_TUNER_TUNE_VARIATION_H

#include "analyzer/graph/graph.h"

typedef enum {
    FT_VARIATION_NONE,
    FT_VARIATION_HALVED,
    FT_VARIATION_DOUBLED,
    /* Each rank's work starts half the ranks further on, and takes from half its time on the first
     * rank to one and a half times on the last. So an even load becomes uneven too. */
    FT_VARIATION_ELSEWHERE,
    FT_VARIATION_COUNT
} ft_variation;

/* "recorded", "halved", "doubled" and "elsewhere", as in JSON. */
extern const char *const ft_variation_names[FT_VARIATION_COUNT];

/* For any variation but FT_VARIATION_NONE. The varied graph borrows most of the recorded one.
 * Returns -1 when out of memory. Free it with ft_variation_free, even then. */
int ft_variation_create(const ft_graph *recorded, ft_variation variation, ft_graph *varied);
void ft_variation_free(ft_graph *varied);

#endif

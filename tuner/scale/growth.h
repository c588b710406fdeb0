/* How a time grows with the ranks: a sum of simple terms, none of them negative. A few measurements
 * fit many such laws, so all are kept, each with its likelihood. */
#ifndef FT_TUNER_SCALE_GROWTH_H
#define FT_TUNER_SCALE_GROWTH_H

#include <stddef.h>

#include "common/random.h"

typedef enum ft_growth_term {
    FT_TERM_DIVIDED, /* 1/p: a volume */
    FT_TERM_SURFACE, /* p^(-2/3) */
    FT_TERM_EDGE,    /* p^(-1/2): the surface of a plane's part */
    FT_TERM_CONSTANT,
    FT_TERM_IDLE,   /* 1 - 1/p: the waiting for one rank's work */
    FT_TERM_TREE,   /* log p */
    FT_TERM_ROOT,   /* p^(1/2) - 1 */
    FT_TERM_LINEAR, /* p - 1 */
    FT_TERM_SQUARE, /* p^2 - 1: one rank's work on all pairs */
    FT_GROWTH_TERMS
} ft_growth_term;

enum {
    FT_MOST_RUNS = 64,
    FT_GROWTH_LAWS = 1 << FT_GROWTH_TERMS
};

typedef struct ft_growth_law {
    double factors_s[FT_GROWTH_TERMS];
} ft_growth_law;

typedef struct ft_growth_point {
    double ranks;
    double time_s;
    double doubt_s; /* the least deviation to be expected of the measurement; above 0 */
} ft_growth_point;

typedef struct ft_growth_fit {
    ft_growth_law laws[FT_GROWTH_LAWS];
    double weights[FT_GROWTH_LAWS]; /* they add up to 1 */
    size_t count;                   /* at least 1 */
    size_t best;
} ft_growth_fit;

/* At most FT_MOST_RUNS points, on three rank counts or more. The laws have only the first
 * `terms`. */
void ft_growth_fit_points(ft_growth_fit *fit, const ft_growth_point *points, size_t count,
                          ft_growth_term terms);

const ft_growth_law *ft_growth_draw(const ft_growth_fit *fit, ft_random *random);

double ft_growth_at(const ft_growth_law *law, double ranks);
void ft_growth_add(ft_growth_law *sum, const ft_growth_law *law);

/* "1/p + log p": the terms that make up a twentieth or more on that many ranks. Returns `text`. */
const char *ft_growth_describe(const ft_growth_law *law, double ranks, char *text, size_t size);

#endif

/* A program's time on rank counts that were never run. Its time is taken apart into the heaviest
 * groups, the other work, imbalance and communication, and a law of growth is fitted to each. */
#ifndef FT_TUNER_SCALE_SCALING_H
#define FT_TUNER_SCALE_SCALING_H

#include "common/bounds.h"
#include "tuner/scale/growth.h"
#include "tuner/scale/runs.h"

enum {
    FT_MOST_FITTED_GROUPS = 8,
    FT_MOST_SCALING_PARTS = FT_MOST_FITTED_GROUPS + 3,
    FT_SCALING_DRAWS = 201,
    FT_FARTHEST_FACTOR = 32
};

typedef enum ft_scaling_kind {
    FT_SCALING_STRONG, /* the same problem on every count */
    FT_SCALING_WEAK,   /* the problem grows with the ranks */
    FT_SCALING_UNKNOWN
} ft_scaling_kind;

typedef struct ft_scaling_part {
    const char *name;
    const char *location;
    ft_growth_law law; /* the likeliest, for the mean rank */
} ft_scaling_part;

typedef struct ft_scaling {
    ft_scaling_runs runs;
    ft_scaling_kind kind;
    ft_scaling_part parts[FT_MOST_SCALING_PARTS];
    size_t part_count;
    ft_growth_law sent_bytes; /* by the mean rank */

    /* Private. Laws of the whole time, drawn for the measurements as they are, and with noise. */
    ft_growth_law draws[FT_SCALING_DRAWS];
    ft_growth_law noisy_draws[FT_SCALING_DRAWS];
    double misfit;      /* relative, of the run that is fitted worst */
    bool outgrows_laws; /* a large part grows faster than any of them */
} ft_scaling;

typedef struct ft_scaling_forecast {
    int ranks;
    double elapsed_s; /* these four are NAN if there is a refusal */
    double low_s;
    double high_s;
    double efficiency;   /* against the smallest run */
    const char *refusal; /* a static phrase, or NULL */
} ft_scaling_forecast;

/* With FT_SCALING_UNKNOWN, the kind is told from the work. NULL on failure. */
ft_scaling *ft_scaling_fit(const char *const *paths, size_t count, ft_scaling_kind kind,
                           const ft_warnings *warnings, ft_error *error);
void ft_scaling_free(ft_scaling *scaling); /* accepts NULL */

ft_scaling_forecast ft_scaling_predict(const ft_scaling *scaling, int ranks);
double ft_scaling_efficiency(const ft_scaling *scaling, int ranks, double elapsed_s);

/* Of the forecasts and the recorded counts: the largest gain at a good efficiency. */
int ft_scaling_recommend(const ft_scaling *scaling, const ft_scaling_forecast *forecasts,
                         size_t count);

/* The function, or without samples the group, that loses most time against perfect scaling on that
 * many ranks; communication if that loses more. Its law is for its heaviest rank. The name is NULL
 * if nothing loses a twentieth. */
ft_scaling_part ft_scaling_limiter(const ft_scaling *scaling, int ranks);

#endif

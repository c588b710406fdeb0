/* Finds the balancer's best settings for a study by replaying it: a grid first, then a local
 * search from the safest cell, then the finalists again under fresh timing noise.
 * It is deterministic, prints nothing, and may be called from any thread. */
#ifndef FRAGTUNE_TUNER_TUNE_TUNE_H
#define FRAGTUNE_TUNER_TUNE_TUNE_H

#include "tuner/replay/study.h"
#include "tuner/tune/landscape.h"

#include <stdatomic.h>

/* Called after each step, on one of the tuner's threads, but never on two at once. The landscape
 * holds the cells done so far, and is on loan for the call. */
typedef void (*ft_tune_observer)(void *context, const ft_landscape *landscape, double share_done);

/* Zero is the default of each field. */
typedef struct {
    int ranks;   /* 0: the recording's or, if that is 1, the count that predict recommends */
    int workers; /* 0: the recording's */
    ft_tune_observer observer;
    void *context;
    const atomic_bool *cancel; /* once it is true, ft_tune() fails within moments */
} ft_tune_request;

typedef struct {
    ft_settings settings;
    double elapsed_s; /* the mean over the seeds */
    double spread_s;  /* their standard deviation */
    double migrations;
} ft_candidate;

typedef enum {
    FT_TUNE_TUNED,         /* the best settings beat the defaults */
    FT_TUNE_DEFAULTS,      /* balancing pays, and the defaults are as good as any */
    FT_TUNE_ONE_RANK,      /* from here on: balancing cannot pay, and why */
    FT_TUNE_EVEN,          /* the load is even already */
    FT_TUNE_PROGRAM,       /* the time goes outside the fragments */
    FT_TUNE_CRITICAL_PATH, /* a chain of fragments sets the time */
    FT_TUNE_PINNED,        /* the work may not move */
    FT_TUNE_TRANSFER,      /* moving a fragment costs about as much as running it */
    FT_TUNE_GRAIN          /* fragments are too few, or phases too short */
} ft_tune_verdict;

enum {
    FT_TUNE_MAX_FINALISTS = 5
};

typedef struct {
    int ranks;
    ft_landscape landscape;
    ft_candidate baseline;   /* the default settings */
    ft_candidate unbalanced; /* FRAGTUNE_BALANCER=none */
    ft_candidate best;       /* the baseline, unless something beats it clearly */
    ft_candidate finalists[FT_TUNE_MAX_FINALISTS]; /* best first; the baseline is not one */
    size_t finalist_count;
    ft_tune_verdict verdict;
    double bound_s; /* no settings can beat this */
    size_t replays;
} ft_tuning;

/* The result owns no memory. */
int ft_tune(const ft_study *study, const ft_tune_request *request, ft_tuning *tuning,
            ft_error *error);

/* Whether two settings agree in all that is tuned. */
bool ft_tune_same_settings(const ft_settings *a, const ft_settings *b);

/* One word for JSON, such as "tuned" or "critical_path". */
const char *ft_tune_verdict_name(ft_tune_verdict verdict);

enum {
    FT_TUNE_TEXT_CAPACITY = 400
};

/* The verdict in a sentence or two, with its figures. Returns `text`. */
const char *ft_tuning_describe(const ft_tuning *tuning, char text[FT_TUNE_TEXT_CAPACITY]);

/* Writes a settings file under a temporary name, then renames it. `comment`, one line, may be
 * NULL. */
int ft_tune_save(const ft_settings *settings, const char *comment, const char *path,
                 ft_error *error);

#endif

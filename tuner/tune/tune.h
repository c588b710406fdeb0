/* Finds settings that beat `auto` on one or more recordings of a program, by replaying them: the
 * size of a map's batches, a grid of the two parameters, a local search from the safest cell, and
 * then the finalists again, under fresh timing noise and on varied loads.
 * It is deterministic, prints nothing, and may be called from any thread. */
#ifndef FRAGTUNE_TUNER_TUNE_TUNE_H
#define FRAGTUNE_TUNER_TUNE_TUNE_H

#include "tuner/replay/study.h"
#include "tuner/tune/landscape.h"
#include "tuner/tune/variation.h"

#include <stdatomic.h>

/* Called after each step, on one of the tuner's threads, but never on two at once. The landscape
 * holds the cells done so far, and is on loan for the call. */
typedef void (*ft_tune_observer)(void *context, const ft_landscape *landscape, double share_done);

enum {
    FT_TUNE_MOST_RECORDINGS = 16,
    FT_TUNE_MOST_SHAPES = 12,
    FT_TUNE_MAX_FINALISTS = 9
};

/* Zero is the default of each field. */
typedef struct {
    int ranks;   /* 0: each recording's or, if that is 1, the count that predict recommends */
    int workers; /* 0: the first recording's */
    int cores;   /* to divide into ranks and workers; `workers` is then the most that a rank gets */
    bool will_verify; /* then every finalist is tried on varied loads, as any may win a real run */
    ft_tune_observer observer;
    void *context;
    const atomic_bool *cancel; /* once it is true, ft_tune() fails within moments */
} ft_tune_request;

/* The input on which some settings do worst, beside `auto`. */
typedef struct {
    double time_ratio; /* their time over that of `auto`; 0 if they were too slow to be tried */
    size_t recording;
    ft_variation variation;
} ft_worst_case;

typedef struct {
    ft_settings settings;
    double elapsed_s; /* the mean over the seeds, and the geometric mean over the recordings */
    double spread_s;  /* the standard deviation over the seeds */
    double migrations;
    double each_s[FT_TUNE_MOST_RECORDINGS];
    ft_worst_case worst;
} ft_candidate;

/* One way to use the cores, under `auto`. */
typedef struct {
    int ranks;
    int workers;
    double elapsed_s;
} ft_tune_shape;

typedef enum {
    FT_TUNE_TUNED,         /* the best settings beat `auto` */
    FT_TUNE_DEFAULTS,      /* balancing pays, and `auto` is as good as any settings */
    FT_TUNE_ONE_RANK,      /* from here on: balancing cannot pay, and why */
    FT_TUNE_EVEN,          /* the load is even already */
    FT_TUNE_PROGRAM,       /* the time goes outside the fragments */
    FT_TUNE_CRITICAL_PATH, /* a chain of fragments sets the time */
    FT_TUNE_PINNED,        /* the work may not move */
    FT_TUNE_TRANSFER,      /* moving a fragment costs about as much as running it */
    FT_TUNE_GRAIN          /* fragments are too few, or phases too short */
} ft_tune_verdict;

typedef struct {
    int ranks;           /* of the first recording's replays */
    bool states_workers; /* a rank had several in the recording, or is to have several */
    int each_ranks[FT_TUNE_MOST_RECORDINGS];
    size_t recording_count;
    ft_tune_shape shapes[FT_TUNE_MOST_SHAPES]; /* only if the request gave cores */
    size_t shape_count;
    ft_landscape landscape;
    ft_candidate baseline;   /* the default settings, `auto` */
    ft_candidate study;      /* the LuNA study's 5 s and 0.5 */
    ft_candidate unbalanced; /* FRAGTUNE_BALANCER=none */
    ft_candidate best;       /* the baseline, unless something beats it clearly and safely */
    ft_candidate finalists[FT_TUNE_MAX_FINALISTS]; /* best first; the baseline is not one */
    size_t finalist_count;
    ft_tune_verdict verdict;
    double bound_s; /* no settings can beat this */
    size_t replays;
} ft_tuning;

/* The studies are recordings of one program. The result owns no memory. */
int ft_tune(const ft_study *studies, size_t study_count, const ft_tune_request *request,
            ft_tuning *tuning, ft_error *error);

/* Whether two settings agree in all that is tuned. */
bool ft_tune_same_settings(const ft_settings *a, const ft_settings *b);

/* False if the finalist lost to `auto` on a recording or a variation of one. */
bool ft_tune_is_safe(const ft_candidate *finalist);

/* One word for JSON, such as "tuned" or "critical_path". */
const char *ft_tune_verdict_name(ft_tune_verdict verdict);

enum {
    FT_TUNE_TEXT_CAPACITY = 400
};

/* The verdict in a sentence or two, with its figures. Returns `text`. */
const char *ft_tuning_describe(const ft_tuning *tuning, char text[FT_TUNE_TEXT_CAPACITY]);

/* "central, refine, threshold 5 s, ratio auto". */
typedef struct {
    char text[224];
} ft_settings_phrase;

ft_settings_phrase ft_describe_settings(const ft_settings *settings);

/* "halved", "run 2, doubled" and the like. */
ft_formatted ft_worst_case_text(const ft_tuning *tuning, const ft_worst_case *worst);

/* Whether a settings file, or a run that checks one, needs to state this setting. */
bool ft_tune_states(const ft_tuning *tuning, const ft_settings *settings, ft_setting_id id);

/* Writes a settings file under a temporary name, then renames it. `comment`, one line, may be
 * NULL. */
int ft_tune_save(const ft_tuning *tuning, const ft_settings *settings, const char *comment,
                 const char *path, ft_error *error);

#endif

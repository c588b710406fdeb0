/* The machine that a replay runs on: its network, and what the runtime's own work costs there.
 * Each figure knows where it came from, so that a prediction can say what it rests on. */
#ifndef FRAGTUNE_TUNER_REPLAY_ENGINE_MODEL_H
#define FRAGTUNE_TUNER_REPLAY_ENGINE_MODEL_H

#include "common/error.h"
#include "common/units.h"

typedef enum {
    FT_SOURCE_DEFAULT,
    FT_SOURCE_INFERRED, /* from other figures */
    FT_SOURCE_RECORDING,
    FT_SOURCE_CALIBRATION,
    FT_SOURCE_FLAG
} ft_source;

typedef enum {
    FT_LINKS_SHARED,   /* one link carries everything */
    FT_LINKS_PER_RANK, /* each rank has one link out and one in */
    FT_LINKS_MEMORY    /* shared memory: the receiver copies */
} ft_links;

typedef enum {
    FT_FIGURE_LATENCY,       /* seconds, one way */
    FT_FIGURE_BANDWIDTH,     /* bytes per second */
    FT_FIGURE_LINKS,         /* an ft_links */
    FT_FIGURE_HELPER,        /* 1: a helper thread serves messages during long fragments */
    FT_FIGURE_FRAGMENT_COST, /* seconds of a worker's time between two fragments */
    FT_FIGURE_MESSAGE_COST,  /* seconds to send a message, and again to receive it */
    FT_FIGURE_PLAN_COST,     /* the coordinator's seconds for each step of a plan */
    FT_FIGURE_COPY_RATE,     /* bytes per second into fresh memory */
    FT_FIGURE_SHARED_CORES,  /* that the ranks queue for; 0: each worker has its own */
    FT_FIGURE_LIMIT
} ft_figure;

typedef struct {
    const char *key; /* in JSON and in calibration files */
    const char *label;
    double fallback;
    double least;
    double most;
    ft_formatted (*format)(double value); /* NULL for a choice */
    const char *const *choices;           /* ends with NULL */
} ft_figure_info;

extern const ft_figure_info ft_figures[FT_FIGURE_LIMIT];

/* Start from ft_model_default(). */
typedef struct {
    double values[FT_FIGURE_LIMIT];
    ft_source sources[FT_FIGURE_LIMIT];
} ft_model;

/* Ranks on one host, talking through shared memory. */
ft_model ft_model_default(void);

/* A value outside the figure's range is moved to its edge. */
void ft_model_set(ft_model *model, ft_figure figure, double value, ft_source source);

/* Changes the kind of link. What was measured of messages through memory does not hold for a
 * network, and is left for ft_model_infer to replace. */
void ft_model_set_links(ft_model *model, ft_links links, ft_source source);

/* Derives what nobody has measured or stated from what somebody has. `hosts` is how many machines
 * the measurements spanned. */
void ft_model_infer(ft_model *model, unsigned hosts);

static inline ft_links ft_model_links(const ft_model *model)
{
    return (ft_links)model->values[FT_FIGURE_LINKS];
}

/* The cores that so many ranks compete for, or 0. Far more ranks than a host could hold are taken
 * to be meant for a cluster. */
int ft_model_shared_cores(const ft_model *model, unsigned ranks);

/* The same machine with each cost at the dear end of what its source allows, for the upper end of
 * a prediction. Ranks that share cores also queue for them. */
ft_model ft_model_at_worst(const ft_model *model, unsigned ranks);

/* A figure with its unit, or a choice's word. */
ft_formatted ft_model_text(const ft_model *model, ft_figure figure);

/* "default", "inferred", "recording", "calibration" or "flag". */
const char *ft_source_name(ft_source source);

/* Each figure's {value, source} by key. */
struct json_object *ft_model_json(const ft_model *model);

/* Calibration files hold KEY=value lines. Saving leaves out the figures that are defaults, and
 * reading changes only those that the file names. */
int ft_model_save(const ft_model *model, const char *path, ft_error *error);
int ft_model_read(ft_model *model, const char *path, ft_error *error);

#endif

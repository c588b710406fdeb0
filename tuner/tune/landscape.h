/* The predicted time over a grid of thresholds and ratios, for each plan. A landscape is a plain
 * value: copy it freely. ft_tune() fills one in, cell by cell. */
#ifndef FRAGTUNE_TUNER_TUNE_LANDSCAPE_H
#define FRAGTUNE_TUNER_TUNE_LANDSCAPE_H

#include "analyzer/graph/graph.h"
#include "common/settings.h"

#include <stddef.h>

enum {
    FT_LANDSCAPE_PLANS = 2, /* indexed by ft_settings.plan */
    FT_LANDSCAPE_THRESHOLDS = 8,
    FT_LANDSCAPE_RATIOS = 7,
    FT_LANDSCAPE_CELLS = FT_LANDSCAPE_PLANS * FT_LANDSCAPE_THRESHOLDS * FT_LANDSCAPE_RATIOS
};

typedef struct {
    size_t plan;
    size_t threshold;
    size_t ratio;
} ft_landscape_index;

typedef struct {
    bool done;
    double elapsed_s; /* means over the seeds of timing noise */
    double migrations;
    bool interpolated; /* for a large graph, only every other row and column is replayed */
} ft_landscape_cell;

typedef struct {
    ft_settings base; /* what the cells share: the balancer, the workers and the batch size */
    double thresholds_s[FT_LANDSCAPE_THRESHOLDS]; /* rising from 0, to above any phase's work */
    double ratios[FT_LANDSCAPE_RATIOS];           /* rising */
    ft_landscape_cell cells[FT_LANDSCAPE_PLANS][FT_LANDSCAPE_THRESHOLDS][FT_LANDSCAPE_RATIOS];
} ft_landscape;

/* Scales the axes to the graph, and leaves every cell to be done. */
void ft_landscape_init(ft_landscape *landscape, const ft_graph *graph, const ft_settings *base);

/* The settings that a cell stands for. */
ft_settings ft_landscape_settings(const ft_landscape *landscape, ft_landscape_index place);

/* The settings at fractional indices of the two axes, rounded to two digits. */
ft_settings ft_landscape_between(const ft_landscape *landscape, size_t plan, double threshold,
                                 double ratio);

/* The place of each cell below FT_LANDSCAPE_CELLS, plan by plan. */
ft_landscape_index ft_landscape_place(size_t cell);

/* Whether the cell is on the coarse grid: every other row and column, and the last. */
bool ft_landscape_is_coarse(ft_landscape_index place);

/* Fills in the other cells from the coarse grid's, which must be done. */
void ft_landscape_interpolate(ft_landscape *landscape);

/* Whether the settings have a place on the grid: `auto` and the other balancers have none. */
bool ft_landscape_holds(const ft_landscape *landscape, const ft_settings *settings);

/* The cell nearest to some settings, for marking the current and the best point. */
ft_landscape_index ft_landscape_nearest(const ft_landscape *landscape, const ft_settings *settings);

/* The replayed cell of a plan that is fast itself and has the fastest surroundings, so that a run
 * which differs a little from the recording still does well. All the plan's cells must be done. */
ft_landscape_index ft_landscape_safest(const ft_landscape *landscape, size_t plan);

static inline const ft_landscape_cell *ft_landscape_at(const ft_landscape *landscape,
                                                       ft_landscape_index place)
{
    return &landscape->cells[place.plan][place.threshold][place.ratio];
}

#endif

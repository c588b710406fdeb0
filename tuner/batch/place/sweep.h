/*
 * Speedup against the number of nodes: for the paper's eight ways to split a job over equal links,
 * and for the best placement on the user's own sites. Each is worked out twice, with the pair
 * volume fixed and with it divided by the number of nodes.
 */
#ifndef FRAGTUNE_TUNER_BATCH_PLACE_SWEEP_H
#define FRAGTUNE_TUNER_BATCH_PLACE_SWEEP_H

#include <json-c/json.h>
#include <stdio.h>

#include "tuner/batch/place/model.h"

enum {
    FT_SWEEP_MOST_POINTS = 64,
    FT_SWEEP_CURVES = 9, /* the last is for the user's sites */
    FT_SWEEP_VOLUMES = 2 /* fixed, then divided */
};

typedef struct ft_sweep_curve {
    const char *split;
    ft_topology topology;
    double factor; /* exchange = factor x nodes^2 x volume / bandwidth; NAN for the user's sites */
    double speedups[FT_SWEEP_VOLUMES][FT_SWEEP_MOST_POINTS]; /* NAN where the job does not fit */
} ft_sweep_curve;

typedef struct ft_sweep {
    double bandwidth_bytes_per_s; /* of the equal links: the slowest of the sites' */
    int nodes[FT_SWEEP_MOST_POINTS];
    size_t point_count;
    ft_sweep_curve curves[FT_SWEEP_CURVES];
    bool exact; /* all searches for the last curve were */
} ft_sweep;

int ft_sweep_compute(ft_sweep *sweep, const ft_place_request *request, double serial_s,
                     ft_error *error);

void ft_sweep_print(FILE *stream, const ft_sweep *sweep);
void ft_sweep_draw_svg(FILE *stream, const ft_sweep *sweep);

/* NULL when out of memory. */
json_object *ft_sweep_json(const ft_sweep *sweep);

#endif

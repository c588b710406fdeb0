/* One self-contained HTML page about a profile. It has no script and fetches nothing. */
#ifndef FRAGTUNE_ANALYZER_EXPORT_PAGE_H
#define FRAGTUNE_ANALYZER_EXPORT_PAGE_H

#include <stdio.h>

#include "analyzer/export/selection.h"
#include "common/array.h"

enum {
    FT_PAGE_CURVES = 4,
    FT_PAGE_MOST_TICKS = 16,
    FT_PAGE_CAPTION_BYTES = 1024
};

typedef struct ft_page_scaling_point {
    int ranks;
    double elapsed_s[FT_PAGE_CURVES];
    double speedup[FT_PAGE_CURVES];
} ft_page_scaling_point;

typedef struct ft_page_scaling {
    const char *curve_names[FT_PAGE_CURVES]; /* the last curve is the bound */
    FT_ARRAY(ft_page_scaling_point) points;  /* by rising ranks */
    char caption[FT_PAGE_CAPTION_BYTES];
} ft_page_scaling;

typedef struct ft_page_cell {
    size_t threshold;
    size_t ratio;
} ft_page_cell;

typedef struct ft_page_landscape {
    size_t threshold_count;
    size_t ratio_count;
    double thresholds_s[FT_PAGE_MOST_TICKS];
    double ratios[FT_PAGE_MOST_TICKS];
    double elapsed_s[FT_PAGE_MOST_TICKS][FT_PAGE_MOST_TICKS]; /* by threshold, then ratio */
    ft_page_cell recorded;
    ft_page_cell best;
    char caption[FT_PAGE_CAPTION_BYTES];
} ft_page_landscape;

/* What the tuner predicts for a graph. The analyzer knows no tuner, so the caller supplies it. */
typedef struct ft_page_forecasts {
    ft_page_scaling scaling;
    ft_page_landscape landscape;
} ft_page_forecasts;

/* `forecasts` is NULL where there are none. The caller checks the stream for write errors. */
int ft_export_html(FILE *stream, const ft_selection *selection, const ft_page_forecasts *forecasts,
                   ft_error *error);

#endif

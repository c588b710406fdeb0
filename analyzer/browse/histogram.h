/* The durations of a group's fragments, on a logarithmic scale, in as few bars as a picture has. */
#ifndef FRAGTUNE_ANALYZER_BROWSE_HISTOGRAM_H
#define FRAGTUNE_ANALYZER_BROWSE_HISTOGRAM_H

#include "analyzer/browse/browser.h"

enum {
    FT_HISTOGRAM_MAX_BARS = 32
};

typedef struct ft_histogram_bar {
    double from_s;
    double to_s;
    uint64_t fragments;
} ft_histogram_bar;

/* Each bar starts where the one before it ends, and holds whole bins of the profile. */
typedef struct ft_histogram {
    ft_histogram_bar bars[FT_HISTOGRAM_MAX_BARS];
    size_t count;
    uint64_t tallest;
    uint64_t fragments; /* fewer than the group has, if a trace reached its size limit */
} ft_histogram;

int ft_histogram_read(const ft_browser *browser, const ft_summary_group *group, size_t most_bars,
                      ft_histogram *histogram, ft_error *error);

#endif

/* The balancer's record in a window of time: the ranks' reported loads, and its decisions. */
#ifndef FRAGTUNE_ANALYZER_BROWSE_BALANCING_H
#define FRAGTUNE_ANALYZER_BROWSE_BALANCING_H

#include "analyzer/browse/browser.h"

typedef struct ft_decision_tally {
    bool moved;
    bool refused;
} ft_decision_tally;

typedef struct ft_load_chart {
    ft_rank_rows rows;
    ft_time_columns columns;
    /* rows x columns: the highest load that a rank of the row had, by its latest report. */
    float *loads_s;
    double high_s; /* a scale that outliers do not flatten: 95% of the loads are no higher */
    ft_decision_tally *decisions; /* one per column */
} ft_load_chart;

/* What auto stood for at that time; NULL if the threshold was set, or before the first phase. */
const ft_logged_parameters *ft_parameters_at(const ft_browser *browser, int64_t time_ns);

/* On failure there is nothing to free. */
int ft_load_chart_compute(const ft_browser *browser, const ft_rank_rows *rows,
                          const ft_time_columns *columns, ft_load_chart *chart, ft_error *error);
void ft_load_chart_free(ft_load_chart *chart);

#endif

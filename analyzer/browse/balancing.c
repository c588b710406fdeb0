#include "analyzer/browse/balancing.h"

#include "common/statistics.h"

/* A load holds from its report until `until_ns`, and shows however short that is. */
static void paint_load(ft_load_chart *chart, const ft_rank_rows *rows,
                       const ft_time_columns *columns, const ft_logged_load *load, int64_t until_ns)
{
    float *row = &chart->loads_s[(size_t)ft_row_of_rank(rows, load->rank) * columns->count];
    ft_column_range touched =
        ft_columns_touched(columns, load->time_ns, FT_MAX(until_ns, load->time_ns + 1));
    for (uint32_t column = touched.first; column < touched.end; column++) {
        row[column] = FT_MAX(row[column], load->load_s);
    }
}

static int paint_loads(const ft_browser *browser, const ft_rank_rows *rows,
                       const ft_time_columns *columns, ft_load_chart *chart)
{
    const ft_logged_load **latest = calloc(browser->run->ranks, sizeof(const ft_logged_load *));
    if (!latest) {
        return -1;
    }
    for (size_t i = 0; i < browser->loads.count; i++) {
        const ft_logged_load *load = &browser->loads.items[i];
        if (!ft_rank_rows_hold(rows, load->rank)) {
            continue;
        }
        if (latest[load->rank]) {
            paint_load(chart, rows, columns, latest[load->rank], load->time_ns);
        }
        latest[load->rank] = load;
    }
    for (uint32_t rank = rows->first; rank < rows->end; rank++) {
        if (latest[rank]) {
            paint_load(chart, rows, columns, latest[rank], browser->run->elapsed_ns);
        }
    }
    free((void *)latest);
    /* A gap has no reports, and the last one before it says nothing of that time. */
    for (uint32_t column = 0; column < columns->count; column++) {
        const int64_t from_ns = ft_column_start_ns(columns, column);
        const bool is_gap = ft_browser_has_only_sums(browser, from_ns) &&
                            ft_browser_has_only_sums(browser, from_ns + columns->width_ns);
        for (size_t row = 0; is_gap && row < rows->count; row++) {
            chart->loads_s[row * columns->count + column] = 0;
        }
    }
    return 0;
}

static int find_scale(ft_load_chart *chart, size_t cell_count)
{
    double *loads_s = malloc((cell_count + 1) * sizeof *loads_s);
    if (!loads_s) {
        return -1;
    }
    size_t count = 0;
    for (size_t i = 0; i < cell_count; i++) {
        if (chart->loads_s[i] > 0) {
            loads_s[count++] = chart->loads_s[i];
        }
    }
    chart->high_s = ft_quantile(loads_s, count, 0.95);
    free(loads_s);
    return 0;
}

const ft_logged_parameters *ft_parameters_at(const ft_browser *browser, int64_t time_ns)
{
    size_t count = 0;
    for (size_t end = browser->parameters.count; count < end;) {
        size_t middle = count + (end - count) / 2;
        if (browser->parameters.items[middle].time_ns <= time_ns) {
            count = middle + 1;
        } else {
            end = middle;
        }
    }
    return count > 0 ? &browser->parameters.items[count - 1] : NULL;
}

int ft_load_chart_compute(const ft_browser *browser, const ft_rank_rows *rows,
                          const ft_time_columns *columns, ft_load_chart *chart, ft_error *error)
{
    *chart = (ft_load_chart){
        .rows = *rows,
        .columns = *columns,
        .loads_s = calloc((size_t)rows->count * columns->count + 1, sizeof *chart->loads_s),
        .decisions = calloc((size_t)columns->count + 1, sizeof *chart->decisions)};
    if (!chart->loads_s || !chart->decisions || paint_loads(browser, rows, columns, chart) != 0 ||
        find_scale(chart, (size_t)rows->count * columns->count) != 0) {
        ft_load_chart_free(chart);
        return ft_fail_memory(error);
    }
    for (size_t i = 0; i < browser->decisions.count; i++) {
        const ft_logged_decision *decision = &browser->decisions.items[i];
        ft_column_range touched =
            ft_columns_touched(columns, decision->time_ns, decision->last_ns + 1);
        for (uint32_t column = touched.first; column < touched.end; column++) {
            chart->decisions[column].moved |= decision->moved;
            chart->decisions[column].refused |= !decision->moved;
        }
    }
    return 0;
}

void ft_load_chart_free(ft_load_chart *chart)
{
    free(chart->loads_s);
    free(chart->decisions);
    *chart = (ft_load_chart){0};
}

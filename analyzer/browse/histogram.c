#include "analyzer/browse/histogram.h"

#include <math.h>

#include "common/clock.h"

typedef FT_ARRAY(ft_histogram_bar) bin_list;

static int read_bins(const ft_browser *browser, uint32_t group, bin_list *bins, ft_error *error)
{
    ft_query query =
        ft_query_begin(browser->profile, "SELECT from_ns, to_ns, fragments FROM group_histograms"
                                         " WHERE group_id = ?1 ORDER BY from_ns");
    ft_query_bind(&query, 1, group);
    while (ft_query_next(&query)) {
        ft_histogram_bar bin = {.from_s = ft_seconds(ft_query_time(&query, 0)),
                                .to_s = ft_seconds(ft_query_time(&query, 1)),
                                .fragments = ft_query_count(&query, 2)};
        if (ft_array_push(bins, bin) != 0) {
            ft_query_out_of_memory(&query);
        }
    }
    return ft_query_end(&query, error);
}

static double position_of(double duration_s)
{
    return log(FT_MAX(duration_s, ft_seconds(1)));
}

/* Durations of nothing have no place on the scale, so it starts at the first bin above them. */
static double scale_start(const bin_list *bins)
{
    return position_of(bins->items[bins->count > 1 && bins->items[0].from_s == 0].from_s);
}

static void gather(const bin_list *bins, size_t most_bars, ft_histogram *histogram)
{
    const ft_histogram_bar *last = &bins->items[bins->count - 1];
    double start = scale_start(bins);
    double range = position_of(last->to_s) - start;
    double bin_width = position_of(last->to_s) - position_of(last->from_s);
    double spanned = bin_width > 0 ? round(range / bin_width) : 1;
    /* Bars that held unequal numbers of bins would show a comb that is not in the data. */
    double bins_per_bar = ceil(FT_MAX(spanned, 1) / (double)most_bars);
    size_t count = (size_t)ceil(FT_MAX(spanned, 1) / bins_per_bar);
    double bar_width = spanned > 0 ? range / spanned * bins_per_bar : 0;

    ft_histogram_bar *bars = histogram->bars;
    size_t next = 0;
    for (size_t bar = 0; bar < count; bar++) {
        double edge = start + bar_width * (double)(bar + 1);
        bars[bar].from_s = bar == 0 ? bins->items[0].from_s : bars[bar - 1].to_s;
        bars[bar].to_s = FT_MAX(exp(edge), bars[bar].from_s);
        for (; next < bins->count; next++) {
            const ft_histogram_bar *bin = &bins->items[next];
            if (bar + 1 < count && position_of(sqrt(bin->from_s * bin->to_s)) > edge) {
                bars[bar].to_s = FT_MIN(bars[bar].to_s, bin->from_s);
                break;
            }
            bars[bar].fragments += bin->fragments;
            bars[bar].to_s = FT_MAX(bars[bar].to_s, bin->to_s);
        }
        histogram->tallest = FT_MAX(histogram->tallest, bars[bar].fragments);
    }
    histogram->count = count;
}

int ft_histogram_read(const ft_browser *browser, const ft_summary_group *group, size_t most_bars,
                      ft_histogram *histogram, ft_error *error)
{
    *histogram = (ft_histogram){0};
    bin_list bins = {0};
    int status = read_bins(browser, group->id, &bins, error);
    if (status == 0 && bins.count > 0 && most_bars > 0) {
        gather(&bins, FT_MIN(most_bars, FT_HISTOGRAM_MAX_BARS), histogram);
        ft_histogram_bar *first = &histogram->bars[0];
        ft_histogram_bar *last = &histogram->bars[histogram->count - 1];
        first->from_s = FT_MAX(first->from_s, group->shortest_s);
        last->to_s = FT_MIN(last->to_s, group->longest_s);
    }
    ft_array_free(&bins);
    return status;
}

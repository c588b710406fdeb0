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

/* The middle of a bin, in doublings from one nanosecond. */
static double octave_of(const ft_histogram_bar *bin)
{
    return log2(FT_MAX((bin->from_s + bin->to_s) / 2 * FT_NS_PER_S, 1));
}

/* The profile has four bins to a doubling. Bars of unequal numbers of them would show a comb that
 * is not in the data, so a bar spans a quarter, a half or a whole number of doublings. */
static double bar_width(double first, double last, size_t most_bars)
{
    int quarters = 1;
    while (floor(last * 4 / quarters) - floor(first * 4 / quarters) >= (double)most_bars) {
        quarters += FT_MIN(quarters, 4);
    }
    return quarters / 4.0;
}

static void gather(const bin_list *bins, size_t most_bars, ft_histogram *histogram)
{
    /* Durations of nothing have no place on the scale, and join the first bar. */
    double first = octave_of(&bins->items[bins->count > 1 && bins->items[0].from_s == 0]);
    double last = FT_MAX(octave_of(&bins->items[bins->count - 1]), first);
    double width = bar_width(first, last, most_bars);
    histogram->count = (size_t)(floor(last / width) - floor(first / width)) + 1;

    size_t next = 0;
    for (size_t index = 0; index < histogram->count; index++) {
        ft_histogram_bar *bar = &histogram->bars[index];
        double edge = (floor(first / width) + (double)index + 1) * width;
        bar->from_s = index == 0 ? bins->items[0].from_s : bar[-1].to_s;
        bar->to_s = exp2(edge) / FT_NS_PER_S;
        for (; next < bins->count && octave_of(&bins->items[next]) < edge; next++) {
            bar->fragments += bins->items[next].fragments;
            bar->to_s = FT_MAX(bar->to_s, bins->items[next].to_s);
        }
        histogram->fragments += bar->fragments;
        histogram->tallest = FT_MAX(histogram->tallest, bar->fragments);
    }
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

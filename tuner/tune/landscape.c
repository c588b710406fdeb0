#include "tuner/tune/landscape.h"

#include "common/array.h"

#include <math.h>

/* Cells within this share of the fastest make up the good region. */
#define GOOD_MARGIN 0.015
/* Between equally fast places, this share of the time tips the choice to fewer migrations. */
#define MIGRATION_HANDICAP 0.003

enum {
    REACH = 2
}; /* how many cells away the surroundings count */

static const double RATIOS[FT_LANDSCAPE_RATIOS] = {0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.8};

/* Step 0 is 1, and the series goes ..., 0.5, 1, 2, 5, 10, ... */
static double round_number(double step)
{
    static const double mantissas[] = {1, 2, 5};
    double decade = floor(step / 3);
    double mantissa = mantissas[(int)(step - 3 * decade)];
    return decade < 0 ? mantissa / pow(10, -decade) : mantissa * pow(10, decade);
}

static double largest_phase_work_s(const ft_graph *graph)
{
    double largest_s = 0;
    for (uint32_t phase = 0; phase < graph->phase_count; phase++) {
        const uint32_t *members = graph->order + graph->phases[phase].first;
        double work_s = 0;
        for (uint32_t i = 0; i < graph->phases[phase].count; i++) {
            work_s += graph->fragments[members[i]].duration_s;
        }
        largest_s = fmax(largest_s, work_s);
    }
    return largest_s;
}

/* A threshold matters between the weight of one fragment and the work of a whole phase. */
void ft_landscape_init(ft_landscape *landscape, const ft_graph *graph, const ft_settings *base)
{
    *landscape = (ft_landscape){.base = *base};
    const int intervals = FT_LANDSCAPE_THRESHOLDS - 2;
    double high_s = fmin(fmax(largest_phase_work_s(graph), 1e-4), 1e8);
    double low_s = fmax(graph->work_s / FT_MAX(graph->fragment_count, 1U), high_s / 1e4);
    double last_step = floor(3 * log10(high_s));
    while (round_number(last_step) <= high_s) {
        last_step++;
    }
    double first_step = fmin(floor(3 * log10(low_s)), last_step - intervals);
    for (int i = 0; i <= intervals; i++) {
        landscape->thresholds_s[i + 1] =
            round_number(first_step + round((last_step - first_step) * i / intervals));
    }
    for (size_t i = 0; i < FT_LANDSCAPE_RATIOS; i++) {
        landscape->ratios[i] = RATIOS[i];
    }
}

ft_settings ft_landscape_settings(const ft_landscape *landscape, ft_landscape_index place)
{
    ft_settings settings = landscape->base;
    settings.plan = (ft_plan_kind)place.plan;
    settings.threshold_s = landscape->thresholds_s[place.threshold];
    settings.ratio = landscape->ratios[place.ratio];
    return settings;
}

/* Axes are geometric, but for the step up from 0. */
static double value_at(const double *axis, size_t count, double position)
{
    position = fmin(fmax(position, 0), (double)count - 1);
    size_t below = FT_MIN((size_t)position, count - 2);
    double share = position - (double)below;
    double value = axis[below] > 0 ? axis[below] * pow(axis[below + 1] / axis[below], share)
                                   : share * axis[below + 1];
    if (value <= 0) {
        return 0;
    }
    double digits = 1 - floor(log10(value));
    return digits > 0 ? round(value * pow(10, digits)) / pow(10, digits)
                      : round(value / pow(10, -digits)) * pow(10, -digits);
}

ft_settings ft_landscape_between(const ft_landscape *landscape, size_t plan, double threshold,
                                 double ratio)
{
    ft_settings settings = ft_landscape_settings(landscape, (ft_landscape_index){.plan = plan});
    settings.threshold_s = value_at(landscape->thresholds_s, FT_LANDSCAPE_THRESHOLDS, threshold);
    settings.ratio = value_at(landscape->ratios, FT_LANDSCAPE_RATIOS, ratio);
    return settings;
}

static size_t nearest_on(const double *axis, size_t count, double value)
{
    size_t index = 0;
    while (index + 1 < count &&
           value > (axis[index] > 0 ? sqrt(axis[index] * axis[index + 1]) : axis[index + 1] / 2)) {
        index++;
    }
    return index;
}

bool ft_landscape_holds(const ft_landscape *landscape, const ft_settings *settings)
{
    return settings->balancer == landscape->base.balancer &&
           !ft_settings_is_auto(settings, FT_SETTING_THRESHOLD) &&
           !ft_settings_is_auto(settings, FT_SETTING_RATIO);
}

ft_landscape_index ft_landscape_nearest(const ft_landscape *landscape, const ft_settings *settings)
{
    const ft_parameters in_force = ft_settings_in_force(settings);
    return (ft_landscape_index){
        settings->plan,
        nearest_on(landscape->thresholds_s, FT_LANDSCAPE_THRESHOLDS, in_force.threshold_s),
        nearest_on(landscape->ratios, FT_LANDSCAPE_RATIOS, in_force.ratio)};
}

ft_landscape_index ft_landscape_place(size_t cell)
{
    return (ft_landscape_index){cell / FT_LANDSCAPE_RATIOS / FT_LANDSCAPE_THRESHOLDS,
                                cell / FT_LANDSCAPE_RATIOS % FT_LANDSCAPE_THRESHOLDS,
                                cell % FT_LANDSCAPE_RATIOS};
}

static bool is_between(size_t index, size_t count)
{
    return index % 2 == 1 && index + 1 < count;
}

bool ft_landscape_is_coarse(ft_landscape_index place)
{
    return !is_between(place.threshold, FT_LANDSCAPE_THRESHOLDS) &&
           !is_between(place.ratio, FT_LANDSCAPE_RATIOS);
}

void ft_landscape_interpolate(ft_landscape *landscape)
{
    for (size_t i = 0; i < FT_LANDSCAPE_CELLS; i++) {
        const ft_landscape_index place = ft_landscape_place(i);
        size_t down = is_between(place.threshold, FT_LANDSCAPE_THRESHOLDS);
        size_t across = is_between(place.ratio, FT_LANDSCAPE_RATIOS);
        const ft_landscape_index corners[] = {
            {place.plan, place.threshold - down, place.ratio - across},
            {place.plan, place.threshold - down, place.ratio + across},
            {place.plan, place.threshold + down, place.ratio - across},
            {place.plan, place.threshold + down, place.ratio + across}};
        ft_landscape_cell mean = {.done = true, .interpolated = down || across};
        for (size_t corner = 0; corner < FT_COUNT_OF(corners); corner++) {
            mean.elapsed_s += ft_landscape_at(landscape, corners[corner])->elapsed_s / 4;
            mean.migrations += ft_landscape_at(landscape, corners[corner])->migrations / 4;
        }
        landscape->cells[place.plan][place.threshold][place.ratio] = mean;
    }
}

static size_t shifted(size_t index, int shift, size_t count)
{
    return (size_t)FT_MIN(FT_MAX((int)index + shift, 0), (int)count - 1);
}

/* The time around a place, weighted by nearness. Past an edge, the edge's cells go on. */
static double surrounding_s(const ft_landscape *landscape, ft_landscape_index centre)
{
    double sum_s = 0;
    double weights = 0;
    for (int down = -REACH; down <= REACH; down++) {
        for (int across = -REACH; across <= REACH; across++) {
            ft_landscape_index place = {centre.plan,
                                        shifted(centre.threshold, down, FT_LANDSCAPE_THRESHOLDS),
                                        shifted(centre.ratio, across, FT_LANDSCAPE_RATIOS)};
            double weight = pow(0.4, down * down + across * across);
            sum_s += weight * ft_landscape_at(landscape, place)->elapsed_s;
            weights += weight;
        }
    }
    return sum_s / weights;
}

ft_landscape_index ft_landscape_safest(const ft_landscape *landscape, size_t plan)
{
    const size_t plan_cells = FT_LANDSCAPE_CELLS / FT_LANDSCAPE_PLANS;
    const size_t first = plan * plan_cells;
    double fastest_s = INFINITY;
    double most_migrations = 1;
    for (size_t i = first; i < first + plan_cells; i++) {
        const ft_landscape_cell *cell = ft_landscape_at(landscape, ft_landscape_place(i));
        fastest_s = fmin(fastest_s, cell->elapsed_s);
        most_migrations = fmax(most_migrations, cell->migrations);
    }
    ft_landscape_index safest = ft_landscape_place(first);
    double least_score = INFINITY;
    for (size_t i = first; i < first + plan_cells; i++) {
        ft_landscape_index place = ft_landscape_place(i);
        const ft_landscape_cell *cell = ft_landscape_at(landscape, place);
        double score = surrounding_s(landscape, place) *
                       (1 + MIGRATION_HANDICAP * cell->migrations / most_migrations);
        if (!cell->interpolated && cell->elapsed_s <= fastest_s * (1 + GOOD_MARGIN) &&
            score < least_score) {
            safest = place;
            least_score = score;
        }
    }
    return safest;
}

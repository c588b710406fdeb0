#include "tuner/forecasts/forecasts.h"

#include <string.h>

#include "tuner/replay/predict.h"
#include "tuner/tune/tune.h"

_Static_assert(FT_PAGE_CURVES == FT_PREDICT_BALANCERS + 1, "a curve per balancer, and the bound");
_Static_assert((int)FT_LANDSCAPE_THRESHOLDS <= FT_PAGE_MOST_TICKS &&
                   (int)FT_LANDSCAPE_RATIOS <= FT_PAGE_MOST_TICKS,
               "the page has room for the landscape");

static ft_page_cell nearest_cell(const ft_landscape *landscape, const ft_settings *settings)
{
    ft_landscape_index place = ft_landscape_nearest(landscape, settings);
    return (ft_page_cell){place.threshold, place.ratio};
}

/* The page shows the plan that came out best. */
static void copy_landscape(ft_page_landscape *page, const ft_tuning *tuning,
                           const ft_settings *recorded)
{
    const ft_landscape *landscape = &tuning->landscape;
    ft_plan_kind plan = tuning->best.settings.plan;
    page->threshold_count = FT_LANDSCAPE_THRESHOLDS;
    page->ratio_count = FT_LANDSCAPE_RATIOS;
    memcpy(page->thresholds_s, landscape->thresholds_s, sizeof landscape->thresholds_s);
    memcpy(page->ratios, landscape->ratios, sizeof landscape->ratios);
    for (ft_landscape_index place = {.plan = plan}; place.threshold < page->threshold_count;
         place.threshold++) {
        for (place.ratio = 0; place.ratio < page->ratio_count; place.ratio++) {
            page->elapsed_s[place.threshold][place.ratio] =
                ft_landscape_at(landscape, place)->elapsed_s;
        }
    }
    page->best = nearest_cell(landscape, &tuning->best.settings);
    page->recorded = nearest_cell(landscape, recorded);
    char verdict[FT_TUNE_TEXT_CAPACITY];
    snprintf(page->caption, sizeof page->caption, "%s Shown: the %s plan on %d ranks.",
             ft_tuning_describe(tuning, verdict), ft_plan_name(plan), tuning->ranks);
}

static int copy_scaling(ft_page_scaling *page, const ft_predictions *predictions, ft_error *error)
{
    for (size_t i = 0; i < FT_PREDICT_BALANCERS; i++) {
        ft_balancer_kind balancer = ft_predict_balancers[i];
        page->curve_names[i] =
            balancer == FT_BALANCER_NONE ? "no balancing" : ft_balancer_name(balancer);
    }
    page->curve_names[FT_PREDICT_BALANCERS] = "upper bound";
    for (size_t row = 0; row < predictions->count; row++) {
        const ft_prediction *prediction = &predictions->rows[row];
        ft_page_scaling_point point = {.ranks = prediction->ranks};
        for (size_t i = 0; i < FT_PREDICT_BALANCERS; i++) {
            point.elapsed_s[i] = prediction->compared[i].replay.elapsed_s;
            point.speedup[i] = prediction->compared[i].speedup;
        }
        point.elapsed_s[FT_PREDICT_BALANCERS] = prediction->bound_s;
        point.speedup[FT_PREDICT_BALANCERS] = predictions->serial_s / prediction->bound_s;
        if (ft_array_push(&page->points, point) != 0) {
            return ft_fail_memory(error);
        }
    }
    snprintf(page->caption, sizeof page->caption,
             "Speedup over one worker, predicted by replay with the best settings below. The work "
             "and the critical path set the bound. "
             "Recommended number of ranks: %d.",
             predictions->rows[predictions->recommended].ranks);
    return 0;
}

static int forecast(const ft_study *study, ft_page_forecasts *forecasts, ft_error *error)
{
    ft_tuning tuning;
    if (ft_tune(study, 1, &(ft_tune_request){0}, &tuning, error) != 0) {
        return -1;
    }
    copy_landscape(&forecasts->landscape, &tuning, &study->graph.settings);
    const ft_predict_request request = {.settings = tuning.best.settings, .compare = true};
    ft_predictions predictions;
    if (ft_predict(study, &request, &predictions, error) != 0) {
        return -1;
    }
    int status = copy_scaling(&forecasts->scaling, &predictions, error);
    ft_predictions_free(&predictions);
    return status;
}

int ft_forecasts_compute(const ft_profile *profile, ft_page_forecasts *forecasts, ft_error *error)
{
    *forecasts = (ft_page_forecasts){0};
    ft_study study;
    if (ft_study_load(profile, &study, error) != 0) {
        return -1;
    }
    int status = forecast(&study, forecasts, error);
    ft_study_free(&study);
    return status;
}

void ft_forecasts_free(ft_page_forecasts *forecasts)
{
    ft_array_free(&forecasts->scaling.points);
}

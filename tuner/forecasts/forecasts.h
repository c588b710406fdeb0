/* Predicts and tunes a profile's graph for the plots of the HTML page. */
#ifndef FRAGTUNE_TUNER_FORECASTS_FORECASTS_H
#define FRAGTUNE_TUNER_FORECASTS_FORECASTS_H

#include "analyzer/export/page.h"

/* Free the result even on failure. */
int ft_forecasts_compute(const ft_profile *profile, ft_page_forecasts *forecasts, ft_error *error);
void ft_forecasts_free(ft_page_forecasts *forecasts);

#endif

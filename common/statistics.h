/* Summaries of samples. Each is 0 for a sample too small to have one. */
#ifndef FRAGTUNE_COMMON_STATISTICS_H
#define FRAGTUNE_COMMON_STATISTICS_H

#include <stddef.h>

double ft_mean(const double *values, size_t count);

/* The sample standard deviation (divided by count - 1). */
double ft_deviation(const double *values, size_t count);

/* The value at `fraction` (0 to 1) of the sample, interpolated. Sorts `values`. */
double ft_quantile(double *values, size_t count, double fraction);

/* Sorts `values`. */
double ft_median(double *values, size_t count);

/* max / mean - 1; 0 when there is no load. */
double ft_imbalance(const double *loads, size_t count);

#endif

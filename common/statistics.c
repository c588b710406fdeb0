#include "common/statistics.h"

#include <math.h>

#include "common/array.h"

double ft_mean(const double *values, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += values[i];
    }
    return count ? sum / (double)count : 0;
}

double ft_deviation(const double *values, size_t count)
{
    double mean = ft_mean(values, count);
    double squares = 0;
    for (size_t i = 0; i < count; i++) {
        squares += (values[i] - mean) * (values[i] - mean);
    }
    return count > 1 ? sqrt(squares / (double)(count - 1)) : 0;
}

static int compare_values(const void *left, const void *right)
{
    return FT_COMPARE(*(const double *)left, *(const double *)right);
}

double ft_quantile(double *values, size_t count, double fraction)
{
    if (count == 0) {
        return 0;
    }
    ft_sort(values, count, sizeof *values, compare_values);
    double position = fraction * (double)(count - 1);
    size_t below = (size_t)position;
    size_t above = FT_MIN(below + 1, count - 1);
    return values[below] + (values[above] - values[below]) * (position - (double)below);
}

double ft_median(double *values, size_t count)
{
    return ft_quantile(values, count, 0.5);
}

double ft_imbalance(const double *loads, size_t count)
{
    double most = 0;
    for (size_t i = 0; i < count; i++) {
        most = fmax(most, loads[i]);
    }
    double mean = ft_mean(loads, count);
    return mean > 0 ? fmax(most / mean - 1, 0) : 0;
}

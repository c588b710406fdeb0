#include "runtime/blocks/forecast.h"

#include <math.h>
#include <string.h>

#include "common/array.h"

static float median_of_three(const float *values)
{
    return FT_MAX(FT_MIN(values[0], values[1]), FT_MIN(FT_MAX(values[0], values[1]), values[2]));
}

static bool are_alike(float left, float right)
{
    return fabsf(left - right) <= 0.15F * FT_MAX(left, right);
}

/* The gentler of two slopes, or none if they disagree. So neither a jump nor noise is a trend. */
static float common_slope(float left, float right)
{
    return left * right <= 0 ? 0 : fabsf(left) < fabsf(right) ? left : right;
}

static void follow_medians(ft_block_forecast *forecast)
{
    const float *history = forecast->history;
    float latest = median_of_three(history);
    float earlier = median_of_three(history + 3);
    forecast->trend =
        forecast->steps < FT_BLOCK_HISTORY
            ? 0
            : common_slope(latest - earlier, earlier - median_of_three(history + 6)) / 3;
    /* A median stands for the middle of its three steps. */
    forecast->level = forecast->steps >= 6 && are_alike(latest, earlier)
                          ? (latest + earlier) / 2 + 2.5F * forecast->trend
                          : latest + forecast->trend;
}

/* A spike counts once it has come twice after the same gap, which lost time slices do not. */
static void follow_spikes(ft_block_forecast *forecast)
{
    float usual = median_of_three(forecast->history);
    float spike = forecast->history[0] - usual;
    uint32_t gap = forecast->steps - forecast->spike_step;
    if (spike > usual) {
        forecast->spike_per_step =
            gap == forecast->spike_gap ? FT_MIN(spike, forecast->spike) / (float)gap : 0;
        forecast->spike = spike;
        forecast->spike_gap = gap;
        forecast->spike_step = forecast->steps;
    } else if (gap > forecast->spike_gap) {
        forecast->spike_per_step = 0;
    }
}

void ft_block_observe(ft_block_forecast *forecast, double weight, bool is_exact)
{
    float *history = forecast->history;
    memmove(history + 1, history, sizeof forecast->history - sizeof *history);
    history[0] = (float)weight;
    forecast->steps++;
    if (forecast->steps < 3) {
        forecast->level = FT_MIN(history[0], history[forecast->steps - 1]);
    } else {
        follow_medians(forecast);
        follow_spikes(forecast);
    }
    if (is_exact) {
        forecast->level = history[0];
        forecast->spike_per_step = 0;
        forecast->surprise.expected = 0;
    }
    if (forecast->steps == forecast->arrival_step + 2) {
        forecast->surprise.seen =
            are_alike(history[0], history[1]) ? (history[0] + history[1]) / 2 : 0;
    }
}

double ft_block_expect(const ft_block_forecast *forecast, double steps_ahead)
{
    double level = FT_MAX(forecast->level, 0);
    double change = forecast->trend * steps_ahead;
    return level + FT_MAX(FT_MIN(change, 2 * level), -level) + forecast->spike_per_step;
}

static void scale(ft_block_forecast *forecast, float factor)
{
    for (int i = 0; i < FT_BLOCK_HISTORY; i++) {
        forecast->history[i] *= factor;
    }
    forecast->level *= factor;
    forecast->trend *= factor;
    forecast->spike *= factor;
    forecast->spike_per_step *= factor;
}

ft_block_forecast ft_block_inherit(const ft_block_forecast *replaced, double weight)
{
    ft_block_forecast forecast = *replaced;
    scale(&forecast, replaced->history[0] > 0 ? (float)weight / replaced->history[0] : 1);
    forecast.surprise = (ft_block_surprise){0};
    return forecast;
}

void ft_block_arrive(ft_block_forecast *forecast, int32_t from, double slowdown)
{
    const float *history = forecast->history;
    scale(forecast, (float)slowdown);
    bool is_steady = forecast->steps >= 3 && are_alike(history[0], history[1]) &&
                     are_alike(history[0], history[2]);
    forecast->surprise =
        (ft_block_surprise){is_steady ? forecast->level + 1.5F * forecast->trend : 0, 0, from};
    forecast->arrival_step = forecast->steps;
}

ft_block_surprise ft_block_take_surprise(ft_block_forecast *forecast)
{
    ft_block_surprise surprise = forecast->surprise;
    if (surprise.expected <= 0 || surprise.seen <= 0) {
        return (ft_block_surprise){0};
    }
    forecast->surprise = (ft_block_surprise){0};
    return surprise;
}

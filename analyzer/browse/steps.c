#include "analyzer/browse/steps.h"

#include <math.h>

#include "common/array.h"
#include "common/clock.h"

double ft_step_loss_s(const ft_summary_span *step)
{
    return FT_MAX(step->max_s - step->mean_s, 0);
}

int64_t ft_step_start_ns(const ft_summary_span *step)
{
    return llround(step->start_s * FT_NS_PER_S);
}

int64_t ft_step_end_ns(const ft_summary_span *step)
{
    return llround(step->end_s * FT_NS_PER_S);
}

const ft_summary_span *ft_step_at(const ft_summary *summary, int64_t time_ns)
{
    for (size_t i = 0; i < summary->step_count; i++) {
        const ft_summary_span *step = &summary->steps[i];
        if (time_ns < ft_step_end_ns(step)) {
            return time_ns >= ft_step_start_ns(step) ? step : NULL;
        }
    }
    return NULL;
}

const ft_summary_span *ft_span_numbered(const ft_summary_span *spans, size_t count, int64_t number)
{
    for (size_t i = 0; i < count; i++) {
        const ft_summary_span *step = &spans[i];
        if (number >= step->id && (uint64_t)number - (uint64_t)step->id < step->count) {
            return step;
        }
    }
    return NULL;
}

/* Equal losses are ordered by time, so that each step has its own place. */
static bool is_worse(const ft_summary_span *step, const ft_summary_span *other)
{
    double difference_s = ft_step_loss_s(step) - ft_step_loss_s(other);
    return difference_s > 0 || (difference_s == 0 && step < other);
}

const ft_summary_span *ft_step_next_worst(const ft_summary *summary, uint32_t rank,
                                          const ft_summary_span *previous)
{
    const ft_summary_span *worst = NULL;
    for (size_t i = 0; i < summary->step_count; i++) {
        const ft_summary_span *step = &summary->steps[i];
        if (!ft_summary_has_detail(summary, step->start_s, step->end_s)) {
            continue;
        }
        if (ft_step_loss_s(step) > 0 && (rank == FT_NONE || step->heaviest_rank == rank) &&
            (!previous || is_worse(previous, step)) && (!worst || is_worse(step, worst))) {
            worst = step;
        }
    }
    return worst;
}

void ft_steps_loss_shares(const ft_summary *summary, const ft_time_columns *columns, double *shares)
{
    for (uint32_t column = 0; column < columns->count; column++) {
        shares[column] = 0;
    }
    for (size_t i = 0; i < summary->step_count; i++) {
        const ft_summary_span *step = &summary->steps[i];
        int64_t from_ns = ft_step_start_ns(step);
        int64_t to_ns = ft_step_end_ns(step);
        ft_column_range touched = ft_columns_touched(columns, from_ns, to_ns);
        for (uint32_t column = touched.first; column < touched.end; column++) {
            double lost = FT_MIN(ft_step_loss_s(step) / ft_seconds(to_ns - from_ns), 1);
            shares[column] += lost * (double)ft_column_overlap_ns(columns, column, from_ns, to_ns) /
                              (double)columns->width_ns;
        }
    }
}

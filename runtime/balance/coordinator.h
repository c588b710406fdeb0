/* The central balancer's coordinator: it keeps a forecast of each rank's load, plans on the
 * forecasts, and gives orders. Private to runtime/balance. */
#ifndef FRAGTUNE_RUNTIME_BALANCE_COORDINATOR_H
#define FRAGTUNE_RUNTIME_BALANCE_COORDINATOR_H

#include "common/array.h"
#include "common/clock.h"
#include "runtime/balance/policy.h"

/* What the coordinator believes of a rank. Loads drain by themselves, so a report does not go out
 * of date merely by ageing. Each rank keeps the same forecast of itself, and reports only when
 * that turns out wrong. */
typedef struct {
    int64_t at_ns;
    double load_s;
    double movable_s;
} ft_load_forecast;

static inline void ft_forecast_advance(ft_load_forecast *forecast, int64_t now_ns, int workers)
{
    double load_s = forecast->load_s - workers * ft_seconds(now_ns - forecast->at_ns);
    forecast->at_ns = now_ns;
    forecast->load_s = FT_MAX(load_s, 0);
    forecast->movable_s = FT_MIN(forecast->movable_s, forecast->load_s);
}

/* Counts an order in (positive) or out. */
static inline void ft_forecast_order(ft_load_forecast *forecast, int64_t amount_ns)
{
    double amount_s = ft_seconds(amount_ns);
    forecast->load_s = FT_MAX(forecast->load_s + amount_s, 0);
    if (amount_s < 0) {
        forecast->movable_s = FT_MAX(forecast->movable_s + amount_s, 0);
    }
}

typedef struct {
    uint32_t serial; /* from 1 in each phase */
    uint32_t lot_count;
    int64_t ordered_ns;
    double load_s;
    double movable_s;
    ft_lot lots[FT_SUMMARY_LOTS]; /* only lot_count of them are sent */
} ft_load_report;

typedef struct ft_coordinator ft_coordinator;

ft_coordinator *ft_coordinator_create(const ft_policy_host *host);
void ft_coordinator_destroy(ft_coordinator *coordinator);
void ft_coordinator_take(ft_coordinator *coordinator, int64_t now_ns, int rank,
                         const ft_load_report *report);
/* Plans if a round is due. Returns when the next one is, or FT_NEVER. */
int64_t ft_coordinator_poll(ft_coordinator *coordinator, int64_t now_ns);
void ft_coordinator_end_phase(ft_coordinator *coordinator, int64_t now_ns);

#endif

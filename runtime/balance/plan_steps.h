/* One step of each plan, from the busiest rank to the least busy. Each returns FT_REASON_MOVED, or
 * why nothing moved. Private to runtime/balance. */
#ifndef FRAGTUNE_RUNTIME_BALANCE_PLAN_STEPS_H
#define FRAGTUNE_RUNTIME_BALANCE_PLAN_STEPS_H

#include "runtime/balance/planner.h"

ft_reason ft_classic_step(ft_planner *planner, int from, int to);
ft_reason ft_refine_step(ft_planner *planner, int from, int to);

#endif

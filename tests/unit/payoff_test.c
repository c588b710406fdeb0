#include "runtime/balance/payoff.h"

#include "tests/support/unit.h"

/* How many of 1,000 phases are balanced, if that costs so much and could win 1 ms of 10. */
static int count_balanced(ft_payoff_history *history, uint32_t kind, double cost_s)
{
    int count = 0;
    ft_payoff payoff = {0};
    for (int phase = 0; phase < 1000; phase++) {
        bool balances = payoff.quiet_s == 0;
        count += balances;
        payoff = ft_payoff_learn(history,
                                 &(ft_phase_figures){.kind = kind,
                                                     .elapsed_s = balances ? 0.009 + cost_s : 0.01,
                                                     .unbalanced_s = 0.01,
                                                     .balanced_s = 0.009,
                                                     .has_moves = balances});
    }
    return count;
}

static void it_backs_off_only_where_balancing_loses(void)
{
    ft_payoff_history history = {0};
    CU_ASSERT(count_balanced(&history, 1, 0.005) < 10);
    CU_ASSERT(count_balanced(&history, 2, 0.0002) > 990);
}

UNIT_MAIN(UNIT_CASE(it_backs_off_only_where_balancing_loses))

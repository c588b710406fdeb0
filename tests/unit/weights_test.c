#include "runtime/balance/weights.h"

#include "runtime/balance/gain.h"
#include "tests/support/unit.h"

static double estimate(const ft_weights *weights, ft_estimator estimator, ft_traits traits)
{
    double weight_s = -1;
    return ft_weights_estimate(weights, estimator, &traits, &weight_s) ? weight_s : -1;
}

static void nothing_is_known_at_first(void)
{
    ft_weights weights = {0};
    CHECK_NEAR(estimate(&weights, FT_ESTIMATOR_MEAN, (ft_traits){0}), -1, 0);
    CHECK_NEAR(estimate(&weights, FT_ESTIMATOR_HINT, (ft_traits){.cost_hint = 2}), -1, 0);
    CHECK_NEAR(estimate(&weights, FT_ESTIMATOR_PREVIOUS, (ft_traits){0}), -1, 0);
    CHECK_NEAR(estimate(&weights, FT_ESTIMATOR_PREVIOUS, (ft_traits){.previous_s = 3}), 3, 0);
}

static void the_mean_is_per_item(void)
{
    ft_weights weights = {0};
    ft_weights_learn(&weights, &(ft_traits){0}, 1);
    ft_weights_learn(&weights, &(ft_traits){.item_count = 3}, 7);
    CHECK_NEAR(estimate(&weights, FT_ESTIMATOR_MEAN, (ft_traits){0}), 2, 1e-12);
    CHECK_NEAR(estimate(&weights, FT_ESTIMATOR_MEAN, (ft_traits){.item_count = 10}), 20, 1e-12);
}

static void only_the_proportions_of_hints_matter(void)
{
    ft_weights weights = {0};
    ft_weights_learn(&weights, &(ft_traits){.cost_hint = 1e9}, 2);
    ft_weights_learn(&weights, &(ft_traits){0}, 50);
    CHECK_NEAR(estimate(&weights, FT_ESTIMATOR_HINT, (ft_traits){.cost_hint = 3e9}), 6, 1e-9);
}

static void no_fragment_is_weightless(void)
{
    ft_weights weights = {0};
    ft_weights_learn(&weights, &(ft_traits){0}, 0);
    CU_ASSERT(estimate(&weights, FT_ESTIMATOR_MEAN, (ft_traits){0}) > 0);
}

static void a_misleading_estimator_gives_way(void)
{
    ft_weights weights = {0};
    ft_traits both = {.cost_hint = 1, .previous_s = 1};
    CU_ASSERT_EQUAL(ft_weights_choose(&weights, &both), FT_ESTIMATOR_PREVIOUS);
    for (int i = 0; i < 50; i++) {
        double duration_s = 1 + i % 2;
        ft_weights_learn(&weights,
                         &(ft_traits){.cost_hint = duration_s, .previous_s = 3 - duration_s},
                         duration_s);
    }
    CU_ASSERT_EQUAL(ft_weights_choose(&weights, &both), FT_ESTIMATOR_HINT);
    for (int i = 0; i < 100; i++) {
        ft_weights_learn(&weights, &(ft_traits){.cost_hint = 2 - i % 2}, 1 + i % 2);
    }
    CU_ASSERT_EQUAL(ft_weights_choose(&weights, &both), FT_ESTIMATOR_MEAN);
}

static void weights_follow_a_drift_and_survive_a_pause(void)
{
    ft_weights weights = {0};
    for (int phase = 0; phase < 110; phase++) {
        ft_weights_learn(&weights, &(ft_traits){.cost_hint = phase == 0}, phase < 100 ? 1 : 5);
        ft_weights_end_phase(&weights);
    }
    CHECK_NEAR(estimate(&weights, FT_ESTIMATOR_MEAN, (ft_traits){0}), 5, 0.01);
    for (int phase = 0; phase < 5000; phase++) {
        ft_weights_end_phase(&weights);
    }
    CHECK_NEAR(estimate(&weights, FT_ESTIMATOR_HINT, (ft_traits){.cost_hint = 1}), 1, 1e-9);
}

/* Kept, it would end after 1.1 s; moved, after 0.4 s of transfer and 0.1 s of work. */
static const ft_prospect gainful = {.weight_s = 0.1,
                                    .lacking_bytes = 3e7,
                                    .shared_bytes = 3e7,
                                    .return_bytes = 1e7,
                                    .donor_start_s = 1,
                                    .receiver_slowness = 1,
                                    .bandwidth_bytes_per_s = 1e8};

static void the_gain_check_counts_every_cost(void)
{
    CU_ASSERT(ft_prospect_gains(&gainful));
    ft_prospect costly[] = {gainful, gainful, gainful, gainful, gainful, gainful, gainful};
    costly[0].lacking_bytes = 9.5e7;
    costly[1].return_bytes = 7.5e7;
    costly[2].link_queue_s = 0.65;
    costly[3].latency_s = 0.31;
    costly[4].receiver_start_s = 0.95;
    costly[5].receiver_slowness = 7.5;
    costly[6].weight_s = 0.001;
    for (size_t i = 0; i < FT_COUNT_OF(costly); i++) {
        CU_ASSERT_FALSE(ft_prospect_gains(&costly[i]));
    }
    /* The inner nodes of a recursion take no time themselves. */
    costly[6].offspring_s = 0.1;
    CU_ASSERT(ft_prospect_gains(&costly[6]));
}

UNIT_MAIN(UNIT_CASE(nothing_is_known_at_first), UNIT_CASE(the_mean_is_per_item),
          UNIT_CASE(only_the_proportions_of_hints_matter), UNIT_CASE(no_fragment_is_weightless),
          UNIT_CASE(a_misleading_estimator_gives_way),
          UNIT_CASE(weights_follow_a_drift_and_survive_a_pause),
          UNIT_CASE(the_gain_check_counts_every_cost))

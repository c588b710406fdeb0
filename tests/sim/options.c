#include "tests/sim/machine.h"

sim_options sim_default_options(int rank_count)
{
    sim_options options = {.rank_count = rank_count,
                           .settings = ft_settings_default(),
                           .has_helper = true,
                           .latency_s = 5e-6,
                           .bandwidth_bytes_per_s = 5e9};
    options.settings.threshold_s = 0;
    options.settings.ratio = 0.1;
    return options;
}

#define PICK(random, choices) ((choices)[ft_random_below(random, FT_COUNT_OF(choices))])

sim_options sim_random_options(ft_random *random)
{
    static const int rank_counts[] = {1, 2, 2, 2, 3, 3, 4, 4, 5, 7, 8, 16, 19, 70};
    static const ft_balancer_kind balancers[] = {FT_BALANCER_CENTRAL,   FT_BALANCER_CENTRAL,
                                                 FT_BALANCER_CENTRAL,   FT_BALANCER_DECENTRAL,
                                                 FT_BALANCER_DECENTRAL, FT_BALANCER_NONE};
    static const ft_plan_kind plans[] = {FT_PLAN_REFINE, FT_PLAN_CLASSIC};
    static const double thresholds_s[] = {FT_AUTO, FT_AUTO, 0, 0, 0.01, 5};
    static const double ratios[] = {FT_AUTO, FT_AUTO, 0, 0.1, 0.5, 1};
    static const double delays_s[] = {0, 1e-6, 1e-5, 1e-3, 0.1};
    static const double bandwidths[] = {1.25e8, 1e10};
    static const uint64_t windows_bytes[] = {0, 1, 1, 1000, 100000};
    static const size_t archive_names[] = {0, 1, 1, 8};
    sim_options options = sim_default_options(PICK(random, rank_counts));
    options.settings.balancer = PICK(random, balancers);
    options.settings.plan = PICK(random, plans);
    options.settings.threshold_s = PICK(random, thresholds_s);
    options.settings.ratio = PICK(random, ratios);
    options.settings.workers = 1 + (int)ft_random_below(random, 3);
    options.has_helper = ft_random_below(random, 2);
    options.jitter_s = PICK(random, delays_s);
    options.bandwidth_bytes_per_s = PICK(random, bandwidths);
    options.extra_slowness = (double)ft_random_below(random, 3);
    options.slow_rank = (int)ft_random_below(random, (uint64_t)options.rank_count);
    options.window_bytes = PICK(random, windows_bytes);
    options.archive_names = PICK(random, archive_names);
    options.seed = ft_random_next(random);
    return options;
}

static uint64_t number_from(const char *variable, uint64_t otherwise)
{
    const char *text = getenv(variable);
    return text && *text ? strtoull(text, NULL, 10) : otherwise;
}

sim_seeds sim_seed_range(uint64_t default_count)
{
    uint64_t first = number_from("FRAGTUNE_SIM_FIRST_SEED", 1);
    return (sim_seeds){first, first + number_from("FRAGTUNE_SIM_SEEDS", default_count)};
}

#include "tuner/replay/fragments/noise.h"

#include <stdlib.h>

#include "common/hash.h"
#include "common/random.h"

double ft_noise_stretch(const ft_noise *noise, uint32_t fragment)
{
    if (noise->share == 0) {
        return 1;
    }
    ft_random random = {ft_hash_combine(noise->seed, fragment)};
    return noise->scale * (1 + noise->share * (2 * ft_random_unit(&random) - 1));
}

static void keep_total_work(const ft_script *script, ft_noise *noise)
{
    double recorded_s = 0;
    double noisy_s = 0;
    for (uint32_t i = 0; i < script->graph->fragment_count; i++) {
        recorded_s += script->acts[i].duration_s;
        noisy_s += script->acts[i].duration_s * ft_noise_stretch(noise, i);
    }
    noise->scale = noisy_s > 0 ? recorded_s / noisy_s : 1;
}

static int vary_items(const ft_script *script, ft_noise *noise)
{
    size_t count = script->first_span[script->graph->phase_count];
    noise->varied.spans = calloc(count + 1, sizeof *noise->varied.spans);
    if (!noise->varied.spans) {
        return -1;
    }
    double before_s = 0;
    for (size_t i = 0; i < count; i++) {
        ft_item_span *span = &noise->varied.spans[i];
        *span = script->spans[i];
        span->before_s = before_s;
        if (span->fragment == FT_NONE) {
            before_s = 0;
        } else {
            before_s +=
                script->acts[span->fragment].duration_s * ft_noise_stretch(noise, span->fragment);
        }
    }
    return 0;
}

int ft_noise_create(const ft_script *script, uint64_t seed, double share, ft_noise *noise)
{
    *noise = (ft_noise){.seed = seed, .share = share, .scale = 1, .varied = *script};
    if (share == 0) {
        return 0;
    }
    keep_total_work(script, noise);
    return vary_items(script, noise);
}

void ft_noise_free(ft_noise *noise)
{
    if (noise->share != 0) {
        free(noise->varied.spans);
    }
    *noise = (ft_noise){0};
}

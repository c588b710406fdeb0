/* Seeded pseudo-random numbers (SplitMix64): `ft_random random = {seed};` and the same on any
 * machine. */
#ifndef FRAGTUNE_COMMON_RANDOM_H
#define FRAGTUNE_COMMON_RANDOM_H

#include <stdint.h>

#include "common/hash.h"

typedef struct ft_random {
    uint64_t state;
} ft_random;

static inline uint64_t ft_random_next(ft_random *random)
{
    random->state += UINT64_C(0x9e3779b97f4a7c15);
    return ft_hash_mix(random->state);
}

/* Uniform in [0, bound); 0 when the bound is 0. */
static inline uint64_t ft_random_below(ft_random *random, uint64_t bound)
{
    return bound ? ft_random_next(random) % bound : 0;
}

/* Uniform in [0, 1). */
static inline double ft_random_unit(ft_random *random)
{
    return (double)(ft_random_next(random) >> 11) * 0x1p-53;
}

#endif

/* Timing noise for one replay. It depends only on the seed and on what was recorded, not on how a
 * map is cut into batches, so settings are compared on equal terms. The total work is kept. */
#ifndef FRAGTUNE_TUNER_REPLAY_FRAGMENTS_NOISE_H
#define FRAGTUNE_TUNER_REPLAY_FRAGMENTS_NOISE_H

#include "tuner/replay/fragments/script.h"

typedef struct {
    uint64_t seed;
    double share; /* by which a time may vary */
    double scale;
    ft_script varied; /* borrows all of the script but its spans */
} ft_noise;

/* Returns -1 when out of memory. Free the noise even then. */
int ft_noise_create(const ft_script *script, uint64_t seed, double share, ft_noise *noise);
void ft_noise_free(ft_noise *noise);

/* The factor on a fragment's recorded times. */
double ft_noise_stretch(const ft_noise *noise, uint32_t fragment);

/* As ft_script_items_s, with the noise. */
static inline double ft_noise_items_s(const ft_noise *noise, uint32_t phase, uint64_t first_item,
                                      uint64_t item_count)
{
    return ft_script_items_s(&noise->varied, phase, first_item, item_count);
}

#endif

#ifndef FRAGTUNE_TESTS_SUPPORT_NORMAL_H
#define FRAGTUNE_TESTS_SUPPORT_NORMAL_H

#include <math.h>

#include "common/random.h"

/* Normal with mean 0 and deviation 1, by the Box-Muller transform. */
static inline double ft_random_normal(ft_random *random)
{
    double radius = sqrt(-2 * log(1 - ft_random_unit(random)));
    return radius * cos(2 * M_PI * ft_random_unit(random));
}

#endif

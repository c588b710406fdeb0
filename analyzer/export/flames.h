/* Call stacks with weights, merged into one tree of functions. */
#ifndef FT_ANALYZER_EXPORT_FLAMES_H
#define FT_ANALYZER_EXPORT_FLAMES_H

#include "analyzer/profile/stacks.h"
#include "common/keyed.h"

typedef struct ft_flame {
    uint32_t caller; /* a lower index, or FT_NONE */
    uint32_t function;
    uint32_t depth;
    double self_s;
    double total_s;
    double start_s; /* of its span in a picture, where it stands on its caller */
    double taken_s; /* of that span, by its callees */
} ft_flame;

typedef FT_KEYED(ft_flame) ft_flames;

/* `weights_s` has one for each frame. Free the result with ft_keyed_free, even on failure. */
int ft_flames_build(ft_flames *flames, const ft_stacks *stacks, const double *weights_s,
                    ft_error *error);

#endif

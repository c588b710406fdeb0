/* What a question's name for some work stands for. Private to whatif/. */
#ifndef FT_ANALYZER_WHATIF_NAMES_H
#define FT_ANALYZER_WHATIF_NAMES_H

#include "analyzer/whatif/program.h"

/* Both are NULL for all of the work. */
typedef struct {
    double *of_groups; /* for a region: the share of each group's time that lies inside it */
    bool *has_frames;  /* for a function: whether each frame lies inside it */
} ft_named_work;

/* `name` is "all", a region with those inside it, or a function with all that it calls; namespaces
 * may be left out. One that matches nothing fails with the nearest names. Free the result even on
 * failure. */
int ft_find_work(const ft_plain_program *program, const char *name, ft_named_work *work,
                 ft_error *error);
void ft_named_work_free(ft_named_work *work);

#endif

/* Evens work out over the threads, one step at a time as the replay comes to it. Private to
 * whatif/. */
#ifndef FT_ANALYZER_WHATIF_EVENING_H
#define FT_ANALYZER_WHATIF_EVENING_H

#include "analyzer/whatif/work.h"

/* Both keep the sum of the work. Which is the better plan depends on what runs side by side. */
typedef enum {
    FT_EVEN_THREADS, /* in a step, all threads get the same load */
    FT_EVEN_GROUPS   /* in a step, all computations of a group get the same length */
} ft_evening_plan;

typedef struct ft_evening ft_evening;

/* NULL when out of memory. It borrows its arguments. */
ft_evening *ft_evening_create(const ft_changed_work *work, ft_evening_plan plan, ft_query *rows);
void ft_evening_destroy(ft_evening *self);

/* Whether to even out this step now would take several others into memory. */
bool ft_evening_is_far(const ft_evening *self, uint32_t step);

/* For a thread's calls in turn: replaces `*evened_ns`. Returns -1 when out of memory. */
int ft_even_out(ft_evening *self, size_t thread, const ft_streamed_call *call, double *evened_ns);

/* How much work the other plan would have placed otherwise, on a step's most affected thread. */
double ft_evening_choice_ns(const ft_evening *self);

#endif

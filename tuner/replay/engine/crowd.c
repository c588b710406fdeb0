#include "tuner/replay/engine/crowd.h"

#include <math.h>

#include "tuner/replay/engine/agenda.h"

/* These were fitted to the processor time and the elapsed time of rehearsals of 16 and 32 ranks, on
 * two cores of a 2 GHz Xeon under Linux. */
enum {
    MEMORY_WAKE_NS = 22000,
    NETWORK_WAKE_NS = 28000,
    SOCKET_POLL_NS = 500, /* for each peer */
    COLD_MESSAGE_NS = 2500,
    SLICE_NS = 200000
};

/* How much of a usual figure is the latest turn's. */
static const double GAIN = 1.0 / 64;

ft_crowd ft_crowd_create(const ft_model *model, unsigned ranks)
{
    int cores = ft_model_shared_cores(model, ranks);
    if (cores == 0) {
        return (ft_crowd){0};
    }
    return (ft_crowd){.cores = cores,
                      .ranks = ranks,
                      .wake_cost_ns = ft_model_links(model) == FT_LINKS_MEMORY
                                          ? MEMORY_WAKE_NS
                                          : NETWORK_WAKE_NS + (int64_t)SOCKET_POLL_NS * ranks,
                      .message_cost_ns = COLD_MESSAGE_NS,
                      .usual_rivals = 1};
}

void ft_crowd_free(ft_crowd *crowd)
{
    ft_heap_free(&crowd->awake);
}

int64_t ft_crowd_begin_turn(ft_crowd *crowd, int64_t now_ns)
{
    ft_heap_entry ended;
    while (crowd->awake.count > 0 && crowd->awake.items[0].key <= (double)now_ns) {
        ft_heap_pop(&crowd->awake, &ended);
    }
    double rivals = fmax(fmin((double)crowd->awake.count + 1, crowd->ranks) / crowd->cores, 1);
    crowd->usual_rivals += GAIN * (rivals - crowd->usual_rivals);
    crowd->slice_left_ns = SLICE_NS;
    return (int64_t)((rivals - 1) * crowd->usual_turn_ns);
}

int64_t ft_crowd_spend(ft_crowd *crowd, int64_t cost_ns)
{
    int64_t unshared_ns = FT_MIN(cost_ns, crowd->slice_left_ns);
    crowd->slice_left_ns -= unshared_ns;
    return unshared_ns + ft_virtual_ns(ft_seconds(cost_ns - unshared_ns) * crowd->usual_rivals);
}

int ft_crowd_end_turn(ft_crowd *crowd, int64_t end_ns)
{
    double turn_ns = (double)(SLICE_NS - crowd->slice_left_ns);
    crowd->usual_turn_ns += GAIN * (turn_ns - crowd->usual_turn_ns);
    return ft_heap_push(&crowd->awake, (double)end_ns, 0);
}

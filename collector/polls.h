/* Tells waiting from work in the time between two polls.
 *
 * A loop that does nothing but poll comes back within a fraction of a microsecond, or sleeps: that
 * is waiting. So is the time for which it yields its core, and a loop that samples find at the
 * processor's instruction for spinning. Any other time between polls is work. Polls that follow
 * each other closely are recorded as one run, with their work moved before it.
 *
 * Some programs poll after every few instructions of their work, and to time each poll would slow
 * them by half. They are known by giving up on long series of polls, which no waiting loop does.
 * Only one in so many of those polls is timed. */
#ifndef FT_COLLECTOR_POLLS_H
#define FT_COLLECTOR_POLLS_H

#include <ucontext.h>

#include "collector/usage.h"
#include "trace/state.h"

/* One thread's. It starts as zeros. */
typedef struct ft_polls {
    uint32_t untimed_left;
    uint32_t untimed;                    /* since the last one that was timed */
    uint32_t series;                     /* of fruitless polls from `address` */
    const void *address;                 /* of the latest timed poll */
    const void *first_address;           /* of the run's first */
    const void *busy_address;            /* where a long series was given up */
    int64_t entered_ns;                  /* the latest timed one */
    int64_t poll_ns;                     /* what a timed one usually takes */
    int64_t yielded_ns;                  /* in sched_yield, since the latest timed poll */
    const void *_Atomic sampled_address; /* the poll before the latest sample between polls */
    _Atomic int pause_lead; /* by how many such samples those at a pause lead the others */
    bool is_waiting;        /* in the latest gap */
} ft_polls;

/* Polls that are no further apart than `gap_ns` form one run. If the user has given that figure,
 * all of such a run is waiting. */
void ft_polls_set_up(int64_t gap_ns, bool is_given, bool has_interpreter);

/* For a timed poll that follows a fruitless one. Gives whether it goes on with that one's run. */
bool ft_polls_go_on(ft_polls *polls, ft_state_thread *slot, ft_core_usage *usage,
                    const void *address, int64_t now_ns);

/* For the sampler's handler, when it interrupts the thread after a fruitless poll. */
void ft_polls_note_sample(ft_polls *polls, const ucontext_t *context);

/* Accounts for the untimed polls up to now, of which the last has found something. */
void ft_polls_settle(ft_polls *polls, ft_state_thread *slot, int64_t now_ns);

/* For any other call that follows a fruitless poll. */
void ft_polls_give_up(ft_polls *polls);

#endif

/* The scheduler of a host with more ranks than cores, where fragments sleep and only the drivers'
 * turns need a core. A turn queues behind those of the ranks that are awake, keeps its core for a
 * slice, and shares it from then on. */
#ifndef FRAGTUNE_TUNER_REPLAY_ENGINE_CROWD_H
#define FRAGTUNE_TUNER_REPLAY_ENGINE_CROWD_H

#include "common/heap.h"
#include "tuner/replay/engine/model.h"

typedef struct {
    int cores; /* 0: every worker has its own, and the functions below do not apply */
    unsigned ranks;
    int64_t wake_cost_ns;    /* to wake, look for messages, and sleep again */
    int64_t message_cost_ns; /* on top of the model's, as each turn begins with cold caches */
    ft_heap awake;           /* the ends of turns */
    double usual_rivals;     /* for one core, the turn's own rank included */
    double usual_turn_ns;
    int64_t slice_left_ns;
} ft_crowd;

ft_crowd ft_crowd_create(const ft_model *model, unsigned ranks);
void ft_crowd_free(ft_crowd *crowd);

/* Returns how long a rank that has slept would wait for a core. */
int64_t ft_crowd_begin_turn(ft_crowd *crowd, int64_t now_ns);

/* How long so much processor time takes in the current turn. */
int64_t ft_crowd_spend(ft_crowd *crowd, int64_t cost_ns);

/* Returns -1 when out of memory. */
int ft_crowd_end_turn(ft_crowd *crowd, int64_t end_ns);

#endif

/* The virtual clock's queue of things to happen. Steps of one instant come out in a fixed order. */
#ifndef FRAGTUNE_TUNER_REPLAY_ENGINE_AGENDA_H
#define FRAGTUNE_TUNER_REPLAY_ENGINE_AGENDA_H

#include "common/clock.h"
#include "common/heap.h"

/* About 36 years. Durations are cut to this, so that a few of them add up without overflow. */
#define FT_HORIZON_NS (INT64_C(1) << 60)

/* A driver numbers its own kinds of step from FT_STEP_FIRST_OF_DRIVER. */
enum {
    FT_STEP_LINK,   /* a connection has sent a chunk */
    FT_STEP_ARRIVE, /* a parcel reaches its rank */
    FT_STEP_FIRST_OF_DRIVER
};

typedef struct {
    int64_t time_ns; /* exact for the first hundred days, and then to within a microsecond */
    uint32_t kind;
    uint32_t subject;
} ft_step;

/* Start from {0}. Running out of memory is remembered, so callers check once for each step. */
typedef struct {
    ft_heap heap;
    bool out_of_memory;
} ft_agenda;

static inline void ft_agenda_add(ft_agenda *agenda, int64_t time_ns, uint32_t kind,
                                 uint32_t subject)
{
    if (ft_heap_push(&agenda->heap, (double)time_ns, (uint64_t)kind << 32 | subject) != 0) {
        agenda->out_of_memory = true;
    }
}

static inline bool ft_agenda_next(ft_agenda *agenda, ft_step *step)
{
    ft_heap_entry entry;
    if (!ft_heap_pop(&agenda->heap, &entry)) {
        return false;
    }
    *step = (ft_step){(int64_t)entry.key, (uint32_t)(entry.value >> 32), (uint32_t)entry.value};
    return true;
}

/* Whether the step is the one that was added for that time. */
static inline bool ft_step_is_at(const ft_step *step, int64_t time_ns)
{
    return (double)step->time_ns == (double)time_ns;
}

static inline int64_t ft_virtual_ns(double duration_s)
{
    double duration_ns = duration_s * (double)FT_NS_PER_S;
    return duration_ns < (double)FT_HORIZON_NS ? (int64_t)duration_ns : FT_HORIZON_NS;
}

#endif

/* What every part of the core may know: which rank this is, the time, the phase, the driver, and
 * whether the phase has failed. Only core.c sets the time and the phase. */
#ifndef FRAGTUNE_RUNTIME_CORE_CONTEXT_H
#define FRAGTUNE_RUNTIME_CORE_CONTEXT_H

#include "common/clock.h"
#include "runtime/balance/usage.h"
#include "runtime/core/core.h"

enum {
    FT_COORDINATOR = 0,
    FT_FAN_OUT = 16,       /* of the tree over the ranks that spreads news */
    FT_RETRY_NS = 1000000, /* after memory has run out for a message that must be sent */
    FT_FAULT_TEXT_CAPACITY = 256,
};

typedef enum {
    FT_CULPRIT_KNOWN,
    FT_CULPRIT_READER, /* the group is still to be found: that of a fragment that reads the key */
    FT_CULPRIT_WRITER,
} ft_fault_culprit;

/* A failure in terms of ids, as it is sent to the coordinator. */
typedef struct {
    ft_failure_kind kind;
    int32_t rank;
    uint32_t group; /* 0: the program */
    int32_t status;
    ft_fault_culprit culprit;
    uint16_t is_input;  /* of a kernel's error: the key is read, not written */
    uint16_t is_behind; /* of a cycle: the fragment may only depend on it */
    ft_key key;         /* name 0: none */
    char text[FT_FAULT_TEXT_CAPACITY];
} ft_fault;

typedef struct {
    ft_core_config config;
    ft_driver driver;
    ft_core_counters counters;
    int64_t now_ns; /* of the call in progress */
    uint32_t phase;
    bool in_wait;
    uint32_t map_group;
    int64_t phase_begin_ns;
    int64_t wait_begin_ns;
    double quiet_s; /* as in ft_payoff, for this wait */
    double bound;   /* of this phase, as far as it is known here */
    ft_usage usage; /* of this phase so far */
    ft_fault fault; /* the first of this phase */
} ft_context;

static inline bool ft_has_failed(const ft_context *context)
{
    return context->fault.kind != FT_FAILURE_NONE;
}

/* These do nothing if the phase has already failed. */
void ft_fail_with(ft_context *context, const ft_fault *fault);
void ft_fail_saying(ft_context *context, ft_failure_kind kind, const char *text);
void ft_fail_for_memory(ft_context *context);

static inline void ft_payload_retain(const ft_context *context, ft_payload payload)
{
    if (payload.handle) {
        context->driver.retain(context->driver.context, payload.handle);
    }
}

static inline void ft_payload_release(const ft_context *context, ft_payload payload)
{
    if (payload.handle) {
        context->driver.release(context->driver.context, payload.handle);
    }
}

/* Stamps an event whose body is filled in, and passes it to the driver's observer. */
void ft_observe(const ft_context *context, ft_event_kind kind, ft_event *event);
void ft_observe_use(const ft_context *context, ft_event_kind kind, uint64_t fragment,
                    const ft_key *key);
void ft_record_decision(ft_context *context, const ft_decision *decision);

/* Observes an event whose `member` has the given initializer, which costs nothing unless something
 * records. */
#define FT_OBSERVE(context, kind, member, ...)                \
    do {                                                      \
        if ((context)->driver.observe) {                      \
            ft_event observed;                                \
            observed.member = (ft_event_##member)__VA_ARGS__; \
            ft_observe(context, kind, &observed);             \
        }                                                     \
    } while (0)

#endif

/* The whole of one rank's state. Private to runtime/core; each part is its own module's. */
#ifndef FRAGTUNE_RUNTIME_CORE_STATE_H
#define FRAGTUNE_RUNTIME_CORE_STATE_H

#include "common/clock.h"
#include "runtime/core/balancing.h"
#include "runtime/core/catalog.h"
#include "runtime/core/data.h"
#include "runtime/core/diagnosis.h"
#include "runtime/core/donor.h"
#include "runtime/core/ending.h"
#include "runtime/core/failure.h"
#include "runtime/core/outbox.h"
#include "runtime/core/pool.h"
#include "runtime/core/ready.h"
#include "runtime/core/receiver.h"

enum {
    FT_COORDINATOR = 0,
    /* While fragments shorter than this are running, polls do their work only this often. */
    FT_BRISK_NS = 20000,
    FT_RETRY_NS = 1000000, /* after memory has run out for a message that must be sent */
};

struct ft_core {
    ft_core_config config;
    ft_driver driver;
    ft_core_counters counters;
    int64_t now_ns; /* of the call in progress */

    uint32_t phase;
    bool in_wait;
    uint32_t map_group;
    uint64_t digest;
    bool is_brisk;
    int64_t polled_ns;
    ft_message *early; /* of the next phase, newest first */
    bool early_is_due; /* that phase has begun */

    ft_catalog catalog;
    ft_kernel_groups groups;
    ft_pool data_pool;
    ft_store store;
    ft_pool fragment_pool;
    uint64_t spawned_count;
    size_t waiting_count;
    ft_ready ready;
    ft_worker *workers;
    int running_count;

    ft_balancing balancing;
    ft_donor donor;
    ft_receiver receiver;
    int64_t ordered_ns; /* as in ft_standing */

    ft_outbox outbox;
    ft_ending ending;
    ft_failing failing;
};

static inline bool ft_has_failed(const ft_core *core)
{
    return core->failing.fault.kind != FT_FAILURE_NONE;
}

static inline void ft_payload_retain(const ft_core *core, ft_payload payload)
{
    if (payload.handle) {
        core->driver.retain(core->driver.context, payload.handle);
    }
}

static inline void ft_payload_release(const ft_core *core, ft_payload payload)
{
    if (payload.handle) {
        core->driver.release(core->driver.context, payload.handle);
    }
}

/* Stamps an event whose body is filled in, and passes it to the driver's observer. */
void ft_observe(const ft_core *core, ft_event_kind kind, ft_event *event);
void ft_observe_use(const ft_core *core, ft_event_kind kind, uint64_t fragment, const ft_key *key);

/* Observes an event whose `member` has the given initializer, which costs nothing unless something
 * records. */
#define FT_OBSERVE(core, kind, member, ...)                   \
    do {                                                      \
        if ((core)->driver.observe) {                         \
            ft_event observed;                                \
            observed.member = (ft_event_##member)__VA_ARGS__; \
            ft_observe(core, kind, &observed);                \
        }                                                     \
    } while (0)

#endif

/*
 * Finds the site of an MPI call: its return address, and the callers behind that.
 *
 * To walk the stack takes microseconds, so a thread does it once for each site, and notes where on
 * the stack the callers' return addresses lay. Later calls only check that they still lie there.
 */
#ifndef FRAGTUNE_COLLECTOR_CALLERS_H
#define FRAGTUNE_COLLECTOR_CALLERS_H

#include "collector/modules.h"
#include "collector/unwind.h"
#include "common/id_map.h"

enum {
    FT_CALLER_BUCKETS = 256
};

typedef struct ft_known_call {
    struct ft_known_call *next; /* in its bucket, which has the latest first */
    const void *address;
    uintptr_t stack_pointer;
    uint32_t site; /* 0 under Python, where each call's Python frames decide */
    uint32_t slot_count;
    struct {
        uintptr_t place;
        uintptr_t address;
    } slots[];
} ft_known_call;

/* One thread's. It starts as zeros. */
typedef struct ft_caller_cache {
    uint32_t generation; /* of the modules */
    uint32_t count;
    ft_known_call *buckets[FT_CALLER_BUCKETS];
    ft_id_map python_sites;
    ft_stack_bounds bounds;
    int64_t walks_paid_ns; /* walks are rationed by time */
} ft_caller_cache;

static inline ft_known_call **ft_callers_bucket(ft_caller_cache *callers, const void *address,
                                                uintptr_t stack_pointer)
{
    return &callers->buckets[((uintptr_t)address ^ stack_pointer >> 4) % FT_CALLER_BUCKETS];
}

static inline bool ft_is_same_call(const ft_known_call *call, const void *address,
                                   uintptr_t stack_pointer)
{
    if (call->address != address || call->stack_pointer != stack_pointer) {
        return false;
    }
    for (uint32_t i = 0; i < call->slot_count; i++) {
        if (ft_stack_word(call->slots[i].place) != call->slots[i].address) {
            return false;
        }
    }
    return true;
}

uint32_t ft_callers_search(ft_caller_cache *callers, const void *address, uintptr_t stack_pointer);

/* Not under the lock. `address` is where the collector returns to. Gives 0 if memory is short. */
static inline uint32_t ft_callers_site(ft_caller_cache *callers, const void *address)
{
    const uintptr_t stack_pointer = (uintptr_t)__builtin_dwarf_cfa();
    const ft_known_call *latest = *ft_callers_bucket(callers, address, stack_pointer);
    if (latest != NULL && latest->site != 0 && ft_is_same_call(latest, address, stack_pointer) &&
        callers->generation == atomic_load_explicit(&ft_modules_generation, memory_order_relaxed)) {
        return latest->site;
    }
    return ft_callers_search(callers, address, stack_pointer);
}

void ft_callers_clear(ft_caller_cache *callers);

#endif

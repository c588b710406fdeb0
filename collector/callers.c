#include "collector/callers.h"

#include "collector/definitions.h"
#include "collector/output.h"
#include "collector/stacks.h"
#include "collector/timer.h"
#include "common/array.h"
#include "common/hash.h"

enum {
    MOST_KNOWN_CALLS = 8192,
    /* The two outermost frames start the thread, and never change. */
    CONSTANT_FRAMES = 2
};

/* A program whose stack never looks the same twice gets this many walks at once, and then one a
 * millisecond. Its other calls go without callers. */
static const int64_t SAVED_WALKS = 8192;
static const int64_t WALK_PRICE_NS = 1000000;

void ft_callers_clear(ft_caller_cache *callers)
{
    for (size_t i = 0; i < FT_CALLER_BUCKETS; i++) {
        while (callers->buckets[i] != NULL) {
            ft_known_call *call = callers->buckets[i];
            callers->buckets[i] = call->next;
            free(call);
        }
    }
    ft_id_map_free(&callers->python_sites);
    callers->count = 0;
}

static ft_known_call *move_to_front(ft_known_call **bucket, const void *address,
                                    uintptr_t stack_pointer)
{
    for (ft_known_call **link = bucket; *link != NULL; link = &(*link)->next) {
        ft_known_call *call = *link;
        if (ft_is_same_call(call, address, stack_pointer)) {
            *link = call->next;
            call->next = *bucket;
            *bucket = call;
            return call;
        }
    }
    return NULL;
}

static bool may_walk(ft_caller_cache *callers)
{
    const int64_t now_ns = ft_timer_ns();
    int64_t earliest_ns = now_ns - SAVED_WALKS * WALK_PRICE_NS;
    int64_t paid_ns =
        callers->walks_paid_ns == 0 ? earliest_ns : FT_MAX(callers->walks_paid_ns, earliest_ns);
    bool is_paid = paid_ns + WALK_PRICE_NS <= now_ns;
    callers->walks_paid_ns = is_paid ? paid_ns + WALK_PRICE_NS : paid_ns;
    return is_paid;
}

typedef struct walked_call {
    ft_raw_stack stack;
    uintptr_t slots[FT_MOST_NATIVE_FRAMES];
    uint32_t first_caller; /* the frames before it are the collector's and the site's own */
} walked_call;

static uint32_t walk_to_site(ft_caller_cache *callers, const void *address, walked_call *walked)
{
    ucontext_t context;
    ft_registers registers;
    const ft_native_stack *native = &walked->stack.native;
    if (callers->bounds.high == 0) {
        callers->bounds = ft_own_stack_bounds();
    }
    getcontext(&context);
    ft_registers_from_context(&context, &registers);
    ft_lock();
    ft_modules_refresh();
    ft_unwind(&registers, callers->bounds, &walked->stack.native, walked->slots);
    uint32_t own = 1;
    while (own < native->count && native->addresses[own] != (uintptr_t)address) {
        own++;
    }
    walked->first_caller = own + 1;
    uint32_t caller = own < native->count ? ft_define_stack(&walked->stack, own + 1) : 0;
    uint32_t site = ft_define_site(address, caller);
    ft_unlock();
    return site;
}

static ft_known_call *remember(ft_caller_cache *callers, const void *address,
                               uintptr_t stack_pointer, const walked_call *walked)
{
    const ft_native_stack *native = &walked->stack.native;
    const uint32_t constant = native->is_whole ? CONSTANT_FRAMES : 0;
    ft_known_call *call = malloc(sizeof *call + native->count * sizeof *call->slots);
    if (call == NULL) {
        return NULL;
    }
    ft_known_call **bucket = ft_callers_bucket(callers, address, stack_pointer);
    *call = (ft_known_call){.next = *bucket, .address = address, .stack_pointer = stack_pointer};
    for (uint32_t i = walked->first_caller; i + constant < native->count; i++) {
        if (walked->slots[i] != 0) {
            call->slots[call->slot_count].place = walked->slots[i];
            call->slots[call->slot_count++].address = ft_stack_word(walked->slots[i]);
        }
    }
    *bucket = call;
    callers->count++;
    return call;
}

static uint64_t python_key(const ft_known_call *call, const ft_python_stack *stack)
{
    uint64_t key = (uintptr_t)call;
    for (uint32_t i = 0; i < stack->count; i++) {
        key =
            ft_hash_combine(key, stack->frames[i].code + ((uint64_t)stack->frames[i].offset << 48));
    }
    return key;
}

static uint32_t site_without_callers(const void *address)
{
    ft_lock();
    ft_modules_refresh();
    uint32_t site = ft_define_site(address, 0);
    ft_unlock();
    return site;
}

FT_RARE static uint32_t find_site(ft_caller_cache *callers, const void *address,
                                  uintptr_t stack_pointer, ft_known_call *call)
{
    walked_call walked;
    const ft_python_stack *python = &walked.stack.python;
    ft_python_walk_own(&walked.stack.python);
    const uint64_t *known =
        call != NULL ? ft_id_map_find(&callers->python_sites, python_key(call, python)) : NULL;
    if (known != NULL) {
        return (uint32_t)*known;
    }
    if (!may_walk(callers)) {
        return site_without_callers(address);
    }
    uint32_t site = walk_to_site(callers, address, &walked);
    call = call != NULL ? call : remember(callers, address, stack_pointer, &walked);
    if (call != NULL && python->count == 0) {
        call->site = site;
    } else if (call != NULL) {
        (void)ft_id_map_put(&callers->python_sites, python_key(call, python), site);
    }
    return site;
}

FT_RARE uint32_t ft_callers_search(ft_caller_cache *callers, const void *address,
                                   uintptr_t stack_pointer)
{
    const uint32_t generation = ft_modules_generation;
    if (callers->generation != generation ||
        callers->count + callers->python_sites.count >= MOST_KNOWN_CALLS) {
        ft_callers_clear(callers);
        callers->generation = generation;
    }
    ft_known_call *call =
        move_to_front(ft_callers_bucket(callers, address, stack_pointer), address, stack_pointer);
    return call != NULL && call->site != 0 ? call->site
                                           : find_site(callers, address, stack_pointer, call);
}

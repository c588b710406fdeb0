#include "collector/stacks.h"

#include "collector/definitions.h"
#include "collector/stretches.h"
#include "common/hash.h"
#include "common/keyed.h"

enum {
    /* Each instruction that a sample interrupts is a frame, so most are innermost ones. Past this
     * many, or with little room, a new one stands for its whole function. */
    MOST_EXACT_FRAMES = 6000,
    MOST_FRAMES = 60000,
    LEAST_FRAMES = 64,
    FRAME_BYTES = 12
};

static ft_id_map frame_ids;
static FT_KEYED(ft_trace_frame) python_places;

static size_t most_frames;

void ft_stacks_start(uint64_t room_bytes)
{
    most_frames =
        FT_MIN(FT_MAX(room_bytes / FRAME_BYTES, (uint64_t)LEAST_FRAMES), (uint64_t)MOST_FRAMES);
}

static uint64_t key_of(const ft_trace_frame *frame)
{
    return ft_hash_combine(
        ft_hash_combine(ft_hash_mix(ft_pair_key(frame->caller, frame->module)), frame->offset),
        ft_pair_key(frame->build_id, frame->function));
}

static bool has_room(void)
{
    return frame_ids.count < most_frames;
}

/* Moves `*innermost` on to the frame. False if there is no room for that. */
static bool push_frame(uint32_t *innermost, ft_trace_frame frame)
{
    frame.caller = *innermost;
    const uint64_t key = key_of(&frame);
    const uint64_t *known = ft_id_map_find(&frame_ids, key);
    frame.id = known != NULL ? (uint32_t)*known : (uint32_t)frame_ids.count + 1;
    if (known == NULL) {
        if (!has_room() || ft_id_map_put(&frame_ids, key, frame.id) != 0) {
            return false;
        }
        ft_stretches_write_aside(&(ft_trace_record){.kind = FT_RECORD_FRAME, .frame = frame});
    }
    *innermost = frame.id;
    return true;
}

static ft_trace_frame native_frame(uintptr_t address)
{
    ft_trace_frame frame = {0};
    ft_module *module = ft_modules_find(address, &frame.offset);
    if (module == NULL) {
        return (ft_trace_frame){.offset = FT_FRAME_UNKNOWN_CODE};
    }
    if (module->path_name == 0 && has_room()) {
        ft_define_module(module);
    }
    frame.module = module->path_name;
    frame.build_id = module->build_id_name;
    return frame;
}

static ft_trace_frame sampled_frame(uint32_t caller, const ft_native_stack *stack)
{
    ft_trace_frame frame = native_frame(stack->addresses[0]);
    frame.caller = caller;
    bool may_be_exact = frame_ids.count < FT_MIN(most_frames / 2, (size_t)MOST_EXACT_FRAMES) ||
                        stack->innermost_start == 0 ||
                        ft_id_map_find(&frame_ids, key_of(&frame)) != NULL;
    return may_be_exact ? frame : native_frame(stack->innermost_start + 1);
}

/* Pushes the native frames from below `end` down to `first`. */
static bool push_native(uint32_t *innermost, const ft_native_stack *stack, uint32_t first,
                        uint32_t end)
{
    while (end-- > first) {
        ft_trace_frame frame =
            end == 0 ? sampled_frame(*innermost, stack) : native_frame(stack->addresses[end]);
        if (!push_frame(innermost, frame)) {
            return false;
        }
    }
    return true;
}

/* NULL if the frame's code has been freed since. */
static const ft_trace_frame *python_frame(ft_python_frame raw)
{
    static ft_python_place place;
    const uint64_t key = ft_python_identify(raw);
    const uint64_t *known = ft_id_map_find(&python_places.by_key, key);
    if (known != NULL) {
        return &python_places.items[*known];
    }
    if (key == 0 || python_places.count >= MOST_FRAMES || !has_room() ||
        !ft_python_describe(raw, &place)) {
        return NULL;
    }
    const ft_trace_frame frame = {.module = ft_define_name(place.file),
                                  .function = ft_define_name(place.function),
                                  .offset = place.line};
    return ft_keyed_at(&python_places, key, frame);
}

static bool push_python(uint32_t *innermost, const ft_python_stack *stack)
{
    uint32_t function = 0;
    uint32_t file = 0;
    uint32_t caller = *innermost;
    for (uint32_t i = stack->count; i-- > 0;) {
        const ft_trace_frame *frame = python_frame(stack->frames[i]);
        if (frame == NULL) {
            continue;
        }
        /* A function that calls itself appears once, as a native one does. */
        caller = frame->function == function && frame->module == file ? caller : *innermost;
        *innermost = caller;
        function = frame->function;
        file = frame->module;
        if (!push_frame(innermost, *frame)) {
            return false;
        }
    }
    return true;
}

uint32_t ft_define_stack(const ft_raw_stack *stack, uint32_t skipped)
{
    const ft_native_stack *native = &stack->native;
    /* The outermost frame only starts the thread. */
    const uint32_t end = native->count - (native->is_whole && native->count > 1);
    /* Python's frames take the place of the interpreter's, and of whatever lies between those. */
    uint32_t inner_end = end;
    uint32_t outer_first = end;
    if (stack->python.count > 0) {
        const ft_module *interpreter = ft_modules_find(ft_python_interpreter() + 1, &(uint64_t){0});
        for (uint32_t i = skipped; i < end; i++) {
            if (ft_modules_find(native->addresses[i], &(uint64_t){0}) == interpreter) {
                inner_end = FT_MIN(inner_end, i);
                outer_first = native->is_whole ? i + 1 : end;
            }
        }
    }
    uint32_t innermost = 0;
    bool is_whole = stack->python.count > 0 ? stack->python.is_whole : native->is_whole;
    bool goes_on =
        is_whole ? push_native(&innermost, native, outer_first, end)
                 : push_frame(&innermost, (ft_trace_frame){.offset = FT_FRAME_UNKNOWN_CALLERS});
    if (goes_on && push_python(&innermost, &stack->python)) {
        push_native(&innermost, native, skipped, inner_end);
    }
    return innermost;
}

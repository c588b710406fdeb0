#include "analyzer/browse/callers.h"

#include <string.h>

static int compare_places(const void *left_item, const void *right_item)
{
    const ft_place_time *left = left_item;
    const ft_place_time *right = right_item;
    const int order = strcmp(left->function, right->function);
    return order != 0 ? order : strcmp(left->location, right->location);
}

static int compare_times(const void *left, const void *right)
{
    const int order =
        FT_COMPARE(((const ft_place_time *)right)->time_s, ((const ft_place_time *)left)->time_s);
    return order != 0 ? order : compare_places(left, right);
}

static void add_up(ft_place_times *list)
{
    ft_sort(list->items, list->count, sizeof *list->items, compare_places);
    size_t kept = 0;
    for (size_t index = 0; index < list->count; index++) {
        if (kept > 0 && compare_places(&list->items[kept - 1], &list->items[index]) == 0) {
            list->items[kept - 1].time_s += list->items[index].time_s;
        } else {
            list->items[kept++] = list->items[index];
        }
    }
    list->count = kept;
    ft_sort(list->items, list->count, sizeof *list->items, compare_times);
}

/* In a recursion, the innermost frame has the line and the outermost has the caller. */
static int add_stack(ft_function_places *places, const ft_stacks *stacks, uint32_t function,
                     uint32_t top, double time_s)
{
    const ft_stack_frame *inner = NULL;
    uint32_t caller = FT_NONE;
    size_t depth = 0;
    for (uint32_t at = top; at != FT_NONE && depth++ < FT_MOST_STACK_DEPTH;
         at = stacks->frames[at].caller) {
        if (stacks->frames[at].function == function) {
            inner = inner ? inner : &stacks->frames[at];
            caller = stacks->frames[at].caller;
        }
    }
    if (inner &&
        ft_array_push(
            &places->lines,
            (ft_place_time){"", inner->location[0] ? inner->location : "unknown: built without -g",
                            time_s}) != 0) {
        return -1;
    }
    return caller == FT_NONE
               ? 0
               : ft_array_push(
                     &places->callers,
                     (ft_place_time){stacks->functions[stacks->frames[caller].function].name,
                                     stacks->frames[caller].location, time_s});
}

int ft_function_places_find(ft_function_places *places, const ft_summary *summary,
                            uint32_t function, ft_error *error)
{
    places->callers.count = places->lines.count = 0;
    for (uint32_t frame = 0; frame < summary->stacks.frame_count; frame++) {
        if (summary->frame_times_s[frame] > 0 &&
            add_stack(places, &summary->stacks, function, frame, summary->frame_times_s[frame]) !=
                0) {
            return ft_fail_memory(error);
        }
    }
    add_up(&places->callers);
    add_up(&places->lines);
    return 0;
}

void ft_function_places_free(ft_function_places *places)
{
    ft_array_free(&places->callers);
    ft_array_free(&places->lines);
}

#include "analyzer/profile/stacks.h"

#include <stdlib.h>

static void read_function(ft_query *row, void *context)
{
    ft_stacks *stacks = context;
    ft_query_integer(row, 0, stacks->function_count, stacks->function_count);
    if (ft_query_ok(row) && stacks->function_count < ft_profile_describe(row->profile)->functions) {
        stacks->functions[stacks->function_count++] = (ft_stack_function){
            ft_query_copy(row, 1), ft_query_copy(row, 2), ft_query_flag(row, 3)};
    }
}

static bool is_system(const ft_stacks *stacks, uint32_t frame)
{
    return stacks->functions[stacks->frames[frame].function].is_system;
}

static void read_frame(ft_query *row, void *context)
{
    ft_stacks *stacks = context;
    const uint32_t id = stacks->frame_count;
    ft_query_integer(row, 0, id, id);
    const uint32_t caller = ft_query_optional_index(row, 1, id);
    const uint32_t function = ft_query_index(row, 2, stacks->function_count);
    if (!ft_query_ok(row) || id >= ft_profile_describe(row->profile)->frames) {
        return;
    }
    stacks->frames[stacks->frame_count++] =
        (ft_stack_frame){caller, function, id, ft_query_copy(row, 3)};
    if (caller != FT_NONE && is_system(stacks, id) &&
        !is_system(stacks, stacks->frames[caller].own)) {
        stacks->frames[id].own = stacks->frames[caller].own;
    }
}

int ft_stacks_read(const ft_profile *profile, ft_stacks *stacks, ft_error *error)
{
    static const ft_query_table tables[] = {
        {"SELECT id, name, location, is_system FROM functions ORDER BY id", read_function},
        {"SELECT id, caller, function, location FROM frames ORDER BY id", read_frame}};
    const ft_profile_run *run = ft_profile_describe(profile);
    *stacks =
        (ft_stacks){.functions = calloc((size_t)run->functions + 1, sizeof *stacks->functions),
                    .frames = calloc((size_t)run->frames + 1, sizeof *stacks->frames)};
    return stacks->functions && stacks->frames ? ft_query_tables(profile, tables, 2, stacks, error)
                                               : ft_fail_memory(error);
}

void ft_stacks_free(ft_stacks *stacks)
{
    for (uint32_t index = 0; index < stacks->function_count; index++) {
        free(stacks->functions[index].name);
        free(stacks->functions[index].location);
    }
    for (uint32_t index = 0; index < stacks->frame_count; index++) {
        free(stacks->frames[index].location);
    }
    free(stacks->functions);
    free(stacks->frames);
    *stacks = (ft_stacks){0};
}

size_t ft_stack_path(const ft_stacks *stacks, uint32_t frame,
                     uint32_t path[static FT_MOST_STACK_DEPTH])
{
    size_t count = 0;
    for (uint32_t at = frame; at != FT_NONE && count < FT_MOST_STACK_DEPTH;
         at = stacks->frames[at].caller) {
        if (at != frame && is_system(stacks, stacks->frames[at].own) &&
            !is_system(stacks, stacks->frames[frame].own)) {
            break;
        }
        path[count++] = stacks->frames[at].function;
    }
    for (size_t index = 0; index < count / 2; index++) {
        const uint32_t inner = path[index];
        path[index] = path[count - 1 - index];
        path[count - 1 - index] = inner;
    }
    return count;
}

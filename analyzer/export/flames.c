#include "analyzer/export/flames.h"

static int add_stack(ft_flames *flames, const ft_stacks *stacks, uint32_t frame, double weight_s)
{
    uint32_t path[FT_MOST_STACK_DEPTH];
    const size_t count = ft_stack_path(stacks, frame, path);
    uint32_t caller = FT_NONE;
    for (uint32_t depth = 0; depth < count; depth++) {
        ft_flame *flame =
            ft_keyed_at(flames, ft_pair_key(caller, path[depth]),
                        (ft_flame){.caller = caller, .function = path[depth], .depth = depth});
        if (!flame) {
            return -1;
        }
        flame->total_s += weight_s;
        flame->self_s += depth + 1 == count ? weight_s : 0;
        caller = (uint32_t)(flame - flames->items);
    }
    return 0;
}

int ft_flames_build(ft_flames *flames, const ft_stacks *stacks, const double *weights_s,
                    ft_error *error)
{
    *flames = (ft_flames){0};
    for (uint32_t frame = 0; frame < stacks->frame_count; frame++) {
        if (weights_s[frame] > 0 && add_stack(flames, stacks, frame, weights_s[frame]) != 0) {
            return ft_fail_memory(error);
        }
    }
    ft_flame ground = {0};
    for (size_t index = 0; index < flames->count; index++) {
        ft_flame *flame = &flames->items[index];
        ft_flame *caller = flame->caller == FT_NONE ? &ground : &flames->items[flame->caller];
        flame->start_s = caller->start_s + caller->taken_s;
        caller->taken_s += flame->total_s;
    }
    return 0;
}

#include "analyzer/whatif/names.h"

#include <string.h>
#include <strings.h>

#include "common/suggestion.h"

/* What follows the next "::", or NULL. */
static const char *inner_name(const char *name)
{
    const char *scope = strstr(name, "::");
    return scope ? scope + 2 : NULL;
}

static bool is_named(const char *name, const char *wanted)
{
    while (name && strcmp(name, wanted) != 0) {
        name = inner_name(name);
    }
    return name != NULL;
}

static int fail_for_name(const ft_plain_program *program, const char *wanted, ft_error *error)
{
    enum {
        MOST_NAMED = 5
    };
    if (program->samples.count == 0) {
        return ft_fail(
            error,
            "%s has no samples and no region '%s'; record it with samples to ask about functions",
            ft_profile_path(program->profile), wanted);
    }
    ft_error_set(error, "no function or region is named '%s'", wanted);
    ft_suggestion suggestion = {.word = wanted};
    size_t named = 0;
    for (uint32_t index = 0; index < program->stacks.function_count + program->run->groups;
         index++) {
        const char *name = index < program->stacks.function_count
                               ? program->stacks.functions[index].name
                               : program->regions[index - program->stacks.function_count];
        if (name && strcasestr(name, wanted) && named++ < MOST_NAMED) {
            ft_error_set(error, "%s%s%s", error->message, named == 1 ? "; the nearest: " : ", ",
                         name);
        }
        for (; name; name = inner_name(name)) {
            ft_suggestion_offer(&suggestion, name);
        }
    }
    if (named == 0 && suggestion.nearest) {
        ft_suggestion_append(&suggestion, error);
    } else if (named == 0) {
        ft_error_set(error, "%s; `fragtune report --all` lists them", error->message);
    }
    return -1;
}

/* The share of a region's time that it spent directly inside another. */
typedef struct {
    uint32_t inner;
    uint32_t outer;
    double share;
} nesting;

typedef struct {
    uint32_t groups;
    FT_ARRAY(nesting) all; /* by the inner one */
} nestings;

static void read_nesting(ft_query *row, void *context)
{
    nestings *list = context;
    const nesting own = {ft_query_index(row, 0, list->groups),
                         ft_query_optional_index(row, 1, list->groups), ft_query_real(row, 2)};
    if (own.outer != FT_NONE && ft_array_push(&list->all, own) != 0) {
        ft_query_out_of_memory(row);
    }
}

/* Carries the shares one level inward. False once they have settled. */
static bool pass_inward(const nestings *list, uint32_t region, double *shares)
{
    bool has_grown = false;
    for (size_t index = 0; index < list->all.count;) {
        const uint32_t inner = list->all.items[index].inner;
        double share = 0;
        for (; index < list->all.count && list->all.items[index].inner == inner; index++) {
            share += list->all.items[index].share * shares[list->all.items[index].outer];
        }
        if (inner != region) {
            has_grown |= share > shares[inner] + 1e-6;
            shares[inner] = FT_MIN(share, 1);
        }
    }
    return has_grown;
}

static int find_region(const ft_plain_program *program, uint32_t region, ft_named_work *work,
                       ft_error *error)
{
    static const ft_query_table table = {
        "SELECT own.group_id, around.group_id, total(own.duration_ns) /"
        "  max(total(total(own.duration_ns)) OVER (PARTITION BY own.group_id), 1)"
        " FROM fragments AS own LEFT JOIN fragments AS around ON around.id = own.spawner"
        " WHERE own.group_id IS NOT around.group_id GROUP BY 1, 2 ORDER BY 1",
        read_nesting};
    work->of_groups = calloc(program->run->groups, sizeof *work->of_groups);
    if (!work->of_groups) {
        return ft_fail_memory(error);
    }
    work->of_groups[region] = 1;
    nestings list = {.groups = program->run->groups};
    const int status = ft_query_tables(program->profile, &table, 1, &list, error);
    for (int depth = 0;
         status == 0 && depth < FT_MOST_STACK_DEPTH && pass_inward(&list, region, work->of_groups);
         depth++) {
    }
    ft_array_free(&list.all);
    return status;
}

int ft_find_work(const ft_plain_program *program, const char *name, ft_named_work *work,
                 ft_error *error)
{
    *work = (ft_named_work){0};
    if (strcasecmp(name, "all") == 0) {
        return 0;
    }
    for (uint32_t group = 0; group < program->run->groups; group++) {
        if (program->regions[group] && strcmp(program->regions[group], name) == 0) {
            return find_region(program, group, work, error);
        }
    }
    const ft_stacks *stacks = &program->stacks;
    bool *is_inside = work->has_frames = calloc((size_t)stacks->frame_count + 1, sizeof(bool));
    if (!is_inside) {
        return ft_fail_memory(error);
    }
    bool is_found = false;
    for (uint32_t index = 0; index < stacks->frame_count; index++) {
        const ft_stack_frame *frame = &stacks->frames[index];
        is_inside[index] = (frame->caller != FT_NONE && is_inside[frame->caller]) ||
                           is_named(stacks->functions[frame->function].name, name);
        is_found |= is_inside[index];
    }
    return is_found ? 0 : fail_for_name(program, name, error);
}

void ft_named_work_free(ft_named_work *work)
{
    free(work->of_groups);
    free(work->has_frames);
    *work = (ft_named_work){0};
}

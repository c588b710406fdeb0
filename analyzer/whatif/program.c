#include "analyzer/whatif/program.h"

#include <string.h>
#include <strings.h>

#include "common/suggestion.h"

static void read_thread(ft_query *row, void *context)
{
    ft_plain_program *program = context;
    const ft_program_thread thread = {ft_query_index(row, 0, program->run->ranks),
                                      (uint32_t)ft_query_integer(row, 1, 0, INT32_MAX),
                                      ft_query_integer(row, 2, 0, INT32_MAX),
                                      ft_query_integer(row, 3, 0, INT32_MAX) + 1};
    if (ft_array_push(&program->threads, thread) != 0) {
        ft_query_out_of_memory(row);
    }
}

static void read_sample(ft_query *row, void *context)
{
    ft_plain_program *program = context;
    const ft_sampled_time time = {
        ft_query_index(row, 0, program->run->ranks), ft_query_index(row, 1, program->run->groups),
        ft_query_index(row, 2, program->stacks.frame_count), ft_query_real(row, 3)};
    if (ft_array_push(&program->samples, time) != 0) {
        ft_query_out_of_memory(row);
    }
}

static void read_stretch(ft_query *row, void *context)
{
    ft_plain_program *program = context;
    if (ft_array_push(&program->stretches,
                      (ft_program_stretch){ft_query_time(row, 0), ft_query_time(row, 1), 1}) != 0) {
        ft_query_out_of_memory(row);
    }
}

static void read_region(ft_query *row, void *context)
{
    ft_plain_program *program = context;
    char **name = &program->regions[ft_query_index(row, 0, program->run->groups)];
    free(*name);
    *name = ft_query_copy(row, 1);
}

static void read_limits(ft_query *row, void *context)
{
    ft_plain_program *program = context;
    program->has_wildcards = ft_query_flag(row, 0) && program->run->ranks > 2;
    program->has_one_sided = ft_query_flag(row, 1);
}

static void read_steps(ft_query *row, void *context)
{
    ((ft_plain_program *)context)->steps = (uint32_t)ft_query_integer(row, 0, 0, 1 << 30);
}

/* Each stands for half of the gaps beside it. The last may hold only the program's end. */
static void weigh_stretches(ft_plain_program *program)
{
    ft_program_stretch *all = program->stretches.items;
    size_t count = program->stretches.count;
    count -= count > 1 && 4 * (all[count - 1].end_ns - all[count - 1].start_ns) <
                              all[count - 2].end_ns - all[count - 2].start_ns;
    for (size_t index = 0; index < count; index++) {
        const int64_t from_ns =
            index == 0 ? 0 : all[index - 1].end_ns / 2 + all[index].start_ns / 2;
        const int64_t to_ns = index + 1 == count
                                  ? program->run->elapsed_ns
                                  : all[index].end_ns / 2 + all[index + 1].start_ns / 2;
        all[index].times =
            (double)(to_ns - from_ns) / (double)FT_MAX(all[index].end_ns - all[index].start_ns, 1);
    }
}

int ft_plain_program_read(const ft_profile *profile, ft_plain_program *program, ft_error *error)
{
    static const ft_query_table tables[] = {
        {"SELECT rank, thread, min(id), max(id) FROM call_streams GROUP BY 1, 2", read_thread},
        {"SELECT rank, group_id, frame, total(weight_ns) FROM samples WHERE group_id IS NOT NULL"
         " GROUP BY 1, 2, 3",
         read_sample},
        {"SELECT start_ns, end_ns FROM stretches ORDER BY 1", read_stretch},
        {"SELECT EXISTS (SELECT 1 FROM rank_usage WHERE takes_any_sender),"
         " EXISTS (SELECT 1 FROM sites WHERE call IN ('MPI_Put', 'MPI_Get', 'MPI_Rput', 'MPI_Rget',"
         " 'MPI_Accumulate', 'MPI_Raccumulate', 'MPI_Get_accumulate', 'MPI_Rget_accumulate'))",
         read_limits},
        {"SELECT id, name FROM groups WHERE kind = 'region'", read_region},
        {"SELECT coalesce(max(first + count), 0) FROM loads WHERE series = 'step'", read_steps}};
    const ft_profile_run *run = ft_profile_describe(profile);
    *program = (ft_plain_program){
        .profile = profile,
        .run = run,
        .regions = (char **)calloc((size_t)run->groups + 1, sizeof(char *)),
        .latency_s = run->latency_s > 0 ? run->latency_s : FT_USUAL_LATENCY_S,
        .bytes_per_s =
            run->bandwidth_bytes_per_s > 0 ? run->bandwidth_bytes_per_s : FT_USUAL_BYTES_PER_S};
    if (!run->has_calls) {
        return ft_fail(
            error, "%s holds no calls to replay: %s", ft_profile_path(profile),
            run->version < 2
                ? "it was merged by an older fragtune; merge its traces or record it again"
                : "that takes a trace from every rank of a program without fragtune's runtime");
    }
    if (!program->regions) {
        return ft_fail_memory(error);
    }
    if (ft_stacks_read(profile, &program->stacks, error) != 0 ||
        ft_query_tables(profile, tables, FT_COUNT_OF(tables), program, error) != 0) {
        return -1;
    }
    weigh_stretches(program);
    return 0;
}

void ft_plain_program_free(ft_plain_program *program)
{
    for (uint32_t group = 0; program->regions && group < program->run->groups; group++) {
        free(program->regions[group]);
    }
    free((void *)program->regions);
    ft_stacks_free(&program->stacks);
    ft_array_free(&program->threads);
    ft_array_free(&program->samples);
    ft_array_free(&program->stretches);
    *program = (ft_plain_program){0};
}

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

typedef struct {
    double inside_ns;
    double all_ns;
} portion;

static int share_samples(const ft_plain_program *program, const bool *is_inside,
                         ft_work_shares *shares)
{
    portion *overall = calloc((size_t)program->run->groups + 1, sizeof *overall);
    int status = overall ? 0 : -1;
    const ft_sampled_time *end = program->samples.items + program->samples.count;
    for (const ft_sampled_time *first = program->samples.items, *next = first;
         first < end && status == 0; first = next) {
        portion own = {0};
        for (; next < end && next->rank == first->rank && next->group == first->group; next++) {
            own.inside_ns += is_inside[next->frame] ? next->time_ns : 0;
            own.all_ns += next->time_ns;
        }
        overall[first->group].inside_ns += own.inside_ns;
        overall[first->group].all_ns += own.all_ns;
        if (own.inside_ns > 0) {
            status = ft_keyed_at(&shares->by_rank, ft_pair_key(first->rank, first->group),
                                 own.inside_ns / own.all_ns)
                         ? 0
                         : -1;
        }
    }
    for (uint32_t group = 0; status == 0 && group < program->run->groups; group++) {
        shares->overall[group] =
            overall[group].inside_ns > 0 ? overall[group].inside_ns / overall[group].all_ns : 0;
    }
    free(overall);
    return status;
}

static int share_region(const ft_plain_program *program, uint32_t group, ft_work_shares *shares)
{
    shares->overall[group] = 1;
    for (uint32_t rank = 0; rank < program->run->ranks; rank++) {
        if (!ft_keyed_at(&shares->by_rank, ft_pair_key(rank, group), 1.0)) {
            return -1;
        }
    }
    return 0;
}

int ft_find_work(const ft_plain_program *program, const char *name, ft_work_shares *shares,
                 ft_error *error)
{
    const ft_stacks *stacks = &program->stacks;
    *shares = (ft_work_shares){.is_all = strcasecmp(name, "all") == 0,
                               .overall = calloc((size_t)program->run->groups + 1, sizeof(double))};
    if (!shares->overall || shares->is_all) {
        return shares->overall ? 0 : ft_fail_memory(error);
    }
    for (uint32_t group = 0; group < program->run->groups; group++) {
        if (program->regions[group] && strcmp(program->regions[group], name) == 0) {
            return share_region(program, group, shares) == 0 ? 0 : ft_fail_memory(error);
        }
    }
    bool *is_inside = calloc((size_t)stacks->frame_count + 1, sizeof *is_inside);
    bool is_found = false;
    for (uint32_t index = 0; is_inside && index < stacks->frame_count; index++) {
        const ft_stack_frame *frame = &stacks->frames[index];
        is_inside[index] = (frame->caller != FT_NONE && is_inside[frame->caller]) ||
                           is_named(stacks->functions[frame->function].name, name);
        is_found |= is_inside[index];
    }
    int status = !is_inside || share_samples(program, is_inside, shares) != 0
                     ? ft_fail_memory(error)
                 : is_found ? 0
                            : fail_for_name(program, name, error);
    free(is_inside);
    return status;
}

void ft_work_shares_free(ft_work_shares *shares)
{
    ft_keyed_free(&shares->by_rank);
    free(shares->overall);
    *shares = (ft_work_shares){0};
}

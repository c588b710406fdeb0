#include "analyzer/whatif/program.h"

#include <string.h>

#include "common/hash.h"

static void read_thread(ft_query *row, void *context)
{
    ft_plain_program *program = context;
    const ft_program_thread thread = {
        ft_query_index(row, 0, program->run->ranks),
        (uint32_t)ft_query_integer(row, 1, 0, INT32_MAX), ft_query_integer(row, 2, 0, INT32_MAX),
        ft_query_integer(row, 3, 0, INT32_MAX) + 1, ft_query_flag(row, 4)};
    if (ft_array_push(&program->threads, thread) != 0) {
        ft_query_out_of_memory(row);
    }
}

static void read_gap(ft_query *row, void *context)
{
    ft_plain_program *program = context;
    const ft_program_gap gap = {ft_query_time(row, 0), ft_query_time(row, 1)};
    if (ft_array_push(&program->gaps, gap) != 0) {
        ft_query_out_of_memory(row);
    }
}

static void read_thinning(ft_query *row, void *context)
{
    ft_plain_program *program = context;
    program->gaps_are_steps = ft_query_flag(row, 0);
    program->hidden_ns = ft_query_real(row, 1);
}

static void read_master(ft_query *row, void *context)
{
    ft_plain_program *program = context;
    program->is_master[ft_query_index(row, 0, program->run->ranks)] = true;
    program->masters++;
    program->has_idle_master |= ft_query_flag(row, 1);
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

int ft_plain_program_read_calls(const ft_profile *profile, ft_plain_program *program,
                                ft_error *error)
{
    /* Whole steps make the better stretches, but some programs have none. */
    static const ft_query_table gaps[] = {
        {"SELECT end_ns, coalesce(lead(start_ns) OVER (ORDER BY start_ns),"
         " (SELECT elapsed_ns FROM run)) FROM stretches ORDER BY 1",
         read_gap},
        {"SELECT step, step FROM gap_steps ORDER BY 1", read_gap}};
    static const ft_query_table tables[] = {
        {"SELECT rank, thread, min(id), max(id), thread >= timed_threads"
         " FROM call_streams JOIN ranks USING (rank) GROUP BY 1, 2",
         read_thread},
        {"SELECT count(*) > 0 AND 2 * count(*) < (SELECT total(count) FROM loads"
         " WHERE series = 'step'), total(hidden_ns) FROM gap_steps",
         read_thinning},
        {"WITH busiest AS (SELECT rank, max(useful_ns) AS useful_ns FROM rank_totals)"
         " SELECT rank, (SELECT 20 * useful_ns FROM rank_totals WHERE rank = call_totals.rank)"
         "  < (SELECT useful_ns FROM busiest)"
         " FROM call_totals WHERE rank IN (SELECT rank FROM rank_totals"
         "  WHERE useful_ns < (SELECT useful_ns / 4 FROM busiest))"
         " GROUP BY rank HAVING total(time_ns) < 2 * total(time_ns * (site NOT IN"
         "  (SELECT site FROM call_totals WHERE rank = (SELECT rank FROM busiest))))",
         read_master},
        {"SELECT EXISTS (SELECT 1 FROM rank_usage WHERE takes_any_sender),"
         " EXISTS (SELECT 1 FROM sites WHERE call IN ('MPI_Put', 'MPI_Get', 'MPI_Rput', 'MPI_Rget',"
         " 'MPI_Accumulate', 'MPI_Raccumulate', 'MPI_Get_accumulate', 'MPI_Rget_accumulate'))",
         read_limits},
        {"SELECT id, name FROM groups WHERE kind = 'region'", read_region}};
    const ft_profile_run *run = ft_profile_describe(profile);
    *program = (ft_plain_program){
        .profile = profile,
        .run = run,
        .regions = (char **)calloc((size_t)run->groups + 1, sizeof(char *)),
        .is_master = calloc((size_t)run->ranks + 1, sizeof(bool)),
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
    if (!program->regions || !program->is_master) {
        return ft_fail_memory(error);
    }
    if (ft_query_tables(profile, tables, FT_COUNT_OF(tables), program, error) != 0) {
        return -1;
    }
    /* So many are light ranks that wait for a heavy one, unless it is one that hardly works. */
    if (2 * program->masters >= run->ranks &&
        !(program->masters == 1 && program->has_idle_master)) {
        memset(program->is_master, 0, run->ranks * sizeof(bool));
        program->masters = 0;
    }
    return ft_query_tables(profile, &gaps[program->gaps_are_steps], 1, program, error);
}

uint32_t ft_period_at(const ft_plain_program *program, uint32_t step, int64_t time_ns)
{
    const int64_t position = program->gaps_are_steps ? step : time_ns;
    size_t low = 0;
    for (size_t high = program->gaps.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (program->gaps.items[middle].last < position) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return 2 * (uint32_t)low +
           (low < program->gaps.count && program->gaps.items[low].first <= position);
}

typedef struct {
    ft_plain_program *program;
    ft_id_map places; /* in its samples */
} sample_reader;

static void read_sample(ft_query *row, void *context)
{
    sample_reader *reader = context;
    ft_plain_program *program = reader->program;
    ft_sampled_time own = {.rank = ft_query_index(row, 0, program->run->ranks),
                           .group = ft_query_optional_index(row, 1, program->run->groups),
                           .frame = ft_query_index(row, 2, program->stacks.frame_count)};
    own.place =
        own.group == FT_NONE
            ? ft_period_at(program, ft_query_index(row, 4, FT_NONE), ft_query_time(row, 5)) | 1
            : ft_length_class(ft_query_time(row, 6));
    if (ft_array_reserve(&program->samples, program->samples.count + 1) != 0) {
        ft_query_out_of_memory(row);
        return;
    }
    program->samples.items[program->samples.count] = own;
    const uint64_t key = ft_hash_combine(ft_hash_combine(0, ft_pair_key(own.rank, own.group)),
                                         ft_pair_key(own.place, own.frame));
    ft_sampled_time *sum = ft_keyed_claim(&reader->places, key, program->samples.items,
                                          &program->samples.count, sizeof own);
    if (!sum) {
        ft_query_out_of_memory(row);
        return;
    }
    sum->count++;
    sum->time_ns += (double)ft_query_time(row, 3);
}

static int compare_samples(const void *left_item, const void *right_item)
{
    const ft_sampled_time *left = left_item;
    const ft_sampled_time *right = right_item;
    return left->rank != right->rank     ? FT_COMPARE(left->rank, right->rank)
           : left->group != right->group ? FT_COMPARE(left->group, right->group)
                                         : FT_COMPARE(left->place, right->place);
}

static void read_side_work(ft_query *row, void *context)
{
    sample_reader *reader = context;
    reader->program->has_side_work = ft_query_flag(row, 0);
}

int ft_plain_program_read(const ft_profile *profile, ft_plain_program *program, ft_error *error)
{
    static const ft_query_table tables[] = {
        {"SELECT rank, group_id, frame, weight_ns, step, max(time_ns, 0),"
         " coalesce((SELECT useful_ns"
         "  FROM timeline WHERE rank = samples.rank AND thread = coalesce(samples.thread, 0)"
         "  AND start_ns <= time_ns AND useful_ns > 0 ORDER BY start_ns DESC LIMIT 1), 0)"
         " FROM samples WHERE thread IS NOT -1"
         " AND (group_id IS NOT NULL OR EXISTS (SELECT 1 FROM stretches))",
         read_sample},
        {"SELECT 5 * total(weight_ns) > (SELECT total(useful_ns) FROM rank_totals)"
         " FROM samples JOIN frames ON frames.id = frame WHERE thread = -1 AND function NOT IN"
         "  (SELECT function FROM samples JOIN frames ON frames.id = frame WHERE thread >= 0)",
         read_side_work}};
    if (ft_plain_program_read_calls(profile, program, error) != 0 ||
        ft_stacks_read(profile, &program->stacks, error) != 0) {
        return -1;
    }
    sample_reader reader = {.program = program};
    const int status = ft_query_tables(profile, tables, FT_COUNT_OF(tables), &reader, error);
    ft_id_map_free(&reader.places);
    ft_sort(program->samples.items, program->samples.count, sizeof(ft_sampled_time),
            compare_samples);
    return status;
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
    ft_array_free(&program->gaps);
    free(program->is_master);
    *program = (ft_plain_program){0};
}

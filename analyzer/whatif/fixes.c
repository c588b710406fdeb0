#include "analyzer/whatif/fixes.h"

#include <math.h>
#include <string.h>

#include "common/clock.h"

/* A function with less of the run than this is not worth a replay. */
static const double LEAST_SHARE = 0.01;

typedef struct {
    const char *name;
    double time_s;
} candidate;

static int compare_candidates(const void *left, const void *right)
{
    return FT_COMPARE(((const candidate *)right)->time_s, ((const candidate *)left)->time_s);
}

static int compare_fixes(const void *left, const void *right)
{
    return FT_COMPARE(((const ft_fix *)right)->gain_s, ((const ft_fix *)left)->gain_s);
}

/* The functions by their own time on the mean rank; NULL when out of memory. */
static candidate *list_candidates(const ft_plain_program *program)
{
    const ft_stacks *stacks = &program->stacks;
    candidate *all = calloc((size_t)stacks->function_count + 1, sizeof *all);
    double sampled_ns = 0;
    double coverage = fmax(program->run->coverage, 1e-9);
    for (size_t index = 0; index < program->samples.count; index++) {
        coverage = program->samples.items[index].group == FT_NONE ? 1 : coverage;
    }
    for (size_t index = 0; all && index < program->samples.count; index++) {
        const ft_sampled_time *sample = &program->samples.items[index];
        const uint32_t function = stacks->frames[stacks->frames[sample->frame].own].function;
        all[function].name = stacks->functions[function].name;
        all[function].time_s += sample->time_ns / 1e9 / program->run->ranks / coverage;
        sampled_ns += sample->time_ns;
    }
    ft_sort(all, all && sampled_ns > 0 ? stacks->function_count : 0, sizeof *all,
            compare_candidates);
    return all;
}

static int try_fix(const ft_plain_program *program, ft_fix fix, const atomic_bool *cancel,
                   ft_fixes *fixes, ft_error *error)
{
    const ft_question question = {.changes = {{fix.function ? fix.function : "all",
                                               fix.kind == FT_FIX_BALANCE, FT_FIX_SPEEDUP_FACTOR}},
                                  .change_count = fix.kind != FT_FIX_NETWORK,
                                  .has_ideal_network = fix.kind == FT_FIX_NETWORK,
                                  .cancel = cancel};
    double elapsed_s = 0;
    if (ft_answer(program, &question, &elapsed_s, error) != 0) {
        return -1;
    }
    fix.gain_s = fmax(fixes->baseline_s - elapsed_s, 0);
    fixes->items[fixes->count++] = fix;
    return 0;
}

int ft_rank_fixes(const ft_plain_program *program, size_t functions, bool replays_baseline,
                  const atomic_bool *cancel, ft_fixes *fixes, ft_error *error)
{
    *fixes = (ft_fixes){.baseline_s = ft_seconds(program->run->elapsed_ns)};
    const bool has_others = program->run->ranks > 1;
    candidate *all = list_candidates(program);
    int status = !all                ? ft_fail_memory(error)
                 : !replays_baseline ? 0
                                     : ft_answer(program, &(ft_question){.cancel = cancel},
                                                 &fixes->baseline_s, error);
    status = status == 0
                 ? try_fix(program, (ft_fix){FT_FIX_NETWORK, NULL, NAN, 0}, cancel, fixes, error)
                 : status;
    if (status == 0 && has_others && functions > 0) {
        status = try_fix(program, (ft_fix){FT_FIX_BALANCE, NULL, NAN, 0}, cancel, fixes, error);
    }
    for (size_t index = 0;
         status == 0 && index < FT_MIN(functions, (size_t)FT_MOST_FIXED_FUNCTIONS) &&
         all[index].time_s > LEAST_SHARE * fixes->baseline_s;
         index++) {
        for (ft_fix_kind kind = has_others ? FT_FIX_BALANCE : FT_FIX_SPEEDUP;
             status == 0 && kind <= FT_FIX_SPEEDUP; kind++) {
            status = try_fix(program, (ft_fix){kind, all[index].name, all[index].time_s, 0}, cancel,
                             fixes, error);
        }
    }
    free(all);
    ft_sort(fixes->items, fixes->count, sizeof *fixes->items, compare_fixes);
    return status;
}

#include <math.h>
#include <string.h>

#include "analyzer/export/export.h"
#include "analyzer/export/flames.h"
#include "common/utf8.h"

static int read_weights(const ft_selection *selection, bool of_waiting, double *weights_s,
                        ft_error *error)
{
    const ft_summary *summary = &selection->summary;
    ft_query query = ft_query_begin(
        selection->profile,
        of_waiting ? "SELECT rank, frame, wait_ns FROM culprits"
        : summary->windowed
            ? "SELECT rank, frame, weight_ns FROM samples WHERE time_ns >= ?1 AND time_ns < ?2"
            : "SELECT rank, frame, time_ns FROM frame_totals");
    if (summary->windowed) {
        ft_query_bind(&query, 1, selection->from_ns);
        ft_query_bind(&query, 2, selection->to_ns);
    }
    while (ft_query_next(&query)) {
        const bool is_chosen =
            selection->has_rank[ft_query_index(&query, 0, selection->run->ranks)];
        weights_s[ft_query_index(&query, 1, summary->stacks.frame_count)] +=
            is_chosen ? (double)ft_query_time(&query, 2) / 1e9 : 0;
    }
    return ft_query_end(&query, error);
}

static void write_stack(FILE *stream, const ft_stacks *stacks, const ft_flames *flames,
                        const ft_flame *top)
{
    uint32_t path[FT_MOST_STACK_DEPTH];
    for (const ft_flame *flame = top; flame;
         flame = flame->caller == FT_NONE ? NULL : &flames->items[flame->caller]) {
        path[flame->depth] = flame->function;
    }
    for (uint32_t depth = 0; depth <= top->depth; depth++) {
        char name[1024];
        ft_text_sanitize(name, sizeof name, stacks->functions[path[depth]].name);
        for (char *separator = strchr(name, ';'); separator; separator = strchr(separator, ';')) {
            *separator = ',';
        }
        fprintf(stream, "%s%s", depth > 0 ? ";" : "", name);
    }
    fprintf(stream, " %.0f\n", ceil(top->self_s * 1e6));
}

int ft_export_folded(FILE *stream, const ft_selection *selection, bool of_waiting, ft_error *error)
{
    const ft_summary *summary = &selection->summary;
    if (summary->function_count == 0) {
        return ft_fail(
            error,
            "%s holds no samples of call stacks; record it again, with a --sample-rate above 0",
            summary->path);
    }
    if (of_waiting && summary->windowed) {
        return ft_fail(
            error,
            "waiting is charged to functions for the whole run only; leave out --from and --until");
    }
    ft_flames flames = {0};
    double *weights_s = calloc(summary->stacks.frame_count, sizeof *weights_s);
    const int status = !weights_s ? ft_fail_memory(error)
                       : read_weights(selection, of_waiting, weights_s, error) != 0
                           ? -1
                           : ft_flames_build(&flames, &summary->stacks, weights_s, error);
    for (size_t index = 0; status == 0 && index < flames.count; index++) {
        if (flames.items[index].self_s > 0) {
            write_stack(stream, &summary->stacks, &flames, &flames.items[index]);
        }
    }
    ft_keyed_free(&flames);
    free(weights_s);
    return status;
}

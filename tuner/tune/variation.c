#include "tuner/tune/variation.h"

#include <stdlib.h>

#include "trace/key.h"

const char *const ft_variation_names[FT_VARIATION_COUNT] = {"recorded", "halved", "doubled",
                                                            "elsewhere"};

static uint32_t shifted_rank(const ft_graph *graph, uint32_t rank, uint32_t shift)
{
    return (rank + shift) % graph->ranks;
}

/* A hint counts modulo any number of ranks, so it is not reduced to the recording's. */
static int64_t shifted_hint(int64_t hint, uint32_t shift)
{
    return (int64_t)((uint64_t)hint + shift);
}

/* A block's hint is another block. */
static bool hints_at_rank(const ft_graph *graph, const ft_graph_fragment *fragment)
{
    return fragment->hinted && graph->block_count == 0;
}

static double stretch_of(const ft_graph *graph, ft_variation variation,
                         const ft_graph_fragment *fragment)
{
    if (variation != FT_VARIATION_ELSEWHERE) {
        return variation == FT_VARIATION_HALVED ? 0.5 : 2;
    }
    uint32_t rank = hints_at_rank(graph, fragment)
                        ? (uint32_t)ft_hint_rank(fragment->hint, (int)graph->ranks)
                        : fragment->birth_rank;
    return graph->ranks > 1 ? 0.5 + (double)rank / (graph->ranks - 1) : 1;
}

static void vary_fragments(const ft_graph *recorded, ft_variation variation, uint32_t shift,
                           ft_graph *varied)
{
    varied->work_s = 0;
    for (uint32_t i = 0; i < recorded->fragment_count; i++) {
        ft_graph_fragment *fragment = &varied->fragments[i];
        *fragment = recorded->fragments[i];
        fragment->birth_rank = shifted_rank(recorded, fragment->birth_rank, shift);
        fragment->run_rank = shifted_rank(recorded, fragment->run_rank, shift);
        fragment->hint =
            shifted_hint(fragment->hint, hints_at_rank(recorded, fragment) ? shift : 0);
        double stretch = stretch_of(recorded, variation, fragment);
        fragment->duration_s *= stretch;
        fragment->cost_hint *= stretch;
        varied->work_s += fragment->duration_s;
    }
    for (uint32_t i = 0; i < recorded->fragment_count; i++) {
        ft_graph_fragment *child = &varied->fragments[i];
        if (child->spawner != FT_NONE) {
            child->spawn_offset_s *=
                stretch_of(recorded, variation, &varied->fragments[child->spawner]);
        }
    }
}

int ft_variation_create(const ft_graph *recorded, ft_variation variation, ft_graph *varied)
{
    *varied = *recorded;
    varied->fragments = calloc((size_t)recorded->fragment_count + 1, sizeof *varied->fragments);
    varied->data = calloc((size_t)recorded->data_count + 1, sizeof *varied->data);
    varied->stays =
        calloc((size_t)recorded->phase_count * recorded->ranks + 1, sizeof *varied->stays);
    if (!varied->fragments || !varied->data || !varied->stays) {
        return -1;
    }
    uint32_t shift = variation == FT_VARIATION_ELSEWHERE ? recorded->ranks / 2 : 0;
    vary_fragments(recorded, variation, shift, varied);
    for (uint32_t i = 0; i < recorded->data_count; i++) {
        ft_graph_data *datum = &varied->data[i];
        *datum = recorded->data[i];
        datum->origin_rank = shifted_rank(recorded, datum->origin_rank, shift);
        datum->home_hint = shifted_hint(datum->home_hint, shift);
    }
    for (uint32_t phase = 0; phase < recorded->phase_count; phase++) {
        for (uint32_t rank = 0; rank < recorded->ranks; rank++) {
            *ft_graph_stay_of(varied, phase, shifted_rank(recorded, rank, shift)) =
                *ft_graph_stay_of(recorded, phase, rank);
        }
    }
    return 0;
}

void ft_variation_free(ft_graph *varied)
{
    free(varied->fragments);
    free(varied->data);
    free(varied->stays);
    *varied = (ft_graph){0};
}

#include "tests/unit/sample_graph.h"

#include "common/array.h"
#include "common/random.h"

static int add_data(const sample_shape *shape, ft_graph *graph, uint32_t index, uint32_t position,
                    ft_error *error)
{
    const ft_graph_fragment *fragment = &graph->fragments[index];
    ft_graph_data data = ft_graph_default_data();
    data.phase = fragment->phase;
    data.origin_rank = fragment->birth_rank;
    bool reads_another = shape->width > 0 && position >= shape->width;
    uint32_t input = FT_NONE;
    if (reads_another) {
        /* Outputs come last, and only the first fragments have a put before theirs. */
        uint32_t puts_between = shape->input_bytes > 0 && position < 2 * shape->width
                                    ? 2 * shape->width - position - 1
                                    : 0;
        input = graph->data_count - shape->width - puts_between;
    } else if (shape->input_bytes > 0) {
        data.bytes = shape->input_bytes;
        if (ft_graph_add_data(graph, &data, &input, error) != 0) {
            return -1;
        }
    }
    if (input != FT_NONE && ft_graph_add_input(graph, index, input, error) != 0) {
        return -1;
    }
    data.bytes = shape->output_bytes;
    data.producer = index;
    return shape->width > 0 || data.bytes > 0 ? ft_graph_add_data(graph, &data, NULL, error) : 0;
}

static int add_phase(const sample_shape *shape, ft_graph *graph, ft_error *error)
{
    ft_graph_fragment fragment = ft_graph_default_fragment();
    const ft_graph_phase phase = {.label = graph->phase_count};
    if (ft_graph_add_group(graph, "work", &fragment.group, error) != 0 ||
        ft_graph_add_phase(graph, &phase, &fragment.phase, error) != 0) {
        return -1;
    }
    ft_random random = {1};
    for (uint32_t position = 0; position < shape->fragments; position++) {
        fragment.label = position;
        fragment.recurrence = shape->phases > 1 ? position + 1 : 0;
        fragment.duration_s =
            shape->duration_s * (1 + shape->spread * (2 * ft_random_unit(&random) - 1));
        fragment.birth_rank = position % FT_MAX(shape->loaded_ranks, 1U);
        fragment.run_rank = fragment.birth_rank;
        fragment.pinned = shape->pinned;
        uint32_t index = 0;
        if (ft_graph_add_fragment(graph, &fragment, &index, error) != 0 ||
            add_data(shape, graph, index, position, error) != 0) {
            return -1;
        }
    }
    return 0;
}

int sample_graph_start(const sample_shape *shape, ft_graph *graph, ft_error *error)
{
    ft_graph_init(graph, FT_MAX(shape->ranks, 1U));
    for (uint32_t phase = 0; phase < FT_MAX(shape->phases, 1U); phase++) {
        if (add_phase(shape, graph, error) != 0) {
            return -1;
        }
    }
    return 0;
}

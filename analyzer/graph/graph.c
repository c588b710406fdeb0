#include "analyzer/graph/storage.h"

#include <string.h>

void ft_graph_init(ft_graph *graph, uint32_t ranks)
{
    *graph = (ft_graph){.kind = FT_PROGRAM_IMPORTED,
                        .ranks = ranks,
                        .coverage = 1,
                        .workers = 1,
                        .hosts = 1,
                        .helper = true,
                        .complete = true,
                        .settings = ft_settings_default()};
}

void ft_graph_free(ft_graph *graph)
{
    if (graph->storage) {
        ft_names_free(&graph->storage->groups);
        ft_array_free(&graph->storage->names);
        free(graph->storage->edges);
        free(graph->storage);
    }
    ft_array_free(&graph->links);
    free(graph->phases);
    free(graph->stays);
    free(graph->fragments);
    free(graph->data);
    free(graph->transfers);
    free(graph->inputs);
    free(graph->outputs);
    free(graph->order);
    free(graph->critical_path);
    *graph = (ft_graph){0};
}

ft_graph_fragment ft_graph_default_fragment(void)
{
    return (ft_graph_fragment){.spawner = FT_NONE};
}

ft_graph_data ft_graph_default_data(void)
{
    return (ft_graph_data){.producer = FT_NONE};
}

static int need_storage(ft_graph *graph, ft_error *error)
{
    if (!graph->storage) {
        graph->storage = calloc(1, sizeof *graph->storage);
    }
    return graph->storage ? 0 : ft_fail_memory(error);
}

/* Counts a new element, or fails if ft_array_grow found no room for it. */
static int take_index(uint32_t *count, size_t capacity, uint32_t *index, ft_error *error)
{
    if (*count >= INT32_MAX) {
        return ft_fail(error, "the graph has over %d elements of one kind", INT32_MAX);
    }
    if (*count >= capacity) {
        return ft_fail_memory(error);
    }
    if (index) {
        *index = *count;
    }
    ++*count;
    return 0;
}

#define APPEND(items, count, capacity, item, index, error)                                     \
    (((count) < (capacity)                                                                     \
          ? (items)                                                                            \
          : ((items) = ft_array_grow(items, &(capacity), (size_t)(count) + 1, sizeof(item)))), \
     take_index(&(count), capacity, index, error) != 0 ? -1 : ((items)[(count)-1] = (item), 0))

int ft_graph_add_group(ft_graph *graph, const char *name, uint32_t *index, ft_error *error)
{
    if (need_storage(graph, error) != 0) {
        return -1;
    }
    uint32_t found = 0;
    ft_names *groups = &graph->storage->groups;
    int result = ft_names_intern(groups, name, &found);
    graph->groups = groups->texts.items;
    graph->group_count = (uint32_t)groups->texts.count;
    if (index) {
        *index = found;
    }
    return result == 0 ? 0 : ft_fail_memory(error);
}

int ft_graph_add_phase(ft_graph *graph, const ft_graph_phase *phase, uint32_t *index,
                       ft_error *error)
{
    if (need_storage(graph, error) != 0) {
        return -1;
    }
    return APPEND(graph->phases, graph->phase_count, graph->storage->phase_capacity, *phase, index,
                  error);
}

int ft_graph_add_fragment(ft_graph *graph, const ft_graph_fragment *fragment, uint32_t *index,
                          ft_error *error)
{
    if (need_storage(graph, error) != 0) {
        return -1;
    }
    return APPEND(graph->fragments, graph->fragment_count, graph->storage->fragment_capacity,
                  *fragment, index, error);
}

int ft_graph_add_data(ft_graph *graph, const ft_graph_data *data, uint32_t *index, ft_error *error)
{
    if (need_storage(graph, error) != 0) {
        return -1;
    }
    return APPEND(graph->data, graph->data_count, graph->storage->data_capacity, *data, index,
                  error);
}

int ft_graph_add_input(ft_graph *graph, uint32_t fragment, uint32_t data, ft_error *error)
{
    if (need_storage(graph, error) != 0) {
        return -1;
    }
    ft_graph_edge edge = {fragment, data};
    return APPEND(graph->storage->edges, graph->input_count, graph->storage->edge_capacity, edge,
                  NULL, error);
}

int ft_graph_add_transfer(ft_graph *graph, const ft_graph_transfer *transfer, ft_error *error)
{
    if (need_storage(graph, error) != 0) {
        return -1;
    }
    return APPEND(graph->transfers, graph->transfer_count, graph->storage->transfer_capacity,
                  *transfer, NULL, error);
}

/* Name 0 means none, so a name is its text's offset plus 1. */
int ft_graph_add_name(ft_graph *graph, const char *text, uint32_t *name, ft_error *error)
{
    if (need_storage(graph, error) != 0) {
        return -1;
    }
    struct ft_graph_storage *storage = graph->storage;
    size_t size = strlen(text) + 1;
    size_t position = storage->names.count;
    if (position + size > INT32_MAX || ft_array_reserve(&storage->names, position + size) != 0) {
        return ft_fail_memory(error);
    }
    memcpy(storage->names.items + position, text, size);
    storage->names.count += size;
    *name = (uint32_t)position + 1;
    return 0;
}

const char *ft_graph_name(const ft_graph *graph, uint32_t name)
{
    bool is_known = name != 0 && graph->storage && name <= graph->storage->names.count;
    return is_known ? graph->storage->names.items + name - 1 : "";
}

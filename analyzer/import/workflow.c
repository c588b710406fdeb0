#include "analyzer/import/workflow.h"

#include "common/text.h"

int ft_workflow_find_file(ft_workflow *workflow, const char *name, uint32_t *file, ft_error *error)
{
    if (ft_names_intern(&workflow->file_names, name, file) != 0 ||
        (*file == workflow->files.count &&
         ft_array_push(&workflow->files, (ft_workflow_file){.staged = FT_NONE}) != 0)) {
        return ft_fail_memory(error);
    }
    return 0;
}

int ft_workflow_add_link(ft_workflow_links *links, uint32_t task, uint32_t other, ft_error *error)
{
    return ft_array_push(links, (ft_workflow_link){task, other}) == 0 ? 0 : ft_fail_memory(error);
}

static uint64_t link_key(uint32_t task, uint32_t other)
{
    return (uint64_t)task << 32 | other;
}

static int compare_links(const void *left, const void *right)
{
    const ft_workflow_link *first = left;
    const ft_workflow_link *second = right;
    return FT_COMPARE(link_key(first->task, first->other), link_key(second->task, second->other));
}

static void sort_without_repeats(ft_workflow_links *links)
{
    ft_sort(links->items, links->count, sizeof *links->items, compare_links);
    size_t kept = 0;
    for (size_t i = 0; i < links->count; i++) {
        if (kept == 0 || compare_links(&links->items[kept - 1], &links->items[i]) != 0) {
            links->items[kept++] = links->items[i];
        }
    }
    links->count = kept;
}

typedef struct wiring {
    ft_workflow *workflow;
    ft_graph *graph;
    ft_id_map data_by_write; /* by the key of a task and a file */
    ft_id_map carried;       /* the keys of a task and another whose data it reads */
    ft_id_map token_by_task; /* the empty data that says that a task has ended */
} wiring;

static int add_data(wiring *state, const char *name, uint64_t bytes, uint32_t producer,
                    uint32_t *index, ft_error *error)
{
    ft_graph_data data = ft_graph_default_data();
    data.bytes = bytes;
    data.producer = producer;
    if (ft_graph_add_name(state->graph, name, &data.name, error) != 0) {
        return -1;
    }
    return ft_graph_add_data(state->graph, &data, index, error);
}

static int add_file(wiring *state, uint32_t file, uint32_t producer, uint32_t *index,
                    ft_error *error)
{
    return add_data(state, state->workflow->file_names.texts.items[file],
                    state->workflow->files.items[file].bytes, producer, index, error);
}

static int add_input(wiring *state, uint32_t task, uint32_t index, ft_error *error)
{
    /* With its reads stated, a rehearsal frees a file after the last,
     * as a workflow system would. */
    ft_graph_data *data = &state->graph->data[index];
    data->reads++;
    if (ft_id_map_put(&state->carried, link_key(task, data->producer), 0) != 0) {
        return ft_fail_memory(error);
    }
    return ft_graph_add_input(state->graph, task, index, error);
}

static int connect_write(wiring *state, ft_workflow_link write, ft_error *error)
{
    ft_workflow_file *file = &state->workflow->files.items[write.other];
    if (add_file(state, write.other, write.task, &file->written, error) != 0) {
        return -1;
    }
    file->writers++;
    if (ft_id_map_put(&state->data_by_write, link_key(write.task, write.other), file->written) !=
        0) {
        return ft_fail_memory(error);
    }
    return 0;
}

/*
 * A file with one writer comes from that task. Of several writers, the reader's parents count.
 * Otherwise the file was there from the start, as is one that a task updates in place.
 */
static int connect_read(wiring *state, ft_workflow_link read, const ft_workflow_link *parents,
                        size_t parent_count, ft_error *error)
{
    ft_workflow_file *file = &state->workflow->files.items[read.other];
    if (file->writers == 1 && state->graph->data[file->written].producer != read.task) {
        return add_input(state, read.task, file->written, error);
    }
    bool connected = false;
    for (size_t i = 0; file->writers > 1 && i < parent_count; i++) {
        const uint64_t *data =
            ft_id_map_find(&state->data_by_write, link_key(parents[i].other, read.other));
        if (data && add_input(state, read.task, (uint32_t)*data, error) != 0) {
            return -1;
        }
        connected = connected || data;
    }
    if (connected) {
        return 0;
    }
    if (file->staged == FT_NONE &&
        add_file(state, read.other, FT_NONE, &file->staged, error) != 0) {
        return -1;
    }
    return add_input(state, read.task, file->staged, error);
}

static int connect_reads(wiring *state, ft_error *error)
{
    const ft_workflow_links *parents = &state->workflow->parents;
    size_t first = 0;
    size_t end = 0;
    for (size_t i = 0; i < state->workflow->reads.count; i++) {
        ft_workflow_link read = state->workflow->reads.items[i];
        while (first < parents->count && parents->items[first].task < read.task) {
            first++;
        }
        while (end < parents->count && parents->items[end].task <= read.task) {
            end++;
        }
        if (connect_read(state, read, end > first ? &parents->items[first] : NULL, end - first,
                         error) != 0) {
            return -1;
        }
    }
    return 0;
}

static int find_token(wiring *state, uint32_t task, uint32_t *token, ft_error *error)
{
    const uint64_t *known = ft_id_map_find(&state->token_by_task, task);
    if (known) {
        *token = (uint32_t)*known;
        return 0;
    }
    char *name = ft_text_format("end of %s",
                                ft_graph_name(state->graph, state->graph->fragments[task].name));
    int status = name ? add_data(state, name, 0, task, token, error) : ft_fail_memory(error);
    free(name);
    if (status == 0 && ft_id_map_put(&state->token_by_task, task, *token) != 0) {
        return ft_fail_memory(error);
    }
    return status;
}

/* A dependency that carries no file still orders the two tasks. */
static int connect_parent(wiring *state, ft_workflow_link parent, ft_error *error)
{
    uint32_t token = 0;
    if (ft_id_map_find(&state->carried, link_key(parent.task, parent.other))) {
        return 0;
    }
    if (find_token(state, parent.other, &token, error) != 0) {
        return -1;
    }
    return add_input(state, parent.task, token, error);
}

int ft_workflow_connect(ft_workflow *workflow, ft_graph *graph, ft_error *error)
{
    sort_without_repeats(&workflow->reads);
    sort_without_repeats(&workflow->writes);
    sort_without_repeats(&workflow->parents);
    wiring state = {.workflow = workflow, .graph = graph};
    int status = 0;
    for (size_t i = 0; status == 0 && i < workflow->writes.count; i++) {
        status = connect_write(&state, workflow->writes.items[i], error);
    }
    if (status == 0) {
        status = connect_reads(&state, error);
    }
    for (size_t i = 0; status == 0 && i < workflow->parents.count; i++) {
        status = connect_parent(&state, workflow->parents.items[i], error);
    }
    ft_id_map_free(&state.data_by_write);
    ft_id_map_free(&state.carried);
    ft_id_map_free(&state.token_by_task);
    return status;
}

void ft_workflow_free(ft_workflow *workflow)
{
    ft_names_free(&workflow->file_names);
    ft_array_free(&workflow->files);
    ft_array_free(&workflow->reads);
    ft_array_free(&workflow->writes);
    ft_array_free(&workflow->parents);
}

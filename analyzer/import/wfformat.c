/*
 * WfCommons' WfFormat. From schema 1.5 on, a workflow has a specification and an execution, joined
 * by task id. Before that, one object describes a task and its files, and tasks go by name.
 */
#include <math.h>
#include <string.h>

#include "analyzer/import/formats.h"
#include "analyzer/import/workflow.h"
#include "common/text.h"

static const int64_t AMBIGUOUS = -1;

typedef struct reading {
    ft_import *import;
    ft_workflow workflow;
    bool is_split;         /* into a specification and an execution */
    bool is_nextflow;      /* whose commands are whole scripts */
    const char *key;       /* the member that identifies a task */
    const char *other_key; /* which some writers refer to tasks by all the same */
    json_object *tasks;
    json_object *index_by_key;
    json_object *index_by_other_key;
    json_object *execution_by_id;
} reading;

bool ft_wfformat_matches(const json_object *document)
{
    return json_object_is_type(ft_document_member(document, "workflow"), json_type_object);
}

/* The earlier spelling of a key, if the object has only that. */
static const char *spelling(const json_object *object, const char *current, const char *earlier)
{
    bool is_earlier = !ft_document_member(object, current) && ft_document_member(object, earlier);
    return is_earlier ? earlier : current;
}

static int read_task_list(const json_object *holder, json_object **tasks, ft_error *error)
{
    return ft_document_list(holder, spelling(holder, "tasks", "jobs"), tasks, error);
}

static int remember(json_object *index_by_name, const char *name, size_t index, ft_error *error)
{
    int64_t value = json_object_object_get(index_by_name, name) ? AMBIGUOUS : (int64_t)index;
    json_object *stored = json_object_new_int64(value);
    if (!stored || json_object_object_add(index_by_name, name, stored) != 0) {
        json_object_put(stored);
        return ft_fail_memory(error);
    }
    return 0;
}

static int index_task(reading *state, size_t index, ft_error *error)
{
    const json_object *task = ft_document_item(state->tasks, index);
    const char *name = ft_document_text(task, state->key);
    const char *other_name = ft_document_text(task, state->other_key);
    if (!name) {
        return ft_fail(error, "task number %zu has no \"%s\"", index + 1, state->key);
    }
    if (json_object_object_get(state->index_by_key, name) && (state->is_split || !other_name)) {
        return ft_fail(error, "two tasks have the %s \"%s\"", state->key, name);
    }
    if (remember(state->index_by_key, name, index, error) != 0) {
        return -1;
    }
    return other_name ? remember(state->index_by_other_key, other_name, index, error) : 0;
}

static int index_executions(reading *state, const json_object *execution, ft_error *error)
{
    json_object *tasks = NULL;
    if (read_task_list(execution, &tasks, error) != 0) {
        return -1;
    }
    if (!tasks) {
        return ft_fail(error, "the workflow has no \"execution\", so its tasks have no times; "
                              "import the trace of a run");
    }
    for (size_t i = 0; i < ft_document_length(tasks); i++) {
        json_object *task = ft_document_item(tasks, i);
        const char *id = ft_document_text(task, "id");
        if (!id) {
            return ft_fail(error, "task number %zu of the execution has no \"id\"", i + 1);
        }
        if (!json_object_object_get(state->index_by_key, id)) {
            return ft_fail(error, "task \"%s\" is in the execution but not the specification", id);
        }
        if (json_object_object_get(state->execution_by_id, id)) {
            return ft_fail(error, "task \"%s\" is in the execution twice", id);
        }
        if (json_object_object_add(state->execution_by_id, id, json_object_get(task)) != 0) {
            return ft_fail_memory(error);
        }
    }
    return 0;
}

/* Reads an object that names a file and gives its size. Of several sizes, the largest holds. */
static int read_file(reading *state, const json_object *object, uint32_t *index, ft_error *error)
{
    const char *name = ft_document_text(object, spelling(object, "id", "name"));
    if (!name) {
        return ft_fail(error, "a file has no \"id\" or \"name\"");
    }
    /* Earlier schemas describe "size" as kilobytes, but their files and converter mean bytes. */
    double bytes = 0;
    if (ft_import_size(state->import, object, spelling(object, "sizeInBytes", "size"), &bytes,
                       error) != 0) {
        return ft_fail_within(error, "file \"%s\"", name);
    }
    const char *folder = state->is_split ? NULL : ft_document_text(object, "path");
    char *path = ft_text_format("%s%s", folder ? folder : "", name);
    int status =
        path ? ft_workflow_find_file(&state->workflow, path, index, error) : ft_fail_memory(error);
    free(path);
    if (status == 0) {
        ft_workflow_file *file = &state->workflow.files.items[*index];
        file->bytes = FT_MAX(file->bytes, (uint64_t)round(bytes));
        file->has_size = true;
    }
    return status;
}

/* Each of these reads one entry of a list that a task has. */
typedef int (*entry_reader)(reading *state, uint32_t task, const json_object *entry,
                            ft_error *error);

static int link_file(reading *state, ft_workflow_links *links, uint32_t task,
                     const json_object *entry, ft_error *error)
{
    uint32_t file = 0;
    int status =
        json_object_is_type(entry, json_type_string)
            ? ft_workflow_find_file(&state->workflow, ft_document_string(entry), &file, error)
            : read_file(state, entry, &file, error);
    return status == 0 ? ft_workflow_add_link(links, task, file, error) : -1;
}

static int read_input(reading *state, uint32_t task, const json_object *entry, ft_error *error)
{
    return link_file(state, &state->workflow.reads, task, entry, error);
}

static int read_output(reading *state, uint32_t task, const json_object *entry, ft_error *error)
{
    return link_file(state, &state->workflow.writes, task, entry, error);
}

static int read_linked_file(reading *state, uint32_t task, const json_object *entry,
                            ft_error *error)
{
    const char *link = ft_document_text(entry, "link");
    if (!link || !ft_text_is_one_of(link, "input output")) {
        return ft_fail(error, "a file's \"link\" must be \"input\" or \"output\"");
    }
    return (ft_text_is_one_of(link, "input") ? read_input : read_output)(state, task, entry, error);
}

static int find_task(const reading *state, const json_object *entry, uint32_t *task,
                     ft_error *error)
{
    const char *name = ft_document_string(entry);
    if (!name) {
        return ft_fail(error, "a task must be named by a string");
    }
    const json_object *index = json_object_object_get(state->index_by_key, name);
    index = index ? index : json_object_object_get(state->index_by_other_key, name);
    if (!index || json_object_get_int64(index) == AMBIGUOUS) {
        return ft_fail(error, "%s task is called \"%s\"", index ? "more than one" : "no", name);
    }
    *task = (uint32_t)json_object_get_int64(index);
    return 0;
}

static int read_parent(reading *state, uint32_t task, const json_object *entry, ft_error *error)
{
    uint32_t parent = 0;
    if (find_task(state, entry, &parent, error) != 0) {
        return -1;
    }
    return ft_workflow_add_link(&state->workflow.parents, task, parent, error);
}

static int read_child(reading *state, uint32_t task, const json_object *entry, ft_error *error)
{
    uint32_t child = 0;
    if (find_task(state, entry, &child, error) != 0) {
        return -1;
    }
    return ft_workflow_add_link(&state->workflow.parents, child, task, error);
}

static int read_links(reading *state, uint32_t index, const json_object *task, ft_error *error)
{
    static const struct {
        const char *key;
        entry_reader read;
    } LISTS[] = {
        {"inputFiles", read_input}, {"outputFiles", read_output}, {"files", read_linked_file},
        {"parents", read_parent},   {"children", read_child},
    };
    for (size_t kind = 0; kind < FT_COUNT_OF(LISTS); kind++) {
        json_object *list = NULL;
        if (ft_document_list(task, LISTS[kind].key, &list, error) != 0) {
            return -1;
        }
        for (size_t i = 0; i < ft_document_length(list); i++) {
            if (LISTS[kind].read(state, index, ft_document_item(list, i), error) != 0) {
                return ft_fail_within(error, "\"%s\"", LISTS[kind].key);
            }
        }
    }
    return 0;
}

/* The length of a name without its serial number: "blast" of "blast_ID0000007" or "blast_7". */
static size_t stem_length(const char *name)
{
    const char *last = strrchr(name, '_');
    if (!last || last == name) {
        return strlen(name);
    }
    const char *serial = last + (strncmp(last, "_ID", 3) == 0 ? 3 : 1);
    bool is_serial = *serial && serial[strspn(serial, "0123456789")] == '\0';
    return is_serial ? (size_t)(last - name) : strlen(name);
}

static int find_group(reading *state, const json_object *task, const json_object *execution,
                      uint32_t *group, ft_error *error)
{
    const char *program = ft_document_text(ft_document_member(execution, "command"), "program");
    bool is_script = state->is_nextflow || (program && strchr(program, '\n'));
    const char *stated = program && !is_script ? program : ft_document_text(task, "category");
    const char *name = ft_document_text(task, "name");
    if (stated || (name && is_script && state->is_split)) {
        return ft_graph_add_group(&state->import->graph, stated ? stated : name, group, error);
    }
    name = name ? name : ft_document_text(task, state->key);
    char *stem = strndup(name, stem_length(name));
    int status = stem ? ft_graph_add_group(&state->import->graph, stem, group, error)
                      : ft_fail_memory(error);
    free(stem);
    return status;
}

static int read_task(reading *state, uint32_t index, const char *name, ft_error *error)
{
    ft_graph *graph = &state->import->graph;
    const json_object *task = ft_document_item(state->tasks, index);
    const json_object *execution =
        state->is_split ? json_object_object_get(state->execution_by_id, name) : task;
    if (!execution) {
        return ft_fail(error, "it is not in the execution, so it has no time");
    }
    ft_graph_fragment fragment = ft_graph_default_fragment();
    fragment.label = index;
    if (ft_import_seconds(state->import, execution,
                          spelling(execution, "runtimeInSeconds", "runtime"), &fragment.duration_s,
                          error) != 0 ||
        find_group(state, task, execution, &fragment.group, error) != 0 ||
        ft_graph_add_name(graph, name, &fragment.name, error) != 0 ||
        ft_graph_add_fragment(graph, &fragment, NULL, error) != 0) {
        return -1;
    }
    return read_links(state, index, task, error);
}

static int note_unknown_sizes(reading *state, ft_error *error)
{
    size_t count = 0;
    const char *example = NULL;
    for (size_t i = 0; i < state->workflow.files.count; i++) {
        if (!state->workflow.files.items[i].has_size && count++ == 0) {
            example = state->workflow.file_names.texts.items[i];
        }
    }
    return count == 0 ? 0
                      : ft_import_add_caveat(state->import, error,
                                             "files without a size count as empty: %zu, such as %s",
                                             count, example);
}

static int read_workflow(reading *state, const json_object *specification,
                         const json_object *execution, ft_error *error)
{
    json_object *files = NULL;
    if (read_task_list(specification, &state->tasks, error) != 0 ||
        ft_document_list(specification, "files", &files, error) != 0 ||
        ft_graph_add_phase(&state->import->graph, &(ft_graph_phase){0}, NULL, error) != 0) {
        return -1;
    }
    for (size_t i = 0; i < ft_document_length(state->tasks); i++) {
        if (index_task(state, i, error) != 0) {
            return -1;
        }
    }
    if (state->is_split && index_executions(state, execution, error) != 0) {
        return -1;
    }
    for (size_t i = 0; i < ft_document_length(files); i++) {
        uint32_t file = 0;
        if (read_file(state, ft_document_item(files, i), &file, error) != 0) {
            return -1;
        }
    }
    for (uint32_t i = 0; i < ft_document_length(state->tasks); i++) {
        const char *name = ft_document_text(ft_document_item(state->tasks, i), state->key);
        if (read_task(state, i, name, error) != 0) {
            return ft_fail_within(error, "task \"%s\"", name);
        }
    }
    if (note_unknown_sizes(state, error) != 0) {
        return -1;
    }
    return ft_workflow_connect(&state->workflow, &state->import->graph, error);
}

int ft_wfformat_read(ft_import *import, const json_object *document, ft_error *error)
{
    const char *version = ft_document_text(document, "schemaVersion");
    if (version && strtol(version, NULL, 10) > 1) {
        return ft_fail(error, "WfFormat %s is newer than the schemas 1.x that this fragtune reads",
                       version);
    }
    const json_object *workflow = ft_document_member(document, "workflow");
    const json_object *specification = ft_document_member(workflow, "specification");
    const char *system = ft_document_text(
        ft_document_member(document, spelling(document, "runtimeSystem", "wms")), "name");
    reading state = {
        .import = import,
        .is_split = specification != NULL,
        .is_nextflow = system && strcasestr(system, "nextflow"),
        .key = specification ? "id" : "name",
        .other_key = specification ? "name" : "id",
        .index_by_key = json_object_new_object(),
        .index_by_other_key = json_object_new_object(),
        .execution_by_id = json_object_new_object(),
    };
    import->format = "WfFormat";
    int status = state.index_by_key && state.index_by_other_key && state.execution_by_id
                     ? read_workflow(&state, specification ? specification : workflow,
                                     ft_document_member(workflow, "execution"), error)
                     : ft_fail_memory(error);
    json_object_put(state.index_by_key);
    json_object_put(state.index_by_other_key);
    json_object_put(state.execution_by_id);
    ft_workflow_free(&state.workflow);
    return status;
}

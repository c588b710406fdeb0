#include <inttypes.h>
#include <string.h>

#include "analyzer/import/vt.h"
#include "common/bounds.h"
#include "common/hash.h"
#include "common/text.h"
#include "common/units.h"

bool ft_vt_matches(const json_object *document)
{
    return json_object_is_type(ft_document_member(document, "phases"), json_type_array);
}

/* Leaves `*rank` as it is if the member is absent. */
static int read_rank(const json_object *object, const char *key, uint32_t *rank, ft_error *error)
{
    const json_object *value = ft_document_member(object, key);
    uint64_t whole = *rank;
    if (value && ft_document_whole(value, key, FT_MAX_RANKS - 1, &whole, error) != 0) {
        return -1;
    }
    *rank = (uint32_t)whole;
    return 0;
}

uint32_t ft_vt_rank_in_name(const char *path)
{
    const char *name = basename(path);
    const char *end = strcasestr(name, ".json");
    end = end ? end : strrchr(name, '.');
    const char *start = end;
    while (start && start > name && start[-1] >= '0' && start[-1] <= '9') {
        start--;
    }
    unsigned long rank = start == end ? FT_NONE : strtoul(start, NULL, 10);
    return rank < FT_MAX_RANKS ? (uint32_t)rank : FT_NONE;
}

int ft_vt_find_rank(const json_object *document, const char *path, uint32_t *rank, ft_error *error)
{
    *rank = ft_vt_rank_in_name(path);
    return read_rank(ft_document_member(document, "metadata"), "rank", rank, error);
}

typedef struct entity {
    uint64_t id;
    uint64_t key;
    const char *family; /* the kind of its collection or object group; NULL if it has none */
    uint64_t family_id;
    uint32_t home;
    bool migratable;
} entity;

static int read_family(const json_object *object, entity *found, ft_error *error)
{
    static const char *const FAMILIES[][2] = {{"collection_id", "collection"},
                                              {"objgroup_id", "object group"}};
    for (size_t i = 0; i < FT_COUNT_OF(FAMILIES); i++) {
        const json_object *id = ft_document_member(object, FAMILIES[i][0]);
        if (id) {
            found->family = FAMILIES[i][1];
            return ft_document_whole(id, FAMILIES[i][0], UINT64_MAX, &found->family_id, error);
        }
    }
    return 0;
}

static int read_entity(const json_object *object, entity *found, ft_error *error)
{
    /* vt encodes ids that are unique in a run. A sequence number is so only in its collection. */
    bool is_sequence = !ft_document_member(object, "id") && ft_document_member(object, "seq_id");
    const char *id_key = is_sequence ? "seq_id" : "id";
    *found = (entity){.home = FT_NONE, .migratable = true};
    if (ft_document_whole(ft_document_member(object, id_key), id_key, UINT64_MAX, &found->id,
                          error) != 0 ||
        read_family(object, found, error) != 0 ||
        ft_document_flag(object, "migratable", &found->migratable, error) != 0) {
        return -1;
    }
    /* The home only supports other facts, and vt writes -1 where it knows none. */
    if (read_rank(object, "home", &found->home, NULL) != 0) {
        found->home = FT_NONE;
    }
    uint64_t scope = is_sequence ? ft_hash_combine(1, found->family_id) : 0;
    found->key = ft_hash_combine(scope, found->id) | 1;
    return 0;
}

static int find_group(ft_vt_run *run, const entity *object, uint32_t *group, ft_error *error)
{
    char name[48] = "other objects";
    if (object->family) {
        snprintf(name, sizeof name, "%s %" PRIu64, object->family, object->family_id);
    }
    return ft_graph_add_group(&run->import->graph, name, group, error);
}

static int read_task(ft_vt_run *run, const json_object *object, uint32_t rank, ft_error *error)
{
    const json_object *described = ft_document_member(object, "entity");
    if (!described) {
        return ft_fail(error, "\"entity\" is missing");
    }
    entity found;
    ft_vt_task task = {.rank = rank};
    if (read_entity(described, &found, error) != 0 ||
        read_rank(object, "node", &task.rank, error) != 0 ||
        ft_import_seconds(run->import, object, "time", &task.duration_s, error) != 0 ||
        find_group(run, &found, &task.group, error) != 0) {
        return -1;
    }
    task.id = found.id;
    task.key = found.key;
    task.migratable = found.migratable;
    run->ranks = FT_MAX(run->ranks, task.rank + 1);
    if (found.home != FT_NONE) {
        run->named_ranks = FT_MAX(run->named_ranks, found.home + 1);
    }
    return ft_array_push(&run->tasks, task) == 0 ? 0 : ft_fail_memory(error);
}

/* An endpoint that cannot be read is one that is not known: the tasks' loads are still good. */
static ft_vt_endpoint read_endpoint(const json_object *object)
{
    entity found;
    if (read_entity(object, &found, NULL) != 0) {
        return (ft_vt_endpoint){.rank = FT_NONE};
    }
    const char *type = ft_document_text(object, "type");
    if (type && ft_text_is_one_of(type, "node")) {
        return (ft_vt_endpoint){.rank = (uint32_t)FT_MIN(found.id, FT_NONE)};
    }
    return (ft_vt_endpoint){.key = found.key, .rank = found.migratable ? FT_NONE : found.home};
}

static int read_edge(ft_vt_run *run, const json_object *object, ft_error *error)
{
    ft_vt_edge edge = {
        .from = read_endpoint(ft_document_member(object, "from")),
        .to = read_endpoint(ft_document_member(object, "to")),
    };
    if (ft_document_whole(ft_document_member(object, "messages"), "messages", UINT32_MAX,
                          &edge.messages, error) != 0 ||
        ft_import_size(run->import, object, "bytes", &edge.bytes, error) != 0) {
        return -1;
    }
    return ft_array_push(&run->edges, edge) == 0 ? 0 : ft_fail_memory(error);
}

static int check_limit(uint64_t count, uint64_t most, const char *what, ft_error *error)
{
    if (count > most) {
        return ft_fail(error, "the run has more than the limit of %s %s",
                       ft_format_count(most).text, what);
    }
    return 0;
}

static int add_part(ft_vt_run *run, ft_vt_part part, ft_error *error)
{
    run->records += part.task_count + part.edge_count;
    if (check_limit(run->records, FT_VT_MOST_RECORDS, "tasks and communications", error) != 0 ||
        check_limit(run->parts.count + 1, FT_VT_MOST_PARTS, "phases times ranks", error) != 0) {
        return -1;
    }
    return ft_array_push(&run->parts, part) == 0 ? 0 : ft_fail_memory(error);
}

static int read_part(ft_vt_run *run, const json_object *phase, ft_vt_part part, ft_error *error)
{
    json_object *tasks = NULL;
    json_object *edges = NULL;
    if (ft_document_list(phase, "tasks", &tasks, error) != 0 ||
        ft_document_list(phase, "communications", &edges, error) != 0) {
        return -1;
    }
    part.first_task = run->tasks.count;
    part.first_edge = run->edges.count;
    for (; part.task_count < ft_document_length(tasks); part.task_count++) {
        if (read_task(run, ft_document_item(tasks, part.task_count), part.rank, error) != 0) {
            return ft_fail_within(error, "task number %zu", part.task_count + 1);
        }
    }
    for (; part.edge_count < ft_document_length(edges); part.edge_count++) {
        if (read_edge(run, ft_document_item(edges, part.edge_count), error) != 0) {
            return ft_fail_within(error, "communication number %zu", part.edge_count + 1);
        }
    }
    return add_part(run, part, error);
}

int ft_vt_compare_parts(const void *left, const void *right)
{
    const ft_vt_part *first = left;
    const ft_vt_part *second = right;
    return first->phase != second->phase ? FT_COMPARE(first->phase, second->phase)
                                         : FT_COMPARE(first->rank, second->rank);
}

/* The parts that a file holds itself, sorted. */
typedef struct written_parts {
    size_t first;
    size_t end;
} written_parts;

/* Adds the phases from `low` to `high`, each as a copy of the last written one before it. */
static int repeat_phases(ft_vt_run *run, written_parts written, const json_object *low,
                         const json_object *high, ft_error *error)
{
    uint64_t phase = 0;
    uint64_t last = 0;
    if (ft_document_whole(low, "phase", INT64_MAX, &phase, error) != 0 ||
        ft_document_whole(high, "phase", INT64_MAX, &last, error) != 0 ||
        check_limit(last - FT_MIN(phase, last), FT_VT_MOST_REPEATS, "repeated phases in a row",
                    error) != 0) {
        return -1;
    }
    size_t next = written.first;
    for (size_t end = written.end; next < end;) {
        size_t middle = next + (end - next) / 2;
        if (run->parts.items[middle].phase < phase) {
            next = middle + 1;
        } else {
            end = middle;
        }
    }
    for (; phase <= last; phase++) {
        if (next < written.end && run->parts.items[next].phase == phase) {
            next++;
            continue;
        }
        if (next == written.first) {
            return ft_fail(error, "phase %" PRIu64 " has no phase before it", phase);
        }
        ft_vt_part copy = run->parts.items[next - 1];
        copy.phase = phase;
        if (add_part(run, copy, error) != 0) {
            return -1;
        }
    }
    return 0;
}

/* vt leaves out a phase that equals the one before, and names it in the metadata. */
static int read_repeats(ft_vt_run *run, const json_object *repeats, size_t first_part,
                        ft_error *error)
{
    const written_parts written = {first_part, run->parts.count};
    if (written.end > written.first) {
        ft_sort(run->parts.items + written.first, written.end - written.first, sizeof(ft_vt_part),
                ft_vt_compare_parts);
    }
    json_object *singles = NULL;
    json_object *ranges = NULL;
    if (ft_document_list(repeats, "list", &singles, error) != 0 ||
        ft_document_list(repeats, "range", &ranges, error) != 0) {
        return -1;
    }
    int status = 0;
    for (size_t i = 0; status == 0 && i < ft_document_length(singles); i++) {
        const json_object *phase = ft_document_item(singles, i);
        status = repeat_phases(run, written, phase, phase, error);
    }
    for (size_t i = 0; status == 0 && i < ft_document_length(ranges); i++) {
        const json_object *range = ft_document_item(ranges, i);
        status = repeat_phases(run, written, ft_document_item(range, 0), ft_document_item(range, 1),
                               error);
    }
    return status;
}

int ft_vt_add_file(ft_vt_run *run, const json_object *document, uint32_t rank, ft_error *error)
{
    const json_object *phases = ft_document_member(document, "phases");
    size_t first_part = run->parts.count;
    run->files++;
    run->ranks = FT_MAX(run->ranks, rank + 1);
    for (size_t i = 0; i < ft_document_length(phases); i++) {
        const json_object *phase = ft_document_item(phases, i);
        ft_vt_part part = {.rank = rank};
        if (ft_document_whole(ft_document_member(phase, "id"), "id", INT64_MAX, &part.phase,
                              error) != 0) {
            return ft_fail_within(error, "phase number %zu", i + 1);
        }
        if (read_part(run, phase, part, error) != 0) {
            return ft_fail_within(error, "phase %" PRIu64, part.phase);
        }
    }
    const json_object *summary =
        ft_document_member(ft_document_member(document, "metadata"), "phases");
    const char *key = "identical_to_previous";
    if (read_repeats(run, ft_document_member(summary, key), first_part, error) != 0) {
        return ft_fail_within(error, "\"%s\"", key);
    }
    return 0;
}

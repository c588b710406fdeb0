#include <dirent.h>
#include <fnmatch.h>
#include <string.h>

#include "analyzer/import/vt.h"
#include "common/text.h"

typedef struct folder_reading {
    ft_vt_run run;
    struct dirent **entries;
    ft_id_map entry_by_rank;
} folder_reading;

static void free_run(ft_vt_run *run)
{
    ft_array_free(&run->tasks);
    ft_array_free(&run->edges);
    ft_array_free(&run->parts);
}

/* Hidden files, such as those that macOS leaves beside a copy, match none of the patterns. */
static int may_hold_data(const struct dirent *entry)
{
    static const char *const PATTERNS[] = {"*.json", "*.json.br", "*.json.gz", "*.[0-9]*.br"};
    for (size_t i = 0; i < FT_COUNT_OF(PATTERNS); i++) {
        if (fnmatch(PATTERNS[i], entry->d_name, FNM_PERIOD | FNM_CASEFOLD) == 0) {
            return true;
        }
    }
    return false;
}

static int read_rank_file(folder_reading *state, size_t entry, const json_object *document,
                          const char *path, ft_error *error)
{
    if (ft_wfformat_matches(document)) {
        return ft_fail(error, "%s is a workflow; import that file and not its folder", path);
    }
    if (!ft_vt_matches(document)) {
        if (ft_vt_rank_in_name(path) != FT_NONE) {
            return ft_fail(error, "%s is not DARMA/vt load data: it has no \"phases\"", path);
        }
        return ft_import_add_caveat(state->run.import, error,
                                    "%s is not DARMA/vt load data, and was left out", path);
    }
    uint32_t rank = 0;
    if (ft_vt_find_rank(document, path, &rank, error) != 0) {
        return ft_fail_within(error, "%s", path);
    }
    if (rank == FT_NONE) {
        return ft_fail(error, "%s does not say which rank it is of; name it like data.0.json",
                       path);
    }
    const uint64_t *other = ft_id_map_find(&state->entry_by_rank, rank);
    if (other) {
        return ft_fail(error, "%s and %s are both of rank %u; keep one run in a folder", path,
                       state->entries[*other]->d_name, rank);
    }
    if (ft_id_map_put(&state->entry_by_rank, rank, entry) != 0) {
        return ft_fail_memory(error);
    }
    if (ft_vt_add_file(&state->run, document, rank, error) != 0) {
        return ft_fail_within(error, "%s", path);
    }
    return 0;
}

static int read_entry(folder_reading *state, const char *folder, size_t entry, ft_error *error)
{
    const char *separator = folder[strlen(folder) - 1] == '/' ? "" : "/";
    char *path = ft_text_format("%s%s%s", folder, separator, state->entries[entry]->d_name);
    json_object *document = NULL;
    int status = path ? ft_document_read(path, &document, error) : ft_fail_memory(error);
    if (status == 0) {
        status = read_rank_file(state, entry, document, path, error);
    }
    json_object_put(document);
    free(path);
    return status;
}

/* A rank without its file would pass for an idle one, and every imbalance would be wrong. */
static int check_ranks(const folder_reading *state, const char *folder, ft_error *error)
{
    if (state->run.files == 0) {
        return ft_fail(error,
                       "%s holds no DARMA/vt load data, which is one file a rank, named like "
                       "data.0.json",
                       folder);
    }
    for (uint32_t rank = 0; rank < state->run.ranks; rank++) {
        if (!ft_id_map_find(&state->entry_by_rank, rank)) {
            return ft_fail(error, "%s has no file for rank %u of %u; copy all of the run's files",
                           folder, rank, state->run.ranks);
        }
    }
    return 0;
}

int ft_vt_read_folder(ft_import *import, const char *folder, ft_error *error)
{
    folder_reading state = {.run.import = import};
    int count = scandir(folder, &state.entries, may_hold_data, versionsort);
    if (count < 0) {
        return ft_fail_errno(error, "cannot read %s", folder);
    }
    int status = 0;
    for (int i = 0; status == 0 && i < count; i++) {
        status = read_entry(&state, folder, (size_t)i, error);
    }
    if (status == 0) {
        status = check_ranks(&state, folder, error);
    }
    if (status == 0 && ft_vt_build_graph(&state.run, error) != 0) {
        status = ft_fail_within(error, "%s", folder);
    }
    for (int i = 0; i < count; i++) {
        free(state.entries[i]);
    }
    free((void *)state.entries);
    ft_id_map_free(&state.entry_by_rank);
    free_run(&state.run);
    return status;
}

static int read_only_file(ft_vt_run *run, const json_object *document, const char *path,
                          ft_error *error)
{
    uint32_t rank = 0;
    if (ft_vt_find_rank(document, path, &rank, error) != 0) {
        return -1;
    }
    if (rank != 0 && rank != FT_NONE) {
        return ft_fail(error, "this is the file of rank %u alone; import the run's folder", rank);
    }
    if (ft_vt_add_file(run, document, 0, error) != 0 || ft_vt_build_graph(run, error) != 0) {
        return -1;
    }
    return run->ranks > 1 ? 0
                          : ft_import_add_caveat(run->import, error,
                                                 "this is the file of one rank; for a run on "
                                                 "several, import their folder");
}

int ft_vt_read_document(ft_import *import, const json_object *document, const char *path,
                        ft_error *error)
{
    ft_vt_run run = {.import = import};
    int status = read_only_file(&run, document, path, error);
    free_run(&run);
    return status == 0 ? 0 : ft_fail_within(error, "%s", path);
}

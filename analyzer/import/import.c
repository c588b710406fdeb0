#include "analyzer/import/import.h"

#include <sys/stat.h>

#include "analyzer/import/formats.h"
#include "analyzer/merge/graph_save.h"
#include "common/text.h"

static int finish(ft_import *import, const char *path, ft_error *error)
{
    if (import->graph.fragment_count == 0) {
        return ft_fail(error, "%s holds no tasks", path);
    }
    return ft_graph_finish(&import->graph, error) == 0 ? 0 : ft_fail_within(error, "%s", path);
}

int ft_import_read_document(ft_import *import, const json_object *document, const char *path,
                            ft_error *error)
{
    ft_graph_init(&import->graph, 1);
    if (ft_wfformat_matches(document)) {
        if (ft_wfformat_read(import, document, error) != 0) {
            return ft_fail_within(error, "%s", path);
        }
    } else if (!ft_vt_matches(document)) {
        return ft_fail(error,
                       "%s is neither a WfFormat workflow, which has \"workflow\", nor DARMA/vt "
                       "load data, which has \"phases\"",
                       path);
    } else if (ft_vt_read_document(import, document, path, error) != 0) {
        return -1;
    }
    return finish(import, path, error);
}

int ft_import_read(ft_import *import, const char *path, ft_error *error)
{
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
        ft_graph_init(&import->graph, 1);
        return ft_vt_read_folder(import, path, error) == 0 ? finish(import, path, error) : -1;
    }
    json_object *document = NULL;
    int result = ft_document_read(path, &document, error) == 0
                     ? ft_import_read_document(import, document, path, error)
                     : -1;
    json_object_put(document);
    return result;
}

int ft_import_save(ft_import *import, const char *source, const char *path, ft_error *error)
{
    bool scaled = import->time_scale != 1 || import->size_scale != 1;
    char *description = scaled
                            ? ft_text_format("%s (%s, times x %g, sizes x %g)", source,
                                             import->format, import->time_scale, import->size_scale)
                            : ft_text_format("%s (%s)", source, import->format);
    if (!description) {
        return ft_fail_memory(error);
    }
    const ft_graph_save_options options = {
        .source = description,
        .traffic = import->traffic.items,
        .traffic_count = import->traffic.count,
        .notes = (const char *const *)import->caveats.items,
        .note_count = import->caveats.count,
    };
    int status = ft_graph_save(&import->graph, &options, path, error);
    free(description);
    return status;
}

double ft_import_bytes(const ft_import *import)
{
    double bytes = 0;
    for (uint32_t i = 0; i < import->graph.data_count; i++) {
        bytes += (double)import->graph.data[i].bytes;
    }
    for (size_t i = 0; i < import->traffic.count; i++) {
        bytes += (double)import->traffic.items[i].bytes;
    }
    return bytes;
}

void ft_import_free(ft_import *import)
{
    for (size_t i = 0; i < import->caveats.count; i++) {
        free(import->caveats.items[i]);
    }
    ft_array_free(&import->caveats);
    ft_array_free(&import->traffic);
    ft_graph_free(&import->graph);
}

/* Turns other tools' measurements into profiles: WfFormat workflows and DARMA/vt load data. */
#ifndef FRAGTUNE_ANALYZER_IMPORT_IMPORT_H
#define FRAGTUNE_ANALYZER_IMPORT_IMPORT_H

#include <json-c/json.h>

#include "analyzer/graph/graph.h"
#include "common/array.h"
#include "common/error.h"

/* The most that one task may take and one file or message may hold, before and after scaling. */
#define FT_IMPORT_MOST_SECONDS 1e8
#define FT_IMPORT_MOST_BYTES 1e15

/* Set `time_scale` and `size_scale`, which multiply all times and sizes, and zero the rest. */
typedef struct ft_import {
    double time_scale;
    double size_scale;

    const char *format; /* "WfFormat" or "DARMA/vt" */
    ft_graph graph;
    FT_ARRAY(ft_graph_traffic) traffic;
    FT_ARRAY(char *) caveats; /* what the input left open, for the user and for the profile */
} ft_import;

/* Reads a file or a folder, whatever its format, into a finished graph. Free it even on failure. */
int ft_import_read(ft_import *import, const char *path, ft_error *error);

/* The same for one file's document; `path` is for messages. */
int ft_import_read_document(ft_import *import, const json_object *document, const char *path,
                            ft_error *error);

/* Writes the profile, whole or not at all. `source` is the path that was read. */
int ft_import_save(ft_import *import, const char *source, const char *path, ft_error *error);

/* The bytes of all data and messages. */
double ft_import_bytes(const ft_import *import);

void ft_import_free(ft_import *import);

#endif

/*
 * Writes a profile in other tools' formats. Names from the user's program stay plain text in each.
 * The caller checks the stream for write errors.
 */
#ifndef FRAGTUNE_ANALYZER_EXPORT_EXPORT_H
#define FRAGTUNE_ANALYZER_EXPORT_EXPORT_H

#include <stdio.h>

#include "analyzer/export/selection.h"

/* The Trace Event JSON that Perfetto reads, with arrows for messages and data dependencies. */
int ft_export_perfetto(FILE *stream, const ft_selection *selection, ft_error *error);

/*
 * An OTF2 archive. A path that ends in ".otf2" names its anchor file; any other, a folder that gets
 * "traces.otf2". An older archive of that name is replaced once the new one is whole.
 */
int ft_export_otf2(const char *path, const ft_selection *selection, ft_error *error);

/* A line for each call stack, "main;solve;flux 1250", with its microseconds outside MPI or those of
 * the waiting that it caused. */
int ft_export_folded(FILE *stream, const ft_selection *selection, bool of_waiting, ft_error *error);

typedef enum ft_csv_table {
    FT_CSV_FRAGMENTS,
    FT_CSV_CALLS,
    FT_CSV_GROUPS,
    FT_CSV_RANKS,
    FT_CSV_PHASES,
    FT_CSV_CAUSES,
    FT_CSV_TRAFFIC,
    FT_CSV_FUNCTIONS,
    FT_CSV_CULPRITS,
} ft_csv_table;

#define FT_CSV_TABLE_NAMES "fragments|calls|groups|ranks|phases|causes|traffic|functions|culprits"

int ft_export_csv(FILE *stream, const ft_selection *selection, ft_csv_table table, ft_error *error);

#endif

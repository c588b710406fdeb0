/*
 * The layout of a trace folder: one subfolder a launch, which holds rank-N.trace for each rank and,
 * while a rank runs or if it was killed or went past the size limit, rank-N.state.
 */
#ifndef FRAGTUNE_TRACE_FOLDER_H
#define FRAGTUNE_TRACE_FOLDER_H

#include <stddef.h>
#include <stdint.h>

#include "common/error.h"

/* An empty file in a launch's folder: a rank has printed a warning, so the others stay silent. */
#define FT_TRACE_WARNED_FILE "warned"

/* Another: `record` has chosen this launch among those that the folder held then. */
#define FT_TRACE_CHOSEN_FILE "chosen"

typedef struct ft_trace_launch {
    char *folder;
    char **paths; /* its trace files, in the order of their ranks; some ranks may be missing */
    size_t path_count;
    uint64_t bytes;      /* of its trace files together */
    int64_t modified_ns; /* the last change to one of them, on CLOCK_REALTIME */
    int64_t chosen_ns;   /* when `record` chose it, or 0 */
} ft_trace_launch;

typedef struct ft_trace_launches {
    ft_trace_launch *items; /* oldest first */
    size_t count;
} ft_trace_launches;

/* Lists the launches in a trace folder, or the one launch whose own folder this is. Finding none is
 * no failure; a folder that cannot be read is. */
int ft_trace_find_launches(const char *folder, ft_trace_launches *launches, ft_error *error);

/* The launch to merge or to follow, or NULL if there is none: the last one to have been written or
 * marked as chosen. But if `earlier` lists those from before a command ran, it is the largest of
 * the others, since a script may launch small programs around the one that is meant. */
const ft_trace_launch *ft_trace_choose_launch(const ft_trace_launches *launches,
                                              const ft_trace_launches *earlier);

/* Makes every reader of the folder take this launch, until a later one comes. */
void ft_trace_mark_chosen(const ft_trace_launch *launch);

void ft_trace_free_launches(ft_trace_launches *launches);

/* Keeps the wall time of the command that made a launch beside its traces, for any later merge.
 * It reads as 0 if it is missing or damaged. */
int ft_trace_save_command_time(const ft_trace_launch *launch, double elapsed_s, ft_error *error);
double ft_trace_read_command_time(const ft_trace_launch *launch);

/* Deletes a launch's files, and its folder if that leaves it empty. */
void ft_trace_remove_launch(const ft_trace_launch *launch);

/* The path of a rank's trace file, and of the state file beside one. The caller frees them; NULL if
 * memory is short. */
char *ft_trace_path(const char *launch_folder, uint32_t rank);
char *ft_trace_state_path(const char *trace_path);

#endif

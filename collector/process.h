/* What a rank can learn by itself of where it runs and of the launch that it belongs to. */
#ifndef FRAGTUNE_COLLECTOR_PROCESS_H
#define FRAGTUNE_COLLECTOR_PROCESS_H

#include <limits.h>
#include <stddef.h>
#include <stdint.h>

#include "trace/records.h"

typedef struct ft_process {
    char host[HOST_NAME_MAX + 1];
    char cpus[FT_TRACE_MAX_TEXT + 1];
    char command[FT_TRACE_MAX_TEXT + 1];
    uint64_t clock_id;
    uint64_t launch_id; /* the same on all ranks of a launch, and seldom on those of another */
} ft_process;

void ft_process_inspect(ft_process *process);

/* Reads as much as fits and ends it with a NUL. Returns its length: 0 if it cannot be read. */
size_t ft_read_small_file(const char *path, char *text, size_t size);

#endif

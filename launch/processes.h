/* This host's processes, as /proc shows them. Any of them may end at any moment. */
#ifndef FRAGTUNE_LAUNCH_PROCESSES_H
#define FRAGTUNE_LAUNCH_PROCESSES_H

#include <stdbool.h>
#include <sys/types.h>

void ft_each_process(void (*visit)(pid_t process, void *context), void *context);

/* Whether the caller started it, itself or through others, and it has not ended. */
bool ft_is_descendant(pid_t process);

/* Signals each descendant, and returns how many there are. The signal may be 0. */
size_t ft_signal_descendants(int number);

/* A file such as "environ" or "cmdline". Free `bytes`, which is NULL if it cannot be read. */
typedef struct ft_process_file {
    char *bytes;
    size_t size;
} ft_process_file;

ft_process_file ft_read_process_file(pid_t process, const char *name);

/* The value in an "environ", or NULL. */
const char *ft_process_variable(ft_process_file environment, const char *key);

#endif

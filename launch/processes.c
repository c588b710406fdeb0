#include "launch/processes.h"

#include <dirent.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/bounds.h"
#include "common/text_file.h"

void ft_each_process(void (*visit)(pid_t process, void *context), void *context)
{
    DIR *folder = opendir("/proc");
    if (!folder) {
        return;
    }
    for (const struct dirent *entry; (entry = readdir(folder));) {
        pid_t process = (pid_t)strtol(entry->d_name, NULL, 10);
        if (process > 0) {
            visit(process, context);
        }
    }
    closedir(folder);
}

ft_process_file ft_read_process_file(pid_t process, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", process, name);
    ft_process_file file = {0};
    ft_read_file(path, FT_MAX_INPUT_BYTES, &file.bytes, &file.size, NULL);
    return file;
}

const char *ft_process_variable(ft_process_file environment, const char *key)
{
    size_t length = strlen(key);
    for (size_t at = 0; at < environment.size; at += strlen(environment.bytes + at) + 1) {
        const char *entry = environment.bytes + at;
        if (strncmp(entry, key, length) == 0 && entry[length] == '=') {
            return entry + length + 1;
        }
    }
    return NULL;
}

/* 0 for a process that has ended. The file reads "ID (NAME) STATE PARENT ...". */
static pid_t parent_of(pid_t process)
{
    ft_process_file file = ft_read_process_file(process, "stat");
    const char *state = file.bytes ? strrchr(file.bytes, ')') : NULL;
    bool is_alive = state && strlen(state) > 4 && state[2] != 'Z';
    pid_t parent = is_alive ? (pid_t)strtol(state + 3, NULL, 10) : 0;
    free(file.bytes);
    return parent;
}

bool ft_is_descendant(pid_t process)
{
    do {
        process = parent_of(process);
    } while (process > 1 && process != getpid());
    return process == getpid();
}

typedef struct signalling {
    int number;
    size_t count;
} signalling;

static void signal_if_descendant(pid_t process, void *context)
{
    signalling *work = context;
    work->count += ft_is_descendant(process) && kill(process, work->number) == 0;
}

size_t ft_signal_descendants(int number)
{
    signalling work = {.number = number};
    ft_each_process(signal_if_descendant, &work);
    return work.count;
}

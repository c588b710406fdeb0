#include "trace/folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/text.h"
#include "common/units.h"

static const char prefix[] = "rank-";
static const char suffix[] = ".trace";
static const char command_time_file[] = "command-seconds";

char *ft_trace_path(const char *launch_folder, uint32_t rank)
{
    return ft_text_format("%s/%s%" PRIu32 "%s", launch_folder, prefix, rank, suffix);
}

char *ft_trace_state_path(const char *trace_path)
{
    size_t length = strlen(trace_path);
    if (length >= strlen(suffix) && strcmp(trace_path + length - strlen(suffix), suffix) == 0) {
        length -= strlen(suffix);
    }
    return ft_text_format("%.*s.state", (int)length, trace_path);
}

static int is_trace(const struct dirent *entry)
{
    if (strncmp(entry->d_name, prefix, strlen(prefix)) != 0) {
        return false;
    }
    const char *digits = entry->d_name + strlen(prefix);
    size_t digit_count = strspn(digits, "0123456789");
    return digit_count > 0 && strcmp(digits + digit_count, suffix) == 0;
}

static int may_be_launch(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && entry->d_type != DT_REG;
}

static void free_entries(struct dirent **entries, int count)
{
    for (int i = 0; i < count; i++) {
        free(entries[i]);
    }
    free(entries);
}

static void free_launch(ft_trace_launch *launch)
{
    for (size_t i = 0; i < launch->path_count; i++) {
        free(launch->paths[i]);
    }
    free(launch->paths);
    free(launch->folder);
}

static int64_t modified_ns_of(const struct stat *file)
{
    return (int64_t)file->st_mtim.tv_sec * FT_NS_PER_S + file->st_mtim.tv_nsec;
}

static bool find_choice(ft_trace_launch *launch)
{
    char *path = ft_text_format("%s/%s", launch->folder, FT_TRACE_CHOSEN_FILE);
    struct stat file;
    bool enough = path != NULL;
    launch->chosen_ns = enough && stat(path, &file) == 0 ? modified_ns_of(&file) : 0;
    free(path);
    return enough;
}

static bool add_trace(ft_trace_launch *launch, const char *name)
{
    char *path = ft_text_format("%s/%s", launch->folder, name);
    if (path == NULL) {
        return false;
    }
    launch->paths[launch->path_count++] = path;
    struct stat file;
    if (stat(path, &file) == 0) {
        int64_t modified_ns = modified_ns_of(&file);
        launch->bytes += (uint64_t)file.st_size;
        launch->modified_ns = modified_ns > launch->modified_ns ? modified_ns : launch->modified_ns;
    }
    return true;
}

/* Adds the folder to the list, which has room, if it holds traces. False if memory is short. */
static bool add_launch(ft_trace_launches *launches, const char *folder)
{
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_trace, versionsort);
    bool enough = true;
    if (count > 0) {
        ft_trace_launch *launch = &launches->items[launches->count++];
        launch->folder = strdup(folder);
        launch->paths = calloc((size_t)count, sizeof *launch->paths);
        enough = launch->folder != NULL && launch->paths != NULL && find_choice(launch);
        for (int i = 0; i < count && enough; i++) {
            enough = add_trace(launch, entries[i]->d_name);
        }
    }
    free_entries(entries, count);
    return enough;
}

static int compare_ages(const void *left, const void *right)
{
    const ft_trace_launch *a = left;
    const ft_trace_launch *b = right;
    if (a->modified_ns != b->modified_ns) {
        return a->modified_ns < b->modified_ns ? -1 : 1;
    }
    return strverscmp(a->folder, b->folder);
}

int ft_trace_find_launches(const char *folder, ft_trace_launches *launches, ft_error *error)
{
    *launches = (ft_trace_launches){0};
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, may_be_launch, NULL);
    if (count < 0) {
        return ft_fail_errno(error, "%s", folder);
    }
    launches->items = calloc((size_t)count + 1, sizeof *launches->items);
    if (launches->items == NULL) {
        free_entries(entries, count);
        return ft_fail_memory(error);
    }
    bool enough = add_launch(launches, folder);
    for (int i = 0; i < count && enough; i++) {
        char *subfolder = ft_text_format("%s/%s", folder, entries[i]->d_name);
        enough = subfolder != NULL && add_launch(launches, subfolder);
        free(subfolder);
    }
    free_entries(entries, count);
    if (!enough) {
        ft_trace_free_launches(launches);
        return ft_fail_memory(error);
    }
    qsort(launches->items, launches->count, sizeof *launches->items, compare_ages);
    return 0;
}

static bool is_among(const ft_trace_launch *launch, const ft_trace_launches *launches)
{
    for (size_t i = 0; i < launches->count; i++) {
        if (strcmp(launches->items[i].folder, launch->folder) == 0) {
            return true;
        }
    }
    return false;
}

const ft_trace_launch *ft_trace_choose_launch(const ft_trace_launches *launches,
                                              const ft_trace_launches *earlier)
{
    const ft_trace_launch *chosen = NULL;
    for (size_t i = 0; i < launches->count; i++) {
        const ft_trace_launch *launch = &launches->items[i];
        if (earlier == NULL ? chosen == NULL || launch->modified_ns > chosen->chosen_ns ||
                                  launch->chosen_ns > chosen->chosen_ns
                            : !is_among(launch, earlier) &&
                                  (chosen == NULL || launch->bytes >= chosen->bytes)) {
            chosen = launch;
        }
    }
    return chosen;
}

void ft_trace_mark_chosen(const ft_trace_launch *launch)
{
    char *path = ft_text_format("%s/%s", launch->folder, FT_TRACE_CHOSEN_FILE);
    /* Without the mark readers take the last launch, and say which that is. */
    int file = path != NULL ? open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666) : -1;
    if (file >= 0) {
        close(file);
    }
    free(path);
}

void ft_trace_free_launches(ft_trace_launches *launches)
{
    for (size_t i = 0; i < launches->count; i++) {
        free_launch(&launches->items[i]);
    }
    free(launches->items);
    *launches = (ft_trace_launches){0};
}

static FILE *open_command_time(const ft_trace_launch *launch, const char *mode)
{
    char *path = ft_text_format("%s/%s", launch->folder, command_time_file);
    FILE *file = path != NULL ? fopen(path, mode) : NULL;
    free(path);
    return file;
}

int ft_trace_save_command_time(const ft_trace_launch *launch, double elapsed_s, ft_error *error)
{
    FILE *file = open_command_time(launch, "we");
    const bool is_written = file != NULL && fputs(ft_format_number(elapsed_s).text, file) >= 0;
    return file != NULL && fclose(file) == 0 && is_written
               ? 0
               : ft_fail_errno(error, "cannot keep the command's time in %s", launch->folder);
}

double ft_trace_read_command_time(const ft_trace_launch *launch)
{
    const double longest_s = 1e8;
    FILE *file = open_command_time(launch, "re");
    if (file == NULL) {
        return 0;
    }
    char text[64];
    double elapsed_s = 0;
    const bool is_read =
        fgets(text, sizeof text, file) != NULL && ft_parse_number(text, &elapsed_s, NULL) == 0;
    (void)fclose(file);
    return is_read && elapsed_s > 0 && elapsed_s < longest_s ? elapsed_s : 0;
}

static void remove_file(const ft_trace_launch *launch, const char *name)
{
    char *path = ft_text_format("%s/%s", launch->folder, name);
    if (path != NULL) {
        unlink(path);
    }
    free(path);
}

void ft_trace_remove_launch(const ft_trace_launch *launch)
{
    for (size_t i = 0; i < launch->path_count; i++) {
        char *state_path = ft_trace_state_path(launch->paths[i]);
        if (state_path != NULL) {
            unlink(state_path);
        }
        free(state_path);
        unlink(launch->paths[i]);
    }
    remove_file(launch, FT_TRACE_WARNED_FILE);
    remove_file(launch, command_time_file);
    remove_file(launch, FT_TRACE_CHOSEN_FILE);
    rmdir(launch->folder);
}

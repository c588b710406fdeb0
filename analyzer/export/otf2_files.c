#include "analyzer/export/otf2_files.h"

#include <dirent.h>
#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/array.h"
#include "common/text.h"

static const char ANCHOR[] = ".otf2";

/* The anchor goes last, so that an archive which has one is whole. */
static const char *const SUFFIXES[] = {"", ".def", ANCHOR};

static bool has_suffix(const char *text, const char *suffix)
{
    return strlen(text) > strlen(suffix) &&
           strcmp(text + strlen(text) - strlen(suffix), suffix) == 0;
}

static bool part_path(char path[PATH_MAX], const char *folder, const char *name, const char *suffix)
{
    errno = ENAMETOOLONG;
    return snprintf(path, PATH_MAX, "%s/%s%s", folder, name, suffix) < PATH_MAX;
}

static bool holds_only_archive_parts(const char *path)
{
    DIR *folder = opendir(path);
    if (!folder) {
        return errno == ENOENT;
    }
    bool only = true;
    for (const struct dirent *entry; only && (entry = readdir(folder));) {
        only = ft_text_is_one_of(entry->d_name, ". ..") || has_suffix(entry->d_name, ".evt") ||
               has_suffix(entry->d_name, ".def");
    }
    closedir(folder);
    return only;
}

static int check_replaceable(const ft_otf2_files *files, ft_error *error)
{
    char path[PATH_MAX];
    bool has_anchor =
        part_path(path, files->folder, files->name, ANCHOR) && access(path, F_OK) == 0;
    for (size_t i = 0; i < FT_COUNT_OF(SUFFIXES); i++) {
        struct stat status;
        if (!part_path(path, files->folder, files->name, SUFFIXES[i]) ||
            lstat(path, &status) != 0) {
            continue;
        }
        bool fits = *SUFFIXES[i] ? S_ISREG(status.st_mode) : holds_only_archive_parts(path);
        if (!has_anchor || !fits) {
            return ft_fail(error, "%s is in the way of the OTF2 archive; choose another name",
                           path);
        }
    }
    return 0;
}

int ft_otf2_files_open(ft_otf2_files *files, const char *path, ft_error *error)
{
    const char *slash = strrchr(path, '/');
    const char *base = slash ? slash + 1 : path;
    *files = (ft_otf2_files){0};
    if (has_suffix(base, ANCHOR)) {
        files->folder = slash ? strndup(path, (size_t)(base - path)) : strdup(".");
        files->name = strndup(base, strlen(base) - strlen(ANCHOR));
    } else {
        files->folder = strdup(path);
        files->name = strdup("traces");
        files->made_folder = mkdir(path, ACCESSPERMS) == 0;
    }
    char *scratch = files->folder ? ft_text_format("%s/.otf2-XXXXXX", files->folder) : NULL;
    if (!scratch || !files->name || !mkdtemp(scratch)) {
        ft_error_set_errno(error, "cannot write %s", path);
        free(scratch);
        return -1;
    }
    files->scratch = scratch;
    return check_replaceable(files, error);
}

int ft_otf2_files_commit(ft_otf2_files *files, ft_error *error)
{
    for (size_t i = 0; i < FT_COUNT_OF(SUFFIXES); i++) {
        char written[PATH_MAX];
        char target[PATH_MAX];
        char retired[PATH_MAX];
        if (!part_path(target, files->folder, files->name, SUFFIXES[i]) ||
            !part_path(written, files->scratch, files->name, SUFFIXES[i]) ||
            !part_path(retired, files->scratch, files->name, ".old") ||
            (!*SUFFIXES[i] && rename(target, retired) != 0 && errno != ENOENT) ||
            rename(written, target) != 0) {
            return ft_fail_errno(error, "cannot write %s", target);
        }
    }
    files->made_folder = false;
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status;
    (void)kind;
    (void)walk;
    return remove(path);
}

void ft_otf2_files_close(ft_otf2_files *files)
{
    enum {
        OPEN_FOLDERS = 4
    };
    if (files->scratch) {
        nftw(files->scratch, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    }
    if (files->made_folder && files->folder) {
        rmdir(files->folder);
    }
    free(files->scratch);
    free(files->name);
    free(files->folder);
    *files = (ft_otf2_files){0};
}

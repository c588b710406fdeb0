#include "common/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/hash.h"
#include "common/text.h"

enum {
    TRACKED_OUTPUTS = 16
};

/* For the signal handler. An output beyond these works alike, but an interrupt leaves its file. */
static _Atomic(const char *) open_temporaries[TRACKED_OUTPUTS];

static void replace_tracked(const char *old_path, const char *new_path)
{
    for (size_t i = 0; i < TRACKED_OUTPUTS; i++) {
        const char *expected = old_path;
        if (atomic_compare_exchange_strong(&open_temporaries[i], &expected, new_path)) {
            return;
        }
    }
}

void ft_output_abandon_all(void)
{
    for (size_t i = 0; i < TRACKED_OUTPUTS; i++) {
        const char *path = atomic_load(&open_temporaries[i]);
        if (path) {
            unlink(path);
        }
    }
}

/* `existing` describes the file to be replaced, whose permissions carry over, or is NULL. */
static FILE *open_temporary(ft_output_file *output, const struct stat *existing)
{
    if (existing && access(output->path, W_OK) != 0) {
        return NULL;
    }
    uint64_t unique = ft_hash_combine((uint64_t)getpid(), (uint64_t)ft_clock_ns());
    char *path = ft_text_format("%s.%08" PRIx32 ".tmp", output->path, (uint32_t)unique);
    FILE *stream = path ? fopen(path, "wxe") : NULL;
    if (!stream) {
        free(path);
        return NULL;
    }
    output->temporary_path = path;
    replace_tracked(NULL, path);
    if (existing) {
        /* Some file systems keep no permissions; the content matters more. */
        (void)fchmod(fileno(stream), existing->st_mode & ACCESSPERMS);
    }
    return stream;
}

static bool is_standard_output(const char *path)
{
    return strcmp(path, "/dev/stdout") == 0;
}

static bool is_written_directly(const char *path)
{
    struct stat status;
    return is_standard_output(path) ||
           (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

int ft_output_open(ft_output_file *output, const char *path, ft_error *error)
{
    *output = (ft_output_file){0};
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (!*path || (exists && S_ISDIR(status.st_mode))) {
        return ft_fail(error, "cannot write '%s': it must name a file, not a folder", path);
    }
    bool direct = is_written_directly(path);
    output->path = exists && !direct ? realpath(path, NULL) : strdup(path);
    if (output->path) {
        output->stream =
            direct ? fopen(path, "ae") : open_temporary(output, exists ? &status : NULL);
    }
    if (!output->stream) {
        ft_error_set_errno(error, "cannot write %s", path);
        ft_output_discard(output);
        return -1;
    }
    return 0;
}

static int finish_stream(ft_output_file *output)
{
    FILE *stream = output->stream;
    output->stream = NULL;
    errno = EIO;
    bool written = fflush(stream) == 0 && !ferror(stream) &&
                   (!output->temporary_path || fsync(fileno(stream)) == 0 || errno == EINVAL);
    int cause = errno;
    if (fclose(stream) != 0) {
        return -1;
    }
    errno = cause;
    return written ? 0 : -1;
}

int ft_output_commit(ft_output_file *output, ft_error *error)
{
    int status = 0;
    if (finish_stream(output) != 0 ||
        (output->temporary_path && rename(output->temporary_path, output->path) != 0)) {
        status = ft_fail_errno(error, "cannot write %s", output->path);
    }
    ft_output_discard(output);
    return status;
}

void ft_output_discard(ft_output_file *output)
{
    if (output->stream) {
        fclose(output->stream);
    }
    if (output->temporary_path) {
        unlink(output->temporary_path);
        replace_tracked(output->temporary_path, NULL);
    }
    free(output->temporary_path);
    free(output->path);
    *output = (ft_output_file){0};
}

int ft_output_check(const char *path, ft_error *error)
{
    if (is_written_directly(path)) {
        return 0; /* opening a pipe to try it would end its reader */
    }
    ft_output_file output;
    int status = ft_output_open(&output, path, error);
    ft_output_discard(&output);
    return status;
}

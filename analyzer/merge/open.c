#include "analyzer/merge/open.h"

#include "analyzer/merge/merge.h"
#include "common/clock.h"
#include "common/text.h"
#include "trace/folder.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static int open_traces(const char *folder, const char *name, ft_profile **profile, ft_error *error)
{
    const char *scratch = getenv("TMPDIR");
    scratch = scratch && *scratch ? scratch : "/tmp";
    char *private_folder = ft_text_format("%s/fragtune-XXXXXX", scratch);
    if (!private_folder || !mkdtemp(private_folder)) {
        ft_error_set_errno(error, "%s: cannot merge the traces in %s (TMPDIR)", folder, scratch);
        free(private_folder);
        return -1;
    }
    char *merged = ft_text_format("%s/run.db", private_folder);
    int result = merged ? ft_merge(folder, merged, NULL, NULL, error) : ft_fail_memory(error);
    if (result == 0) {
        result = ft_profile_open_as(merged, name, profile, error);
        unlink(merged);
    }
    rmdir(private_folder);
    free(private_folder);
    free(merged);
    return result;
}

static bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* A recording that is killed leaves the profile of the one before it in place. */
static bool has_later_traces(const char *path)
{
    struct stat status;
    ft_trace_launches launches;
    char *folder = ft_text_format("%s.traces", path);
    bool is_later = false;
    if (folder && stat(path, &status) == 0 &&
        ft_trace_find_launches(folder, &launches, NULL) == 0) {
        const ft_trace_launch *launch = ft_trace_choose_launch(&launches, NULL);
        is_later = launch && launch->modified_ns / FT_NS_PER_S > status.st_mtim.tv_sec;
        ft_trace_free_launches(&launches);
    }
    free(folder);
    return is_later;
}

int ft_open_run(const char *path, ft_profile **profile, ft_error *error)
{
    *profile = NULL;
    if (is_folder(path)) {
        return open_traces(path, path, profile, error);
    }
    if (access(path, F_OK) == 0 || errno != ENOENT) {
        int result = ft_profile_open(path, profile, error);
        if (result == 0 && has_later_traces(path)) {
            ft_profile_mark_stale(*profile);
        }
        return result;
    }
    char *traces = ft_text_format("%s.traces", path);
    if (!traces) {
        return ft_fail_memory(error);
    }
    int result = is_folder(traces)
                     ? open_traces(traces, path, profile, error)
                     : ft_fail(error, "%s: no such file; `fragtune record` makes a profile", path);
    free(traces);
    return result;
}

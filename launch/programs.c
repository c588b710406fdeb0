#include "launch/programs.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/text.h"

static char *resolve_executable(const char *path)
{
    struct stat status;
    bool runnable = stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
    return runnable ? realpath(path, NULL) : NULL;
}

char *ft_find_program(const char *name)
{
    if (strchr(name, '/')) {
        return resolve_executable(name);
    }
    char *found = NULL;
    for (const char *folder = getenv("PATH"); folder && !found;) {
        int length = (int)strcspn(folder, ":");
        char *path = ft_text_format("%.*s%s%s", length, folder, length ? "/" : "", name);
        found = path ? resolve_executable(path) : NULL;
        free(path);
        folder = folder[length] ? folder + length + 1 : NULL;
    }
    return found;
}

char *ft_install_prefix(ft_error *error)
{
    char *path = realpath("/proc/self/exe", NULL);
    if (!path) {
        ft_error_set_errno(error, "cannot find where fragtune is installed");
        return NULL;
    }
    for (int level = 0; level < 2; level++) {
        char *slash = strrchr(path, '/');
        if (slash) {
            *slash = '\0';
        }
    }
    return path;
}

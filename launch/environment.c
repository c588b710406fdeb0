#include "launch/environment.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "common/text.h"
#include "launch/fork_agent.h"
#include "launch/packed.h"
#include "launch/programs.h"

bool ft_is_inherited(const ft_assignment *variable)
{
    const char *own = getenv(variable->key);
    return own && strcmp(own, variable->value) == 0;
}

static const char *own_value(const char *key)
{
    const char *value = getenv(key);
    return value ? value : "";
}

/* Takes the value, which is NULL if memory ran out. */
static int add_owned(ft_assignments *environment, const char *key, char *value)
{
    int status = value ? ft_assignments_add(environment, key, value) : -1;
    free(value);
    return status;
}

static void pack(FILE *stream, char kind, const char *key, const char *value)
{
    fprintf(stream, "%c%s=", kind, key);
    for (; *value; value++) {
        unsigned char byte = (unsigned char)*value;
        fprintf(stream, isascii(byte) && isalnum(byte) ? "%c" : "\\x%02x", byte);
    }
    fputc('/', stream);
}

/* The values are the environment's, which have any entries in front already. */
static void pack_values(FILE *stream, char kind, const ft_assignments *list,
                        const ft_assignments *environment)
{
    for (size_t i = 0; list && i < list->count; i++) {
        const ft_assignment *item = &list->items[i];
        pack(stream, ft_is_inherited(item) ? (char)FT_PACKED_INHERITED : kind, item->key,
             ft_assignments_find(environment, item->key));
    }
}

/* What an enclosing fragtune command has packed follows, if there is one. */
static int add_packed(ft_assignments *environment, const ft_launch *launch)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    if (!stream) {
        return -1;
    }
    pack_values(stream, FT_PACKED_DEFAULT, launch->defaults, environment);
    pack_values(stream, FT_PACKED_FORCED, launch->variables, environment);
    fputs(own_value(FT_PACKED_FOR_OPEN_MPI), stream);
    for (size_t i = 0; launch->list_entries && i < launch->list_entries->count; i++) {
        const ft_assignment *entry = &launch->list_entries->items[i];
        pack(stream, FT_PACKED_ENTRY, entry->key, entry->value);
    }
    int status = fclose(stream) == 0
                     ? ft_assignments_add(environment, FT_PACKED_FOR_OPEN_MPI, text) |
                           ft_assignments_add(environment, FT_PACKED_FOR_SLURM, text)
                     : -1;
    free(text);
    return status;
}

static int add_prolog(ft_assignments *environment, const char *path)
{
    const char *prolog = own_value("SLURM_TASK_PROLOG");
    int status = ft_assignments_add(environment, "SLURM_TASK_PROLOG", path);
    if (*prolog && !strstr(prolog, FT_AGENT_NAME)) {
        status |= ft_assignments_add(environment, FT_USER_PROLOG_VARIABLE, prolog);
    }
    return status;
}

static int add_agent(ft_assignments *environment, const ft_launch *launch)
{
    char *prefix = ft_install_prefix(NULL);
    char *path = prefix ? ft_text_format("%s/lib/%s", prefix, FT_AGENT_NAME) : NULL;
    int status = 0;
    if (path && access(path, X_OK) == 0) {
        status = add_packed(environment, launch) | add_prolog(environment, path) |
                 ft_add_fork_agent(environment, path, launch->command);
    } else {
        ft_warn(launch->warnings, "%s is missing, so ranks on other hosts may not be reached",
                path ? path : FT_AGENT_NAME);
    }
    free(path);
    free(prefix);
    return status;
}

static int add_all(ft_assignments *environment, const ft_assignments *list)
{
    int status = 0;
    for (size_t i = 0; list && i < list->count; i++) {
        status |= ft_assignments_add(environment, list->items[i].key, list->items[i].value);
    }
    return status;
}

int ft_launch_environment(const ft_launch *launch, ft_assignments *environment, ft_error *error)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, HOST_NAME_MAX);
    int status =
        add_owned(environment, FT_LAUNCH_VARIABLE, ft_text_format("%s:%d", host, getpid()));
    status |= add_all(environment, launch->defaults);
    status |= add_all(environment, launch->variables);
    for (size_t i = 0; launch->list_entries && i < launch->list_entries->count; i++) {
        const ft_assignment *entry = &launch->list_entries->items[i];
        const char *rest = ft_assignments_find(environment, entry->key);
        rest = rest ? rest : own_value(entry->key);
        status |= add_owned(environment, entry->key,
                            ft_text_format("%s%s%s", entry->value, *rest ? ":" : "", rest));
    }
    return status == 0 && add_agent(environment, launch) == 0 ? 0 : ft_fail_memory(error);
}

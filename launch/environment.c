#include "launch/environment.h"

#include <ctype.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "common/bounds.h"
#include "common/text.h"
#include "launch/programs.h"

#define AGENT_NAME "fragtune-rank-agent"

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

/* `start` and then the text as one line that printf %b turns back, and that no shell changes. */
static char *escape(const char *start, const char *text)
{
    char *line = malloc(strlen(start) + 4 * strlen(text) + 1);
    char *end = line ? stpcpy(line, start) : NULL;
    for (; end && *text; text++) {
        unsigned char byte = (unsigned char)*text;
        end += sprintf(end, islower(byte) || byte == '_' ? "%c" : "\\x%02x", byte);
    }
    return line;
}

/* Adds to what an enclosing fragtune command has packed, if there is one. */
static int add_packed(ft_assignments *environment, const ft_launch *launch)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    if (!stream) {
        return -1;
    }
    const ft_assignments *lists[] = {launch->variables, launch->list_entries};
    for (size_t list = 0; list < FT_COUNT_OF(lists); list++) {
        for (size_t i = 0; lists[list] && i < lists[list]->count; i++) {
            const ft_assignment *item = &lists[list]->items[i];
            const char *kind = ft_is_inherited(item) ? "defaults" : "values";
            fprintf(stream, "fragtune_%s[%s]=", list == 0 ? kind : "entries", item->key);
            ft_text_write_shell_word(stream, item->value);
            fputc('\n', stream);
        }
    }
    char *packed = fclose(stream) == 0 ? escape(own_value("OMPI_FRAGTUNE_VARIABLES"), text) : NULL;
    free(text);
    int status = packed ? ft_assignments_add(environment, "OMPI_FRAGTUNE_VARIABLES", packed) : -1;
    return add_owned(environment, "SLURM_FRAGTUNE_VARIABLES", packed) | status;
}

/* Leaves `value` as it is unless the file of Open MPI's sets the parameter. */
static void read_parameter(const char *folder, const char *name, const char *parameter,
                           char value[PATH_MAX])
{
    char *path = ft_text_format("%s/%s", folder, name);
    ft_text_file file = {0};
    if (path && ft_text_file_read(&file, path, FT_MAX_SETTINGS_BYTES, NULL) == 0) {
        for (char *line; (line = ft_text_file_next_line(&file));) {
            char *key = strsep(&line, "=");
            if (line && strcmp(ft_text_trim(key), parameter) == 0) {
                snprintf(value, PATH_MAX, "%s", ft_text_trim(line));
            }
        }
    }
    ft_text_file_free(&file);
    free(path);
}

static const struct fork_agent {
    const char *variable;
    const char *site_file; /* from the folder of mpirun */
    const char *user_file; /* from the home folder */
} FORK_AGENTS[] = {
    {"OMPI_MCA_orte_fork_agent", "../etc/openmpi-mca-params.conf", ".openmpi/mca-params.conf"},
    {"PRTE_MCA_odls_base_exec_agent", "../etc/prte-mca-params.conf", ".prte/mca-params.conf"},
};

/*
 * The agent names no file of ours, since Open MPI would end the job on a host that lacks it. It
 * evaluates the script from a variable instead. Open MPI splits this text at spaces and hands it to
 * ssh in double quotes, so it can hold no space within a word, no quote and no dollar sign.
 */
static int add_fork_agent(ft_assignments *environment, const struct fork_agent *agent)
{
    const char *parameter = agent->variable + strlen("OMPI_MCA_");
    char earlier[PATH_MAX] = "";
    char *launcher = ft_find_program("mpirun");
    read_parameter("/etc/openmpi", "openmpi-mca-params.conf", parameter, earlier);
    read_parameter(launcher ? dirname(launcher) : "/usr/bin", agent->site_file, parameter, earlier);
    read_parameter(own_value("HOME"), agent->user_file, parameter, earlier);
    free(launcher);
    const char *next = getenv(agent->variable) ? own_value(agent->variable) : earlier;
    if (strstr(next, AGENT_NAME)) {
        return 0;
    }
    char *loader = escape("", "printf -v fragtune_text %b \"${OMPI_FRAGTUNE_AGENT-}\"\n"
                              "eval \"$fragtune_text\"\nexec \"$@\"");
    int status = add_owned(environment, agent->variable,
                           loader ? ft_text_format("/bin/bash --norc -pc .\t<(printf\t'%s') %s%s%s",
                                                   loader, AGENT_NAME, *next ? " " : "", next)
                                  : NULL);
    free(loader);
    return status;
}

static int add_hooks(ft_assignments *environment, const char *path, const char *script)
{
    const char *prolog = own_value("SLURM_TASK_PROLOG");
    int status = add_owned(environment, "OMPI_FRAGTUNE_AGENT", escape("", script)) |
                 ft_assignments_add(environment, "SLURM_TASK_PROLOG", path);
    if (*prolog && !strstr(prolog, AGENT_NAME)) {
        status |= ft_assignments_add(environment, "SLURM_FRAGTUNE_USER_PROLOG", prolog);
    }
    for (size_t i = 0; i < FT_COUNT_OF(FORK_AGENTS); i++) {
        status |= add_fork_agent(environment, &FORK_AGENTS[i]);
    }
    return status;
}

static int add_agent(ft_assignments *environment, const ft_launch *launch)
{
    char *prefix = ft_install_prefix(NULL);
    char *path = prefix ? ft_text_format("%s/lib/%s", prefix, AGENT_NAME) : NULL;
    char *script = NULL;
    size_t size = 0;
    int status = 0;
    if (path && access("/bin/bash", X_OK) == 0 && access(path, X_OK) == 0 &&
        ft_read_file(path, FT_MAX_SETTINGS_BYTES, &script, &size, NULL) == 0) {
        status = add_packed(environment, launch) | add_hooks(environment, path, script);
    } else {
        ft_warn(launch->warnings,
                "/bin/bash or %s is missing, so ranks on other hosts may not be reached",
                path ? path : AGENT_NAME);
    }
    free(script);
    free(path);
    free(prefix);
    return status;
}

int ft_launch_environment(const ft_launch *launch, ft_assignments *environment, ft_error *error)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, HOST_NAME_MAX);
    int status =
        add_owned(environment, FT_LAUNCH_VARIABLE, ft_text_format("%s:%d", host, getpid()));
    for (size_t i = 0; launch->variables && i < launch->variables->count; i++) {
        const ft_assignment *variable = &launch->variables->items[i];
        status |= ft_assignments_add(environment, variable->key, variable->value);
    }
    for (size_t i = 0; launch->list_entries && i < launch->list_entries->count; i++) {
        const ft_assignment *entry = &launch->list_entries->items[i];
        const char *rest = ft_assignments_find(environment, entry->key);
        rest = rest ? rest : own_value(entry->key);
        status |= add_owned(environment, entry->key,
                            ft_text_format("%s%s%s", entry->value, *rest ? ":" : "", rest));
    }
    return (status | add_agent(environment, launch)) == 0 ? 0 : ft_fail_memory(error);
}

/* Works out how to name variables to the launcher in a command; see launch.h. */
#include <ctype.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>

#include "common/bounds.h"
#include "common/text.h"
#include "launch/launch.h"
#include "launch/programs.h"

#define LIST_PARAMETER "mca_base_env_list"
#define LIST_VARIABLE "OMPI_MCA_" LIST_PARAMETER

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* Open MPI's launchers are links to orterun or, from version 5, lie beside ompi_info. */
static bool is_open_mpi_launcher(const char *word)
{
    if (!ft_text_is_one_of(base_name(word),
                           "mpirun mpiexec orterun mpirun.openmpi mpiexec.openmpi")) {
        return false;
    }
    char *path = ft_find_program(word);
    if (!path) {
        return false;
    }
    const char *name = base_name(path);
    char *sibling = ft_text_format("%.*sompi_info", (int)(name - path), path);
    char *tool = sibling && strcmp(name, "mpirun") == 0 ? ft_find_program(sibling) : NULL;
    bool found = strcmp(name, "orterun") == 0 || tool;
    free(tool);
    free(sibling);
    free(path);
    return found;
}

/* Whether a word of a wrapper's command line, such as `sh -c '...'`, runs mpirun with -x. */
static bool mentions_export_flag(const char *text)
{
    const char *launcher = strstr(text, "mpirun");
    launcher = launcher ? launcher : strstr(text, "mpiexec");
    for (const char *flag = launcher; flag && (flag = strstr(flag + 1, "-x"));) {
        if (strchr(" \t\n\"'(", flag[-1]) && isspace((unsigned char)flag[2])) {
            return true;
        }
    }
    return false;
}

/* The same for a script's content, where the word names a small one. */
static bool script_uses_export_flag(const char *word)
{
    enum {
        LARGEST_SCRIPT_BYTES = 1 << 18
    };
    char *path = ft_find_program(word);
    const char *name = path ? path : word;
    ft_text_file script = {0};
    struct stat status;
    /* Reading a pipe would take the program's input away. */
    bool readable = stat(name, &status) == 0 && S_ISREG(status.st_mode) &&
                    ft_text_file_read(&script, name, LARGEST_SCRIPT_BYTES, NULL) == 0;
    bool uses = readable && mentions_export_flag(script.text);
    ft_text_file_free(&script);
    free(path);
    return uses;
}

static int add_word(ft_launch_plan *plan, char *owned)
{
    if (!owned || ft_array_push(&plan->words, owned) != 0) {
        free(owned);
        return -1;
    }
    return 0;
}

static int add_export_flags(ft_launch_plan *plan, const ft_assignments *variables)
{
    for (size_t i = 0; i < variables->count; i++) {
        if (add_word(plan, strdup("-x")) != 0 ||
            add_word(plan, strdup(variables->items[i].key)) != 0) {
            return -1;
        }
    }
    return 0;
}

/* The user's list, which may be empty, with the variables' names after it. */
static char *extend_list(const char *list, const ft_assignments *variables)
{
    const char *delimiter = getenv(LIST_VARIABLE "_delimiter");
    char *extended = strdup(list);
    for (size_t i = 0; extended && i < variables->count; i++) {
        const char *separator = delimiter && *delimiter ? delimiter : ";";
        char *longer =
            ft_text_format("%s%s%s", extended, *extended ? separator : "", variables->items[i].key);
        free(extended);
        extended = longer;
    }
    return extended;
}

/* The list in one of Open MPI's parameter files, for the caller to free; NULL if it has none. */
static char *list_in_file(const char *folder, const char *name)
{
    char *path = folder ? ft_text_format("%s/%s", folder, name) : NULL;
    ft_text_file file = {0};
    char *list = NULL;
    if (path && ft_text_file_read(&file, path, FT_MAX_SETTINGS_BYTES, NULL) == 0) {
        for (char *line; (line = ft_text_file_next_line(&file));) {
            char *key = strsep(&line, "=");
            if (line && strcmp(ft_text_trim(key), LIST_PARAMETER) == 0) {
                free(list);
                list = strdup(ft_text_trim(line));
            }
        }
    }
    ft_text_file_free(&file);
    free(path);
    return list;
}

/* The list that the user or the site has set, likewise. */
static char *standing_list(const char *launcher)
{
    const char *variable = getenv(LIST_VARIABLE);
    if (variable) {
        return strdup(variable);
    }
    char *list = list_in_file(getenv("HOME"), ".openmpi/mca-params.conf");
    char *program = list ? NULL : ft_find_program(launcher);
    if (program) {
        const char *folder = dirname(program);
        bool is_distributions = strcmp(folder, "/usr/bin") == 0;
        list = list_in_file(is_distributions ? "/etc/openmpi" : folder,
                            is_distributions ? "openmpi-mca-params.conf"
                                             : "../etc/openmpi-mca-params.conf");
    }
    free(program);
    return list;
}

static int set_list_variable(ft_launch_plan *plan, const char *standing,
                             const ft_assignments *variables)
{
    char *list = extend_list(standing ? standing : "", variables);
    int status = list ? ft_assignments_add(&plan->environment, LIST_VARIABLE, list) : -1;
    free(list);
    return status;
}

typedef struct command_facts {
    char *const *launcher;  /* Open MPI's, or NULL */
    char *const *list_word; /* the value of --mca mca_base_env_list, or NULL */
    bool hides_export_flag;
    char *standing_list; /* owned, or NULL */
} command_facts;

static command_facts examine(char *const *command)
{
    command_facts facts = {0};
    for (char *const *word = command; *word; word++) {
        if (facts.launcher) {
            if (strcmp(*word, LIST_PARAMETER) == 0 && word[1]) {
                facts.list_word = word + 1;
            }
        } else if (is_open_mpi_launcher(*word)) {
            facts.launcher = word;
        } else if (mentions_export_flag(*word) || script_uses_export_flag(*word)) {
            facts.hides_export_flag = true;
        }
    }
    facts.standing_list = standing_list(facts.launcher ? *facts.launcher : "mpirun");
    return facts;
}

static int build(ft_launch_plan *plan, char *const *command, command_facts facts,
                 const ft_assignments *variables)
{
    for (size_t i = 0; i < variables->count; i++) {
        const ft_assignment *variable = &variables->items[i];
        if (ft_assignments_add(&plan->environment, variable->key, variable->value) != 0) {
            return -1;
        }
    }
    bool by_flags = facts.launcher && !facts.list_word && !facts.standing_list;
    for (char *const *word = command; *word; word++) {
        char *copy = word == facts.list_word ? extend_list(*word, variables) : strdup(*word);
        /* -x holds for one program only, and ":" starts the next. */
        bool starts_program = by_flags && (word == facts.launcher ||
                                           (word > facts.launcher && strcmp(*word, ":") == 0));
        if (add_word(plan, copy) != 0 ||
            (starts_program && add_export_flags(plan, variables) != 0)) {
            return -1;
        }
    }
    bool by_list = !by_flags && !facts.list_word && !facts.hides_export_flag;
    if (by_list && variables->count > 0 &&
        set_list_variable(plan, facts.standing_list, variables) != 0) {
        return -1;
    }
    return ft_array_push(&plan->words, NULL);
}

int ft_launch_plan_create(ft_launch_plan *plan, char *const *command,
                          const ft_assignments *variables, ft_error *error)
{
    static const ft_assignments NONE = {0};
    *plan = (ft_launch_plan){0};
    if (!command || !command[0]) {
        return ft_fail(error, "there is no command to run");
    }
    command_facts facts = examine(command);
    int status = build(plan, command, facts, variables ? variables : &NONE);
    free(facts.standing_list);
    if (status != 0) {
        ft_launch_plan_free(plan);
        return ft_fail_memory(error);
    }
    return 0;
}

void ft_launch_plan_free(ft_launch_plan *plan)
{
    for (size_t i = 0; i < plan->words.count; i++) {
        free(plan->words.items[i]);
    }
    ft_array_free(&plan->words);
    ft_assignments_free(&plan->environment);
}

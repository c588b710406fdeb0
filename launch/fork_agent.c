#include "launch/fork_agent.h"

#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "common/bounds.h"
#include "common/text.h"
#include "launch/packed.h"
#include "launch/programs.h"

static const struct fork_agent {
    const char *variable;
    const char *site_file;          /* from the folder of mpirun */
    const char *user_file;          /* from the home folder */
    const char *files_variables[2]; /* a list of files that takes the place of those two */
} FORK_AGENTS[] = {
    {"OMPI_MCA_orte_fork_agent",
     "../etc/openmpi-mca-params.conf",
     ".openmpi/mca-params.conf",
     {"OMPI_MCA_mca_base_param_files", "OMPI_MCA_mca_param_files"}},
    {"PRTE_MCA_odls_base_exec_agent",
     "../etc/prte-mca-params.conf",
     ".prte/mca-params.conf",
     {"PRTE_MCA_mca_base_param_files", "PMIX_MCA_mca_base_param_files"}},
};

/*
 * Open MPI ends the job on a host that lacks the agent, and cannot name one whose path has a space.
 * There this script comes first. Without the agent there is no collector either, so it need only
 * set the plain variables. It comes through a pipe from a child, and the program inherits neither.
 */
static const char STAND_IN[] =
    "wait $! 2>/dev/null; ft_pipe=${BASH_SOURCE##*/}; exec {ft_pipe}<&-; "
    "[[ ! -x $OMPI_FRAGTUNE_AGENT ]] || exec \"$OMPI_FRAGTUNE_AGENT\" \"$@\"; "
    "for ft_item in ${" FT_PACKED_FOR_OPEN_MPI "//\\// }; do "
    "printf -v ft_item %b \"$ft_item\"; ft_key=${ft_item%%=*}; "
    "[[ $ft_item == e* || $ft_item != f* && -v ${ft_key:1} ]] || export \"${ft_item:1}\"; "
    "[[ $ft_key$OMPI_COMM_WORLD_LOCAL_RANK != eLD_PRELOAD0 ]] || "
    "echo \"fragtune: warning: $HOSTNAME lacks $OMPI_FRAGTUNE_AGENT, and is not recorded\" >&2; "
    "done; "
    "exec -a \"$1\" \"$(PATH=${OMPI_exec_path:+$OMPI_exec_path:}$PATH:. type -P -- \"$1\" || "
    "echo \"$1\")\" \"${@:2}\"";

static const char *parameter_of(const char *variable)
{
    return variable + strlen("OMPI_MCA_");
}

/* A line is KEY = VALUE or, in a file for -tune, holds -mca KEY VALUE. */
static void read_line(char *line, const char *parameter, char value[PATH_MAX])
{
    line = ft_text_trim(line);
    if (*line != '-') {
        char *key = strsep(&line, "=");
        if (line && strcmp(ft_text_trim(key), parameter) == 0) {
            snprintf(value, PATH_MAX, "%s", ft_text_trim(line));
        }
        return;
    }
    while (line) {
        if (strcmp(strsep(&line, " \t"), parameter) == 0 && line) {
            line += strspn(line, " \t");
            const bool is_quoted = *line == '"' || *line == '\'';
            snprintf(value, PATH_MAX, "%.*s",
                     (int)strcspn(line + is_quoted, is_quoted ? "\"'" : " \t"), line + is_quoted);
        }
    }
}

/* Leaves `value` as it is unless one of the files, parted by commas, sets it. The first wins. */
static void read_parameter(const char *files, const char *parameter, char value[PATH_MAX])
{
    for (; !*value && *files; files += strcspn(files, ","), files += *files == ',') {
        char *path = strndup(files, strcspn(files, ","));
        ft_text_file file = {0};
        if (path && ft_text_file_read(&file, path, FT_MAX_SETTINGS_BYTES, NULL) == 0) {
            for (char *line; (line = ft_text_file_next_line(&file));) {
                read_line(line, parameter, value);
            }
        }
        ft_text_file_free(&file);
        free(path);
    }
}

/* For the caller to free; NULL when out of memory. */
static char *parameter_files(const struct fork_agent *agent, char *const *command)
{
    for (size_t i = 0; i < FT_COUNT_OF(agent->files_variables); i++) {
        const char *files = getenv(agent->files_variables[i]);
        for (char *const *word = command; word[0] && word[1]; word++) {
            files = strcmp(*word, parameter_of(agent->files_variables[i])) == 0 ? word[1] : files;
        }
        if (files) {
            return strdup(files);
        }
    }
    const char *home = getenv("HOME");
    char *launcher = ft_find_program("mpirun");
    char *files = ft_text_format("%s/%s,%s/%s,/etc/openmpi/openmpi-mca-params.conf",
                                 home ? home : "", agent->user_file,
                                 launcher ? dirname(launcher) : "/usr/bin", agent->site_file);
    free(launcher);
    return files;
}

static bool is_on_own_disk(const char *path)
{
    /* The numbers of ext4, XFS, Btrfs, ZFS, tmpfs and overlayfs. */
    static const unsigned LOCAL[] = {0xef53,     0x58465342, 0x9123683e,
                                     0x2fc12fc1, 0x01021994, 0x794c7630};
    struct statfs system = {0};
    bool is_known = statfs(path, &system) == 0;
    for (size_t i = 0; is_known && i < FT_COUNT_OF(LOCAL); i++) {
        if ((unsigned)system.f_type == LOCAL[i]) {
            return true;
        }
    }
    return false;
}

static bool mentions(char *const *command, const char *text)
{
    while (*command && !strstr(*command, text)) {
        command++;
    }
    return *command != NULL;
}

/* With one dash or two, also within a word that is a shell's script. */
static bool has_option(char *const *command, const char *option)
{
    for (; *command; command++) {
        for (const char *at = *command; (at = strstr(at, option)); at++) {
            if ((at == *command || strchr("- \t\n", at[-1])) &&
                strchr("= \t", at[strlen(option)])) {
                return true;
            }
        }
    }
    return false;
}

static bool may_span_hosts(char *const *command)
{
    static const char *const OPTIONS[] = {
        "-H", "-host", "-hosts", "-hostfile", "-default-hostfile", "-machinefile", "-rankfile"};
    static const char *const HOST_LISTS[] = {"PBS_NODEFILE", "PE_HOSTFILE", "LSB_MCPU_HOSTS",
                                             "OMPI_MCA_orte_default_hostfile"};
    const char *nodes = getenv("SLURM_JOB_NUM_NODES");
    bool spans = nodes && strcmp(nodes, "1") != 0;
    for (size_t i = 0; i < FT_COUNT_OF(OPTIONS); i++) {
        spans = spans || has_option(command, OPTIONS[i]);
    }
    for (size_t i = 0; i < FT_COUNT_OF(HOST_LISTS); i++) {
        spans = spans || getenv(HOST_LISTS[i]);
    }
    return spans;
}

/*
 * The words that start the agent, for the caller to free. Open MPI splits them at spaces and hands
 * them to ssh in double quotes, so they can hold no space within a word, no quote and no dollar.
 * The stand-in is the last resort, as a shell starts under the rank's LD_PRELOAD and locale, and
 * puts its own options in place of any that are exported.
 */
static char *agent_words(const char *path, char *const *command)
{
    const bool shell_may_harm =
        mentions(command, "LD_PRELOAD") || getenv("SHELLOPTS") || getenv("BASHOPTS");
    const bool may_be_missing = may_span_hosts(command) && is_on_own_disk(path) && !shell_may_harm;
    if (!strpbrk(path, " \"$`\\") && (!may_be_missing || access("/bin/bash", X_OK) != 0)) {
        return strdup(path);
    }
    return strdup("/bin/bash --norc -pc .\t<(printf\t'eval\\x20\\x22\\x24OMPI_FRAGTUNE_STAND_IN"
                  "\\x22') " FT_AGENT_NAME);
}

static int add_agent(ft_assignments *environment, const struct fork_agent *agent, const char *words,
                     char *const *command)
{
    char from_files[PATH_MAX] = "";
    char *files = parameter_files(agent, command);
    if (!files) {
        return -1;
    }
    for (char *const *word = command; word[0] && word[1]; word++) {
        if (**word == '-' && ft_text_is_one_of(*word + strspn(*word, "-"), "tune am")) {
            read_parameter(word[1], parameter_of(agent->variable), from_files);
        }
    }
    read_parameter(files, parameter_of(agent->variable), from_files);
    free(files);
    const char *next = getenv(agent->variable);
    next = next ? next : from_files;
    if (strstr(next, FT_AGENT_NAME)) {
        return 0;
    }
    char *value = ft_text_format("%s%s%s", words, *next ? " " : "", next);
    int status = value ? ft_assignments_add(environment, agent->variable, value) : -1;
    free(value);
    return status;
}

int ft_add_fork_agent(ft_assignments *environment, const char *path, char *const *command)
{
    char *words = agent_words(path, command);
    int status = words ? 0 : -1;
    if (words && strcmp(words, path) != 0) {
        status = ft_assignments_add(environment, "OMPI_FRAGTUNE_AGENT", path) |
                 ft_assignments_add(environment, "OMPI_FRAGTUNE_STAND_IN", STAND_IN);
    }
    for (size_t i = 0; status == 0 && i < FT_COUNT_OF(FORK_AGENTS); i++) {
        status = add_agent(environment, &FORK_AGENTS[i], words, command);
    }
    free(words);
    return status;
}

bool ft_displaces_fork_agent(ft_process_file launcher_environment)
{
    for (size_t i = 0; i < FT_COUNT_OF(FORK_AGENTS); i++) {
        const struct fork_agent *agent = &FORK_AGENTS[i];
        const char *files = ft_process_variable(launcher_environment, agent->files_variables[0]);
        const char *chain = ft_process_variable(launcher_environment, agent->variable);
        char wanted[PATH_MAX] = "";
        read_parameter(files ? files : "", parameter_of(agent->variable), wanted);
        const char *ours = chain ? strstr(chain, FT_AGENT_NAME) : NULL;
        if (*wanted && ours && !ours[strlen(FT_AGENT_NAME)]) {
            return true;
        }
    }
    return false;
}

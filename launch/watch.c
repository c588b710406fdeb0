#include "launch/watch.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "common/hash.h"
#include "common/text.h"
#include "launch/environment.h"
#include "launch/processes.h"

static const char LAUNCHERS[] = "orterun prterun prte srun mpiexec.hydra";

/* Options with which a launcher drops our variables, or replaces the hook that unpacks them. */
static const char *const SHUTTING_OUT[] = {"orte_fork_agent", "exec_agent", "exec-agent",
                                           "-task-prolog",    "envnone",    "envlist"};

/* One of the command's processes. */
typedef struct sighting {
    pid_t id;
    const char *name; /* of its executable */
    ft_process_file environment;
} sighting;

static void report(const ft_launch_watch *watch, ft_error *kept, const ft_error *finding)
{
    if (!kept->message[0]) {
        *kept = *finding;
        ft_warn(watch->launch->warnings, "%s", finding->message);
    }
}

static bool holds(ft_process_file file, const char *text)
{
    return file.bytes && memmem(file.bytes, file.size, text, strlen(text));
}

static void check_option(const ft_launch_watch *watch, const char *word)
{
    for (size_t i = 0; i < FT_COUNT_OF(SHUTTING_OUT); i++) {
        if (strstr(word, SHUTTING_OUT[i]) && !strchr(word, ' ')) {
            ft_error finding;
            ft_error_set(&finding,
                         "the launcher's option %s may keep fragtune's variables from "
                         "ranks; leave it out",
                         word);
            report(watch, &watch->result->doubt, &finding);
        }
    }
}

static void check_launcher(const ft_launch_watch *watch, const sighting *launcher)
{
    if (!ft_process_variable(launcher->environment, FT_LAUNCH_VARIABLE)) {
        ft_error finding;
        ft_error_set(&finding,
                     "%s was started with a cleared environment, as by env -i, so its "
                     "ranks do not get fragtune's variables; put fragtune right before it",
                     launcher->name);
        report(watch, &watch->result->unreached, &finding);
    }
    ft_process_file words = ft_read_process_file(launcher->id, "cmdline");
    for (size_t at = 0, next = 0; at < words.size; at = next) {
        next = at + strlen(words.bytes + at) + 1;
        /* Open MPI passes our own agent on to its daemons, after the name of the parameter. */
        if (next >= words.size || !strstr(words.bytes + next, "fragtune-rank-agent")) {
            check_option(watch, words.bytes + at);
        }
    }
    free(words.bytes);
}

static int check_variables(const ft_launch *launch, const sighting *rank, ft_error *finding)
{
    for (size_t i = 0; launch->list_entries && i < launch->list_entries->count; i++) {
        const ft_assignment *entry = &launch->list_entries->items[i];
        const char *list = ft_process_variable(rank->environment, entry->key);
        if (strncmp(entry->key, "LD_", 3) == 0 && !(list && strstr(list, entry->value))) {
            return ft_fail(finding,
                           "%s runs without the collector: a wrapper or an option of the "
                           "launcher set %s to '%.200s'; make it add to $%s instead",
                           rank->name, entry->key, list ? list : "", entry->key);
        }
    }
    for (size_t i = 0; launch->variables && i < launch->variables->count; i++) {
        const ft_assignment *wanted = &launch->variables->items[i];
        const char *value = ft_process_variable(rank->environment, wanted->key);
        if (strcmp(value ? value : "", wanted->value) != 0 && !(value && ft_is_inherited(wanted))) {
            return ft_fail(finding,
                           "%s=%.200s did not arrive in %s: a wrapper or an option of the "
                           "launcher %s%.200s",
                           wanted->key, wanted->value, rank->name,
                           value ? "set it to " : "dropped it", value ? value : "");
        }
    }
    return 0;
}

/* These names stand in the messages and settings of MPICH and of Open MPI themselves. */
static bool has_mpi_inside(pid_t process)
{
    ft_process_file program = ft_read_process_file(process, "exe");
    bool found = holds(program, "MPIR_CVAR_") || holds(program, "ompi_mpi_init:");
    free(program.bytes);
    return found;
}

/* Returns whether the process needs no further look. */
static bool check_rank(ft_launch_watch *watch, const sighting *rank)
{
    ft_process_file maps = ft_read_process_file(rank->id, "maps");
    bool links_mpi = holds(maps, "/libmpi");
    free(maps.bytes);
    ft_error finding;
    if (links_mpi) {
        if (check_variables(watch->launch, rank, &finding) != 0) {
            report(watch, &watch->result->unreached, &finding);
        }
        return true;
    }
    /* A program is searched once, under a key that no process id has. */
    uint64_t key = ft_hash_bytes(rank->name, strlen(rank->name)) | UINT64_C(1) << 63;
    if (watch->launch->list_entries && !ft_id_map_find(&watch->settled, key) &&
        ft_id_map_put(&watch->settled, key, 0) == 0 && has_mpi_inside(rank->id)) {
        ft_error_set(&finding,
                     "%s links MPI statically, so the collector cannot see its calls; "
                     "link it with the shared library",
                     rank->name);
        report(watch, &watch->result->unreached, &finding);
    }
    return false;
}

static double largest_count(const sighting *process, const char *const keys[3])
{
    double largest = 0;
    for (size_t i = 0; i < 3; i++) {
        const char *value = ft_process_variable(process->environment, keys[i]);
        largest = FT_MAX(largest, value ? (double)strtol(value, NULL, 10) : 0);
    }
    return largest;
}

/* Returns whether the process needs no further look. */
static bool examine(ft_launch_watch *watch, const sighting *process)
{
    static const char *const SIZES[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    static const char *const WIDTHS[] = {"OMP_NUM_THREADS", "FRAGTUNE_WORKERS",
                                         "SLURM_CPUS_PER_TASK"};
    if (ft_text_is_one_of(process->name, LAUNCHERS)) {
        check_launcher(watch, process);
        return false;
    }
    /* That may be the agent, which has yet to set the variables. */
    if (strcmp(process->name, "bash") == 0) {
        return false;
    }
    double cores = largest_count(process, SIZES) * FT_MAX(largest_count(process, WIDTHS), 1);
    watch->result->cores = FT_MAX(watch->result->cores, cores);
    bool is_rank = ft_process_variable(process->environment, "PMIX_RANK") ||
                   ft_process_variable(process->environment, "PMI_RANK");
    return is_rank && check_rank(watch, process);
}

static void settle(pid_t process, void *context)
{
    ft_launch_watch *watch = context;
    (void)ft_id_map_put(&watch->settled, (uint64_t)process, 0); /* or it gets another look */
}

static void look_at(pid_t id, void *context)
{
    ft_launch_watch *watch = context;
    char link[64];
    char path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/%d/exe", id);
    if (ft_id_map_find(&watch->settled, (uint64_t)id) || readlink(link, path, PATH_MAX - 1) <= 0) {
        return;
    }
    sighting process = {id, basename(path), ft_read_process_file(id, "environ")};
    const char *mark = ft_process_variable(process.environment, FT_LAUNCH_VARIABLE);
    /* A process that is replacing its program shows no environment for a moment. */
    bool is_ours = process.environment.size > 0 &&
                   ((mark && strcmp(mark, watch->mark) == 0) || ft_is_descendant(id));
    if (is_ours && examine(watch, &process)) {
        settle(id, watch);
    }
    free(process.environment.bytes);
}

void ft_watch_start(ft_launch_watch *watch)
{
    ft_each_process(settle, watch);
    /* A short run may be over before the first look. */
    for (char *const *word = watch->launch->command; *word; word++) {
        if (**word == '-') {
            check_option(watch, *word);
        }
    }
}

void ft_watch_look(ft_launch_watch *watch)
{
    ft_each_process(look_at, watch);
}

void ft_watch_free(ft_launch_watch *watch)
{
    ft_id_map_free(&watch->settled);
}

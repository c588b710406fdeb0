#include "launch/watch.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "common/hash.h"
#include "common/text.h"
#include "launch/environment.h"
#include "launch/fork_agent.h"
#include "launch/packed.h"
#include "launch/processes.h"

/* The executables that start ranks, and the names by which commands call them or other hosts. */
static const char LAUNCHERS[] = "orterun prterun prte srun mpiexec.hydra";
static const char WAYS_OUT[] =
    "mpirun mpiexec orterun prterun srun aprun jsrun ibrun sbatch ssh rsh";

/* With these a launcher drops our variables, or replaces the hook that unpacks them. */
static const char SHUTTING_OPTIONS[] = "exec-agent task-prolog envnone genvnone envlist genvlist";
static const char SHUTTING_PARAMETERS[] = "orte_fork_agent odls_base_exec_agent";

/* One of the command's processes. */
typedef struct sighting {
    pid_t id;
    const char *name; /* of its executable */
    ft_process_file environment;
    bool links_mpi;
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

/* The words are the last two of a launcher's command line so far. */
static void check_option(const ft_launch_watch *watch, const char *previous, const char *word)
{
    char name[32];
    const char *start = word + strspn(word, "-");
    snprintf(name, sizeof name, "%.*s", (int)FT_MIN(strcspn(start, "="), sizeof name), start);
    bool is_parameter = ft_text_is_one_of(previous, "-mca --mca -gmca --gmca --prtemca");
    if (is_parameter ? ft_text_is_one_of(word, SHUTTING_PARAMETERS)
                     : start > word && ft_text_is_one_of(name, SHUTTING_OPTIONS)) {
        ft_error finding;
        ft_error_set(&finding, "the launcher's option %s may keep fragtune's variables from ranks",
                     word);
        report(watch, &watch->result->doubt, &finding);
    }
}

/* A word may be a whole command line, as after sh -c. */
static bool names_way_out(const char *word)
{
    static const char BREAKS[] = " \t\n;&|()'\"";
    for (size_t length = 0; *word; word += length + strspn(word + length, BREAKS)) {
        length = strcspn(word, BREAKS);
        const char *slash = memrchr(word, '/', length);
        const char *start = slash ? slash + 1 : word;
        size_t stem = FT_MIN(strcspn(start, "."), (size_t)(word + length - start));
        char name[16];
        snprintf(name, sizeof name, "%.*s", (int)FT_MIN(stem, sizeof name), start);
        if (ft_text_is_one_of(name, WAYS_OUT)) {
            return true;
        }
    }
    return false;
}

/* Open MPI keeps its own environment to this host, so a script's value cannot win elsewhere. */
static void foresee_split(ft_launch_watch *watch, const sighting *launcher, ft_process_file words)
{
    const ft_assignments *defaults = watch->launch->defaults;
    for (size_t i = 0; defaults && i < defaults->count; i++) {
        const char *key = defaults->items[i].key;
        const char *value = ft_process_variable(launcher->environment, key);
        if (value && strcmp(value, ft_assignments_find(watch->environment, key)) != 0 &&
            strncmp(key, "OMPI_", 5) != 0 && !holds(words, key)) {
            ft_error_set(&watch->split,
                         "the command's %s=%.200s reaches only the ranks on this host, and the "
                         "others get %.200s; add -x %s to mpirun",
                         key, value, defaults->items[i].value, key);
        }
    }
}

static void check_launcher(ft_launch_watch *watch, const sighting *launcher)
{
    watch->result->saw_launcher = true;
    if (ft_displaces_fork_agent(launcher->environment)) {
        report(watch, &watch->notice,
               &(ft_error){"fragtune's fork agent displaces the one in the launch's parameter "
                           "files; set mca_base_param_files before fragtune starts, and both run"});
    }
    if (!ft_process_variable(launcher->environment, FT_LAUNCH_VARIABLE)) {
        ft_error finding;
        ft_error_set(&finding,
                     "%s was started with a cleared environment, as by env -i, so its "
                     "ranks do not get fragtune's variables; put fragtune right before it",
                     launcher->name);
        report(watch, &watch->result->unreached, &finding);
    }
    ft_process_file words = ft_read_process_file(launcher->id, "cmdline");
    foresee_split(watch, launcher, words);
    const char *previous = "";
    for (size_t at = 0, next = 0; at < words.size; previous = words.bytes + at, at = next) {
        next = at + strlen(words.bytes + at) + 1;
        /* Open MPI passes our own agent on to its daemons, after the name of the parameter. */
        if (next >= words.size || !strstr(words.bytes + next, FT_AGENT_NAME)) {
            check_option(watch, previous, words.bytes + at);
        }
    }
    free(words.bytes);
}

static int check_entries(const ft_launch *launch, const sighting *rank, ft_error *finding)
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
    return 0;
}

static int check_values(ft_launch_watch *watch, const ft_assignments *list, const sighting *rank,
                        ft_error *finding)
{
    for (size_t i = 0; list && i < list->count; i++) {
        const char *key = list->items[i].key;
        const char *wanted = ft_assignments_find(watch->environment, key);
        const char *value = ft_process_variable(rank->environment, key);
        if (strcmp(value ? value : "", wanted) == 0 ||
            (value && ft_is_inherited(&list->items[i]))) {
            continue;
        }
        if (!value || list != watch->launch->defaults) {
            return ft_fail(finding,
                           "%s=%.200s did not arrive in %s: a wrapper or an option of the "
                           "launcher %s%.200s",
                           key, wanted, rank->name, value ? "set it to " : "dropped it",
                           value ? value : "");
        }
        if (!ft_process_variable(rank->environment, FT_NOTICED_VARIABLE)) {
            ft_error_set(finding, "%s=%.200s in the launch wins over the file's %.200s", key, value,
                         wanted);
            report(watch, &watch->notice, finding);
        }
    }
    return 0;
}

static int check_variables(ft_launch_watch *watch, const sighting *rank, ft_error *finding)
{
    const ft_launch *launch = watch->launch;
    bool failed = check_entries(launch, rank, finding) != 0 ||
                  check_values(watch, launch->variables, rank, finding) != 0 ||
                  check_values(watch, launch->defaults, rank, finding) != 0;
    watch->result->is_confirmed |= !failed;
    return failed ? -1 : 0;
}

/* These names stand in the messages and settings of MPICH and of Open MPI themselves. */
static bool has_mpi_inside(pid_t process)
{
    ft_process_file program = ft_read_process_file(process, "exe");
    bool found = holds(program, "MPIR_CVAR_") || holds(program, "ompi_mpi_init:");
    free(program.bytes);
    return found;
}

static void check_static_mpi(ft_launch_watch *watch, const sighting *rank)
{
    ft_error finding;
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
    bool is_launcher = ft_text_is_one_of(process->name, LAUNCHERS);
    watch->result->is_launch |= is_launcher || ft_text_is_one_of(process->name, WAYS_OUT);
    if (is_launcher) {
        check_launcher(watch, process);
        return false;
    }
    /* The agent and its stand-in have yet to set the variables. */
    if (ft_text_is_one_of(process->name, "bash " FT_AGENT_NAME)) {
        return false;
    }
    double cores = largest_count(process, SIZES) * FT_MAX(largest_count(process, WIDTHS), 1);
    watch->result->cores = FT_MAX(watch->result->cores, cores);
    const char *here = ft_process_variable(process->environment, "OMPI_COMM_WORLD_LOCAL_SIZE");
    const char *all = ft_process_variable(process->environment, SIZES[0]);
    if (watch->split.message[0] && here && all && strcmp(here, all) != 0) {
        report(watch, &watch->notice, &watch->split);
    }
    bool is_rank = ft_process_variable(process->environment, "PMIX_RANK") ||
                   ft_process_variable(process->environment, "PMI_RANK");
    ft_error finding;
    if (process->links_mpi) {
        if (check_variables(watch, process, &finding) != 0) {
            report(watch, &watch->result->unreached, &finding);
        }
        return true;
    }
    if (is_rank) {
        /* A wrapper may yet set what it lacks, so only its success counts. */
        (void)check_variables(watch, process, &finding);
        check_static_mpi(watch, process);
    }
    return false;
}

static void settle(pid_t process, void *context)
{
    ft_launch_watch *watch = context;
    (void)ft_id_map_put(&watch->settled, (uint64_t)process, 0); /* or it gets another look */
}

static bool read_executable(pid_t id, char path[PATH_MAX])
{
    char link[64];
    snprintf(link, sizeof link, "/proc/%d/exe", id);
    return readlink(link, path, PATH_MAX - 1) > 0;
}

/* A process gets a new look with each program that it becomes, since a preloaded tool may bring MPI
 * into a wrapper too. No process id has this key. */
static uint64_t program_key(pid_t id, const char *path)
{
    return (ft_hash_bytes(path, strlen(path)) + (uint64_t)id) | UINT64_C(1) << 63;
}

static void look_at(pid_t id, void *context)
{
    ft_launch_watch *watch = context;
    char path[PATH_MAX] = "";
    if (ft_id_map_find(&watch->settled, (uint64_t)id) || !read_executable(id, path) ||
        ft_id_map_find(&watch->settled, program_key(id, path))) {
        return;
    }
    sighting process = {id, basename(path), ft_read_process_file(id, "environ"), false};
    const char *mark = ft_process_variable(process.environment, FT_LAUNCH_VARIABLE);
    const char *own_mark = ft_assignments_find(watch->environment, FT_LAUNCH_VARIABLE);
    /* A process that is replacing its program shows no environment for a moment. */
    if (process.environment.size > 0 &&
        ((mark && strcmp(mark, own_mark) == 0) || ft_is_descendant(id))) {
        ft_process_file maps = ft_text_is_one_of(process.name, LAUNCHERS)
                                   ? (ft_process_file){0}
                                   : ft_read_process_file(id, "maps");
        process.links_mpi = holds(maps, "/libmpi");
        free(maps.bytes);
        /* Had it ended or changed its program meanwhile, the pieces would not belong together. */
        char now[PATH_MAX] = "";
        if (read_executable(id, now) && strcmp(now, path) == 0 && examine(watch, &process)) {
            (void)ft_id_map_put(&watch->settled, program_key(id, path), 0);
        }
    }
    free(process.environment.bytes);
}

void ft_watch_start(ft_launch_watch *watch)
{
    ft_each_process(settle, watch);
    /* A short run may be over before the first look. */
    for (char *const *word = watch->launch->command; *word; word++) {
        if (watch->result->is_launch) {
            check_option(watch, word[-1], *word);
        }
        watch->result->is_launch |= names_way_out(*word);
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

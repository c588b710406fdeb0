#include "tuner/batch/slurm/script.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "common/text.h"
#include "common/units.h"

enum {
    LONGEST_NAME = 64,
    MINUTES_PER_DAY = 24 * 60
};

int ft_slurm_check_line(const char *text, ft_error *error)
{
    for (; *text; text++) {
        if ((unsigned char)*text < ' ') {
            return ft_fail(error, "it must be one line of plain text");
        }
    }
    return 0;
}

int ft_slurm_check_directive(const char *directive, ft_error *error)
{
    if (ft_slurm_check_line(directive, error) != 0) {
        return -1;
    }
    if (*directive != '-') {
        return ft_fail(error, "'%.60s' is not an sbatch option such as --partition=short",
                       directive);
    }
    return 0;
}

int64_t ft_slurm_limit_minutes(const ft_slurm_script *script)
{
    double limit_s = script->stated_limit_s > 0
                         ? script->stated_limit_s
                         : fmax(script->expected_s, script->high_s) * (1 + script->margin) +
                               FT_LAUNCH_ALLOWANCE_S;
    return (int64_t)fmin(ceil(limit_s / 60), INT32_MAX);
}

void ft_slurm_plain_name(char *plain, size_t size, const char *name)
{
    static const char HARMLESS[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
    snprintf(plain, size, "%s", *name ? name : "job");
    for (plain += strspn(plain, HARMLESS); *plain; plain += strspn(plain, HARMLESS)) {
        *plain = '_';
    }
}

static void write_directives(FILE *stream, const ft_slurm_script *script)
{
    char name[LONGEST_NAME];
    ft_slurm_plain_name(name, sizeof name, script->name);
    fprintf(stream, "#SBATCH --job-name=%s\n#SBATCH --ntasks=%d\n", name, script->tasks);
    if (script->cpus_per_task > 1) {
        fprintf(stream, "#SBATCH --cpus-per-task=%d\n", script->cpus_per_task);
    }
    int64_t minutes = ft_slurm_limit_minutes(script);
    fputs("#SBATCH --time=", stream);
    if (minutes >= MINUTES_PER_DAY) {
        fprintf(stream, "%" PRId64 "-", minutes / MINUTES_PER_DAY);
    }
    fprintf(stream, "%02d:%02d:00\n", (int)(minutes % MINUTES_PER_DAY / 60), (int)(minutes % 60));
    for (const char *const *directive = script->directives; directive && *directive; directive++) {
        fprintf(stream, "#SBATCH %s\n", *directive);
    }
}

/* Open MPI ignores SLURM_CPUS_PER_TASK. Variables reach its versions 4 and 5 alike, and leave other
 * launchers alone. Its PE counts cores, where Slurm may count hardware threads. */
static const char WIDEN_RANKS[] =
    "# mpirun would bind all of a rank's workers to one core. Give each rank its cores\n"
    "# (--map-by slot:PE=N) or, where Slurm's processors are not cores, leave it unbound.\n"
    "binding=none\n"
    "if ! grep -qs 1 /sys/devices/system/cpu/smt/active &&\n"
    "    (($(env -u OMP_NUM_THREADS nproc) >= SLURM_CPUS_ON_NODE)); then\n"
    "    binding=core\n"
    "    export {OMPI_MCA_rmaps_base,PRTE_MCA_rmaps_default}_mapping_policy=\"slot:PE="
    "$SLURM_CPUS_PER_TASK\"\n"
    "else\n"
    "    export OMP_NUM_THREADS=${OMP_NUM_THREADS:-$SLURM_CPUS_PER_TASK}\n"
    "fi\n"
    "export {OMPI_MCA_hwloc_base,PRTE_MCA_hwloc_default}_binding_policy=\"$binding\"\n";

static bool mentions(const char *command, const char *const *words)
{
    while (*words && !strstr(command, *words)) {
        words++;
    }
    return *words != NULL;
}

static bool needs_wider_ranks(const char *command)
{
    return mentions(command, (const char *[]){"mpirun", "mpiexec", "orterun", "prterun", NULL}) &&
           !mentions(command, (const char *[]){"-bind-to", "-map-by", "-rankfile", "-cpus-per-",
                                               "-npernode", "-npersocket", NULL});
}

void ft_slurm_write_script(FILE *stream, const ft_slurm_script *script, const char *command)
{
    fputs("#!/bin/bash\n", stream);
    write_directives(stream, script);
    fprintf(stream, "\n# The job should take %s, %s.\n",
            ft_format_duration(script->expected_s).text, script->basis);
    if (script->high_s > script->expected_s) {
        fprintf(stream, "# It may take up to %s.\n", ft_format_duration(script->high_s).text);
    }
    if (script->stated_limit_s > 0) {
        fputs("# Its limit is the stated one, rounded up to minutes.\n", stream);
    } else {
        fprintf(stream,
                "# Its limit adds a margin of %g%% and %d s to launch, rounded up to minutes.\n",
                100 * script->margin, FT_LAUNCH_ALLOWANCE_S);
    }
    /* Where a site submits with --export=NONE, srun would keep the variables from the ranks. */
    fputs("\nexport SLURM_EXPORT_ENV=ALL\n", stream);
    if (script->cpus_per_task > 1) {
        /* In Slurm 22.05, srun does not take this over from the allocation. */
        fputs("export SRUN_CPUS_PER_TASK=\"$SLURM_CPUS_PER_TASK\"\n", stream);
        fputs(needs_wider_ranks(command) ? WIDEN_RANKS : "", stream);
    }
    for (size_t i = 0; script->variables && i < script->variables->count; i++) {
        fputs("export ", stream);
        ft_assignment_write(stream, script->variables->items[i].key,
                            script->variables->items[i].value);
    }
    fprintf(stream, "\n%s\n", command);
}

char *const *ft_find_launcher(char *const *program)
{
    static const char LAUNCHERS[] = "srun mpirun mpiexec orterun prterun mpirun.openmpi "
                                    "mpiexec.openmpi mpirun.mpich mpiexec.mpich mpiexec.hydra";
    /* A site's own, such as mpirun_rsh, is told from an argument by coming first. */
    const char *first = basename(*program);
    if (strncmp(first, "mpirun", 6) == 0 || strncmp(first, "mpiexec", 7) == 0) {
        return program;
    }
    while (*program && !ft_text_is_one_of(basename(*program), LAUNCHERS)) {
        program++;
    }
    return *program ? program : NULL;
}

static void write_word(FILE *stream, const char *word, char after)
{
    ft_text_write_shell_word(stream, word);
    fputc(after, stream);
}

static int write_record(FILE *stream, const char *record_path, ft_error *error)
{
    char *self = realpath("/proc/self/exe", NULL);
    if (!self) {
        return ft_fail_errno(error, "cannot tell where fragtune is installed");
    }
    write_word(stream, self, ' ');
    free(self);
    fputs("record -o ", stream);
    write_word(stream, record_path, ' ');
    fputs("-- ", stream);
    return 0;
}

/*
 * The launcher takes the shell's place, so that a signal for the batch script, as from
 * --signal=B:USR1@60, goes on to the program and does not end the job. Returns where `exec` goes in
 * the launcher's shell text: before its last command. NULL if that is no plain command.
 */
static const char *find_last_command(const char *launcher)
{
    const char *last = launcher + strlen(launcher);
    while (last > launcher && !strchr(";&", last[-1])) {
        last--;
    }
    bool is_plain = !strpbrk(launcher, "|<>") && (last == launcher || !strpbrk(launcher, "'\"("));
    last += strspn(last, " ");
    return is_plain && strncmp(last, "time ", 5) != 0 ? last : NULL;
}

int ft_slurm_write_launch(FILE *stream, const char *launcher, char *const *program,
                          const char *record_path, ft_error *error)
{
    const char *last = find_last_command(launcher);
    if (last) {
        fprintf(stream, "%.*sexec ", (int)(last - launcher), launcher);
        launcher = last;
    }
    if (record_path && write_record(stream, record_path, error) != 0) {
        return -1;
    }
    if (*launcher) {
        bool assigns = last && launcher[strcspn(launcher, "= ")] == '=';
        fprintf(stream, "%s%s ", assigns ? "env " : "", launcher);
    }
    for (; *program; program++) {
        ft_text_write_shell_word(stream, *program);
        fputs(program[1] ? " " : "", stream);
    }
    return 0;
}

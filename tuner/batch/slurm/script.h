/* One Slurm batch script. */
#ifndef FRAGTUNE_TUNER_BATCH_SLURM_SCRIPT_H
#define FRAGTUNE_TUNER_BATCH_SLURM_SCRIPT_H

#include <stdint.h>
#include <stdio.h>

#include "common/assignments.h"

#define FT_DEFAULT_MARGIN 0.25

/* Slurm's clock also runs while the tasks are launched and cleared away. */
enum {
    FT_LAUNCH_ALLOWANCE_S = 30
};

typedef struct ft_slurm_script {
    const char *name; /* any text; Slurm gets its harmless characters */
    int tasks;
    int cpus_per_task;
    double expected_s;
    const char *basis;               /* where that comes from, to follow "The job should take X" */
    double margin;                   /* a fraction of that */
    double stated_limit_s;           /* if above 0, the limit whatever is expected */
    const char *const *directives;   /* more sbatch options, ending with NULL; may be NULL */
    const ft_assignments *variables; /* may be NULL */
} ft_slurm_script;

/* Fails unless the text can stand on an #SBATCH line as an option. */
int ft_slurm_check_directive(const char *directive, ft_error *error);

/* Slurm counts limits in whole minutes. */
int64_t ft_slurm_limit_minutes(const ft_slurm_script *script);

/* Copies a name with '_' for each character that a file name or Slurm might trip over. */
void ft_slurm_plain_name(char *plain, size_t size, const char *name);

/* Writes all that comes before the job's command. */
void ft_slurm_write_preamble(FILE *stream, const ft_slurm_script *script);

/*
 * Writes the line that starts the program, with each word quoted. `launcher` is a command with its
 * options, apart by spaces; it is left out if the program begins with a launcher of its own. With
 * a `record_path`, this installation's `fragtune record` wraps the launch.
 */
int ft_slurm_write_launch(FILE *stream, const char *launcher, char *const *program,
                          const char *record_path, ft_error *error);

/* Whether the word names srun, mpirun or mpiexec. */
bool ft_is_launcher(const char *word);

#endif

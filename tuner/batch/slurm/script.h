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
    double high_s;                   /* the most that it should take, if that is known */
    double margin;                   /* a fraction of the longer of the two */
    double stated_limit_s;           /* if above 0, the limit whatever is expected */
    const char *const *directives;   /* more sbatch options, ending with NULL; may be NULL */
    const ft_assignments *variables; /* may be NULL */
} ft_slurm_script;

/* Fails for text with a line break or another control code. */
int ft_slurm_check_line(const char *text, ft_error *error);

/* Fails unless the text can stand on an #SBATCH line as an option. */
int ft_slurm_check_directive(const char *directive, ft_error *error);

/* Slurm counts limits in whole minutes. */
int64_t ft_slurm_limit_minutes(const ft_slurm_script *script);

/* Copies a name with '_' for each character that a file name or Slurm might trip over. */
void ft_slurm_plain_name(char *plain, size_t size, const char *name);

/* `command` is shell text. */
void ft_slurm_write_script(FILE *stream, const ft_slurm_script *script, const char *command);

/*
 * Writes the command that starts the program, with each of its words quoted. `launcher` is shell
 * text, so that it can use the job's variables, and may be empty. With a `record_path`, this
 * installation's `fragtune record` wraps the launch.
 */
int ft_slurm_write_launch(FILE *stream, const char *launcher, char *const *program,
                          const char *record_path, ft_error *error);

/* The word that names srun, mpirun or their like, also behind a wrapper such as env; or NULL. */
char *const *ft_find_launcher(char *const *program);

#endif

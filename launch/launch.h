/*
 * Runs a user's command, usually mpirun, mpiexec or srun, with variables that must reach every
 * rank.
 *
 * srun and MPICH's launcher pass the whole environment on. Open MPI passes only OMPI_* to other
 * hosts, so the variables are named to it too: by -x, or through mca_base_env_list where the user
 * already uses that list or the launcher hides in a script. (Open MPI refuses both at once.)
 */
#ifndef FRAGTUNE_LAUNCH_LAUNCH_H
#define FRAGTUNE_LAUNCH_LAUNCH_H

#include <stdbool.h>

#include "common/assignments.h"
#include "common/error.h"

typedef struct ft_launch {
    char *const *command;            /* ends with NULL; the first word is looked up on PATH */
    const ft_assignments *variables; /* may be NULL */
    double time_limit_s;             /* 0 for none; past it, SIGTERM and then SIGKILL */
    /* With a path the command runs unattended: its stdout and stderr go there, it has no stdin, and
     * stopping it stops all that it started. NULL shares the caller's streams and terminal. */
    const char *output_path;
    bool output_to_stderr; /* keeps stdout free for the caller's own result */
} ft_launch;

typedef struct ft_launch_result {
    int exit_status; /* as a shell gives it: 128 + N after signal N */
    bool timed_out;
    int interrupted_by; /* a signal that the caller got and passed on meanwhile, or 0 */
    double elapsed_s;
} ft_launch_result;

/*
 * Runs the command and waits for it. SIGINT, SIGTERM and SIGHUP go on to it, so that the caller
 * outlives it and can save what it has. So do SIGUSR1 and SIGUSR2, which count as no interruption.
 * Fails only when the command cannot be started; then `exit_status` is 127 or 126, as in a shell.
 * Call it from one thread at a time.
 */
int ft_launch_run(const ft_launch *launch, ft_launch_result *result, ft_error *error);

/* The command and environment that ft_launch_run would use. */
typedef struct ft_launch_plan {
    FT_ARRAY(char *) words;     /* owned; ends with NULL */
    ft_assignments environment; /* to be set on top of the caller's */
} ft_launch_plan;

int ft_launch_plan_create(ft_launch_plan *plan, char *const *command,
                          const ft_assignments *variables, ft_error *error);
void ft_launch_plan_free(ft_launch_plan *plan);

#endif

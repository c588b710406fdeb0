/* Runs a user's command, usually mpirun, mpiexec, srun or a script that calls one, with variables
 * that must reach every rank. environment.h says how they do. */
#ifndef FRAGTUNE_LAUNCH_LAUNCH_H
#define FRAGTUNE_LAUNCH_LAUNCH_H

#include <stdbool.h>

#include "common/assignments.h"
#include "common/error.h"

typedef struct ft_launch {
    char *const *command;            /* ends with NULL; the first word is looked up on PATH */
    const ft_assignments *variables; /* the ranks must get these very values; may be NULL */
    /* A value that the command itself gives one of these wins, with a warning. May be NULL. */
    const ft_assignments *defaults;
    /* Each goes to the front of its ':'-separated list, such as LD_PRELOAD. May be NULL. */
    const ft_assignments *list_entries;
    const ft_warnings *warnings; /* hears at once of ranks that are not reached; may be NULL */
    double time_limit_s;         /* 0 for none; past it, SIGTERM and then SIGKILL */
    double limit_cores;          /* if above 0, a launch on fewer cores gets as much longer */
    /* With a path the command runs unattended: its stdout and stderr go there, it has no stdin, it
     * is stopped if a rank is not reached, and stopping it stops all that it started. NULL shares
     * the caller's streams and terminal. */
    const char *output_path;
    bool output_to_stderr; /* keeps stdout free for the caller's own result */
    /* Called if no rank has shown on this host some seconds after the command's start, and again
     * that long after a launcher's. May be NULL. */
    void (*on_no_rank)(void *context, bool saw_launcher);
    void *context;
} ft_launch;

typedef struct ft_launch_result {
    int exit_status; /* as a shell gives it: 128 + N after signal N */
    bool timed_out;
    int interrupted_by; /* a signal that the caller got and passed on meanwhile, or 0 */
    double elapsed_s;
    double cores; /* ranks times threads of the largest launch seen on this host; 0 if none was */
    ft_error unreached; /* why a rank lacked the variables; empty if none was seen to */
    ft_error doubt;     /* why some may have; likewise */
    bool is_confirmed;  /* a rank on this host was seen to have them */
    bool is_launch;     /* the command names or ran a launcher, or a way to another host */
    bool saw_launcher;  /* at work on this host, as one of the command's processes */
} ft_launch_result;

/* What to tell the user of a launch with settings that is neither confirmed nor unreached. */
#define FT_UNCONFIRMED_WARNING                                                                    \
    "cannot confirm that the settings arrive, as no rank has been seen on this host; a wrapper, " \
    "ssh or a container may change or drop them"

/*
 * Runs the command and waits for it. Signals that would end the caller go on to it, so that the
 * caller outlives it and can save what it has. So do SIGUSR1 and SIGUSR2, which count as no
 * interruption. Fails only when the command cannot be started; then `exit_status` is 127 or 126, as
 * in a shell. Call it from one thread at a time.
 */
int ft_launch_run(const ft_launch *launch, ft_launch_result *result, ft_error *error);

#endif

#include "launch/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/clock.h"

enum {
    STATUS_NOT_RUNNABLE = 126,
    STATUS_NOT_FOUND = 127,
    STATUS_SIGNALLED = 128
};

/* mpirun needs over a second to take its ranks down with it. */
static const double GRACE_S = 5;

/* A command that runs unattended gets a process group, so that stopping it stops its children. */
static bool has_own_group(const ft_launch *launch)
{
    return launch->output_path != NULL;
}

static int redirect(const char *path, int flags, int target)
{
    int descriptor = open(path, flags | O_CLOEXEC, DEFFILEMODE);
    return descriptor < 0 || dup2(descriptor, target) < 0 ? -1 : 0;
}

/* In the child. Returns only on failure, with errno set. */
static void become(const ft_launch *launch, const ft_launch_plan *plan, const sigset_t *mask)
{
    /* If fragtune is killed, the job must not go on unseen. */
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    for (size_t i = 0; i < plan->environment.count; i++) {
        if (setenv(plan->environment.items[i].key, plan->environment.items[i].value, 1) != 0) {
            return;
        }
    }
    if (has_own_group(launch) &&
        (setpgid(0, 0) != 0 || redirect("/dev/null", O_RDONLY, STDIN_FILENO) != 0 ||
         redirect(launch->output_path, O_WRONLY | O_CREAT | O_TRUNC, STDOUT_FILENO) != 0 ||
         dup2(STDOUT_FILENO, STDERR_FILENO) < 0)) {
        return;
    }
    if (launch->output_to_stderr && dup2(STDERR_FILENO, STDOUT_FILENO) < 0) {
        return;
    }
    sigprocmask(SIG_SETMASK, mask, NULL);
    execvp(plan->words.items[0], plan->words.items);
}

/* Returns the child, or -1 with errno saying why it could not become the command. */
static pid_t start(const ft_launch *launch, const ft_launch_plan *plan, const sigset_t *mask)
{
    int report[2];
    if (pipe2(report, O_CLOEXEC) != 0) {
        return -1;
    }
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        become(launch, plan, mask);
        int cause = errno;
        _exit(write(report[1], &cause, sizeof cause) < 0 ? STATUS_NOT_RUNNABLE : STATUS_NOT_FOUND);
    }
    int cause = errno;
    close(report[1]);
    if (child > 0 && read(report[0], &cause, sizeof cause) == sizeof cause) {
        waitpid(child, NULL, 0);
        child = -1;
    }
    close(report[0]);
    errno = cause;
    return child;
}

/* Sleeps until one of the blocked signals comes, and passes on those meant for the job. */
static void await_signal(pid_t target, const sigset_t *signals, double most_s,
                         ft_launch_result *result)
{
    /* Another thread may take the SIGCHLD, so never sleep for long. */
    struct timespec timeout = {.tv_nsec = (long)(fmin(most_s, 0.25) * (double)FT_NS_PER_S)};
    siginfo_t details;
    int number = sigtimedwait(signals, &details, &timeout);
    if (number < 0 || number == SIGCHLD) {
        return;
    }
    if (number != SIGUSR1 && number != SIGUSR2) {
        result->interrupted_by = number;
    }
    /* The terminal signals the child too, and mpirun takes a second Ctrl-C as "leave the ranks". */
    if (details.si_code != SI_KERNEL || target < 0) {
        kill(target, number);
    }
}

/* A stopped script's mpirun may still be taking its ranks down. */
static void await_group(pid_t leader)
{
    enum {
        PAUSE_NS = 10000000
    };
    int64_t start_ns = ft_clock_ns();
    while (kill(-leader, 0) == 0) {
        if (ft_seconds(ft_clock_ns() - start_ns) > GRACE_S) {
            kill(-leader, SIGKILL);
            return;
        }
        ft_sleep_until_ns(ft_clock_ns() + PAUSE_NS);
    }
}

static void supervise(pid_t child, const ft_launch *launch, const sigset_t *signals,
                      int64_t start_ns, ft_launch_result *result)
{
    double deadline_s = launch->time_limit_s > 0 ? launch->time_limit_s : INFINITY;
    pid_t target = has_own_group(launch) ? -child : child;
    int status = W_EXITCODE(EXIT_FAILURE, 0);
    while (waitpid(child, &status, WNOHANG) == 0) {
        double left_s = deadline_s - ft_seconds(ft_clock_ns() - start_ns);
        if (left_s > 0) {
            await_signal(target, signals, left_s, result);
            continue;
        }
        kill(target, result->timed_out ? SIGKILL : SIGTERM);
        result->timed_out = true;
        deadline_s += GRACE_S;
    }
    result->elapsed_s = ft_seconds(ft_clock_ns() - start_ns);
    result->exit_status =
        WIFSIGNALED(status) ? STATUS_SIGNALLED + WTERMSIG(status) : WEXITSTATUS(status);
    if (has_own_group(launch) && (result->timed_out || result->interrupted_by)) {
        await_group(child);
    }
}

/* Signals that the caller ignores, as under nohup, stay ignored. */
static sigset_t watched_signals(void)
{
    /* With the last two, batch systems ask a job for a checkpoint before its time limit. */
    static const int PASSED_ON[] = {SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2};
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    for (size_t i = 0; i < FT_COUNT_OF(PASSED_ON); i++) {
        struct sigaction action;
        if (sigaction(PASSED_ON[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN) {
            sigaddset(&signals, PASSED_ON[i]);
        }
    }
    return signals;
}

int ft_launch_run(const ft_launch *launch, ft_launch_result *result, ft_error *error)
{
    *result = (ft_launch_result){.exit_status = STATUS_NOT_RUNNABLE};
    ft_launch_plan plan;
    if (ft_launch_plan_create(&plan, launch->command, launch->variables, error) != 0) {
        return -1;
    }
    signal(SIGCHLD, SIG_DFL); /* were it ignored, the exit status would be lost */
    sigset_t signals = watched_signals();
    sigset_t mask;
    sigprocmask(SIG_BLOCK, &signals, &mask);
    int64_t start_ns = ft_clock_ns();
    pid_t child = start(launch, &plan, &mask);
    if (child < 0) {
        result->exit_status = errno == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_RUNNABLE;
        ft_error_set_errno(error, "cannot run %s", launch->command[0]);
    } else {
        supervise(child, launch, &signals, start_ns, result);
    }
    sigprocmask(SIG_SETMASK, &mask, NULL);
    ft_launch_plan_free(&plan);
    return child < 0 ? -1 : 0;
}

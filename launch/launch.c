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
#include "common/text.h"
#include "launch/environment.h"
#include "launch/packed.h"
#include "launch/processes.h"
#include "launch/watch.h"

enum {
    STATUS_NOT_RUNNABLE = 126,
    STATUS_NOT_FOUND = 127,
    STATUS_SIGNALLED = 128
};

/* mpirun needs over a second to take its ranks down with it. */
static const double GRACE_S = 5;

/* Most launches have started their ranks by then. */
static const double FIRST_SECONDS_S = 5;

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

/* Words such as `env LD_PRELOAD=tool.so` and `-genv LD_PRELOAD tool.so` get our entry too, since
 * no hook runs after them. */
static int keep_entry(char **words, const ft_assignment *entry)
{
    static const char OPTIONS[] = "-env -genv --env --genv";
    size_t length = strlen(entry->key);
    for (char **word = words + 1; *word; word++) {
        bool is_assignment = strncmp(*word, entry->key, length) == 0 && (*word)[length] == '=' &&
                             (ft_is_word_of_env(words, (size_t)(word - words)) ||
                              ft_text_is_one_of(word[-1], OPTIONS));
        bool is_value = word - words >= 2 && strcmp(word[-1], entry->key) == 0 &&
                        ft_text_is_one_of(word[-2], OPTIONS);
        int start = is_assignment ? (int)length + 1 : 0;
        if ((is_assignment || is_value) &&
            !(*word = ft_text_format("%.*s%s:%s", start, *word, entry->value, *word + start))) {
            return -1;
        }
    }
    return 0;
}

/* In the child. Returns only on failure, with errno set. */
static void become(const ft_launch *launch, const ft_assignments *environment, const sigset_t *mask)
{
    /* If fragtune is killed, the job must not go on unseen. */
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    for (size_t i = 0; i < environment->count; i++) {
        if (setenv(environment->items[i].key, environment->items[i].value, 1) != 0) {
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
    for (size_t i = 0; launch->list_entries && i < launch->list_entries->count; i++) {
        if (keep_entry((char **)launch->command, &launch->list_entries->items[i]) != 0) {
            return;
        }
    }
    sigprocmask(SIG_SETMASK, mask, NULL);
    execvp(launch->command[0], launch->command);
}

/* Returns the child, or -1 with errno saying why it could not become the command. */
static pid_t start(const ft_launch *launch, const ft_assignments *environment, const sigset_t *mask)
{
    int report[2];
    if (pipe2(report, O_CLOEXEC) != 0) {
        return -1;
    }
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        become(launch, environment, mask);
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
    bool is_from_terminal = details.si_code == SI_KERNEL && number != SIGALRM && number != SIGXCPU;
    if (!is_from_terminal || target < 0) {
        kill(target, number);
    }
}

/* Collects the orphans too, which fall to us. Returns whether `child` has ended. */
static bool reap(pid_t child, int *status)
{
    int found = 0;
    pid_t ended = 0;
    while ((ended = waitpid(-1, &found, WNOHANG)) > 0 && ended != child) {
    }
    *status = ended == child ? found : *status;
    return ended != 0;
}

/* A wrapper may end before its mpirun, or put it in another process group; and an mpirun that is
 * killed, or signalled twice, leaves its ranks spinning. */
static void stop_leftovers(void)
{
    enum {
        PAUSE_NS = 20000000
    };
    int64_t start_ns = ft_clock_ns();
    for (int number = SIGTERM; ft_signal_descendants(number) > 0;) {
        double waited_s = ft_seconds(ft_clock_ns() - start_ns);
        if (waited_s > 2 * GRACE_S) {
            break;
        }
        number = waited_s > GRACE_S ? SIGKILL : 0;
        ft_sleep_until_ns(ft_clock_ns() + PAUSE_NS);
    }
    reap(0, &(int){0});
}

static double time_limit_s(const ft_launch *launch, double cores)
{
    double factor = cores > 0 ? fmax(launch->limit_cores / cores, 1) : 1;
    return launch->time_limit_s > 0 ? launch->time_limit_s * factor : INFINITY;
}

static void supervise(pid_t child, ft_launch_watch *watch, const sigset_t *signals,
                      int64_t start_ns)
{
    const ft_launch *launch = watch->launch;
    ft_launch_result *result = watch->result;
    pid_t target = has_own_group(launch) ? -child : child;
    int status = W_EXITCODE(EXIT_FAILURE, 0);
    double look_s = 0;
    double kill_s = INFINITY;
    double ranks_due_s = FIRST_SECONDS_S;
    while (!reap(child, &status)) {
        double now_s = ft_seconds(ft_clock_ns() - start_ns);
        if (now_s >= look_s) {
            bool had_launcher = result->saw_launcher;
            ft_watch_look(watch);
            ranks_due_s =
                result->saw_launcher != had_launcher ? now_s + FIRST_SECONDS_S : ranks_due_s;
            look_s = now_s + fmin(0.01 + now_s / 10, 2); /* often at first, for short runs */
        }
        if (now_s >= ranks_due_s) {
            ranks_due_s = INFINITY;
            if (launch->on_no_rank && !result->is_confirmed && !result->unreached.message[0]) {
                launch->on_no_rank(launch->context, result->saw_launcher);
            }
        }
        bool is_futile = has_own_group(launch) && result->unreached.message[0];
        double stop_s = is_futile ? 0 : time_limit_s(launch, result->cores);
        stop_s = isinf(kill_s) ? stop_s : kill_s;
        if (now_s < stop_s) {
            await_signal(target, signals, fmin(stop_s, look_s) - now_s, result);
            continue;
        }
        kill(target, result->timed_out ? SIGKILL : SIGTERM);
        result->timed_out = true;
        kill_s = now_s + GRACE_S;
    }
    result->elapsed_s = ft_seconds(ft_clock_ns() - start_ns);
    result->exit_status =
        WIFSIGNALED(status) ? STATUS_SIGNALLED + WTERMSIG(status) : WEXITSTATUS(status);
    if (has_own_group(launch) && (result->timed_out || result->interrupted_by || status != 0)) {
        stop_leftovers();
    }
}

/* Signals that the caller ignores, as under nohup, stay ignored. */
static sigset_t watched_signals(void)
{
    /* With the last two, batch systems ask a job for a checkpoint before its time limit. */
    static const int PASSED_ON[] = {SIGINT,  SIGTERM, SIGHUP,  SIGQUIT,
                                    SIGALRM, SIGXCPU, SIGUSR1, SIGUSR2};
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
    if (!launch->command || !launch->command[0]) {
        return ft_fail(error, "there is no command to run");
    }
    ft_assignments environment = {0};
    if (ft_launch_environment(launch, &environment, error) != 0) {
        ft_assignments_free(&environment);
        return -1;
    }
    ft_launch_watch watch = {.launch = launch, .environment = &environment, .result = result};
    ft_watch_start(&watch);
    prctl(PR_SET_CHILD_SUBREAPER, 1); /* so that orphans stay our descendants */
    signal(SIGCHLD, SIG_DFL);         /* were it ignored, the exit status would be lost */
    sigset_t signals = watched_signals();
    sigset_t mask;
    sigprocmask(SIG_BLOCK, &signals, &mask);
    int64_t start_ns = ft_clock_ns();
    pid_t child = start(launch, &environment, &mask);
    if (child < 0) {
        result->exit_status = errno == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_RUNNABLE;
        ft_error_set_errno(error, "cannot run %s", launch->command[0]);
    } else {
        supervise(child, &watch, &signals, start_ns);
    }
    sigprocmask(SIG_SETMASK, &mask, NULL);
    ft_watch_free(&watch);
    ft_assignments_free(&environment);
    return child < 0 ? -1 : 0;
}

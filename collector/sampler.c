#include "collector/sampler.h"

#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collector/blocked.h"
#include "collector/guard.h"
#include "collector/kernel.h"
#include "collector/modules.h"
#include "collector/output.h"
#include "collector/signal_stack.h"
#include "collector/stretches.h"
#include "collector/thinning.h"
#include "collector/thread.h"
#include "common/hash.h"

/* Looks are frequent only for a while after one has found a thread blocked. The odd lengths keep
 * them from falling in step with a program's own sleeps. */
static const int64_t QUICK_LOOK_NS = 9700000;
static const int64_t SLOW_LOOK_NS = 48500000;
static const int64_t QUICK_LOOKS_LAST_NS = 1000000000;
static const int64_t IDLE_TIME_PER_LOOK = 200; /* looks take at most 0.5% of a core */

/* The timers' period is longer by this part than was asked for. A round one would fall in step with
 * a program that is paced by a clock, and always find it in the same places. */
static const int64_t PERIOD_SKEW_DIVISOR = 61;

/* Timers count against the user's limit of pending signals. */
static const uint32_t MOST_PROGRAM_THREADS = 512;

static const uint64_t SAMPLE_BYTES = 12;
static const int64_t STILL_SPINNING_NS = 50000;

static struct {
    int64_t period_ns; /* 0 while it does not sample */
    pid_t process;
    atomic_int signal; /* 0 while it has none */
    /* The sampler takes a signal only while the program is setting none, and the reverse. */
    atomic_bool is_taking_signal;
    atomic_int programs_changes;
    _Atomic uint64_t programs_signals; /* a bit for each that it waits for without a handler */
    _Atomic(ft_sampled_thread *) threads;
    int64_t looked_ns;
    int64_t quick_until_ns;
    bool was_quick;
    /* A sample is stored once it stands for `stored_period_ns`. That doubles each time that a sixth
     * of the remaining budget is used, so the budget lasts for any length of run. */
    int64_t stored_period_ns;
    uint64_t budget_bytes;
    uint64_t spent_bytes;
    uint32_t program_threads;
    bool has_awaited;
    bool program_threads_ran; /* any that are sampled, since the last look */
    int64_t blocked_ns;       /* as the callers had measured it by the last look */
    uint64_t looks;
    uint64_t computing_looks; /* that found a caller outside MPI */
} sampler;

static _Thread_local ft_sampled_thread *own __attribute__((tls_model("initial-exec")));

static bool is_computing(const ft_sampled_thread *sampled, bool is_blocked)
{
    const ft_thread *thread = sampled->owner;
    if (thread == NULL || thread->busy) {
        return thread == NULL;
    }
    if (thread->slot->polling && thread->polls.is_waiting &&
        (is_blocked || ft_timer_ns() - thread->slot->end_ns < STILL_SPINNING_NS)) {
        return false;
    }
    return sampled->kind == FT_THREAD_OF_OPENMP ||
           (thread->in_runtime ? thread->in_kernel : thread->edge.time_ns != 0);
}

static void take_sample(ft_sampled_thread *thread, const ucontext_t *context)
{
    const uint32_t taken = thread->taken;
    if (taken - thread->stored == FT_RING_SAMPLES || !ft_modules_try_hold()) {
        return;
    }
    ft_raw_sample *sample = &thread->ring[taken % FT_RING_SAMPLES];
    sample->time_ns = ft_timer_ns();
    sample->weight_ns = thread->unsampled_ns;
    sample->is_blocked = false;
    thread->unsampled_ns = 0;
    ft_registers registers;
    ft_registers_from_context(context, &registers);
    ft_unwind(&registers, thread->bounds, &sample->stack.native, NULL);
    thread->python_thread = ft_python_thread();
    ft_python_walk(thread->python_thread, &sample->stack.python);
    thread->taken = taken + 1;
    ft_modules_release();
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)number;
    const int programs_errno = errno;
    ft_sampled_thread *thread = own;
    const bool is_ours = thread != NULL && info->si_code == SI_TIMER;
    if (is_ours && thread->owner != NULL && !thread->owner->busy && thread->owner->slot->polling) {
        ft_polls_note_sample(&thread->owner->polls, context);
    }
    if (is_ours && is_computing(thread, false)) {
        /* CPU timers fire only at the kernel's ticks, which may be several periods apart. */
        thread->unsampled_ns += (1 + (int64_t)info->si_overrun) * sampler.period_ns;
        take_sample(thread, context);
    }
    errno = programs_errno;
}

/* A real-time signal from the middle of their range, since programs count theirs from the ends. */
static bool take_signal(void)
{
    struct sigaction action = {.sa_sigaction = on_signal,
                               .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    sigfillset(&action.sa_mask);
    sigdelset(&action.sa_mask, SIGBUS);
    for (int number = SIGRTMAX - 9; number > SIGRTMIN + 9; number--) {
        struct sigaction previous;
        if (!(sampler.programs_signals >> number % 64 & 1) &&
            __sigaction(number, NULL, &previous) == 0 && previous.sa_handler == SIG_DFL &&
            __sigaction(number, &action, NULL) == 0) {
            sampler.signal = number;
            return true;
        }
    }
    return false;
}

static struct timespec to_timespec(int64_t time_ns)
{
    return (struct timespec){time_ns / FT_NS_PER_S, time_ns % FT_NS_PER_S};
}

/* The first period is cut short at random, or threads that live for less would never be seen. */
static void set_timer(ft_sampled_thread *thread, int64_t period_ns)
{
    const int64_t first_ns =
        period_ns > 0 ? 1 + (int64_t)(ft_hash_mix((uint64_t)thread->id) % (uint64_t)period_ns) : 0;
    if (thread->has_timer) {
        timer_settime(thread->timer, 0,
                      &(struct itimerspec){to_timespec(period_ns), to_timespec(first_ns)}, NULL);
    }
}

static void delete_timer(ft_sampled_thread *thread)
{
    if (atomic_exchange(&thread->has_timer, false)) {
        timer_delete(thread->timer);
    }
}

/* A masked signal would stay pending, for the program to find. Only the thread itself can unmask
 * it. */
static bool lets_in(const ft_sampled_thread *thread, int signal_number)
{
    if (thread != own) {
        return !ft_masks_signal(thread->id, signal_number);
    }
    sigset_t ours;
    sigemptyset(&ours);
    sigaddset(&ours, signal_number);
    return ft_mask_signals(SIG_UNBLOCK, &ours, NULL) == 0;
}

static void join_team(ft_sampled_thread *thread)
{
    thread->is_in_team = thread->kind == FT_THREAD_OF_OPENMP;
    if (thread->is_in_team) {
        ft_team_join(&thread->member, thread->id);
    }
}

static void leave_team(ft_sampled_thread *thread)
{
    if (thread->is_in_team) {
        ft_team_leave(&thread->member, thread->id);
    }
    thread->is_in_team = false;
}

static void start_timer(ft_sampled_thread *thread)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = sampler.signal};
    event._sigev_un._tid = thread->id;
    thread->has_timer = sampler.period_ns > 0 && event.sigev_signo != 0 &&
                        lets_in(thread, event.sigev_signo) &&
                        timer_create(thread->cpu_clock, &event, &thread->timer) == 0;
    set_timer(thread, sampler.period_ns);
    /* The program may have taken the signal meanwhile. */
    if (sampler.signal != event.sigev_signo) {
        delete_timer(thread);
    }
}

static bool has_cpu_timers(void)
{
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_NONE};
    return timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0 && timer_delete(timer) == 0;
}

void ft_sampler_set_up(ft_trace_header *header)
{
    bool reads_python = ft_python_start();
    if (header->sample_period_ns == 0) {
        return;
    }
    if (!has_cpu_timers() || !take_signal()) {
        header->sample_period_ns = 0;
        header->sampling_problem = "the system gave no CPU timer, or no real-time signal was free";
        return;
    }
    if (!reads_python) {
        header->sampling_problem = "the frames of this Python cannot be read, so the interpreter's "
                                   "own functions stand for them";
    }
    sampler.process = getpid();
    sampler.period_ns = header->sample_period_ns + header->sample_period_ns / PERIOD_SKEW_DIVISOR;
    sampler.stored_period_ns = sampler.period_ns;
    sampler.budget_bytes = header->limit_bytes / FT_SAMPLE_SHARE_DIVISOR;
    sampler.looked_ns = ft_clock_ns();
    sampler.quick_until_ns = sampler.looked_ns + QUICK_LOOKS_LAST_NS;
    ft_lock();
    for (ft_sampled_thread *thread = sampler.threads; thread != NULL; thread = thread->next) {
        if (thread->is_alive) {
            start_timer(thread);
        }
    }
    ft_unlock();
}

static int64_t read_clock_ns(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return now.tv_sec * FT_NS_PER_S + now.tv_nsec;
}

/* Gives whether the thread's samples have come to stand for enough time. */
static bool spend_budget(const ft_sampled_thread *thread)
{
    if (sampler.budget_bytes < SAMPLE_BYTES || (sampler.stored_period_ns > sampler.period_ns &&
                                                thread->unstored_ns < sampler.stored_period_ns)) {
        return false;
    }
    sampler.spent_bytes += SAMPLE_BYTES;
    if (sampler.spent_bytes > sampler.budget_bytes / 8 &&
        sampler.stored_period_ns < INT64_MAX / 4) {
        sampler.budget_bytes -= FT_MIN(sampler.spent_bytes, sampler.budget_bytes);
        sampler.spent_bytes = 0;
        sampler.stored_period_ns *= 2;
    }
    return true;
}

/* The stretches of a long run are few, so they keep all of their samples, at their own cost. */
static void store_sample(ft_sampled_thread *thread, const ft_raw_sample *sample)
{
    const bool is_in_stretch = ft_stretches_is_resumed();
    thread->unstored_ns += is_in_stretch ? 0 : sample->weight_ns;
    if (!is_in_stretch && !spend_budget(thread)) {
        return;
    }
    const ft_trace_record record = {
        .kind = FT_RECORD_SAMPLE,
        .thread = thread->owner != NULL ? thread->owner->slot->thread : 0,
        .begin_ns = sample->time_ns,
        .sample = {.frame = ft_define_stack(&sample->stack, 0),
                   .flags = (sample->is_blocked ? FT_SAMPLE_BLOCKED : 0U) |
                            (thread->kind != FT_THREAD_CALLER ? FT_SAMPLE_OF_HELPER : 0U) |
                            (thread->kind == FT_THREAD_OF_PROGRAM ? FT_SAMPLE_OF_OWN_THREAD : 0U),
                   .weight_us =
                       (uint64_t)(is_in_stretch ? sample->weight_ns : thread->unstored_ns) / 1000}};
    if (is_in_stretch) {
        ft_output_write(&record);
    } else {
        ft_stretches_write_aside(&record);
        thread->unstored_ns = 0;
    }
}

static void store_ring(ft_sampled_thread *thread)
{
    if (sampler.period_ns == 0 || ft_state == NULL || thread->stored == thread->taken) {
        return;
    }
    ft_modules_refresh();
    for (uint32_t index = thread->stored; index != thread->taken; thread->stored = ++index) {
        store_sample(thread, &thread->ring[index % FT_RING_SAMPLES]);
    }
}

void ft_sampler_store_all(void)
{
    for (ft_sampled_thread *thread = sampler.threads; thread != NULL; thread = thread->next) {
        store_ring(thread);
    }
}

static ft_sampled_thread *find_free_thread(void)
{
    ft_sampled_thread *thread = sampler.threads;
    while (thread != NULL && (thread->is_alive || thread->stored != thread->taken)) {
        thread = thread->next;
    }
    if (thread == NULL && (thread = calloc(1, sizeof *thread)) != NULL) {
        thread->next = sampler.threads;
        sampler.threads = thread;
    }
    return thread;
}

static ft_sampled_thread *give_owner(ft_sampled_thread *thread, ft_thread *owner)
{
    if (thread->kind == FT_THREAD_OF_PROGRAM) {
        store_ring(thread);
        thread->kind = FT_THREAD_CALLER;
        sampler.program_threads--;
    }
    thread->owner = owner;
    thread->python_thread = ft_python_thread();
    if (!thread->has_timer) {
        start_timer(thread);
    }
    return thread;
}

ft_sampled_thread *ft_sampler_add_thread(ft_thread_kind kind, ft_thread *owner)
{
    if (own != NULL) {
        return give_owner(own, owner);
    }
    const bool is_wanted = kind == FT_THREAD_OF_PROGRAM
                               ? sampler.program_threads < MOST_PROGRAM_THREADS &&
                                     (sampler.period_ns > 0 || ft_state == NULL)
                               : sampler.period_ns > 0 || kind == FT_THREAD_OF_OPENMP;
    ft_sampled_thread *thread = is_wanted ? find_free_thread() : NULL;
    if (thread == NULL || pthread_getcpuclockid(pthread_self(), &thread->cpu_clock) != 0 ||
        !ft_signal_stack_enter(&thread->signal_stack)) {
        return NULL;
    }
    thread->owner = owner;
    thread->is_alive = true;
    thread->kind = kind;
    sampler.program_threads += kind == FT_THREAD_OF_PROGRAM;
    thread->id = (pid_t)syscall(SYS_gettid);
    thread->bounds = ft_own_stack_bounds();
    thread->python_thread = kind == FT_THREAD_CALLER ? ft_python_thread() : 0;
    thread->looked_cpu_ns = read_clock_ns(thread->cpu_clock);
    own = thread;
    join_team(thread);
    start_timer(thread);
    sampler.program_threads_ran |= kind == FT_THREAD_OF_PROGRAM && thread->has_timer;
    return thread;
}

/* Gives the thread's CPU time since this was last asked. */
static int64_t read_progress_ns(ft_sampled_thread *thread)
{
    const int64_t ran_ns = read_clock_ns(thread->cpu_clock) - thread->looked_cpu_ns;
    thread->looked_cpu_ns += ran_ns;
    if (thread->is_in_team && ran_ns > 0) {
        ft_team_note_running(&thread->member);
    }
    return ran_ns;
}

void ft_sampler_remove_thread(ft_sampled_thread *thread)
{
    if (thread == NULL || thread != own) {
        return;
    }
    own = NULL;
    sampler.program_threads_ran |= thread->kind == FT_THREAD_OF_PROGRAM && thread->has_timer;
    delete_timer(thread);
    ft_signal_stack_leave();
    if (thread->kind == FT_THREAD_OF_PROGRAM) {
        /* Its stack may be too small for storing samples, so the heartbeat does that. */
        sampler.program_threads--;
    } else {
        store_ring(thread);
        read_progress_ns(thread);
        leave_team(thread);
    }
    thread->owner = NULL;
    thread->is_alive = false;
}

void ft_sampler_forget_threads(void)
{
    if (own != NULL) {
        ft_signal_stack_leave();
    }
    own = NULL;
    sampler.threads = NULL;
    sampler.program_threads = 0;
    ft_team_forget();
}

uint32_t ft_sampler_most_helpers(void)
{
    return ft_team_helpers();
}

static void note_awaiting(void)
{
    if (!sampler.has_awaited) {
        sampler.has_awaited = true;
        ft_stretches_write_aside(&(ft_trace_record){.kind = FT_RECORD_SAMPLE,
                                                    .begin_ns = ft_timer_ns(),
                                                    .sample.flags = FT_SAMPLE_AWAITS_THREADS});
    }
}

/* True if it was blocked. While it waits for threads that work, their samples stand for it. */
static bool look_at(ft_sampled_thread *thread, int64_t interval_ns)
{
    static ft_raw_sample sample;
    const int64_t idle_ns = interval_ns - read_progress_ns(thread);
    const int64_t cpu_ns = thread->looked_cpu_ns;
    ft_blocked_thread blocked;
    if (idle_ns < interval_ns / 64 || !is_computing(thread, true) ||
        !ft_find_blocked(thread->id, &blocked) ||
        (blocked.waits_for_thread && thread->kind == FT_THREAD_OF_OPENMP)) {
        return false;
    }
    if (blocked.waits_for_thread && sampler.program_threads_ran) {
        note_awaiting();
        return false;
    }
    ft_modules_refresh();
    if (!ft_modules_try_hold()) {
        return true;
    }
    sample.time_ns = ft_timer_ns();
    /* A slow look is followed by quick ones, which count the rest of this sleep. */
    sample.weight_ns = sampler.was_quick ? interval_ns : idle_ns;
    sample.is_blocked = true;
    ft_python_walk(thread->python_thread, &sample.stack.python);
    ft_unwind_blocked(&blocked, thread->bounds, &sample.stack.native);
    ft_modules_release();
    if (read_clock_ns(thread->cpu_clock) == cpu_ns && is_computing(thread, true)) {
        store_sample(thread, &sample);
    }
    return true;
}

static void move_to_free_signal(void)
{
    sampler.is_taking_signal = true;
    bool has_signal = sampler.programs_changes == 0 && take_signal();
    sampler.is_taking_signal = false;
    for (ft_sampled_thread *thread = sampler.threads; thread != NULL && has_signal;
         thread = thread->next) {
        delete_timer(thread);
        if (thread->is_alive) {
            start_timer(thread);
        }
    }
}

static void look_at_all(int64_t now_ns)
{
    const int64_t interval_ns = now_ns - sampler.looked_ns;
    for (ft_sampled_thread *thread = sampler.threads; thread != NULL; thread = thread->next) {
        if (thread->has_timer && thread->kind == FT_THREAD_OF_PROGRAM) {
            sampler.program_threads_ran |= read_progress_ns(thread) > interval_ns / 64;
        }
    }
    bool computes = false;
    for (ft_sampled_thread *thread = sampler.threads; thread != NULL; thread = thread->next) {
        if (thread->is_alive && thread->kind != FT_THREAD_OF_PROGRAM) {
            computes |= thread->kind == FT_THREAD_CALLER && is_computing(thread, true);
            if (look_at(thread, interval_ns)) {
                sampler.quick_until_ns = now_ns + QUICK_LOOKS_LAST_NS;
            }
        }
    }
    /* Slow looks would seldom find short waits. */
    const int64_t blocked_ns = ft_usage_total().blocked_ns;
    if (blocked_ns - sampler.blocked_ns > interval_ns / 64) {
        sampler.quick_until_ns = now_ns + QUICK_LOOKS_LAST_NS;
    }
    sampler.blocked_ns = blocked_ns;
    sampler.program_threads_ran = false;
    sampler.looks++;
    sampler.computing_looks += computes;
}

int64_t ft_sampler_look(void)
{
    if (sampler.period_ns == 0) {
        return 0;
    }
    ft_lock();
    if (sampler.signal == 0) {
        move_to_free_signal();
    }
    ft_sampler_store_all();
    const int64_t start_cpu_ns = read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    const int64_t now_ns = ft_clock_ns();
    look_at_all(now_ns);
    ft_unlock();
    sampler.looked_ns = now_ns;
    sampler.was_quick = now_ns < sampler.quick_until_ns;
    const int64_t cost_ns = read_clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_cpu_ns;
    int64_t period_ns = sampler.was_quick || sampler.period_ns * FT_RING_SAMPLES < 2 * SLOW_LOOK_NS
                            ? QUICK_LOOK_NS
                            : SLOW_LOOK_NS;
    while (period_ns < FT_MAX(sampler.period_ns, cost_ns * IDLE_TIME_PER_LOOK)) {
        period_ns *= 2;
    }
    return period_ns;
}

/* A child of vfork shares this memory, but has handlers of its own and no timers. */
static bool may_be_ours(int signal_number)
{
    return signal_number >= SIGRTMIN && getpid() == sampler.process;
}

void ft_sampler_before_handler_change(int signal_number)
{
    if (!may_be_ours(signal_number)) {
        return;
    }
    sampler.programs_changes++;
    while (sampler.is_taking_signal) {
        ft_yield();
    }
    if (signal_number != sampler.signal) {
        return;
    }
    sampler.signal = 0;
    for (ft_sampled_thread *thread = sampler.threads; thread != NULL; thread = thread->next) {
        set_timer(thread, 0);
    }
    /* To ignore a signal discards those that are pending. */
    __sigaction(signal_number, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
    __sigaction(signal_number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
}

void ft_sampler_after_handler_change(int signal_number)
{
    sampler.programs_changes -= may_be_ours(signal_number);
}

const sigset_t *ft_sampler_spare_signal(const sigset_t *set, sigset_t *copy)
{
    const int ours = sampler.signal;
    if (set == NULL || ours == 0 || sigismember(set, ours) != 1 || !may_be_ours(ours)) {
        return set;
    }
    if (sigismember(set, ours - 1) != 1 || sigismember(set, ours + 1) != 1) {
        sampler.programs_signals |= UINT64_C(1) << ours % 64;
        ft_sampler_before_handler_change(ours);
        ft_sampler_after_handler_change(ours);
        return set;
    }
    *copy = *set;
    sigdelset(copy, ours);
    return copy;
}

/* A region lasts until its last thread is done, so the rank is without a core whenever one of
 * OpenMP's threads is. The first thread spins or sleeps meanwhile. */
static void charge_team_absence(void)
{
    const ft_trace_usage callers = ft_usage_total();
    const double share = (double)sampler.computing_looks / (double)FT_MAX(sampler.looks, 1U);
    const int64_t more_ns =
        (int64_t)(share * (double)ft_team_descheduled_ns()) - callers.descheduled_ns;
    if (more_ns > 0) {
        ft_usage_charge((ft_absence){.blocked_ns = -FT_MIN(more_ns, callers.blocked_ns),
                                     .descheduled_ns = more_ns});
    }
}

void ft_sampler_stop(void)
{
    for (ft_sampled_thread *thread = sampler.threads; thread != NULL; thread = thread->next) {
        delete_timer(thread);
        leave_team(thread);
    }
    charge_team_absence();
    ft_sampler_store_all();
    sampler.period_ns = 0;
}

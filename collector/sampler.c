#include "collector/sampler.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collector/blocked.h"
#include "collector/guard.h"
#include "collector/modules.h"
#include "collector/output.h"
#include "collector/stretches.h"
#include "collector/thinning.h"
#include "collector/thread.h"

/* Looks are frequent only for a while after one has found a thread blocked. The odd lengths keep
 * them from falling in step with a program's own sleeps. */
static const int64_t QUICK_LOOK_NS = 9700000;
static const int64_t SLOW_LOOK_NS = 48500000;
static const int64_t QUICK_LOOKS_LAST_NS = 1000000000;
static const int64_t IDLE_TIME_PER_LOOK = 200; /* looks take at most 0.5% of a core */

static const uint64_t SAMPLE_BYTES = 12;
static const int64_t STILL_SPINNING_NS = 50000;

static struct {
    int64_t period_ns; /* 0 while it does not sample */
    pid_t process;
    atomic_int signal; /* 0 while it has none */
    /* The sampler takes a signal only while the program is setting none, and the reverse. */
    atomic_bool is_taking_signal;
    atomic_int programs_changes;
    _Atomic(ft_sampled_thread *) threads;
    int64_t looked_ns;
    int64_t quick_until_ns;
    bool was_quick;
    /* A sample is stored once it stands for `stored_period_ns`. That doubles each time that a sixth
     * of the remaining budget is used, so the budget lasts for any length of run. */
    int64_t stored_period_ns;
    uint64_t budget_bytes;
    uint64_t spent_bytes;
    uint32_t helpers;
    uint32_t most_helpers;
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
    return sampled->is_helper ||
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
    if (thread != NULL && info->si_code == SI_TIMER && is_computing(thread, false)) {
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
        if (__sigaction(number, NULL, &previous) == 0 && previous.sa_handler == SIG_DFL &&
            __sigaction(number, &action, NULL) == 0) {
            sampler.signal = number;
            return true;
        }
    }
    return false;
}

static void set_timer(ft_sampled_thread *thread, int64_t period_ns)
{
    const struct timespec period = {period_ns / FT_NS_PER_S, period_ns % FT_NS_PER_S};
    if (thread->has_timer) {
        timer_settime(thread->timer, 0, &(struct itimerspec){period, period}, NULL);
    }
}

static void delete_timer(ft_sampled_thread *thread)
{
    if (atomic_exchange(&thread->has_timer, false)) {
        timer_delete(thread->timer);
    }
}

static void start_timer(ft_sampled_thread *thread)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = sampler.signal};
    event._sigev_un._tid = thread->id;
    thread->has_timer = sampler.period_ns > 0 && event.sigev_signo != 0 &&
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
    sampler.period_ns = sampler.stored_period_ns = header->sample_period_ns;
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

static ft_sampled_thread *find_free_thread(void)
{
    ft_sampled_thread *thread = sampler.threads;
    while (thread != NULL && thread->is_alive) {
        thread = thread->next;
    }
    if (thread == NULL && (thread = calloc(1, sizeof *thread)) != NULL) {
        thread->next = sampler.threads;
        sampler.threads = thread;
    }
    return thread;
}

ft_sampled_thread *ft_sampler_add_thread(const ft_thread *owner)
{
    if (own != NULL) {
        own->owner = owner;
        return own;
    }
    ft_sampled_thread *thread = sampler.period_ns > 0 || owner == NULL ? find_free_thread() : NULL;
    if (thread == NULL || pthread_getcpuclockid(pthread_self(), &thread->cpu_clock) != 0) {
        return NULL;
    }
    thread->owner = owner;
    thread->is_alive = true;
    thread->is_helper = owner == NULL;
    sampler.helpers += thread->is_helper;
    sampler.most_helpers = FT_MAX(sampler.most_helpers, sampler.helpers);
    thread->id = (pid_t)syscall(SYS_gettid);
    thread->bounds = ft_own_stack_bounds();
    thread->python_thread = ft_python_thread();
    thread->looked_cpu_ns = read_clock_ns(thread->cpu_clock);
    own = thread;
    /* Worker threads often start with every signal blocked. */
    sigset_t ours;
    sigemptyset(&ours);
    sigaddset(&ours, sampler.signal);
    pthread_sigmask(SIG_UNBLOCK, &ours, NULL);
    start_timer(thread);
    return thread;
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
                            (thread->is_helper ? FT_SAMPLE_OF_HELPER : 0U),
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

void ft_sampler_remove_thread(ft_sampled_thread *thread)
{
    if (thread != NULL && thread == own) {
        own = NULL;
        delete_timer(thread);
        store_ring(thread);
        sampler.helpers -= thread->is_helper;
        thread->owner = NULL;
        thread->is_alive = false;
    }
}

uint32_t ft_sampler_most_helpers(void)
{
    return sampler.most_helpers;
}

/* True if it was blocked. */
static bool look_at(ft_sampled_thread *thread, int64_t interval_ns)
{
    static ft_raw_sample sample;
    const int64_t cpu_ns = read_clock_ns(thread->cpu_clock);
    const int64_t idle_ns = interval_ns - (cpu_ns - thread->looked_cpu_ns);
    thread->looked_cpu_ns = cpu_ns;
    ft_blocked_thread blocked;
    if (idle_ns < interval_ns / 64 || !is_computing(thread, true) ||
        !ft_find_blocked(thread->id, &blocked) || (thread->is_helper && blocked.waits_for_thread)) {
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
    for (ft_sampled_thread *thread = sampler.threads; thread != NULL; thread = thread->next) {
        if (thread->is_alive && (thread->owner != NULL || thread->is_helper) &&
            look_at(thread, now_ns - sampler.looked_ns)) {
            sampler.quick_until_ns = now_ns + QUICK_LOOKS_LAST_NS;
        }
    }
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
        sched_yield();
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

void ft_sampler_stop(void)
{
    for (ft_sampled_thread *thread = sampler.threads; thread != NULL; thread = thread->next) {
        delete_timer(thread);
    }
    ft_sampler_store_all();
    sampler.period_ns = 0;
}

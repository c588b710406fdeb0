/* Computes on small stacks and with its signals masked, and fails if it notices the sampler. */
#include <mpi.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <ucontext.h>
#include <unistd.h>

enum {
    SMALL_BYTES = 4096,
    LARGE_BYTES = 65536
};

static int failures;
static void *volatile handlers_frame;

static void expect(int is_fine, const char *what)
{
    if (!is_fine) {
        fprintf(stderr, "failed: %s\n", what);
        failures++;
    }
}

/* It calls nothing, so it needs next to no stack. */
static void compute(void)
{
    for (volatile long i = 0; i < 60000000; i++) {
    }
}

static stack_t guarded_stack(size_t size)
{
    char *memory = mmap(NULL, LARGE_BYTES + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    expect(mprotect(memory + LARGE_BYTES, size, PROT_READ | PROT_WRITE) == 0, "mprotect");
    return (stack_t){.ss_sp = memory + LARGE_BYTES, .ss_size = size};
}

static void run_coroutine(void)
{
    ucontext_t caller;
    ucontext_t coroutine;
    getcontext(&coroutine);
    coroutine.uc_stack = guarded_stack(SMALL_BYTES);
    coroutine.uc_link = &caller;
    makecontext(&coroutine, compute, 0);
    swapcontext(&caller, &coroutine);
}

static void note_frame(int number)
{
    (void)number;
    handlers_frame = __builtin_frame_address(0);
}

static void *use_stacks(void *unused)
{
    stack_t seen;
    expect(sigaltstack(NULL, &seen) == 0 && seen.ss_flags == SS_DISABLE, "no stack at first");
    run_coroutine();
    const stack_t small = guarded_stack(SMALL_BYTES);
    /* Some processors need more for any signal. */
    if (sigaltstack(&small, NULL) == 0) {
        run_coroutine();
        expect(sigaltstack(NULL, &seen) == 0 && seen.ss_sp == small.ss_sp, "its own small stack");
    }
    const stack_t large = guarded_stack(LARGE_BYTES);
    expect(sigaltstack(&large, NULL) == 0, "a large stack");
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = note_frame, .sa_flags = SA_ONSTACK}, NULL);
    expect(raise(SIGUSR1) == 0 &&
               (size_t)((char *)handlers_frame - (char *)large.ss_sp) < LARGE_BYTES,
           "its handler runs there");
    expect(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0, "no stack again");
    run_coroutine();
    return unused;
}

static void use_much_stack(int number)
{
    volatile char bytes[1 << 20];
    for (size_t index = sizeof bytes; index > 0; index -= SMALL_BYTES) {
        bytes[index - 1] = (char)number;
    }
}

/* Without an alternate stack, such a handler runs on the thread's own. */
static void handle_on_no_stack(void)
{
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = use_much_stack, .sa_flags = SA_ONSTACK},
              NULL);
    expect(raise(SIGUSR2) == 0, "a handler with a large frame");
}

static void mask_everything(void)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    struct pollfd file = {.fd = signalfd(-1, &all, 0), .events = POLLIN};
    compute();
    expect(poll(&file, 1, 0) == 0, "signalfd");
    expect(sigtimedwait(&all, NULL, &(struct timespec){0}) < 0, "sigtimedwait");
    compute();
    expect(ppoll(NULL, 0, &(struct timespec){0, 1000}, &before) == 0, "ppoll");
    sigprocmask(SIG_SETMASK, &before, NULL);
}

/* One of them is the sampler's. */
static void wait_for_each_signal(void)
{
    for (int number = SIGRTMAX; number >= SIGRTMIN; number--) {
        sigset_t one;
        sigemptyset(&one);
        sigaddset(&one, number);
        pthread_sigmask(SIG_BLOCK, &one, NULL);
        expect(raise(number) == 0 && sigtimedwait(&one, NULL, &(struct timespec){0}) == number,
               "its own real-time signal");
    }
}

int main(int argc, char **argv)
{
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    use_stacks(NULL);
    pthread_t thread;
    expect(pthread_create(&thread, NULL, use_stacks, NULL) == 0 && pthread_join(thread, NULL) == 0,
           "a thread");
    handle_on_no_stack();
    mask_everything();
    wait_for_each_signal();
    MPI_Finalize();
    return failures > 0;
}

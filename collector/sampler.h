/*
 * Samples the call stacks of the threads that the collector knows, while they are outside MPI.
 *
 * A thread that runs is interrupted by a timer on its own CPU clock. That clock stands still while
 * the thread sleeps, so no system call ends with EINTR. The handler only fills the thread's ring,
 * which the heartbeat later stores. A thread that is blocked is not disturbed at all:
 * the heartbeat asks the kernel where it stopped, and walks its stack from outside.
 */
#ifndef FRAGTUNE_COLLECTOR_SAMPLER_H
#define FRAGTUNE_COLLECTOR_SAMPLER_H

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>

#include "collector/stacks.h"
#include "collector/team.h"
#include "trace/records.h"

enum {
    FT_RING_SAMPLES = 64
};

typedef struct ft_raw_sample {
    int64_t time_ns;
    int64_t weight_ns;
    bool is_blocked;
    ft_raw_stack stack;
} ft_raw_sample;

typedef enum ft_thread_kind {
    FT_THREAD_CALLER, /* it calls MPI, annotates or runs kernels */
    FT_THREAD_OF_OPENMP,
    FT_THREAD_OF_PROGRAM /* any other. It may be parked for good, so only its running is sampled. */
} ft_thread_kind;

/* It is never freed, so that a handler may go through the list. A later thread takes it over. */
typedef struct ft_sampled_thread {
    _Atomic uint32_t taken; /* these two count the samples that have entered and left the ring */
    _Atomic uint32_t stored;
    struct ft_sampled_thread *next;
    bool is_alive;
    ft_thread_kind kind;
    bool is_in_team;
    ft_team_member member;
    struct ft_thread *owner; /* NULL unless it has called MPI */
    void *signal_stack;
    pid_t id;
    clockid_t cpu_clock;
    timer_t timer;
    atomic_bool has_timer;
    ft_stack_bounds bounds;
    _Atomic uintptr_t python_thread;
    int64_t unsampled_ns; /* CPU time that the next sample is to stand for too */
    int64_t unstored_ns;  /* likewise, of the samples that thinning left out */
    int64_t looked_cpu_ns;
    ft_raw_sample ring[FT_RING_SAMPLES];
} ft_sampled_thread;

/* Before the trace is opened, with the header's sample_period_ns (0 for no samples) and limit set.
 * It notes in the header whatever will keep the samples from being whole. */
void ft_sampler_set_up(ft_trace_header *header);

/* Under the lock, on the thread itself. Only a caller has an owner; the others may come before MPI
 * does. NULL if it is not to be sampled. */
ft_sampled_thread *ft_sampler_add_thread(ft_thread_kind kind, struct ft_thread *owner);

/* Under the lock, on the thread itself. It takes NULL too. */
void ft_sampler_remove_thread(ft_sampled_thread *thread);

/* For the child of a fork before the recording began, in which the other threads are gone. */
void ft_sampler_forget_threads(void);

/* Under the lock: moves the samples from the rings into the trace. */
void ft_sampler_store_all(void);

/* The threads that OpenMP added to the first, as team.h counts them. */
uint32_t ft_sampler_most_helpers(void);

/* For the heartbeat: stores all samples, and samples the threads that are blocked. Gives the time
 * between such looks that it wants for now, or 0 if it needs none. */
int64_t ft_sampler_look(void);

/* These bracket the program's setting of a handler. If the signal is the sampler's, the sampler
 * lets go of it, and takes a free one at its next look. They are safe in a signal handler. */
void ft_sampler_before_handler_change(int signal_number);
void ft_sampler_after_handler_change(int signal_number);

/* Gives a set that the program is about to block or wait for, without the sampler's signal: the set
 * itself, which may be NULL, or `copy`. If the set singles that signal out, the sampler lets go of
 * it instead. It is safe in a signal handler. */
const sigset_t *ft_sampler_spare_signal(const sigset_t *set, sigset_t *copy);

/* Under the lock: stores what is left. */
void ft_sampler_stop(void);

#endif

/* POSIX threads as the runtime uses them. */
#ifndef FT_RUNTIME_MPI_THREADS_H
#define FT_RUNTIME_MPI_THREADS_H

#include <pthread.h>
#include <stdint.h>

#include "common/error.h"

/* Starts a thread that leaves signals from outside to the program's own threads. */
int ft_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument,
                    ft_error *error);

/* A condition whose deadlines are on the clock of ft_clock_ns. Returns 0 or -1. */
int ft_condition_init(pthread_cond_t *condition);

/* Waits for a signal, or until the deadline unless that is INT64_MAX. It may return early. */
void ft_condition_wait(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline_ns);

#endif

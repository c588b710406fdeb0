/* causes_cases CASE: a few ranks, with a known cause of their waiting. */
#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "fragtune/annotate.h"
#include "tests/support/spin.h"

enum {
    STEPS = 40
};

static int rank;

OUT_OF_LINE void heavy_forces(void)
{
    SPIN(rank == 0 ? 12e-3 : 3e-3);
}

OUT_OF_LINE void neighbours(void)
{
    SPIN(rank == 0 ? 4e-3 : 1e-3);
}

/* The odd length keeps the steps from keeping time with the kernel's tick, and so the samples. */
OUT_OF_LINE void even_part(void)
{
    SPIN(4.37e-3);
}

OUT_OF_LINE void chemistry(void)
{
    SPIN(rank == 1 ? 8e-3 : 1e-3);
}

OUT_OF_LINE void sum_wrapper(void)
{
    int value = 1;
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

static void two_functions(void)
{
    heavy_forces();
    even_part();
    neighbours();
    sum_wrapper();
}

static void through_wrapper(void)
{
    heavy_forces();
    sum_wrapper();
    chemistry();
    sum_wrapper();
}

static void balanced(void)
{
    even_part();
    sum_wrapper();
}

static void regions(void)
{
    static const char *const NAMES[] = {"first", "second", "third"};
    for (int region = 0; region < 3; region++) {
        fragtune_region_begin(NAMES[region], -1);
        SPIN(rank == 0 ? (region == 0 ? 4e-3 : 3e-3) : 0);
        fragtune_region_end();
    }
    sum_wrapper();
}

static void work_between_polls_and(void (*between)(void))
{
    int value = 0;
    MPI_Request request;
    MPI_Irecv(&value, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, &request);
    for (int piece = 0, is_done = 0; piece < 1000; piece++) {
        SPIN(5e-6);
        MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
        if (between) {
            between();
        }
    }
    MPI_Send(&rank, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void work_between_polls(void)
{
    work_between_polls_and(NULL);
}

static void sleep_between_polls(void)
{
    SPIN(rank == 0 ? 10e-3 : 1e-3);
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int is_done = 0; MPI_Test(&request, &is_done, MPI_STATUS_IGNORE), !is_done;) {
        sleep_s(200e-6);
    }
}

static void poll_with(void (*between)(void))
{
    sleep_s(rank == 0 ? 20e-3 : 2e-3);
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int is_done = 0; MPI_Test(&request, &is_done, MPI_STATUS_IGNORE), !is_done;) {
        between();
    }
}

static void yield_core(void)
{
    sched_yield();
    sched_yield();
}

static void pause_core(void)
{
#ifdef __x86_64__
    for (int count = 0; count < 60; count++) {
        __builtin_ia32_pause();
    }
#endif
}

static void yield_between_polls(void)
{
    poll_with(yield_core);
}

static void work_and_yield_between_polls(void)
{
    work_between_polls_and(yield_core);
}

static void pause_between_polls(void)
{
    poll_with(pause_core);
}

/* Nothing tells this loop from one that works. */
OUT_OF_LINE void count_between_polls(void)
{
    sleep_s(rank == 0 ? 20e-3 : 0);
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int is_done = 0; MPI_Test(&request, &is_done, MPI_STATUS_IGNORE), !is_done;) {
        for (volatile int count = 0; count < 3000; count++) {
        }
    }
}

OUT_OF_LINE void long_wait(void)
{
    sleep_s(0.2);
    __asm__ volatile("");
}

static void short_and_long_waits(void)
{
    static int steps;
    const int waits_long = rank == 0 && steps++ % 20 == 10;
    for (int part = 0; part < 100; part++) {
        sleep_s(50e-6);
        if (waits_long && part == 0) {
            long_wait();
        }
        sum_wrapper();
    }
}

static void *run_forces(void *unused)
{
    heavy_forces();
    return unused;
}

static void own_threads(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, run_forces, NULL) == 0) {
        pthread_join(thread, NULL);
    }
    sum_wrapper();
}

OUT_OF_LINE void *compress_log(void *unused)
{
    SPIN(0.8);
    return unused;
}

/* Nobody waits for the thread. */
static void background(void)
{
    static int steps;
    pthread_t thread;
    if (steps++ == 0 && rank == 0 && pthread_create(&thread, NULL, compress_log, NULL) == 0) {
        pthread_detach(thread);
    }
    sleep_s(rank == 0 ? 21e-3 : 7e-3);
    sum_wrapper();
}

static sem_t has_work;
static sem_t has_result;

static void *serve(void *unused)
{
    while (sem_wait(&has_work) == 0) {
        heavy_forces();
        sem_post(&has_result);
    }
    return unused;
}

/* Before MPI_Init, and deaf to all signals, so it cannot be sampled. */
static int start_pool(void)
{
    sigset_t all;
    sigset_t before;
    pthread_t thread;
    sigfillset(&all);
    return sem_init(&has_work, 0, 0) || sem_init(&has_result, 0, 0) ||
           pthread_sigmask(SIG_BLOCK, &all, &before) ||
           pthread_create(&thread, NULL, serve, NULL) ||
           pthread_sigmask(SIG_SETMASK, &before, NULL);
}

OUT_OF_LINE void use_pool(void)
{
    sem_post(&has_work);
    sem_wait(&has_result);
    __asm__ volatile("");
}

static void deaf_pool(void)
{
    even_part();
    use_pool();
    sum_wrapper();
}

static void *listen_for_end(void *unused)
{
    MPI_Recv(NULL, 0, MPI_INT, rank, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return unused;
}

static void listener(void)
{
    static int steps;
    static pthread_t thread;
    if (steps++ == 0 && pthread_create(&thread, NULL, listen_for_end, NULL) != 0) {
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    sleep_s(rank == 0 ? 15e-3 : 5e-3);
    sum_wrapper();
    if (steps == STEPS) {
        MPI_Send(NULL, 0, MPI_INT, rank, 1, MPI_COMM_WORLD);
        pthread_join(thread, NULL);
    }
}

static void mpi_checkpoint(void)
{
    static char bytes[1 << 20];
    MPI_File file;
    if (rank == 1 && MPI_File_open(MPI_COMM_SELF, "checkpoint", MPI_MODE_CREATE | MPI_MODE_WRONLY,
                                   MPI_INFO_NULL, &file) == MPI_SUCCESS) {
        for (const double end_s = spin_clock_s() + 15e-3; spin_clock_s() < end_s;) {
            MPI_File_write_at(file, 0, bytes, sizeof bytes, MPI_BYTE, MPI_STATUS_IGNORE);
        }
        MPI_File_close(&file);
    }
    balanced();
}

static void checkpoint(void)
{
    static char bytes[1 << 16];
    const int file = rank == 0 ? open("checkpoint", O_WRONLY | O_CREAT | O_SYNC, 0600) : -1;
    const double end_s = spin_clock_s() + 10e-3;
    while (file >= 0 && spin_clock_s() < end_s && pwrite(file, bytes, sizeof bytes, 0) > 0) {
    }
    close(file);
    balanced();
}

/* The first message is lost to the receiver, by truncation or with its freed request. */
static void lose_first_message(int is_freed)
{
    static int values[2];
    static int is_first = 1;
    if (rank == 0) {
        SPIN(is_first ? 0 : 5e-3);
        MPI_Send(values, 2, MPI_INT, 1, 0, MPI_COMM_WORLD);
    } else if (is_first && is_freed) {
        MPI_Request request;
        MPI_Irecv(values, 2, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
        MPI_Request_free(&request);
    } else {
        MPI_Recv(values, is_first ? 1 : 2, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    is_first = 0;
}

static void truncated(void)
{
    lose_first_message(0);
}
static void freed(void)
{
    lose_first_message(1);
}

static void roles(void)
{
    if (rank == 0) {
        heavy_forces();
        MPI_Barrier(MPI_COMM_WORLD);
    } else {
        even_part();
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

/* Rank 0 collects from its workers in turn, and waits longest for the first. */
static void master(void)
{
    for (int worker = 1; worker < 4 && rank == 0; worker++) {
        MPI_Send(NULL, 0, MPI_INT, worker, 0, MPI_COMM_WORLD);
    }
    for (int worker = 1; worker < 4 && rank == 0; worker++) {
        MPI_Recv(NULL, 0, MPI_INT, worker, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    if (rank > 0) {
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        sleep_s(rank == 2 ? 30e-3 : 20e-3);
        MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
    }
}

/* All ranks make the same calls. */
static void roles_by_function(void)
{
    if (rank == 0) {
        heavy_forces();
    } else {
        even_part();
    }
    sum_wrapper();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*step)(void);
    } CASES[] = {{"functions", two_functions},
                 {"wrapper", through_wrapper},
                 {"balanced", balanced},
                 {"regions", regions},
                 {"busy-polls", work_between_polls},
                 {"sleepy-polls", sleep_between_polls},
                 {"checkpoint", checkpoint},
                 {"truncated", truncated},
                 {"freed", freed},
                 {"roles", roles},
                 {"roles-by-function", roles_by_function},
                 {"master", master},
                 {"yielding-polls", yield_between_polls},
                 {"pausing-polls", pause_between_polls},
                 {"counting-polls", count_between_polls},
                 {"mixed-waits", short_and_long_waits},
                 {"own-threads", own_threads},
                 {"busy-yielding-polls", work_and_yield_between_polls},
                 {"background", background},
                 {"deaf-pool", deaf_pool},
                 {"listener", listener},
                 {"mpi-checkpoint", mpi_checkpoint}};
    const int listens = argc == 2 && strcmp(argv[1], "listener") == 0;
    if (argc == 2 && strcmp(argv[1], "deaf-pool") == 0 && start_pool() != 0) {
        return 1;
    }
    MPI_Init_thread(&argc, &argv, listens ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED, &(int){0});
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    for (size_t index = 0; argc == 2 && index < sizeof CASES / sizeof *CASES; index++) {
        for (int step = 0; step < STEPS && strcmp(argv[1], CASES[index].name) == 0; step++) {
            CASES[index].step();
        }
    }
    return MPI_Finalize();
}

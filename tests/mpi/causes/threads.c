/* threads uneven|serial|asleep|even|stray [forked]: ranks whose two OpenMP threads idle for a known
 * share of the time. A stray region has eight, and is followed by even ones that sleep. */
#include <mpi.h>
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/spin.h"

static void *do_nothing(void *unused)
{
    return unused;
}

/* Only the child returns. */
static void fork_after_a_thread(void)
{
    pthread_t thread;
    int status = 0;
    if (pthread_create(&thread, NULL, do_nothing, NULL) != 0 || pthread_join(thread, NULL) != 0) {
        _exit(1);
    }
    if (fork() != 0) {
        _exit(wait(&status) < 0 || status != 0);
    }
}

int main(int argc, char **argv)
{
    if (argc > 2) {
        fork_after_a_thread();
    }
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    const int is_serial = argc > 1 && strcmp(argv[1], "serial") == 0;
    const int is_stray = argc > 1 && strcmp(argv[1], "stray") == 0;
    const int is_asleep = is_stray || (argc > 1 && strcmp(argv[1], "asleep") == 0);
    const int is_even = is_stray || (argc > 1 && strcmp(argv[1], "even") == 0);
    if (is_stray) {
#pragma omp parallel num_threads(8)
        sleep_s(1e-3);
    }
    for (int step = 0; step < 25; step++) {
        SPIN(is_serial ? 18e-3 : 0);
#pragma omp parallel for num_threads(2) schedule(static)
        for (int part = 0; part < 2; part++) {
            const double duration_s = is_serial || (part == 0 && !is_even) ? 1e-3 : 19e-3;
            if (is_asleep) {
                sleep_s(duration_s);
            } else {
                SPIN(duration_s);
            }
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}

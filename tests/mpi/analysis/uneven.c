/* analysis_uneven stays|alternates|switches PATTERN STEPS [annotated]: two ranks sleep for 9 ms and
 * 3 ms a step, and communicate in the given way. They swap roles never, at each step, or halfway.
 * Prints the load balance that follows from the times that they really slept, which a busy machine
 * stretches. */
#include "common/clock.h"
#include "fragtune/annotate.h"

#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_STEPS = 1000
};

static int rank;
static int out;
static int in;
static MPI_Comm other_world;
static MPI_Win window;
static MPI_Group partner;

static void by_allreduce(void)
{
    MPI_Allreduce(&out, &in, 1, MPI_INT, MPI_SUM, other_world);
}

static void by_sendrecv(void)
{
    MPI_Sendrecv(&out, 1, MPI_INT, 1 - rank, 0, &in, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
}

static void by_polling(void)
{
    MPI_Request request;
    MPI_Irecv(&in, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, &request);
    MPI_Send(&out, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD);
    for (int is_done = 0; !is_done;) {
        MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
    }
}

static void by_window(void)
{
    MPI_Win_post(partner, 0, window);
    MPI_Win_start(partner, 0, window);
    MPI_Put(&out, 1, MPI_INT, 1 - rank, 0, 1, MPI_INT, window);
    MPI_Win_complete(window);
    MPI_Win_wait(window);
}

static void open_window(void)
{
    MPI_Group all;
    int *memory = NULL;
    MPI_Comm_group(MPI_COMM_WORLD, &all);
    MPI_Group_excl(all, 1, &rank, &partner);
    MPI_Win_allocate(sizeof in, sizeof in, MPI_INFO_NULL, MPI_COMM_WORLD, (void *)&memory, &window);
}

static void by_broadcast(void)
{
    MPI_Bcast(&out, 1, MPI_INT, 0, MPI_COMM_WORLD);
}

static void by_deadlock(void)
{
    puts("stuck");
    fflush(stdout);
    MPI_Recv(&in, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void print_balance(double *worked_s, int steps)
{
    static double longest_s[MOST_STEPS];
    static double both_s[MOST_STEPS];
    MPI_Allreduce(worked_s, longest_s, steps, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    MPI_Allreduce(worked_s, both_s, steps, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    double max_s = 0;
    double mean_s = 0;
    for (int step = 0; step < steps; step++) {
        max_s += longest_s[step];
        mean_s += both_s[step] / 2;
    }
    if (rank == 0) {
        printf("%.4f\n", mean_s / max_s);
    }
}

static double work(const char *heavy_rank, int step, int steps)
{
    int turn = strcmp(heavy_rank, "switches") == 0 ? step >= steps / 2 : 0;
    turn = strcmp(heavy_rank, "alternates") == 0 ? step : turn;
    int64_t start_ns = ft_clock_ns();
    ft_sleep_until_ns(start_ns + ((rank + turn) % 2 == 1 ? 9000000 : 3000000));
    return ft_seconds(ft_clock_ns() - start_ns);
}

static void run_annotated(const char *heavy_rank, void (*communicate)(void), double *worked_s,
                          int steps)
{
    fragtune_region_begin("run", -1);
    for (int step = 0; step < steps; step++) {
        fragtune_region_begin("step", rank);
        fragtune_region_begin("sleep", rank);
        worked_s[step] = work(heavy_rank, step, steps);
        fragtune_region_end();
        communicate();
        fragtune_region_end();
        fragtune_phase_end();
    }
    fragtune_region_end();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*communicate)(void);
    } patterns[] = {{"allreduce", by_allreduce}, {"duplicate", by_allreduce},
                    {"split", by_allreduce},     {"sendrecv", by_sendrecv},
                    {"polling", by_polling},     {"broadcast", by_broadcast},
                    {"window", by_window},       {"deadlock", by_deadlock}};
    void (*communicate)(void) = NULL;
    for (size_t index = 0; argc >= 4 && index < sizeof patterns / sizeof *patterns; index++) {
        communicate =
            strcmp(argv[2], patterns[index].name) == 0 ? patterns[index].communicate : communicate;
    }
    int steps = communicate ? (int)strtol(argv[3], NULL, 10) : 0;
    if (steps < 1 || steps > MOST_STEPS) {
        fputs("usage: analysis_uneven stays|alternates|switches PATTERN STEPS [annotated]\n",
              stderr);
        return 2;
    }
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    other_world = MPI_COMM_WORLD;
    if (strcmp(argv[2], "duplicate") == 0) {
        MPI_Comm_dup(MPI_COMM_WORLD, &other_world);
    } else if (strcmp(argv[2], "split") == 0) {
        MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &other_world);
    } else if (communicate == by_window) {
        open_window();
    }
    static double worked_s[MOST_STEPS];
    bool is_annotated = argc > 4;
    if (is_annotated) {
        run_annotated(argv[1], communicate, worked_s, steps);
    }
    for (int step = 0; !is_annotated && step < steps; step++) {
        worked_s[step] = work(argv[1], step, steps);
        communicate();
    }
    print_balance(worked_s, steps);
    if (communicate == by_window) {
        MPI_Win_free(&window);
    }
    MPI_Finalize();
    return 0;
}

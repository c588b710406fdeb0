/* make_traces FOLDER ping-pong|allreduce|sendrecv|scan|regions|halo RANKS CALLS: writes the traces
 * of a made-up run with about that many MPI calls in all, 16 ranks to a host. */
#include "common/array.h"
#include "common/random.h"
#include "tests/unit/synthetic_run.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

/* Each gives the number of calls that a rank made. */
static int ping_pong(synthetic_run *run)
{
    for (uint32_t rank = 0; rank + 1 < run->ranks; rank += 2) {
        synthetic_receive(run, rank + 1, rank, 0, synthetic_send(run, rank, rank + 1, 0, 8));
        synthetic_receive(run, rank, rank + 1, 0, synthetic_send(run, rank + 1, rank, 0, 8));
    }
    return 2;
}

static int allreduce(synthetic_run *run)
{
    synthetic_collective(run, FT_MPI_Allreduce, 0);
    return 1;
}

static int sendrecv(synthetic_run *run)
{
    synthetic_shift(run);
    return 1;
}

static int scan(synthetic_run *run)
{
    synthetic_collective(run, FT_MPI_Scan, 0);
    return 1 + allreduce(run);
}

static int regions(synthetic_run *run)
{
    enum {
        ITEMS = 50
    };
    for (uint32_t rank = 0; rank < run->ranks; rank++) {
        for (int64_t item = 0; item < ITEMS; item++) {
            synthetic_region(run, rank, SYNTHETIC_A, (int64_t)rank * ITEMS + item,
                             (10 + item) * US);
            synthetic_work(run, rank, US);
        }
        synthetic_record(run, rank, (ft_trace_record){FT_RECORD_PHASE_END, .mark.site = run->site},
                         0);
    }
    return 2 * ITEMS + 1 + allreduce(run);
}

static int halo(synthetic_run *run)
{
    for (run->site = 1; run->site <= 4; run->site++) {
        synthetic_shift(run);
    }
    return 4 + allreduce(run);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        int (*communicate)(synthetic_run *run);
    } patterns[] = {{"ping-pong", ping_pong}, {"allreduce", allreduce}, {"sendrecv", sendrecv},
                    {"scan", scan},           {"regions", regions},     {"halo", halo}};
    size_t pattern = 0;
    while (argc == 5 && pattern < FT_COUNT_OF(patterns) &&
           strcmp(patterns[pattern].name, argv[2]) != 0) {
        pattern++;
    }
    struct rlimit files;
    if (argc != 5 || pattern == FT_COUNT_OF(patterns) || getrlimit(RLIMIT_NOFILE, &files) != 0) {
        fputs("usage: make_traces FOLDER ping-pong|allreduce|sendrecv|scan|regions|halo RANKS "
              "CALLS\n",
              stderr);
        return 2;
    }
    files.rlim_cur = files.rlim_max; /* every trace is open at once */
    setrlimit(RLIMIT_NOFILE, &files);
    synthetic_run run = {.ranks = (uint32_t)strtoul(argv[3], NULL, 10),
                         .ranks_per_host = 16,
                         .host_offset_ns = 1000 * MS,
                         .host_drift = 1e-7,
                         .latency_ns = 2 * US};
    ft_random random = {1};
    synthetic_begin(&run, argv[1]);
    for (long calls = strtol(argv[4], NULL, 10); calls > 0;
         calls -= (long)run.ranks * patterns[pattern].communicate(&run)) {
        for (uint32_t rank = 0; rank < run.ranks; rank++) {
            synthetic_work(&run, rank, 50 * US + (int64_t)ft_random_below(&random, 50 * US));
        }
    }
    synthetic_end(&run, true);
    return 0;
}

/* Small stories on 2 ranks, chosen by the first argument. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/array.h"
#include "common/clock.h"
#include "fragtune/annotate.h"
#include "tests/mpi/collector/program.h"

enum {
    THREADS = 4,
    PAGES = 300
};

static int rank;
static long rounds; /* the second argument */

static void sleep_ms(int64_t duration_ms)
{
    ft_sleep_until_ns(ft_clock_ns() + duration_ms * 1000000);
}

/* Only the first round is with the other rank, so that a busy machine does not slow the rest. */
static void exchange(long round, int tag)
{
    int peer = round == 0 ? 1 - rank : rank;
    double out = 1;
    double in = 0;
    MPI_Request request;
    MPI_Irecv(&in, 1, MPI_DOUBLE, peer, tag, WORLD, &request);
    MPI_Send(&out, 1, MPI_DOUBLE, peer, tag, WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT(in == 1);
}

static void exchange_rounds(void)
{
    for (long i = 0; i < rounds; i++) {
        exchange(i, 0);
    }
}

/* Leaves rank 1 in a receive that nothing will end. */
static void strand_rank_1(void)
{
    exchange_rounds();
    if (rank == 1) {
        MPI_Recv(NULL, 0, MPI_INT, 0, 42, WORLD, MPI_STATUS_IGNORE);
    }
    while (access("go", F_OK) != 0) {
        sleep_ms(10);
    }
}

static void aborts(void)
{
    strand_rank_1();
    MPI_Abort(WORLD, 7);
}

static void crashes(void)
{
    strand_rank_1();
    raise(SIGSEGV);
}

static void deadlocks(void)
{
    exchange_rounds();
    if (rank == 1) {
        MPI_Recv(NULL, 0, MPI_INT, 0, 42, WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Request request;
    MPI_Irecv(NULL, 0, MPI_INT, 1, 43, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void exits_with_3(void)
{
    MPI_Finalize();
    exit(3);
}

/* Many short exchanges, and then computations of known least lengths. */
static void floods(void)
{
    exchange_rounds();
    for (long item = 0; item < 10; item++) {
        fragtune_region_begin("late", item);
        sleep_ms(rank == 0 ? 60 : 1);
        fragtune_region_end();
        MPI_Barrier(WORLD);
    }
}

static long peak_kilobytes(void)
{
    struct rusage usage;
    EXPECT(getrusage(RUSAGE_SELF, &usage) == 0);
    return usage.ru_maxrss;
}

/* Sends that are over at once share a handle, and cost MPI nothing if they are never waited for. */
static void forgets_sends(void)
{
    MPI_Request shared = MPI_REQUEST_NULL;
    long before_kilobytes = peak_kilobytes();
    for (long i = 0; i < rounds; i++) {
        MPI_Request request;
        MPI_Isend(&i, 1, MPI_LONG, rank, 0, WORLD, &request);
        MPI_Recv(&(long){0}, 1, MPI_LONG, rank, 0, WORLD, MPI_STATUS_IGNORE);
        shared = i == 0 ? request : shared;
        if (request != shared) {
            MPI_Wait(&request, MPI_STATUS_IGNORE);
        }
    }
    EXPECT(peak_kilobytes() - before_kilobytes < 8000);
}

static void polls(void)
{
    MPI_Request request;
    MPI_Request over = MPI_REQUEST_NULL;
    int flag = 0;
    MPI_Irecv(NULL, 0, MPI_INT, 1 - rank, 0, WORLD, &request);
    for (long i = 0; i < rounds; i++) {
        MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
        MPI_Test(&over, &flag, MPI_STATUS_IGNORE);
        MPI_Iprobe(MPI_ANY_SOURCE, 1, WORLD, &flag, MPI_STATUS_IGNORE);
    }
    for (int i = 0; i < 5; i++) {
        sleep_ms(1);
        MPI_Testall(1, &request, &flag, MPI_STATUSES_IGNORE);
    }
    MPI_Barrier(WORLD);
    MPI_Send(NULL, 0, MPI_INT, 1 - rank, 0, WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void *exchange_on_thread(void *tag)
{
    for (long i = 0; i < rounds; i++) {
        fragtune_region_begin("round", i);
        exchange(i, *(int *)tag);
        fragtune_region_end();
    }
    int flag = 0;
    MPI_Iprobe(MPI_ANY_SOURCE, THREADS, WORLD, &flag, MPI_STATUS_IGNORE); /* a run left open */
    return NULL;
}

static void threads(void)
{
    pthread_t ids[THREADS];
    int tags[THREADS];
    for (int i = 0; i < THREADS; i++) {
        tags[i] = i;
        EXPECT(pthread_create(&ids[i], NULL, exchange_on_thread, &tags[i]) == 0);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(ids[i], NULL);
    }
}

static int call_mpi_while_finalizing(MPI_Comm comm, int key, void *value, void *extra)
{
    (void)comm, (void)key, (void)value, (void)extra;
    return MPI_Barrier(WORLD);
}

/* Other processes that inherit the collector, and a call from inside MPI_Finalize. */
static void strays(void)
{
    EXPECT(system("exit 0") == 0); /* NOLINT(cert-env33-c): what programs do */
    pid_t child = fork();
    if (child == 0) {
        fragtune_region_begin("in the child", 0);
        _exit(0);
    }
    EXPECT(waitpid(child, NULL, 0) == child);
    int key = 0;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, call_mpi_while_finalizing, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
}

static void *touch_pages(void *unused)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    for (int i = 0; i < 4; i++) {
        char *memory =
            mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        EXPECT(memory != MAP_FAILED);
        madvise(memory, PAGES * page, MADV_NOHUGEPAGE);
        fragtune_region_begin("touch", i);
        memset(memory, 1, PAGES * page);
        sleep_ms(2);
        fragtune_region_end();
        munmap(memory, PAGES * page);
    }
    return unused;
}

/* Known counts of page faults on two threads, and many computations too short to measure. */
static void faults(void)
{
    pthread_t id;
    EXPECT(pthread_create(&id, NULL, touch_pages, NULL) == 0);
    touch_pages(NULL);
    pthread_join(id, NULL);
    for (long i = 0; i < rounds; i++) {
        MPI_Barrier(MPI_COMM_SELF);
    }
}

/* Prints the real clock around calls, for comparison with the collector's timer. */
static void tells_time(void)
{
    for (int i = 0; i < 30; i++) {
        sleep_ms(10);
        int64_t before_ns = ft_clock_ns();
        MPI_Barrier(MPI_COMM_SELF);
        printf("[%lld, %lld]\n", (long long)before_ns, (long long)ft_clock_ns());
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {{"exchange", exchange_rounds},
                     {"abort", aborts},
                     {"crash", crashes},
                     {"deadlock", deadlocks},
                     {"exit", exits_with_3},
                     {"flood", floods},
                     {"forget", forgets_sends},
                     {"polls", polls},
                     {"threads", threads},
                     {"strays", strays},
                     {"faults", faults},
                     {"time", tells_time}};
    const char *name = argc > 1 ? argv[1] : "";
    rounds = argc > 2 ? strtol(argv[2], NULL, 10) : 1;
    int level = strcmp(name, "threads") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED;
    MPI_Init_thread(&argc, &argv, level, &level);
    rank = rank_in(WORLD);
    size_t i = 0;
    while (i < FT_COUNT_OF(scenarios) && strcmp(name, scenarios[i].name) != 0) {
        i++;
    }
    if (i == FT_COUNT_OF(scenarios)) {
        return MPI_Abort(WORLD, 2);
    }
    scenarios[i].run();
    MPI_Finalize();
    return 0;
}

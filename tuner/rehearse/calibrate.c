#include "tuner/rehearse/calibrate.h"

#include <limits.h>
#include <math.h>
#include <sched.h>
#include <string.h>

#include "common/array.h"
#include "common/clock.h"
#include "common/random.h"
#include "runtime/balance/plan.h"
#include "tuner/rehearse/together.h"

/* A stream is timed for about this long, but between these sizes. */
#define STREAM_S 0.08
#define SMALLEST_STREAM_BYTES 65536.0
/* Two streams that take this much longer together than one alone are on one link. */
#define SHARING_SLOWDOWN 1.5

enum {
    BUFFER_BYTES = 16 << 20,
    REPEATS = 3,
    EMPTY_FRAGMENTS = 20000,
    SHORT_MESSAGES = 200,
    ROUND_TRIPS = 20,
    PLANNED_RANKS = 256,
    LOTS_PER_RANK = 4,
    TAG = 1
};

typedef struct {
    int rank;
    int ranks;
    unsigned char *buffer;
} bench;

static double seconds_since(int64_t start_ns)
{
    return ft_seconds(ft_clock_ns() - start_ns);
}

/* Each of the first `streams` ranks sends to a rank from the far end, which a launcher puts on
 * another host if there is one. Returns the best time of the slowest. */
static double time_streams(const bench *self, int streams, int bytes)
{
    int peer = self->ranks - 1 - self->rank;
    double best_s = INFINITY;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        ft_any_rank(false);
        int64_t start_ns = ft_clock_ns();
        double time_s = 0;
        if (self->rank < streams) {
            MPI_Send(self->buffer, bytes, MPI_BYTE, peer, TAG, MPI_COMM_WORLD);
            MPI_Recv(NULL, 0, MPI_BYTE, peer, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            time_s = seconds_since(start_ns);
        } else if (peer < streams) {
            MPI_Recv(self->buffer, bytes, MPI_BYTE, peer, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            MPI_Send(NULL, 0, MPI_BYTE, peer, TAG, MPI_COMM_WORLD);
        }
        ft_combine(&time_s, 1, MPI_MAX);
        best_s = fmin(best_s, time_s);
    }
    return best_s;
}

/* The runtime's probe naps on shared cores, where a blocking exchange is the quicker. */
static double time_round_trip(const bench *self)
{
    int peer = self->ranks - 1 - self->rank;
    double best_s = INFINITY;
    for (int trip = 0; trip < ROUND_TRIPS; trip++) {
        int64_t start_ns = ft_clock_ns();
        if (self->rank == 0) {
            MPI_Send(NULL, 0, MPI_BYTE, peer, TAG, MPI_COMM_WORLD);
            MPI_Recv(NULL, 0, MPI_BYTE, peer, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            best_s = fmin(best_s, seconds_since(start_ns));
        } else if (peer == 0) {
            MPI_Recv(NULL, 0, MPI_BYTE, 0, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            MPI_Send(NULL, 0, MPI_BYTE, 0, TAG, MPI_COMM_WORLD);
        }
    }
    return best_s;
}

static bool is_one_host(const bench *self)
{
    MPI_Comm host = MPI_COMM_NULL;
    int host_ranks = 0;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_size(host, &host_ranks);
    MPI_Comm_free(&host);
    return host_ranks == self->ranks;
}

/* The cores that the ranks of one host may use between them, if those are fewer than the ranks. */
static int count_shared_cores(const bench *self)
{
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) != 0) {
        memset(&cores, UCHAR_MAX, sizeof cores);
    }
    MPI_Allreduce(MPI_IN_PLACE, &cores, sizeof cores, MPI_BYTE, MPI_BOR, MPI_COMM_WORLD);
    return CPU_COUNT(&cores) < self->ranks ? CPU_COUNT(&cores) : 0;
}

static void measure_links(const bench *self, const fragtune_statistics *probed, ft_model *model)
{
    int bytes = (int)fmin(fmax(probed->bandwidth_bytes_per_s * STREAM_S, SMALLEST_STREAM_BYTES),
                          BUFFER_BYTES);
    double alone_s = time_streams(self, 1, bytes);
    ft_model_set(model, FT_FIGURE_LATENCY, fmin(probed->latency_s, time_round_trip(self) / 2),
                 FT_SOURCE_CALIBRATION);
    ft_model_set(model, FT_FIGURE_BANDWIDTH, bytes / alone_s, FT_SOURCE_CALIBRATION);
    bool one_host = is_one_host(self);
    ft_model_set(model, FT_FIGURE_SHARED_CORES, one_host ? count_shared_cores(self) : 0,
                 FT_SOURCE_CALIBRATION);
    ft_model_infer(model, one_host ? 1 : 2);
    ft_links links = ft_model_links(model);
    if (links != FT_LINKS_MEMORY && self->ranks >= 4) {
        bool is_shared = time_streams(self, 2, bytes) > SHARING_SLOWDOWN * alone_s;
        links = is_shared ? FT_LINKS_SHARED : FT_LINKS_PER_RANK;
    }
    ft_model_set(model, FT_FIGURE_LINKS, links, FT_SOURCE_CALIBRATION);
}

/* The time that rank 0 spends inside a send of a short message. */
static double measure_message_cost_s(const bench *self)
{
    int peer = self->ranks - 1 - self->rank;
    double least_s = INFINITY;
    double word = 0;
    for (int i = 0; i < SHORT_MESSAGES; i++) {
        int64_t start_ns = ft_clock_ns();
        if (self->rank == 0) {
            MPI_Send(&word, 1, MPI_DOUBLE, peer, TAG, MPI_COMM_WORLD);
            least_s = fmin(least_s, seconds_since(start_ns));
        } else if (peer == 0) {
            MPI_Recv(&word, 1, MPI_DOUBLE, 0, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
    }
    return least_s;
}

static int do_nothing(fragtune_call *call, void *context)
{
    (void)call;
    (void)context;
    return 0;
}

/* Rank 0 puts one large payload, and then runs many empty fragments. */
static int measure_runtime(const bench *self, fragtune_runtime *runtime, ft_model *model)
{
    fragtune_register(runtime, "nothing", do_nothing, NULL);
    if (self->rank == 0) {
        int64_t start_ns = ft_clock_ns();
        fragtune_put(runtime, &(fragtune_data){FRAGTUNE_NAME("payload")}, self->buffer,
                     BUFFER_BYTES);
        ft_model_set(model, FT_FIGURE_COPY_RATE, BUFFER_BYTES / seconds_since(start_ns),
                     FT_SOURCE_CALIBRATION);
    }
    int status = fragtune_wait(runtime);
    double least_s = INFINITY;
    for (int repeat = 0; status == FRAGTUNE_OK && repeat < REPEATS; repeat++) {
        for (int i = 0; self->rank == 0 && i < EMPTY_FRAGMENTS; i++) {
            fragtune_spawn(runtime, &(fragtune_fragment){.kernel = "nothing", .pinned = true});
        }
        int64_t start_ns = ft_clock_ns();
        status = fragtune_wait(runtime);
        least_s = fmin(least_s, seconds_since(start_ns));
    }
    ft_model_set(model, FT_FIGURE_FRAGMENT_COST, least_s / EMPTY_FRAGMENTS, FT_SOURCE_CALIBRATION);
    return status;
}

static int measure_plan_cost(ft_model *model, ft_error *error)
{
    ft_lot lots[PLANNED_RANKS * LOTS_PER_RANK];
    const double fixed_s[PLANNED_RANKS] = {0};
    ft_random random = {1};
    for (size_t i = 0; i < FT_COUNT_OF(lots); i++) {
        lots[i] = (ft_lot){.weight_s = ft_random_unit(&random),
                           .count = 1 + (uint32_t)ft_random_below(&random, LOTS_PER_RANK),
                           .rank = (int32_t)ft_random_below(&random, PLANNED_RANKS)};
    }
    ft_settings settings = ft_settings_default();
    settings.ratio = 0.1;
    const ft_plan_input input = {.settings = &settings,
                                 .rank_count = PLANNED_RANKS,
                                 .fixed_s = fixed_s,
                                 .lots = lots,
                                 .lot_count = FT_COUNT_OF(lots)};
    ft_plan plan = {0};
    double least_s = INFINITY;
    int status = 0;
    for (int repeat = 0; status == 0 && repeat < REPEATS; repeat++) {
        int64_t start_ns = ft_clock_ns();
        status = ft_plan_make(&plan, &input, error);
        least_s = fmin(least_s, seconds_since(start_ns) / (double)(plan.steps + 1));
    }
    ft_model_set(model, FT_FIGURE_PLAN_COST, least_s, FT_SOURCE_CALIBRATION);
    ft_plan_free(&plan);
    return status;
}

int ft_calibrate(fragtune_runtime *runtime, ft_model *model, ft_error *error)
{
    bench self = {.buffer = malloc(BUFFER_BYTES)};
    MPI_Comm_rank(MPI_COMM_WORLD, &self.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &self.ranks);
    fragtune_statistics probed = {0};
    bool failed = !self.buffer || fragtune_get_statistics(runtime, &probed) != FRAGTUNE_OK;
    if (ft_any_rank(failed) || !self.buffer) {
        free(self.buffer);
        return ft_fail_memory(error);
    }
    memset(self.buffer, 1, BUFFER_BYTES);
    *model = ft_model_default();
    measure_links(&self, &probed, model);
    ft_model_set(model, FT_FIGURE_MESSAGE_COST, measure_message_cost_s(&self),
                 FT_SOURCE_CALIBRATION);
    int status =
        measure_runtime(&self, runtime, model) == FRAGTUNE_OK ? 0 : ft_fail(error, "%s", "");
    free(self.buffer);
    return status == 0 && self.rank == 0 ? measure_plan_cost(model, error) : status;
}

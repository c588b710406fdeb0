#include "runtime/mpi/survey.h"

#include <fragtune/runtime.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "common/clock.h"
#include "runtime/core/pacing.h"
#include "trace/key.h"

enum {
    SMALL_PROBE_BYTES = 64 << 10,
    LARGE_PROBE_BYTES = 1 << 20,
    SLOW_PROBE_NS = 4000000, /* if the small probe takes this long, skip the large one */
    MIN_TRIPS = 2,
    MAX_TRIPS = 12,
    /* Migration is paced by the result, so measure for longer than a few lost time slices. The
     * small probe gets the most time, since it decides whether the link counts as slow. */
    TRIPS_BUDGET_NS = 20000000,
    SMALL_TRIPS_BUDGET_NS = 60000000,
    /* On a crowded host, the polls of the other ranks would be most of what the probes measure. */
    BYSTANDER_NAP_NS = 4000000,
};

int ft_allowed_processors(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) {
        return (int)sysconf(_SC_NPROCESSORS_ONLN);
    }
    return CPU_COUNT(&allowed);
}

/* ---- Hosts ---- */

/* Where a rank may run. Processor numbers are taken modulo 256, so that this stays small. */
typedef struct {
    uint64_t host;
    uint64_t processors[4];
} affinity;

enum {
    MASK_WORDS = sizeof(affinity){0}.processors / sizeof(uint64_t)
};

static affinity own_affinity(void)
{
    struct utsname system;
    affinity own = {.host = uname(&system) == 0 ? ft_name_id(system.nodename) : 0};
    cpu_set_t allowed;
    bool known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    for (size_t processor = 0; processor < CPU_SETSIZE; processor++) {
        if (!known || CPU_ISSET(processor, &allowed)) {
            own.processors[processor / 64 % MASK_WORDS] |= UINT64_C(1) << (processor % 64);
        }
    }
    return own;
}

/* Whether the ranks of this host have more workers than they have processors between them. */
static bool is_crowded(const ft_ranks *ranks, const affinity *affinities, int workers)
{
    int64_t spare = 0;
    affinity shared = {.host = affinities[ranks->rank].host};
    for (int rank = 0; rank < ranks->count; rank++) {
        if (affinities[rank].host != shared.host) {
            continue;
        }
        spare -= workers;
        for (size_t word = 0; word < MASK_WORDS; word++) {
            spare +=
                __builtin_popcountll(affinities[rank].processors[word] & ~shared.processors[word]);
            shared.processors[word] |= affinities[rank].processors[word];
        }
    }
    return spare < 0;
}

static int first_remote_rank(const ft_ranks *ranks, const affinity *affinities)
{
    for (int rank = 1; rank < ranks->count; rank++) {
        if (affinities[rank].host != affinities[0].host) {
            return rank;
        }
    }
    return ranks->count - 1;
}

/* ---- The link ---- */

typedef struct {
    const ft_ranks *ranks;
    int peer;
    unsigned char *bytes; /* LARGE_PROBE_BYTES */
} probe;

static int send_probe(const probe *self, int size_bytes, int tag, ft_error *error)
{
    MPI_Request request = MPI_REQUEST_NULL;
    int code =
        PMPI_Isend(self->bytes, size_bytes, MPI_BYTE, self->peer, tag, self->ranks->comm, &request);
    return ft_await(self->ranks, code, &request, NULL, error);
}

static int receive_probe(const probe *self, MPI_Status *status, ft_error *error)
{
    MPI_Request request = MPI_REQUEST_NULL;
    int code = PMPI_Irecv(self->bytes, LARGE_PROBE_BYTES, MPI_BYTE, self->peer, MPI_ANY_TAG,
                          self->ranks->comm, &request);
    return ft_await(self->ranks, code, &request, status, error);
}

static int answer_probes(const probe *self, ft_error *error)
{
    MPI_Status status;
    while (receive_probe(self, &status, error) == 0) {
        if (status.MPI_TAG == FT_TAG_PROBE_END) {
            return 0;
        }
        if (send_probe(self, 0, FT_TAG_PROBE, error)) {
            break;
        }
    }
    return -1;
}

/* The shortest time to send so many bytes and get an empty answer. The first trip does not count:
 * it opens the connection, and a traffic shaper lets it through in a burst. */
static int time_trip(const probe *self, int size_bytes, int64_t budget_ns, int64_t *best_ns,
                     ft_error *error)
{
    *best_ns = INT64_MAX;
    int64_t spent_ns = 0;
    for (int trip = 0; trip <= MIN_TRIPS || (trip <= MAX_TRIPS && spent_ns < budget_ns); trip++) {
        int64_t start_ns = ft_clock_ns();
        if (send_probe(self, size_bytes, FT_TAG_PROBE, error) || receive_probe(self, NULL, error)) {
            return -1;
        }
        int64_t trip_ns = ft_clock_ns() - start_ns;
        if (trip > 0) {
            spent_ns += trip_ns;
            *best_ns = trip_ns < *best_ns ? trip_ns : *best_ns;
        }
    }
    return 0;
}

static int measure_link(const probe *self, ft_link_speed *link, ft_error *error)
{
    int size_bytes = SMALL_PROBE_BYTES;
    int64_t empty_ns = 0;
    int64_t loaded_ns = 0;
    if (time_trip(self, 0, TRIPS_BUDGET_NS, &empty_ns, error) ||
        time_trip(self, size_bytes, SMALL_TRIPS_BUDGET_NS, &loaded_ns, error)) {
        return -1;
    }
    if (loaded_ns - empty_ns < SLOW_PROBE_NS) {
        size_bytes = LARGE_PROBE_BYTES;
        if (time_trip(self, size_bytes, TRIPS_BUDGET_NS, &loaded_ns, error)) {
            return -1;
        }
    }
    /* Noise in the empty trip must not make the link look endlessly fast. */
    int64_t transfer_ns = empty_ns < loaded_ns / 2 ? loaded_ns - empty_ns : loaded_ns / 2 + 1;
    link->latency_s = 0.5e-9 * (double)empty_ns;
    link->bandwidth_bytes_per_s = 1e9 * size_bytes / (double)transfer_ns;
    return send_probe(self, 0, FT_TAG_PROBE_END, error);
}

static int await_link(const ft_ranks *ranks, bool stands_by, ft_link_speed *link, ft_error *error)
{
    MPI_Request request = MPI_REQUEST_NULL;
    int code = PMPI_Ibcast(link, sizeof *link, MPI_BYTE, 0, ranks->comm, &request);
    for (int done = !stands_by; code == MPI_SUCCESS && !done;) {
        ft_sleep_until_ns(ft_clock_ns() + BYSTANDER_NAP_NS);
        code = PMPI_Request_get_status(request, &done, MPI_STATUS_IGNORE);
    }
    return ft_await(ranks, code, &request, NULL, error);
}

static int survey_with(ft_ranks *ranks, int workers, affinity *affinities, probe *own_probe,
                       ft_link_speed *link, ft_error *error)
{
    affinity own = own_affinity();
    MPI_Request request = MPI_REQUEST_NULL;
    int code = PMPI_Iallgather(&own, sizeof own, MPI_BYTE, affinities, sizeof own, MPI_BYTE,
                               ranks->comm, &request);
    if (ft_await(ranks, code, &request, NULL, error)) {
        return -1;
    }
    bool crowded = is_crowded(ranks, affinities, workers);
    ranks->spin_ns = crowded ? FT_CROWDED_SPIN_NS : FT_SPIN_NS;
    int far = first_remote_rank(ranks, affinities);
    bool probes = ranks->rank == 0 || ranks->rank == far;
    if (far > 0 && probes) {
        own_probe->peer = far - ranks->rank;
        memset(own_probe->bytes, 0, LARGE_PROBE_BYTES);
        if (ranks->rank == 0 ? measure_link(own_probe, link, error)
                             : answer_probes(own_probe, error)) {
            return -1;
        }
    }
    return await_link(ranks, crowded && !probes, link, error);
}

int ft_survey(ft_ranks *ranks, int workers, ft_link_speed *link, ft_error *error)
{
    *link = (ft_link_speed){0};
    affinity *affinities = malloc((size_t)ranks->count * sizeof *affinities);
    probe own_probe = {.ranks = ranks, .bytes = malloc(LARGE_PROBE_BYTES)};
    bool allocated = affinities && own_probe.bytes;
    if (!allocated) {
        ft_fail(error, "rank %d ran out of memory in fragtune_init", ranks->rank);
    }
    int status = ft_ranks_agree(ranks, allocated ? FRAGTUNE_OK : FRAGTUNE_ERROR_MEMORY, error);
    if (allocated && status == FRAGTUNE_OK &&
        survey_with(ranks, workers, affinities, &own_probe, link, error)) {
        status = FRAGTUNE_ERROR_MPI;
    }
    free(affinities);
    free(own_probe.bytes);
    return status;
}

/* ---- For a recording ---- */

int ft_world_rank_of_leader(const ft_ranks *ranks)
{
    MPI_Group own = MPI_GROUP_NULL;
    MPI_Group world = MPI_GROUP_NULL;
    int leader = MPI_UNDEFINED;
    if (PMPI_Comm_group(ranks->comm, &own) != MPI_SUCCESS) {
        return -1;
    }
    if (PMPI_Comm_group(MPI_COMM_WORLD, &world) == MPI_SUCCESS) {
        if (PMPI_Group_translate_ranks(own, 1, &(int){0}, world, &leader) != MPI_SUCCESS) {
            leader = MPI_UNDEFINED;
        }
        PMPI_Group_free(&world);
    }
    PMPI_Group_free(&own);
    return leader == MPI_UNDEFINED ? -1 : leader;
}

double ft_measure_copying(void)
{
    enum {
        TRIES = 3
    };
    char *bytes = mmap(NULL, (size_t)(TRIES + 1) * LARGE_PROBE_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (bytes == MAP_FAILED) {
        return 0;
    }
    memset(bytes, 1, LARGE_PROBE_BYTES);
    int64_t best_ns = INT64_MAX;
    for (size_t copy = 1; copy <= TRIES; copy++) {
        const int64_t start_ns = ft_clock_ns();
        memcpy(bytes + copy * LARGE_PROBE_BYTES, bytes, LARGE_PROBE_BYTES);
        const int64_t copy_ns = ft_clock_ns() - start_ns + 1;
        best_ns = copy_ns < best_ns ? copy_ns : best_ns;
    }
    munmap(bytes, (size_t)(TRIES + 1) * LARGE_PROBE_BYTES);
    return LARGE_PROBE_BYTES / ft_seconds(best_ns);
}

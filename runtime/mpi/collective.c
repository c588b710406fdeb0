#include "runtime/mpi/collective.h"

#include <fragtune/runtime.h>
#include <stdlib.h>

#include "common/clock.h"
#include "runtime/core/pacing.h"

bool ft_mpi_is_running(void)
{
    int initialized = 0;
    int finalized = 0;
    return PMPI_Initialized(&initialized) == MPI_SUCCESS && initialized &&
           PMPI_Finalized(&finalized) == MPI_SUCCESS && !finalized;
}

int ft_mpi_check(int code, const char *call, ft_error *error)
{
    if (code == MPI_SUCCESS) {
        return 0;
    }
    char text[MPI_MAX_ERROR_STRING];
    int length = 0;
    if (PMPI_Error_string(code, text, &length) != MPI_SUCCESS) {
        return ft_fail(error, "%s failed with code %d", call, code);
    }
    return ft_fail(error, "%s failed: %s", call, text);
}

int ft_await(const ft_ranks *ranks, int code, MPI_Request *request, MPI_Status *status,
             ft_error *error)
{
    /* One step of a transfer or a collective can take several polls. */
    enum {
        POLLS_PER_NAP = 8
    };
    int64_t start_ns = ft_clock_ns();
    int done = 0;
    for (unsigned polls = 1; code == MPI_SUCCESS && !done; polls++) {
        code = PMPI_Test(request, &done, status ? status : MPI_STATUS_IGNORE);
        int64_t waited_ns = ft_clock_ns() - start_ns;
        if (!done && waited_ns > ranks->spin_ns && polls % POLLS_PER_NAP == 0) {
            /* Shorter than a worker's nap, since the delays of a collective's rounds add up. */
            ft_sleep_until_ns(start_ns + waited_ns + ft_nap_ns(waited_ns / FT_NAP_DIVISOR));
        }
    }
    return ft_mpi_check(code, "an exchange between the runtime's ranks", error);
}

int ft_ranks_join(ft_ranks *ranks, MPI_Comm comm, ft_error *error)
{
    *ranks = (ft_ranks){.comm = MPI_COMM_NULL, .spin_ns = FT_CROWDED_SPIN_NS};
    MPI_Request request = MPI_REQUEST_NULL;
    if (ft_await(ranks, PMPI_Comm_idup(comm, &ranks->comm, &request), &request, NULL, error)) {
        ranks->comm = MPI_COMM_NULL;
        return -1;
    }
    if (ft_mpi_check(PMPI_Comm_set_errhandler(ranks->comm, MPI_ERRORS_RETURN),
                     "MPI_Comm_set_errhandler", error) ||
        ft_mpi_check(PMPI_Comm_rank(ranks->comm, &ranks->rank), "MPI_Comm_rank", error)) {
        return -1;
    }
    return ft_mpi_check(PMPI_Comm_size(ranks->comm, &ranks->count), "MPI_Comm_size", error);
}

int ft_ranks_broadcast(const ft_ranks *ranks, int root, void *bytes, size_t size_bytes,
                       ft_error *error)
{
    MPI_Request request = MPI_REQUEST_NULL;
    int code = PMPI_Ibcast(bytes, (int)size_bytes, MPI_BYTE, root, ranks->comm, &request);
    return ft_await(ranks, code, &request, NULL, error);
}

int ft_ranks_minimum(const ft_ranks *ranks, int *value, ft_error *error)
{
    MPI_Request request = MPI_REQUEST_NULL;
    int own = *value;
    int code = PMPI_Iallreduce(&own, value, 1, MPI_INT, MPI_MIN, ranks->comm, &request);
    return ft_await(ranks, code, &request, NULL, error);
}

int ft_ranks_agree(const ft_ranks *ranks, int status, ft_error *error)
{
    int first_failed = status == FRAGTUNE_OK ? ranks->count : ranks->rank;
    if (ft_ranks_minimum(ranks, &first_failed, error)) {
        return FRAGTUNE_ERROR_MPI;
    }
    if (first_failed == ranks->count) {
        return FRAGTUNE_OK;
    }
    if (ft_ranks_broadcast(ranks, first_failed, &status, sizeof status, error) ||
        ft_ranks_broadcast(ranks, first_failed, error, sizeof *error, error)) {
        return FRAGTUNE_ERROR_MPI;
    }
    return status;
}

void ft_drop_bytes(fragtune_bytes *bytes)
{
    free(bytes->data);
    *bytes = (fragtune_bytes){0};
}

int ft_ranks_share_first(const ft_ranks *ranks, fragtune_bytes *bytes, ft_error *error)
{
    int root = bytes->data ? ranks->rank : ranks->count;
    if (ft_ranks_minimum(ranks, &root, error) != 0) {
        return -1;
    }
    if (root == ranks->count) {
        return 0;
    }
    if (ft_ranks_broadcast(ranks, root, &bytes->size, sizeof bytes->size, error) != 0) {
        return -1;
    }
    if (ranks->rank != root) {
        free(bytes->data);
        bytes->data = malloc(bytes->size);
    }
    int all_have_memory = bytes->data != NULL;
    bool failed =
        ft_ranks_minimum(ranks, &all_have_memory, error) != 0 ||
        (all_have_memory && ft_ranks_broadcast(ranks, root, bytes->data, bytes->size, error) != 0);
    if (failed || !all_have_memory) {
        ft_drop_bytes(bytes);
    }
    return failed ? -1 : 0;
}

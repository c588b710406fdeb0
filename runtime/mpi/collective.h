/* The few collective steps outside a phase. MPI's blocking calls spin, which stalls a host that has
 * more ranks than processors, so these use its non-blocking ones and sleep. */
#ifndef FT_RUNTIME_MPI_COLLECTIVE_H
#define FT_RUNTIME_MPI_COLLECTIVE_H

#include <fragtune/map.h>
#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/error.h"

/* All the tags on the runtime's own communicator. */
enum {
    FT_TAG_ENVELOPE = 1,
    FT_TAG_CHUNK,
    FT_TAG_PROBE,
    FT_TAG_PROBE_END,
};

typedef struct {
    MPI_Comm comm;
    int rank;
    int count;
    int64_t spin_ns; /* how long to poll before sleeping */
} ft_ranks;

/* Turns what the MPI function `call` returned into 0 or an error. */
int ft_mpi_check(int code, const char *call, ft_error *error);

/* Whether MPI has been started and not yet finalized. */
bool ft_mpi_is_running(void);

/* Waits for the request of a non-blocking call that returned `code`. `status` may be NULL. */
int ft_await(const ft_ranks *ranks, int code, MPI_Request *request, MPI_Status *status,
             ft_error *error);

/* Duplicates `comm`, with errors returned and not fatal. */
int ft_ranks_join(ft_ranks *ranks, MPI_Comm comm, ft_error *error);

int ft_ranks_broadcast(const ft_ranks *ranks, int root, void *bytes, size_t size_bytes,
                       ft_error *error);

/* Replaces *value with the least of all ranks' values. */
int ft_ranks_minimum(const ft_ranks *ranks, int *value, ft_error *error);

/* Each rank brings a fragtune_status, with its message in `error` if it is not zero. All get the
 * status and message of the first rank that failed, or zero. */
int ft_ranks_agree(const ft_ranks *ranks, int status, ft_error *error);

/* Gives all ranks the allocated bytes of the first rank that has some. If any rank lacks the
 * memory, all are left with none. */
int ft_ranks_share_first(const ft_ranks *ranks, fragtune_bytes *bytes, ft_error *error);
void ft_drop_bytes(fragtune_bytes *bytes);

#endif

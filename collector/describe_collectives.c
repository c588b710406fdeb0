/*
 * Collectives, and the making and freeing of communicators, windows and files.
 *
 * A collective's bytes are those that this rank contributes for other ranks, each counted once.
 * Arguments that mean nothing on this rank may hold anything, so they are never read.
 */
#include "collector/describe.h"
#include "collector/operations.h"

/* One side of a call's arguments: blocks of one size, or of a size for each peer. */
typedef struct blocks {
    ft_argument_role count;
    ft_argument_role counts;
    ft_argument_role type;
    ft_argument_role types;
} blocks;

static const blocks SENT = {FT_ROLE_count, FT_ROLE_counts, FT_ROLE_type, FT_ROLE_types};
static const blocks RECEIVED = {FT_ROLE_receive_count, FT_ROLE_receive_counts, FT_ROLE_receive_type,
                                FT_ROLE_receive_types};

static int64_t block_count(const ft_interception *call, const blocks *side, size_t peer)
{
    return ft_has(call, side->counts) ? ft_count_at(call, side->counts, peer)
                                      : ft_count(call, side->count);
}

static uint64_t block_bytes(const ft_interception *call, const blocks *side, size_t peer)
{
    int64_t count = block_count(call, side, peer);
    if (count <= 0) {
        return 0;
    }
    return ft_mpi_bytes(count, ft_has(call, side->types)
                                   ? ft_handle_at(call, side->types, FT_HANDLE_TYPE, peer)
                                   : ft_handle_of(call, side->type, FT_HANDLE_TYPE));
}

static bool is_inter(const ft_communicator *communicator)
{
    return communicator->definition.remote_size > 0;
}

/* The bytes of the first `peer_count` blocks, but for this rank's own. */
static uint64_t others_bytes(const ft_interception *call, const blocks *side,
                             const ft_communicator *communicator, size_t peer_count)
{
    size_t own = is_inter(communicator) ? SIZE_MAX : communicator->definition.rank;
    if (!ft_has(call, side->counts)) {
        return block_bytes(call, side, 0) * (peer_count - (own < peer_count));
    }
    bool one_type = !ft_has(call, side->types);
    uint64_t sum = 0;
    for (size_t peer = 0; peer < peer_count; peer++) {
        if (peer != own) {
            sum +=
                one_type ? (uint64_t)block_count(call, side, peer) : block_bytes(call, side, peer);
        }
    }
    return one_type ? ft_mpi_bytes((int64_t)sum, ft_handle_of(call, side->type, FT_HANDLE_TYPE))
                    : sum;
}

static bool is_root(const ft_interception *call, const ft_communicator *communicator)
{
    int root = ft_integer(call, FT_ROLE_root);
    return root == (is_inter(communicator) ? MPI_ROOT : (int)communicator->definition.rank);
}

static void add_collective(const ft_interception *call, ft_communicator *communicator,
                           uint64_t bytes)
{
    ft_trace_operation operation = {.kind = FT_OPERATION_COLLECTIVE,
                                    .communicator = communicator->definition.id,
                                    .peer = FT_TRACE_NO_PEER,
                                    .tag = (int32_t)(communicator->collective_count++ & INT32_MAX),
                                    .bytes = bytes};
    if (ft_has(call, FT_ROLE_root)) {
        operation.peer = is_root(call, communicator)
                             ? (int32_t)ft_world->definition.rank
                             : ft_world_rank(communicator, ft_integer(call, FT_ROLE_root));
    }
    ft_start_operation(call, &operation, communicator);
}

typedef uint64_t sizer(const ft_interception *call, const ft_communicator *communicator);

static void describe(const ft_interception *call, sizer *size)
{
    ft_communicator *communicator = ft_call_communicator(call);
    if (communicator != NULL) {
        add_collective(call, communicator, size != NULL ? size(call, communicator) : 0);
    }
}

static uint64_t size_contribution(const ft_interception *call, const ft_communicator *communicator)
{
    (void)communicator;
    return block_bytes(call, &SENT, 0);
}

static uint64_t size_allgather(const ft_interception *call, const ft_communicator *communicator)
{
    return block_bytes(call, ft_is_in_place(call) ? &RECEIVED : &SENT,
                       communicator->definition.rank);
}

static uint64_t size_alltoall(const ft_interception *call, const ft_communicator *communicator)
{
    return others_bytes(call, ft_is_in_place(call) ? &RECEIVED : &SENT, communicator,
                        (size_t)communicator->peer_count);
}

/* Its counts are those of the rank's own group, even across an intercommunicator. */
static uint64_t size_reduce_scatter(const ft_interception *call,
                                    const ft_communicator *communicator)
{
    return others_bytes(call, &SENT, communicator, communicator->definition.size);
}

static uint64_t size_broadcast(const ft_interception *call, const ft_communicator *communicator)
{
    return is_root(call, communicator) ? block_bytes(call, &SENT, 0) : 0;
}

static uint64_t size_scatter(const ft_interception *call, const ft_communicator *communicator)
{
    return is_root(call, communicator)
               ? others_bytes(call, &SENT, communicator, (size_t)communicator->peer_count)
               : 0;
}

static uint64_t size_gather(const ft_interception *call, const ft_communicator *communicator)
{
    bool sends = !is_root(call, communicator) && ft_integer(call, FT_ROLE_root) != MPI_PROC_NULL;
    return sends ? block_bytes(call, &SENT, 0) : 0;
}

#define DESCRIBER(name)                            \
    void ft_describe_##name(ft_interception *call) \
    {                                              \
        describe(call, size_##name);               \
    }
DESCRIBER(contribution)
DESCRIBER(allgather)
DESCRIBER(alltoall)
DESCRIBER(reduce_scatter)
DESCRIBER(broadcast)
DESCRIBER(scatter)
DESCRIBER(gather)

void ft_describe_collective(ft_interception *call)
{
    describe(call, NULL);
}

void ft_describe_neighbors(ft_interception *call)
{
    ft_communicator *communicator = ft_call_communicator(call);
    if (communicator == NULL) {
        return;
    }
    add_collective(call, communicator, 0);
    const ft_neighbors *neighbors =
        ft_communicator_neighbors(communicator, ft_handle_of(call, FT_ROLE_comm, FT_HANDLE_COMM));
    for (int i = 0; neighbors != NULL && i < neighbors->source_count + neighbors->target_count;
         i++) {
        if (neighbors->ranks[i] == MPI_PROC_NULL) {
            continue;
        }
        ft_trace_operation operation = {.kind = FT_OPERATION_NEIGHBOR_RECEIVE,
                                        .communicator = communicator->definition.id,
                                        .peer = ft_world_rank(communicator, neighbors->ranks[i])};
        if (i >= neighbors->source_count) {
            operation.kind = FT_OPERATION_NEIGHBOR_SEND;
            operation.bytes = block_bytes(call, &SENT, (size_t)(i - neighbors->source_count));
        }
        ft_add_operation(call, &operation);
    }
}

void ft_describe_created(ft_interception *call)
{
    ft_communicator *parent = ft_call_communicator(call);
    if (parent == NULL) {
        return;
    }
    add_collective(call, parent, 0);
    ft_handle model = ft_handle_of(call, FT_ROLE_comm, FT_HANDLE_COMM);
    ft_handle child = 0;
    if (ft_has(call, FT_ROLE_new_window)) {
        child = ft_handle_at(call, FT_ROLE_new_window, FT_HANDLE_WINDOW, 0);
    } else if (ft_has(call, FT_ROLE_new_file)) {
        child = ft_handle_at(call, FT_ROLE_new_file, FT_HANDLE_FILE, 0);
    } else {
        child = ft_handle_at(call, FT_ROLE_new_comm, FT_HANDLE_COMM, 0);
        /* What MPI_Comm_idup gives may not be asked anything yet. */
        model = ft_has(call, FT_ROLE_new_request) ? model : child;
    }
    ft_communicator_derive(parent, child, model);
}

/* Only the new communicator's members take part, so the call is its first collective. */
void ft_describe_joined(ft_interception *call)
{
    ft_communicator *communicator =
        ft_communicator_adopt(ft_handle_at(call, FT_ROLE_new_comm, FT_HANDLE_COMM, 0),
                              ft_has(call, FT_ROLE_tag) ? ft_integer(call, FT_ROLE_tag) : 0);
    if (communicator != NULL) {
        add_collective(call, communicator, 0);
    }
}

void ft_describe_freed(ft_interception *call)
{
    if (call->released != NULL && !ft_has(call, FT_ROLE_old_comm)) {
        add_collective(call, call->released, 0);
    }
}

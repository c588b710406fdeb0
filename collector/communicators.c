#include "collector/communicators.h"

#include <stdlib.h>
#include <string.h>

#include "collector/output.h"
#include "collector/stretches.h"
#include "common/array.h"
#include "common/hash.h"
#include "common/id_map.h"

ft_communicator *ft_world;

static ft_id_map by_handle;
static ft_id_map adopted_counts;
static uint32_t defined_count;

FT_RARE static int32_t translate(MPI_Group group, int rank)
{
    int world_rank = MPI_UNDEFINED;
    ft_mpi.Group_translate_ranks(group, 1, &rank, ft_world->peers, &world_rank);
    return world_rank >= 0 ? world_rank : FT_TRACE_NO_PEER;
}

/* A rank at a time, as Open MPI takes time in proportion to the job's size for each. */
int32_t ft_communicator_translate(ft_communicator *communicator, int rank)
{
    int *known = &communicator->world_ranks[rank];
    if (*known == 0) {
        *known = translate(communicator->peers, rank) + 2;
    }
    return *known - 2;
}

void ft_list_members(ft_handle group, ft_world_ranks *members)
{
    MPI_Group handle = (MPI_Group)group; /* NOLINT(performance-no-int-to-ptr): it was a pointer */
    int count = 0;
    members->count = 0;
    if (ft_mpi.Group_size(handle, &count) != MPI_SUCCESS ||
        ft_array_reserve(members, (size_t)count) != 0) {
        return;
    }
    for (int rank = 0; rank < count; rank++) {
        members->items[members->count++] = translate(handle, rank);
    }
}

/* Sums up a group's first members, in order. */
static uint64_t hash_members(MPI_Group group, int count)
{
    uint64_t hash = 0;
    for (int rank = 0; rank < count; rank++) {
        hash = ft_hash_combine(hash, (uint64_t)translate(group, rank));
    }
    return hash;
}

/* Fills in all but the id. The key stands for the members only: for all, or each group's first. */
static bool inspect(ft_communicator *communicator, MPI_Comm comm, bool by_all_members)
{
    int rank = 0;
    int size = 0;
    int is_inter = 0;
    MPI_Group local;
    if (ft_mpi.Comm_rank(comm, &rank) != MPI_SUCCESS ||
        ft_mpi.Comm_size(comm, &size) != MPI_SUCCESS ||
        ft_mpi.Comm_test_inter(comm, &is_inter) != MPI_SUCCESS ||
        ft_mpi.Comm_group(comm, &local) != MPI_SUCCESS) {
        return false;
    }
    ft_trace_communicator *definition = &communicator->definition;
    definition->rank = (uint32_t)rank;
    definition->size = (uint32_t)size;
    definition->key = hash_members(local, by_all_members ? size : 1);
    communicator->peers = local;
    communicator->peer_count = size;
    if (!is_inter) {
        return true;
    }
    ft_mpi.Group_free(&local);
    if (ft_mpi.Comm_remote_group(comm, &communicator->peers) != MPI_SUCCESS ||
        ft_mpi.Group_size(communicator->peers, &communicator->peer_count) != MPI_SUCCESS) {
        return false;
    }
    uint64_t remote =
        hash_members(communicator->peers, by_all_members ? communicator->peer_count : 1);
    definition->remote_size = (uint32_t)communicator->peer_count;
    definition->side = definition->key > remote;
    definition->key += remote;
    return true;
}

static ft_communicator *create(ft_handle model, bool by_all_members)
{
    ft_communicator *communicator = calloc(1, sizeof *communicator);
    if (communicator == NULL || !inspect(communicator, ft_mpi_comm(model), by_all_members)) {
        free(communicator);
        return NULL;
    }
    communicator->reference_count = 1;
    communicator->world_ranks = calloc((size_t)communicator->peer_count, sizeof(int));
    if (communicator->world_ranks == NULL) {
        ft_communicator_release(communicator);
        return NULL;
    }
    return communicator;
}

static ft_communicator *define(ft_communicator *communicator, ft_handle handle, uint64_t origin)
{
    /* The handle may be that of one that was freed unseen. */
    ft_communicator_release(ft_communicator_take(handle));
    if (ft_id_map_put(&by_handle, handle, (uintptr_t)communicator) != 0) {
        ft_communicator_release(communicator);
        return NULL;
    }
    communicator->definition.id = ++defined_count;
    communicator->definition.key = ft_hash_combine(origin, communicator->definition.key);
    if (!ft_stretches_are_over()) {
        ft_output_write(&(ft_trace_record){.kind = FT_RECORD_COMMUNICATOR,
                                           .communicator = communicator->definition});
    }
    return communicator;
}

bool ft_communicators_start(MPI_Group group)
{
    int rank = 0;
    int size = 0;
    ft_communicator *world = ft_mpi.Group_rank(group, &rank) == MPI_SUCCESS &&
                                     ft_mpi.Group_size(group, &size) == MPI_SUCCESS
                                 ? malloc(sizeof *world)
                                 : NULL;
    if (world == NULL) {
        return false;
    }
    *world = (ft_communicator){.definition = {.rank = (uint32_t)rank, .size = (uint32_t)size},
                               .reference_count = 1,
                               .peer_count = size,
                               .peers = group};
    ft_lock();
    ft_world = define(world, ft_mpi.world, 0);
    ft_unlock();
    return ft_world != NULL;
}

ft_communicator *ft_communicator_find(ft_handle handle)
{
    const uint64_t *address = ft_id_map_find(&by_handle, handle);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the map holds pointers as numbers */
    return address != NULL ? (ft_communicator *)(uintptr_t)*address : NULL;
}

FT_RARE ft_communicator *ft_communicator_adopt(ft_handle comm, int tag)
{
    ft_communicator *communicator = comm != ft_mpi.null_comm ? create(comm, true) : NULL;
    if (communicator == NULL) {
        return NULL;
    }
    uint64_t name = ft_hash_combine(communicator->definition.key, (uint64_t)tag);
    const uint64_t *earlier = ft_id_map_find(&adopted_counts, name);
    uint64_t count = earlier != NULL ? *earlier + 1 : 1;
    if (ft_id_map_put(&adopted_counts, name, count) != 0) {
        ft_communicator_release(communicator);
        return NULL;
    }
    return define(communicator, comm, ft_hash_combine(name, count));
}

void ft_communicator_derive(ft_communicator *parent, ft_handle handle, ft_handle model)
{
    uint64_t origin = ft_hash_combine(parent->definition.key, ++parent->child_count);
    ft_communicator *child = handle != ft_mpi.null_comm ? create(model, false) : NULL;
    if (child != NULL) {
        define(child, handle, origin);
    }
}

ft_communicator *ft_communicator_take(ft_handle handle)
{
    ft_communicator *communicator = handle != ft_mpi.world ? ft_communicator_find(handle) : NULL;
    if (communicator != NULL) {
        ft_id_map_remove(&by_handle, handle);
    }
    return communicator;
}

FT_RARE void ft_communicator_release(ft_communicator *communicator)
{
    if (communicator != NULL && --communicator->reference_count == 0) {
        ft_mpi.Group_free(&communicator->peers);
        free(communicator->world_ranks);
        free(communicator->neighbors);
        ft_array_free(&communicator->origins);
        ft_array_free(&communicator->targets);
        free(communicator);
    }
}

/* Has room after the ranks for their weights, which MPI gives whether or not they are wanted. */
static ft_neighbors *allocate_neighbors(int source_count, int target_count)
{
    size_t count = (size_t)source_count + (size_t)target_count;
    ft_neighbors *neighbors = calloc(1, sizeof *neighbors + (2 * count + 1) * sizeof(int));
    if (neighbors != NULL) {
        neighbors->source_count = source_count;
        neighbors->target_count = target_count;
    }
    return neighbors;
}

static ft_neighbors *find_grid_neighbors(MPI_Comm comm)
{
    int dimensions = 0;
    ft_mpi.Cartdim_get(comm, &dimensions);
    ft_neighbors *neighbors = allocate_neighbors(2 * dimensions, 2 * dimensions);
    for (int i = 0; neighbors != NULL && i < 2 * dimensions; i++) {
        int *pair = &neighbors->ranks[2 * i];
        ft_mpi.Cart_shift(comm, i % dimensions, 1, &pair[0], &pair[1]);
    }
    return neighbors;
}

static ft_neighbors *find_graph_neighbors(MPI_Comm comm, int rank)
{
    int count = 0;
    ft_mpi.Graph_neighbors_count(comm, rank, &count);
    ft_neighbors *neighbors = allocate_neighbors(count, count);
    if (neighbors != NULL) {
        ft_mpi.Graph_neighbors(comm, rank, count, neighbors->ranks);
        memcpy(neighbors->ranks + count, neighbors->ranks, (size_t)count * sizeof(int));
    }
    return neighbors;
}

static ft_neighbors *find_distributed_neighbors(MPI_Comm comm)
{
    int source_count = 0;
    int target_count = 0;
    int weighted = 0;
    ft_mpi.Dist_graph_neighbors_count(comm, &source_count, &target_count, &weighted);
    ft_neighbors *neighbors = allocate_neighbors(source_count, target_count);
    if (neighbors != NULL) {
        int *weights = neighbors->ranks + source_count + target_count;
        ft_mpi.Dist_graph_neighbors(comm, source_count, neighbors->ranks, weights, target_count,
                                    neighbors->ranks + source_count, weights + source_count);
    }
    return neighbors;
}

const ft_neighbors *ft_communicator_neighbors(ft_communicator *communicator, ft_handle comm)
{
    int topology = MPI_UNDEFINED;
    if (communicator->neighbors == NULL) {
        ft_mpi.Topo_test(ft_mpi_comm(comm), &topology);
    }
    if (topology == MPI_CART) {
        communicator->neighbors = find_grid_neighbors(ft_mpi_comm(comm));
    } else if (topology == MPI_GRAPH) {
        communicator->neighbors =
            find_graph_neighbors(ft_mpi_comm(comm), (int)communicator->definition.rank);
    } else if (topology == MPI_DIST_GRAPH) {
        communicator->neighbors = find_distributed_neighbors(ft_mpi_comm(comm));
    }
    return communicator->neighbors;
}

#include "runtime/mpi/reduce.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#include "common/hash.h"
#include "runtime/mpi/errors.h"

typedef union {
    double real;
    int64_t whole;
} number;

static const number IDENTITIES[] = {
    [FRAGTUNE_SUM_DOUBLE] = {.real = 0},         [FRAGTUNE_MIN_DOUBLE] = {.real = INFINITY},
    [FRAGTUNE_MAX_DOUBLE] = {.real = -INFINITY}, [FRAGTUNE_SUM_INT64] = {.whole = 0},
    [FRAGTUNE_MIN_INT64] = {.whole = INT64_MAX}, [FRAGTUNE_MAX_INT64] = {.whole = INT64_MIN},
};

static MPI_Datatype type_of(const ft_reduction *reduction)
{
    return reduction->operation < FRAGTUNE_SUM_INT64 ? MPI_DOUBLE : MPI_INT64_T;
}

static MPI_Op operation_of(const ft_reduction *reduction)
{
    const MPI_Op operations[] = {MPI_SUM, MPI_MIN, MPI_MAX};
    return operations[(reduction->operation - FRAGTUNE_SUM_DOUBLE) % FT_COUNT_OF(operations)];
}

static ft_reduction *find(const fragtune_runtime *runtime, const char *name)
{
    for (size_t i = 0; i < runtime->reductions.count; i++) {
        if (strcmp(runtime->reductions.items[i].name, name) == 0) {
            return &runtime->reductions.items[i];
        }
    }
    return NULL;
}

static int open_reduction(fragtune_runtime *runtime, const char *name, ft_reduction reduction)
{
    const char *misuse =
        reduction.operation < FRAGTUNE_SUM_DOUBLE || reduction.operation > FRAGTUNE_MAX_INT64
            ? "the operation is no fragtune_operation"
        : !reduction.result || reduction.count == 0 || reduction.count > INT_MAX
            ? "it needs a result of 1 to 2^31 - 1 values"
        : find(runtime, name) ? "it is open already"
                              : NULL;
    if (misuse) {
        return ft_abort_phase(runtime, FT_FAILURE_USAGE, "fragtune_reduce of %s: %s", name, misuse);
    }
    memcpy(reduction.name, name, strlen(name) + 1);
    reduction.partial = ft_buffer_create(reduction.count * sizeof(number));
    if (!reduction.partial || ft_array_push(&runtime->reductions, reduction) != 0) {
        ft_buffer_release(reduction.partial);
        return ft_abort_for_memory(runtime, "fragtune_reduce");
    }
    for (size_t i = 0; i < reduction.count; i++) {
        ((number *)reduction.partial->bytes)[i] = IDENTITIES[reduction.operation];
    }
    runtime->has_unfinished_work = true;
    return FRAGTUNE_OK;
}

int fragtune_reduce(fragtune_runtime *runtime, const char *name, fragtune_operation operation,
                    void *result, size_t count)
{
    int status = ft_enter(runtime, __func__, FT_PROGRAM_ONLY);
    if (status != FRAGTUNE_OK) {
        return status;
    }
    status = ft_check_name(runtime, __func__, "reduction", name);
    ft_reduction reduction = {.operation = operation, .count = count, .result = result};
    return ft_leave(runtime, status ? status : open_reduction(runtime, name, reduction));
}

static int contribute(fragtune_runtime *runtime, const char *name, const void *values)
{
    const ft_reduction *reduction = find(runtime, name);
    if (!reduction || !values) {
        return ft_abort_phase(runtime, FT_FAILURE_USAGE, "fragtune_contribute to %s: %s", name,
                              values
                                  ? "no fragtune_reduce has opened it on this rank, in this phase"
                                  : "the values are NULL");
    }
    int code = PMPI_Reduce_local(values, reduction->partial->bytes, (int)reduction->count,
                                 type_of(reduction), operation_of(reduction));
    return ft_mpi_check(code, "MPI_Reduce_local", ft_last_error()) == 0
               ? FRAGTUNE_OK
               : ft_abort_with_last_error(runtime, FT_FAILURE_USAGE);
}

int fragtune_contribute(fragtune_runtime *runtime, const char *name, const void *values)
{
    int status = ft_enter(runtime, __func__, FT_KERNELS_TOO);
    if (status != FRAGTUNE_OK) {
        return status;
    }
    status = ft_check_name(runtime, __func__, "reduction", name);
    return ft_leave(runtime, status ? status : contribute(runtime, name, values));
}

uint64_t ft_reductions_digest(const fragtune_runtime *runtime)
{
    uint64_t digest = 0;
    for (size_t i = 0; i < runtime->reductions.count; i++) {
        const ft_reduction *reduction = &runtime->reductions.items[i];
        digest = ft_hash_combine(ft_hash_combine(digest, ft_name_id(reduction->name)),
                                 reduction->count << 3 | reduction->operation);
    }
    return digest;
}

int ft_reductions_close(fragtune_runtime *runtime, int status)
{
    for (size_t i = 0; i < runtime->reductions.count; i++) {
        const ft_reduction *reduction = &runtime->reductions.items[i];
        if (status == FRAGTUNE_OK) {
            MPI_Request request = MPI_REQUEST_NULL;
            int code = PMPI_Iallreduce(reduction->partial->bytes, reduction->result,
                                       (int)reduction->count, type_of(reduction),
                                       operation_of(reduction), runtime->ranks.comm, &request);
            status = ft_await(&runtime->ranks, code, &request, NULL, ft_last_error()) == 0
                         ? FRAGTUNE_OK
                         : FRAGTUNE_ERROR_MPI;
        }
        ft_buffer_release(reduction->partial);
    }
    ft_array_free(&runtime->reductions);
    return status;
}

int fragtune_lower_bound(fragtune_runtime *runtime, double cost)
{
    int status = ft_enter(runtime, __func__, FT_KERNELS_TOO);
    if (status != FRAGTUNE_OK) {
        return status;
    }
    if (isnan(cost)) {
        status =
            ft_abort_phase(runtime, FT_FAILURE_USAGE, "%s: the cost is not a number", __func__);
    } else {
        ft_core_lower_bound(runtime->core, runtime->now_ns, cost);
    }
    return ft_leave(runtime, status);
}

double fragtune_bound(fragtune_runtime *runtime)
{
    if (ft_enter(runtime, __func__, FT_KERNELS_TOO) != FRAGTUNE_OK) {
        return INFINITY;
    }
    double bound = ft_core_bound(runtime->core);
    ft_leave(runtime, FRAGTUNE_OK);
    return bound;
}

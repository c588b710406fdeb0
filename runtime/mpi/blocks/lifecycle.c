/* Makes and destroys a set. Each step of the making either works on all ranks or fails on all. */
#include <string.h>
#include <sys/utsname.h>

#include "common/hash.h"
#include "runtime/core/pacing.h"
#include "runtime/mpi/blocks/directory.h"
#include "runtime/mpi/blocks/record.h"

static const char *find_misuse(const char *name, const fragtune_block_type *type,
                               fragtune_blocks **blocks)
{
    if (!blocks) {
        return "the last argument is NULL";
    }
    if (!name || !*name || strnlen(name, FT_NAME_CAPACITY) == FT_NAME_CAPACITY) {
        return "the set needs a name of 1 to 239 bytes";
    }
    if (!type || !type->size || !type->pack || !type->unpack) {
        return "the type needs size, pack and unpack";
    }
    return ft_is_zeroed(type->reserved, FT_COUNT_OF(type->reserved)) ? NULL : FT_RESERVED_ADVICE;
}

/* Frees all but the communicator. Accepts NULL. */
static void free_set(fragtune_blocks *set)
{
    if (!set) {
        return;
    }
    for (size_t i = 0; i < set->table.blocks.count; i++) {
        if (set->table.blocks.items[i].data) {
            ft_set_destroy_data(set, ft_blocks_take(&set->table, &set->table.blocks.items[i]));
        }
    }
    ft_blocks_free(&set->table);
    ft_directory_free(&set->directory);
    ft_array_free(&set->visits);
    ft_array_free(&set->deliveries);
    ft_post_free(&set->outbox);
    ft_post_free(&set->inbox);
    ft_reviewer_free(&set->reviewer);
    ft_round_close(set);
    ft_drop_bytes(&set->failure_details);
    ft_drop_bytes(&set->shared_details);
    ft_block_totals_release(set->totals);
    free(set);
}

static fragtune_blocks *allocate_set(fragtune_runtime *runtime, const ft_ranks *ranks,
                                     const char *name, const fragtune_block_type *type)
{
    fragtune_blocks *set = malloc(sizeof *set);
    if (!set) {
        return NULL;
    }
    *set = (fragtune_blocks){.number = runtime->block_totals->set_count,
                             .type = *type,
                             .settings = runtime->settings,
                             .totals = runtime->block_totals,
                             .collector = runtime->collector,
                             .ranks = *ranks,
                             .unit_type = MPI_DATATYPE_NULL,

                             .call = FT_BLOCK_CALL_CREATE,
                             .directory.knows_all = true};
    set->totals->references++;
    memcpy(set->name, name, strlen(name));
    if (ft_round_open(set, NULL) != 0 ||
        (ranks->rank == 0 &&
         ft_reviewer_create(&set->reviewer, ranks->count, runtime->link.latency_s,
                            runtime->link.bandwidth_bytes_per_s) != 0)) {
        free_set(set);
        return NULL;
    }
    return set;
}

/* On the coordinator: numbers the hosts in the order of their first ranks. */
static void number_hosts(fragtune_blocks *set, const ft_post *hosts)
{
    FT_KEYED(int) numbers = {0};
    for (int rank = 0; rank < set->ranks.count && !set->failure; rank++) {
        const ft_post_parcel *parcel =
            &hosts->items[*ft_id_map_find(&hosts->by_key, (uint64_t)rank)];
        const uint64_t *host = ft_post_read(parcel, &(size_t){0}, sizeof *host);
        const int *number = ft_keyed_at(&numbers, *host, 0);
        if (!number) {
            ft_set_fail_memory(set, "the list of hosts");
        }
        set->reviewer.ranks[rank].host = number ? (uint32_t)(number - numbers.items) : 0;
    }
    set->reviewer.host_count = (uint32_t)numbers.count;
    ft_keyed_free(&numbers);
}

/* Tells the coordinator the hosts, and finds whether the names agree. */
static int introduce_ranks(fragtune_blocks *set)
{
    struct utsname system;
    uint64_t host =
        uname(&system) == 0 ? ft_hash_bytes(system.nodename, strlen(system.nodename)) : 0;
    ft_post out = {0};
    ft_post in = {0};
    if (ft_post_put(&out, 0, &host, sizeof host) != 0) {
        ft_set_fail_memory(set, "its start");
    }
    double name = ft_name_id(set->name);
    ft_vote vote = {.values = {name, -name}};
    int status = ft_round(set, &out, &in, 0, &vote);

    if (status == FRAGTUNE_OK && set->ranks.rank == 0) {
        if (vote.values[0] != -vote.values[1]) {
            ft_set_fail(set, FRAGTUNE_ERROR_MISMATCH,
                        "other ranks gave fragtune_blocks_create another name");
        }
        number_hosts(set, &in);
    }
    ft_post_free(&out);
    ft_post_free(&in);
    return status == FRAGTUNE_OK ? ft_round_agree(set) : status;
}

static int make_set(fragtune_runtime *runtime, const ft_ranks *ranks, const char *name,
                    const fragtune_block_type *type, fragtune_blocks **blocks)
{
    const char *misuse = find_misuse(name, type, blocks);
    fragtune_blocks *set = misuse ? NULL : allocate_set(runtime, ranks, name, type);
    int status = set ? FRAGTUNE_OK
                     : ft_report(misuse ? FRAGTUNE_ERROR_USAGE : FRAGTUNE_ERROR_MEMORY,
                                 "fragtune_blocks_create on rank %d: %s", ranks->rank,
                                 misuse ? misuse : "out of memory");
    status = ft_ranks_agree(ranks, status, ft_last_error());
    if (status != FRAGTUNE_OK) {
        ft_print_failure(ranks, status);
    } else if (set && (status = introduce_ranks(set)) == FRAGTUNE_OK) {
        *blocks = set;
        return status;
    }
    free_set(set);
    return status;
}

int fragtune_blocks_create(fragtune_runtime *runtime, const char *name,
                           const fragtune_block_type *type, fragtune_blocks **blocks)
{
    if (blocks) {
        *blocks = NULL;
    }
    int status = ft_enter(runtime, __func__, FT_PROGRAM_ONLY);
    if (status != FRAGTUNE_OK) {
        return status;
    }
    int64_t start_ns = ft_clock_ns();
    ft_ranks ranks;
    if (ft_ranks_join(&ranks, runtime->ranks.comm, ft_last_error()) != 0) {
        return ft_leave(runtime, FRAGTUNE_ERROR_MPI);
    }
    /* With a processor of its own, a rank waits as the program's MPI calls do: a nap would delay
     * every step. */
    ranks.spin_ns = runtime->ranks.spin_ns == FT_CROWDED_SPIN_NS ? FT_CROWDED_SPIN_NS : INT64_MAX;
    status = make_set(runtime, &ranks, name, type, blocks);
    if (status == FRAGTUNE_OK && blocks && *blocks) {
        runtime->block_totals->set_count++;
        (*blocks)->call_start_ns = start_ns;
        (*blocks)->step.start_ns = ft_clock_ns();

        ft_record_call(*blocks, FT_BLOCK_CALL_CREATE);
    } else {
        PMPI_Comm_free(&ranks.comm);
    }
    return ft_leave(runtime, status);
}

/* A rank that leaves early fails the others' calls until they follow it. */
static int wait_for_all_to_leave(fragtune_blocks *set)
{
    int status = FRAGTUNE_OK;
    ft_error first_failure;
    for (ft_vote vote = {0}; vote.calls != 1U << FT_BLOCK_CALL_DESTROY && !set->is_broken;) {
        vote = (ft_vote){0};
        int result = ft_round(set, NULL, NULL, 0, &vote);
        if (status == FRAGTUNE_OK) {
            status = result;
            first_failure = *ft_last_error();
        }
    }
    if (status != FRAGTUNE_OK) {
        *ft_last_error() = first_failure;
    }
    return status;
}

int fragtune_blocks_destroy(fragtune_blocks *blocks)
{
    if (!blocks) {
        return FRAGTUNE_OK;
    }
    if (!ft_mpi_is_running()) {
        return ft_report(FRAGTUNE_ERROR_USAGE, "call fragtune_blocks_destroy before MPI_Finalize");
    }
    int status = ft_call_begin(blocks, FT_BLOCK_CALL_DESTROY, __builtin_return_address(0));
    if (status == FRAGTUNE_ERROR_USAGE) {
        return status;
    }
    if (status == FRAGTUNE_OK) {
        status = ft_call_end(blocks, wait_for_all_to_leave(blocks));
    }
    MPI_Comm comm = blocks->ranks.comm;
    free_set(blocks);
    return ft_mpi_check(PMPI_Comm_free(&comm), "MPI_Comm_free", ft_last_error()) == 0
               ? status
               : FRAGTUNE_ERROR_MPI;
}

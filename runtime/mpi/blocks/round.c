#include "runtime/mpi/blocks/round.h"

#include "runtime/core/pacing.h"
#include "runtime/mpi/blocks/record.h"

int ft_round_open(fragtune_blocks *set, ft_error *error)
{
    int code = PMPI_Type_contiguous(sizeof(ft_post_unit), MPI_BYTE, &set->unit_type);
    return ft_mpi_check(code == MPI_SUCCESS ? PMPI_Type_commit(&set->unit_type) : code,
                        "MPI_Type_contiguous", error);
}

void ft_round_close(fragtune_blocks *set)
{
    if (set->unit_type != MPI_DATATYPE_NULL) {
        PMPI_Type_free(&set->unit_type);
    }
    ft_array_free(&set->requests);
}

static int report_breakdown(fragtune_blocks *set)
{
    set->is_broken = true;
    ft_error_prefix(ft_last_error(), "%s, on rank %d", set->name, set->ranks.rank);
    ft_print_failure(&set->ranks, FRAGTUNE_ERROR_MPI);
    return FRAGTUNE_ERROR_MPI;
}

/* No rank may return, and perhaps abort the job, before the line is out. */
static int announce(fragtune_blocks *set, int status)
{
    int nothing = 0;
    ft_print_failure(&set->ranks, status);
    return ft_ranks_minimum(&set->ranks, &nothing, ft_last_error()) == 0 ? status
                                                                         : report_breakdown(set);
}

static int share_failure(fragtune_blocks *set)
{
    ft_drop_bytes(&set->shared_details);
    int own = set->failure;
    set->failure = FRAGTUNE_OK;
    *ft_last_error() = set->failure_message;
    set->shared_details = set->failure_details;
    set->failure_details = (fragtune_bytes){0};
    int status = ft_ranks_agree(&set->ranks, own, ft_last_error());
    bool is_broken = status == FRAGTUNE_ERROR_MPI ||
                     ft_ranks_share_first(&set->ranks, &set->shared_details, ft_last_error()) != 0;
    return is_broken ? report_breakdown(set) : announce(set, status);
}

static int report_mismatch(fragtune_blocks *set, uint32_t calls)
{
    ft_error_set(ft_last_error(),
                 "%s: some ranks called %s while others called %s; all must make the same "
                 "collective calls in the same order",
                 set->name, ft_block_call_name((uint32_t)__builtin_ctz(calls)),
                 ft_block_call_name((uint32_t)__builtin_ctz(calls & (calls - 1))));
    return announce(set, FRAGTUNE_ERROR_MISMATCH);
}

typedef struct {
    fragtune_blocks *set;
    ft_post *in;
    uint32_t kind;
    int tag;
    size_t send_count; /* the first of the set's requests; receives follow */
    ft_ballot tally;
} round_state;

static int send_parcels(round_state *round, ft_post *out)
{
    fragtune_blocks *set = round->set;
    if (ft_array_reserve(&set->requests, out->count) != 0 ||
        ft_post_pass(out, round->in, set->ranks.rank) != 0) {
        ft_set_fail_memory(set, "its messages");
        return MPI_SUCCESS;
    }
    int code = MPI_SUCCESS;
    for (size_t i = 0; i < out->count && code == MPI_SUCCESS; i++) {
        const ft_post_parcel *parcel = &out->items[i];
        if (parcel->units.count > 0 && parcel->rank != set->ranks.rank) {
            ft_record_parcel(set, FT_EVENT_SEND, round->kind, parcel->rank, parcel->units.count);
            code = PMPI_Issend(parcel->units.items, (int)parcel->units.count, set->unit_type,
                               parcel->rank, round->tag, set->ranks.comm,
                               &set->requests.items[set->requests.count++]);
        }
    }
    round->send_count = set->requests.count;
    return code;
}

static int receive_parcel(round_state *round, MPI_Message *message, const MPI_Status *status)
{
    fragtune_blocks *set = round->set;
    int units = 0;
    int code = PMPI_Get_count(status, set->unit_type, &units);
    if (code != MPI_SUCCESS) {
        return code;
    }
    void *room =
        ft_array_reserve(&set->requests, set->requests.count + 1) == 0
            ? ft_post_add(round->in, status->MPI_SOURCE, (size_t)units * sizeof(ft_post_unit))
            : NULL;
    if (room) {
        return PMPI_Imrecv(room, units, set->unit_type, message,
                           &set->requests.items[set->requests.count++]);
    }
    /* The sender waits until it is taken. Taking it into no room fails, which is no news. */
    ft_post_unit nowhere;
    PMPI_Mrecv(&nowhere, 0, set->unit_type, message, MPI_STATUS_IGNORE);
    ft_set_fail_memory(set, "what another rank sent");
    return MPI_SUCCESS;
}

static int test_requests(const round_state *round, size_t first, size_t end, int *done)
{
    *done = 1;
    int code = MPI_SUCCESS;
    for (size_t i = first; i < end && *done && code == MPI_SUCCESS; i++) {
        code = PMPI_Test(&round->set->requests.items[i], done, MPI_STATUS_IGNORE);
    }
    return code;
}

static int poll_once(round_state *round, int *done)
{
    fragtune_blocks *set = round->set;
    int code = MPI_SUCCESS;
    for (int found = 1; found && code == MPI_SUCCESS;) {
        MPI_Message message;
        MPI_Status status;
        code = PMPI_Improbe(MPI_ANY_SOURCE, round->tag, set->ranks.comm, &found, &message, &status);
        code = code == MPI_SUCCESS && found ? receive_parcel(round, &message, &status) : code;
    }
    if (code == MPI_SUCCESS && round->tally.stage == 0) {
        code = test_requests(round, 0, round->send_count, done);
        if (code != MPI_SUCCESS || !*done) {
            return code;
        }
        round->tally.sum.failures = set->failure ? set->ranks.count - set->ranks.rank : 0;
    }
    code = code == MPI_SUCCESS ? ft_ballot_poll(&round->tally, done) : code;
    return code == MPI_SUCCESS && *done
               ? test_requests(round, round->send_count, set->requests.count, done)
               : code;
}

static int run_round(round_state *round, ft_post *out)
{
    enum {
        POLLS_PER_NAP = 4
    };
    int code = out ? send_parcels(round, out) : MPI_SUCCESS;
    int64_t start_ns = 0;
    int done = 0;
    for (unsigned polls = 1; code == MPI_SUCCESS && !done; polls++) {
        code = poll_once(round, &done);
        if (!done && polls % POLLS_PER_NAP == 0 && round->set->ranks.spin_ns != INT64_MAX) {
            int64_t now_ns = ft_clock_ns();
            start_ns = start_ns > 0 ? start_ns : now_ns;
            ft_sleep_until_ns(now_ns + ft_nap_ns((now_ns - start_ns) / FT_NAP_DIVISOR));
        }
    }
    return code;
}

int ft_round(fragtune_blocks *set, ft_post *out, ft_post *in, uint32_t kind, ft_vote *vote)
{
    /* Parcels come unasked only from a rank that is in another call. */
    ft_post unwanted = {0};
    /* A rank can be one round ahead of another, and no more. */
    round_state round = {.set = set,
                         .in = in ? in : &unwanted,
                         .kind = kind,
                         .tag = (int)(++set->rounds % 2),
                         .tally = {.ranks = &set->ranks, .sum = *vote}};
    round.tally.sum.calls = 1U << set->call;
    set->requests.count = 0;
    int code = run_round(&round, out);
    *vote = round.tally.sum;
    if (ft_mpi_check(code, "an exchange between the ranks", ft_last_error()) != 0) {
        return report_breakdown(set);
    }
    for (size_t i = 0; in && i < in->count; i++) {
        if (in->items[i].units.count > 0 && in->items[i].rank != set->ranks.rank) {
            ft_record_parcel(set, FT_EVENT_RECEIVE, kind, in->items[i].rank,
                             in->items[i].units.count);
        }
    }
    ft_post_free(&unwanted);
    if (out) {
        ft_post_clear(out);
    }
    if (vote->failures > 0) {
        return share_failure(set);
    }
    return vote->calls == 1U << set->call ? FRAGTUNE_OK : report_mismatch(set, vote->calls);
}

int ft_round_agree(fragtune_blocks *set)
{
    return ft_round(set, NULL, NULL, 0, &(ft_vote){0});
}

int ft_round_broadcast(fragtune_blocks *set, void *bytes, size_t size_bytes)
{
    return ft_ranks_broadcast(&set->ranks, 0, bytes, size_bytes, ft_last_error()) == 0
               ? FRAGTUNE_OK
               : report_breakdown(set);
}

int ft_call_begin(fragtune_blocks *set, ft_block_call call, const void *site)
{
    const char *name = ft_block_call_name(call);
    int status = ft_set_check(set, name, FT_IN_PROGRAM);
    if (status != FRAGTUNE_OK) {
        return status;
    }
    if (set->is_broken) {
        return ft_report(FRAGTUNE_ERROR_MPI, "%s: MPI has failed, so %s can only be destroyed",
                         name, set->name);
    }
    ft_forget_kernel_failure();
    ft_drop_bytes(&set->shared_details);
    set->call = call;
    set->call_site = site;
    set->call_start_ns = ft_clock_ns();
    return FRAGTUNE_OK;
}

int ft_call_end(fragtune_blocks *set, int status)
{
    if (status != FRAGTUNE_OK && !set->is_broken) {
        ft_post_clear(&set->outbox);
        ft_post_clear(&set->inbox);
        set->message_count = 0;
        set->has_strays = false;
    }
    ft_record_call(set, set->call);
    return status;
}

const void *fragtune_blocks_failure_details(const fragtune_blocks *blocks, size_t *size)
{
    if (size) {
        *size = blocks ? blocks->shared_details.size : 0;
    }
    return blocks ? blocks->shared_details.data : NULL;
}

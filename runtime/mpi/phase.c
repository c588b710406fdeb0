#include "runtime/mpi/phase.h"

#include "runtime/core/pacing.h"
#include "runtime/mpi/advice.h"
#include "runtime/mpi/errors.h"
#include "runtime/mpi/reduce.h"
#include "runtime/mpi/thread_pool.h"

/* Other ranks need this one's last messages to end their waits, and the program may now compute for
 * hours without a call of MPI to move them on. Nothing is received meanwhile: it would belong to
 * the next phase, and an answer to it might not be taken until this rank has returned. */
static void finish_sending(fragtune_runtime *runtime)
{
    int64_t start_ns = runtime->now_ns;
    while (!ft_transport_finish_sends(runtime->transport)) {
        int64_t waited_ns = ft_read_clock(runtime) - start_ns;
        if (waited_ns > runtime->ranks.spin_ns) {
            ft_sleep_until_ns(runtime->now_ns + ft_nap_ns(waited_ns));
        }
    }
}

static int report_breakdown(const fragtune_runtime *runtime)
{
    return ft_report(FRAGTUNE_ERROR_MPI, "rank %d lost touch with the others: %s",
                     runtime->ranks.rank, ft_transport_breakdown(runtime->transport)->message);
}

/* Returns the status that all ranks share, unless the transport breaks down. */
static int run_phase(fragtune_runtime *runtime, uint32_t map_group, uint64_t digest)
{
    if (ft_transport_breakdown(runtime->transport)) {
        return report_breakdown(runtime);
    }
    ft_drop_bytes(&runtime->failure_details);
    int64_t start_ns = ft_read_clock(runtime);
    runtime->pool.waiting = true;
    runtime->pool.received_ns = start_ns;
    ft_core_wait(runtime->core, start_ns, map_group, digest);

    ft_thread_pool_run_phase(runtime);
    runtime->left_data_names = ft_core_get_counters(runtime->core)->data_entries;
    finish_sending(runtime);
    runtime->pool.waiting = false;
    runtime->has_unfinished_work = false;
    runtime->waited_ns += runtime->now_ns - start_ns;
    runtime->phase_count++;

    if (ft_transport_breakdown(runtime->transport)) {
        return report_breakdown(runtime);
    }
    const ft_outcome *outcome = &runtime->pool.outcome;
    if (outcome->failure == FT_FAILURE_NONE) {
        return FRAGTUNE_OK;
    }
    ft_transport_refill(runtime->transport);
    return ft_report(ft_status_of(outcome->failure), "%s", outcome->text);
}

/* fragtune_finalize takes part in a phase by failing it. So after every failed phase the ranks
 * check whether all of them are finalizing. Returns a status. */
static int agree_on_finalizing(fragtune_runtime *runtime, int *all_finalize)
{
    bool failed =
        ft_ranks_minimum(&runtime->ranks, all_finalize, ft_last_error()) != 0 ||
        (!*all_finalize &&
         ft_ranks_share_first(&runtime->ranks, &runtime->failure_details, ft_last_error()) != 0);
    return failed ? FRAGTUNE_ERROR_MPI : FRAGTUNE_OK;
}

int ft_phase_wait(fragtune_runtime *runtime, uint32_t map_group, uint64_t digest)
{
    /* Not at the start: a program that only uses blocks needs no threads. */
    if (runtime->phase_count == 0) {
        ft_advise_on_threads(runtime);
    }
    int status = ft_reductions_close(
        runtime, run_phase(runtime, map_group, digest ^ ft_reductions_digest(runtime)));
    if (status == FRAGTUNE_OK) {
        return status;
    }
    /* Print before the collective below, as the first rank to return may abort the job. */
    ft_print_failure(&runtime->ranks, status);
    int all_finalize = 0;
    if (status != FRAGTUNE_ERROR_MPI &&
        agree_on_finalizing(runtime, &all_finalize) != FRAGTUNE_OK) {
        return FRAGTUNE_ERROR_MPI;
    }
    return status;
}

int ft_phase_finalize(fragtune_runtime *runtime)
{
    int status = FRAGTUNE_OK;
    ft_reductions_close(runtime, FRAGTUNE_ERROR_USAGE);
    for (;;) {
        ft_core_fail(runtime->core, FT_FAILURE_MISMATCH,
                     "it called fragtune_finalize while other ranks wait or map");
        ft_error before = *ft_last_error();
        int all_finalize = 1;
        if (run_phase(runtime, 0, 0) == FRAGTUNE_ERROR_MPI ||
            agree_on_finalizing(runtime, &all_finalize) != FRAGTUNE_OK) {
            return FRAGTUNE_ERROR_MPI;
        }
        if (all_finalize) {
            *ft_last_error() = before;
            return status;
        }
        status = FRAGTUNE_ERROR_MISMATCH;
        ft_print_failure(&runtime->ranks, status);
    }
}

int fragtune_wait(fragtune_runtime *runtime)
{
    int status = ft_enter(runtime, __func__, FT_PROGRAM_ONLY);
    return status ? status : ft_leave(runtime, ft_phase_wait(runtime, 0, 0));
}

int fragtune_fail_phase(fragtune_runtime *runtime, const char *message)
{
    int status = ft_enter(runtime, __func__, FT_KERNELS_TOO);
    if (status != FRAGTUNE_OK) {
        return status;
    }
    return ft_leave(runtime,
                    ft_abort_phase(runtime, FT_FAILURE_USAGE, "%s", message ? message : ""));
}

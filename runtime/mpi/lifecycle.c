/* Starts and stops a runtime. Each step of the start either works on all ranks or fails on all. */
#include "runtime/mpi/advice.h"
#include "runtime/mpi/driver.h"
#include "runtime/mpi/errors.h"
#include "runtime/mpi/family.h"
#include "runtime/mpi/fetch.h"
#include "runtime/mpi/helper.h"
#include "runtime/mpi/options.h"
#include "runtime/mpi/phase.h"
#include "runtime/mpi/thread_pool.h"
#include "runtime/mpi/threads.h"

static const char *find_misuse(MPI_Comm comm)
{
    if (!ft_mpi_is_running()) {
        return "call it between MPI_Init and MPI_Finalize";
    }
    if (comm == MPI_COMM_NULL) {
        return "the communicator is MPI_COMM_NULL";
    }
    int is_inter = 0;
    if (PMPI_Comm_test_inter(comm, &is_inter) != MPI_SUCCESS || is_inter) {
        return "it needs an intracommunicator, as MPI_Intercomm_merge makes";
    }
    int rank_count = 0;
    if (PMPI_Comm_size(comm, &rank_count) != MPI_SUCCESS || rank_count > FT_CORE_MAX_RANKS) {
        return "the communicator has over 1,048,576 ranks; split it";
    }
    return NULL;
}

/* A callback that calls the runtime under its lock must get an error, and not hang. */
static int create_lock(pthread_mutex_t *lock)
{
    pthread_mutexattr_t attributes;
    if (pthread_mutexattr_init(&attributes) != 0) {
        return -1;
    }
    int code = pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ERRORCHECK);
    code = code == 0 ? pthread_mutex_init(lock, &attributes) : code;
    pthread_mutexattr_destroy(&attributes);
    return code;
}

static fragtune_runtime *create_runtime(void)
{
    fragtune_runtime *runtime = calloc(1, sizeof *runtime);
    if (runtime &&
        (create_lock(&runtime->lock) != 0 || ft_condition_init(&runtime->pool.wake) != 0 ||
         ft_condition_init(&runtime->helper.wake) != 0)) {
        free(runtime);
        return NULL;
    }
    return runtime;
}

/* Frees all but the communicator. Accepts NULL, and a runtime that is only partly started. */
static void destroy_runtime(fragtune_runtime *runtime)
{
    if (!runtime) {
        return;
    }
    ft_helper_stop(runtime);
    ft_thread_pool_stop(runtime);
    ft_core_destroy(runtime->core);
    ft_transport_destroy(runtime->transport);
    ft_block_totals_release(runtime->block_totals);
    ft_array_free(&runtime->kernels);
    ft_array_free(&runtime->inputs);
    ft_array_free(&runtime->outputs);
    ft_id_map_free(&runtime->kernel_of_group);
    ft_id_map_free(&runtime->result_size_of_map);
    free(runtime->failure_details.data);
    pthread_cond_destroy(&runtime->helper.wake);
    pthread_cond_destroy(&runtime->pool.wake);
    pthread_mutex_destroy(&runtime->lock);
    free(runtime);
}

static int start_locally(fragtune_runtime *runtime, ft_error *error)
{
    runtime->block_totals = calloc(1, sizeof *runtime->block_totals);
    if (runtime->block_totals) {
        runtime->block_totals->references = 1;
    }
    bool has_memory = runtime->block_totals && ft_driver_connect(runtime) == 0 &&
                      ft_fetch_register(runtime) == FRAGTUNE_OK;
    if (!has_memory) {
        ft_fail_memory(error);
    }
    if (!has_memory || ft_thread_pool_start(runtime, error) != 0 ||
        (runtime->has_helper && ft_helper_start(runtime, error) != 0)) {
        ft_error_prefix(error, "fragtune_init on rank %d", runtime->ranks.rank);
        return FRAGTUNE_ERROR_MEMORY;
    }
    return FRAGTUNE_OK;
}

static int start(fragtune_runtime *runtime, const fragtune_options *options, ft_error *error)
{
    int status = ft_share_settings(&runtime->ranks, options, &runtime->settings, error);
    if (status != FRAGTUNE_OK) {
        return status;
    }
    int level = MPI_THREAD_SINGLE;
    if (ft_mpi_check(PMPI_Query_thread(&level), "MPI_Query_thread", error) != 0 ||
        ft_ranks_minimum(&runtime->ranks, &level, error) != 0) {
        return FRAGTUNE_ERROR_MPI;
    }
    runtime->may_use_threads = level >= MPI_THREAD_SERIALIZED;
    runtime->wanted_workers = runtime->settings.workers;
    runtime->settings.workers = runtime->may_use_threads ? runtime->wanted_workers : 1;
    runtime->has_helper = runtime->may_use_threads && runtime->ranks.count > 1;
    status = ft_survey(&runtime->ranks, runtime->settings.workers, &runtime->link, error);
    if (status == FRAGTUNE_OK) {
        status = ft_ranks_agree(&runtime->ranks, start_locally(runtime, error), error);
    }

    return status;
}

/* Tells a recording that the time since `call.start_ns` was the runtime's, not the program's. */
static void record_call(const ft_collector_hooks *collector, ft_event event)
{
    if (collector) {
        event.time_ns = ft_clock_ns();
        collector->event(&event);
    }
}

static int join_and_start(ft_ranks *ranks, const fragtune_options *options,
                          fragtune_runtime **runtime)
{
    fragtune_runtime *created = create_runtime();
    int status = FRAGTUNE_OK;
    if (!runtime) {
        status = ft_report(FRAGTUNE_ERROR_USAGE, "fragtune_init: the last argument is NULL");
    } else if (!created) {
        status = ft_report(FRAGTUNE_ERROR_MEMORY, "fragtune_init on rank %d: out of memory",
                           ranks->rank);
    }
    status = ft_ranks_agree(ranks, status, ft_last_error());
    if (status == FRAGTUNE_OK && runtime && created) {
        created->ranks = *ranks;
        status = start(created, options, ft_last_error());
        if (status == FRAGTUNE_OK) {
            *runtime = created;
            return status;
        }
    }
    destroy_runtime(created);
    return status;
}

int fragtune_init(MPI_Comm comm, const fragtune_options *options, fragtune_runtime **runtime)
{
    if (runtime) {
        *runtime = NULL;
    }
    if (ft_check_family() != FRAGTUNE_OK) {
        return FRAGTUNE_ERROR_MPI;
    }
    const char *misuse = find_misuse(comm);
    if (misuse) {
        return ft_report(FRAGTUNE_ERROR_USAGE, "fragtune_init: %s", misuse);
    }
    ft_event call = {.kind = FT_EVENT_INIT, .call.start_ns = ft_clock_ns()};
    ft_ranks ranks;
    if (ft_ranks_join(&ranks, comm, ft_last_error()) != 0) {
        return FRAGTUNE_ERROR_MPI;
    }
    int status = join_and_start(&ranks, options, runtime);
    if (status == FRAGTUNE_OK && runtime && *runtime) {
        record_call((*runtime)->collector, call);
    } else {
        ft_print_failure(&ranks, status);
        /* No rank may return, and perhaps abort the job, before that line is out. */
        int nothing = 0;
        if (status != FRAGTUNE_ERROR_MPI) {
            ft_ranks_minimum(&ranks, &nothing, NULL);
        }
        PMPI_Comm_free(&ranks.comm);
    }
    return status;
}

int fragtune_finalize(fragtune_runtime *runtime)
{
    if (!runtime) {
        return FRAGTUNE_OK;
    }
    if (!ft_mpi_is_running()) {
        return ft_report(FRAGTUNE_ERROR_USAGE, "call fragtune_finalize before MPI_Finalize");
    }
    if (runtime->is_attached) {
        return ft_report(FRAGTUNE_ERROR_USAGE, "fragtune_finalize: a runtime from "
                                               "fragtune_runtime_of ends with its communicator");
    }
    int status = ft_enter(runtime, __func__, FT_PROGRAM_ONLY);
    if (status != FRAGTUNE_OK) {
        return status;
    }
    ft_event call = {.kind = FT_EVENT_FINALIZE,
                     .phase = (uint32_t)runtime->phase_count,
                     .call.start_ns = ft_clock_ns()};
    ft_advise_on_threshold(runtime);
    bool drops_work = runtime->has_unfinished_work;
    /* The last phase is not the program's, so it stays out of the recording. */
    const ft_collector_hooks *collector = runtime->collector;
    runtime->collector = NULL;
    status = ft_leave(runtime, ft_phase_finalize(runtime));
    if (status == FRAGTUNE_OK && drops_work) {
        status = ft_report(
            FRAGTUNE_ERROR_USAGE,
            "fragtune_finalize dropped fragments, fetches or reductions; call fragtune_wait first");
        ft_print_failure(&runtime->ranks, status);
    }
    MPI_Comm comm = runtime->ranks.comm;
    destroy_runtime(runtime);
    if (ft_mpi_check(PMPI_Comm_free(&comm), "MPI_Comm_free", ft_last_error()) != 0) {
        status = FRAGTUNE_ERROR_MPI;
    }
    record_call(collector, call);
    return status;
}

int fragtune_get_statistics(fragtune_runtime *runtime, fragtune_statistics *statistics)
{
    if (!runtime || !statistics) {
        return ft_report(FRAGTUNE_ERROR_USAGE, "fragtune_get_statistics: an argument is NULL");
    }
    if (ft_lock(runtime, __func__) != FRAGTUNE_OK) {
        return FRAGTUNE_ERROR_USAGE;
    }
    const ft_core_counters *counters = ft_core_get_counters(runtime->core);
    const ft_block_totals *blocks = runtime->block_totals;
    *statistics = (fragtune_statistics){
        .phases = runtime->phase_count + blocks->steps,
        .fragments = counters->fragments_run + blocks->fragments,
        .migrations = counters->migrations + blocks->migrations,
        .sent_bytes = counters->bytes_sent + blocks->sent_bytes,
        .data_names = runtime->left_data_names,
        .kernel_s = ft_seconds(runtime->kernel_ns + blocks->kernel_ns),
        .latency_s = runtime->link.latency_s,
        .bandwidth_bytes_per_s = runtime->link.bandwidth_bytes_per_s,
        .workers = runtime->settings.workers,
        .helper = runtime->has_helper,
        .cancelled = counters->cancelled,
    };
    return ft_leave(runtime, FRAGTUNE_OK);
}

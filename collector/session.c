#include "collector/session.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "collector/communicators.h"
#include "collector/heartbeat.h"
#include "collector/library.h"
#include "collector/other_tools.h"
#include "collector/output.h"
#include "collector/process.h"
#include "collector/thread.h"
#include "common/units.h"
#include "trace/variables.h"

int64_t ft_poll_gap_ns;

static int starting_depth;

static const char DEFAULT_FOLDER[] = "fragtune.traces";
static const double DEFAULT_POLL_GAP_S = 10e-6;

/* By default the ranks share a budget that merges in minutes, however many they are. */
static double default_limit_bytes(uint32_t rank_count)
{
    return FT_MIN(1e9 / rank_count, 250e6);
}

static double read_setting(const char *name, int (*parse)(const char *, double *, ft_error *),
                           double fallback, uint32_t rank)
{
    const char *text = getenv(name);
    double value = fallback;
    ft_error error;
    if (text == NULL || text[0] == 0 || parse(text, &value, &error) == 0) {
        return value;
    }
    if (rank == 0) {
        ft_output_warn("%s: %s; the default applies", name, error.message);
    }
    return fallback;
}

static void read_settings(ft_trace_header *header)
{
    double limit_bytes = read_setting(FT_TRACE_LIMIT_VARIABLE, ft_parse_bytes,
                                      default_limit_bytes(header->rank_count), header->rank);
    double gap_s =
        read_setting(FT_POLL_GAP_VARIABLE, ft_parse_duration, DEFAULT_POLL_GAP_S, header->rank);
    header->limit_bytes = (uint64_t)FT_MIN(limit_bytes, 1e18);
    header->poll_gap_ns = (int64_t)(FT_MIN(gap_s, 1e9) * (double)FT_NS_PER_S + 0.5);
    ft_poll_gap_ns = header->poll_gap_ns;
    const char *counters = getenv(FT_COUNTERS_VARIABLE);
    if (counters != NULL) {
        ft_counters_set_up(counters, header);
    }
}

/* Open MPI writes "Open MPI v4.1.4, package: ..."; MPICH, lines with tabs. */
static const char *name_library(void)
{
    static char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length = 0;
    if (ft_mpi.Get_library_version(version, &length) != MPI_SUCCESS) {
        return "";
    }
    version[strcspn(version, ",\n")] = 0;
    for (char *tab = strchr(version, '\t'); tab != NULL; tab = strchr(tab, '\t')) {
        *tab = ' ';
    }
    return version;
}

/* For when MPI cannot be asked. */
static bool seems_first_rank(void)
{
    static const char *const names[] = {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK",
                                        "SLURM_PROCID"};
    for (size_t i = 0; i < FT_COUNT_OF(names); i++) {
        const char *rank = getenv(names[i]);
        if (rank != NULL) {
            return strcmp(rank, "0") == 0;
        }
    }
    return true;
}

static bool open_trace(void)
{
    int rank = 0;
    int rank_count = 0;
    if (ft_mpi.Comm_rank(ft_mpi_comm(ft_mpi.world), &rank) != MPI_SUCCESS ||
        ft_mpi.Comm_size(ft_mpi_comm(ft_mpi.world), &rank_count) != MPI_SUCCESS) {
        return false;
    }
    ft_process process;
    ft_process_inspect(&process);
    ft_trace_header header = {.rank = (uint32_t)rank,
                              .rank_count = (uint32_t)rank_count,
                              .process_id = (uint32_t)getpid(),
                              .clock_id = process.clock_id,
                              .host = process.host,
                              .cpus = process.cpus,
                              .command = process.command,
                              .library = name_library()};
    read_settings(&header);
    ft_timer_read_both(&header.start_ns, &header.start_realtime_ns);
    const char *folder = getenv(FT_TRACE_DIR_VARIABLE);
    if (folder == NULL || folder[0] == 0) {
        folder = DEFAULT_FOLDER;
        if (rank == 0) {
            ft_output_warn("%s is not set, so traces go to %s", FT_TRACE_DIR_VARIABLE, folder);
        }
    }
    return ft_output_open(folder, process.launch_id, &header);
}

/* A forked child shares the state file, and must leave it alone. */
static void stop_recording(void)
{
    atomic_store(&ft_recording, false);
}

static void record_start(ft_thread *thread, ft_call call, int64_t begin_ns, const void *caller)
{
    ft_state_thread *slot = thread->slot;
    slot->call = call;
    slot->site = ft_thread_site(thread, caller);
    slot->peer = FT_TRACE_NO_PEER;
    slot->tag = FT_TRACE_ANY_TAG;
    slot->begin_ns = begin_ns;
    slot->end_ns = ft_timer_ns();
    if (ft_counting) {
        slot->end_ns = ft_counters_start(&thread->counters, slot->site, slot->end_ns);
    }
    ft_lock();
    ft_thread_record_call(thread);
    ft_unlock();
}

int64_t ft_session_prepare(void)
{
    starting_depth++;
    return ft_clock_ns();
}

void ft_session_start(ft_call call, int64_t begin_ns, bool succeeded, const void *caller)
{
    if (--starting_depth > 0 || !succeeded || ft_state != NULL) {
        return;
    }
    ft_error error;
    if (ft_mpi_bind(&error) != 0) {
        if (seems_first_rank()) {
            ft_output_warn("nothing is recorded: %s", error.message);
        }
        return;
    }
    if (!open_trace()) {
        return;
    }
    ft_thread *thread = ft_thread_create();
    if (thread == NULL || !ft_communicators_start() ||
        pthread_atfork(NULL, NULL, stop_recording) != 0) {
        ft_output_warn("nothing is recorded: out of memory");
        return;
    }
    ft_find_other_tools();
    ft_heartbeat_start();
    record_start(thread, call, begin_ns, caller);
    atomic_store(&ft_recording, true);
}

void ft_session_finish(void)
{
    if (!atomic_exchange(&ft_recording, false)) {
        return;
    }
    ft_heartbeat_stop();
    ft_lock();
    ft_threads_end_polls();
    ft_output_close(ft_thread_now_ns(ft_this_thread));
    ft_unlock();
}

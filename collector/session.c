#include "collector/session.h"

#include <pthread.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "collector/communicators.h"
#include "collector/heartbeat.h"
#include "collector/library.h"
#include "collector/other_tools.h"
#include "collector/output.h"
#include "collector/process.h"
#include "collector/sampler.h"
#include "collector/stretches.h"
#include "collector/thinning.h"
#include "collector/thread.h"
#include "common/units.h"
#include "trace/variables.h"

static int starting_depth;
static atomic_int uses; /* MPI_Init and each of MPI 4's sessions count one */

static const char DEFAULT_FOLDER[] = "fragtune.traces";
static const double DEFAULT_POLL_GAP_S = 10e-6;
static const double DEFAULT_SAMPLE_RATE = 250;

/* By default the ranks share a budget that merges in minutes. The profile is several times as large
 * as the traces, and both must fit the disk. */
static double default_limit_bytes(uint32_t rank_count, const char *folder)
{
    double limit_bytes = FT_MIN(FT_MAX(2.5e9 / rank_count, 2e6), 600e6);
    struct statvfs disk;
    if (statvfs(folder, &disk) == 0 && disk.f_blocks > 0) {
        const double share_bytes = (double)disk.f_bavail * (double)disk.f_frsize / 8 / rank_count;
        limit_bytes = FT_MIN(limit_bytes, FT_MAX(share_bytes, 1e5));
    }
    return limit_bytes;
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

static void read_settings(ft_trace_header *header, const char *folder)
{
    double limit_bytes =
        read_setting(FT_TRACE_LIMIT_VARIABLE, ft_parse_bytes,
                     default_limit_bytes(header->rank_count, folder), header->rank);
    double gap_s = read_setting(FT_POLL_GAP_VARIABLE, ft_parse_duration, -1, header->rank);
    double rate =
        read_setting(FT_SAMPLE_RATE_VARIABLE, ft_parse_number, DEFAULT_SAMPLE_RATE, header->rank);
    header->limit_bytes = (uint64_t)FT_MIN(limit_bytes, 1e18);
    header->poll_gap_ns =
        (int64_t)((gap_s < 0 ? DEFAULT_POLL_GAP_S : FT_MIN(gap_s, 1e9)) * (double)FT_NS_PER_S +
                  0.5);
    header->sample_period_ns = rate > 0 ? (int64_t)(1e9 / FT_MIN(FT_MAX(rate, 1e-3), 1e4)) : 0;
    ft_sampler_set_up(header);
    ft_polls_set_up(header->poll_gap_ns, gap_s >= 0, ft_python_interpreter() != 0);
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

static bool open_trace(MPI_Group world)
{
    int rank = 0;
    int rank_count = 0;
    if (ft_mpi.Group_rank(world, &rank) != MPI_SUCCESS ||
        ft_mpi.Group_size(world, &rank_count) != MPI_SUCCESS) {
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
    const char *folder = getenv(FT_TRACE_DIR_VARIABLE);
    if (folder == NULL || folder[0] == 0) {
        folder = DEFAULT_FOLDER;
        if (rank == 0) {
            ft_output_warn("%s is not set, so traces go to %s", FT_TRACE_DIR_VARIABLE, folder);
        }
    }
    read_settings(&header, folder);
    ft_timer_read_both(&header.start_ns, &header.start_realtime_ns);
    ft_stretches_start(&header, ft_threads_visit);
    ft_stacks_start(header.limit_bytes / FT_FRAME_SHARE_DIVISOR);
    if (ft_output_open(folder, process.launch_id, &header)) {
        return true;
    }
    ft_lock();
    ft_sampler_stop();
    ft_unlock();
    return false;
}

/* A forked child shares the state file, and must leave it alone. */
static void stop_recording(void)
{
    atomic_store(&ft_recording, false);
    ft_is_forked = true;
}

static void record_start(ft_thread *thread, ft_call call, int64_t begin_ns, const void *caller)
{
    ft_state_thread *slot = thread->slot;
    slot->call = call;
    slot->site = ft_callers_site(&thread->callers, caller);
    slot->peer = FT_TRACE_NO_PEER;
    slot->tag = FT_TRACE_ANY_TAG;
    slot->begin_ns = begin_ns;
    slot->end_ns = ft_timer_ns();
    ft_thread_note_usage(thread, 0, slot->end_ns);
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

void ft_session_start(ft_call call, int64_t begin_ns, bool succeeded, const void *caller,
                      const void *session)
{
    if (--starting_depth > 0 || !succeeded || uses++ > 0 || ft_state != NULL) {
        return;
    }
    ft_is_forked = false;
    ft_error error;
    if (ft_mpi_bind(&error) != 0) {
        if (seems_first_rank()) {
            ft_output_warn("nothing is recorded: %s", error.message);
        }
        return;
    }
    MPI_Group world;
    if (!ft_mpi_find_world(session, &world) || !ft_modules_start(true) || !open_trace(world)) {
        return;
    }
    ft_thread *thread = ft_thread_create();
    if (thread == NULL || !ft_communicators_start(world) ||
        pthread_atfork(NULL, NULL, stop_recording) != 0) {
        ft_output_warn("nothing is recorded: out of memory");
        return;
    }
    ft_find_other_tools();
    ft_heartbeat_start();
    record_start(thread, call, begin_ns, caller);
    atomic_store(&ft_recording, true);
}

bool ft_session_is_last(void)
{
    return --uses <= 0;
}

void ft_session_finish(void)
{
    if (!atomic_exchange(&ft_recording, false)) {
        return;
    }
    ft_heartbeat_stop();
    ft_lock();
    ft_threads_end_polls();
    ft_sampler_stop();
    ft_trace_record usage = {.kind = FT_RECORD_USAGE, .usage = ft_usage_total()};
    usage.usage.helpers = ft_sampler_most_helpers();
    usage.usage.takes_any_sender = ft_takes_any_sender;
    ft_output_write(&usage);
    ft_output_close(ft_thread_now_ns(ft_this_thread), ft_stretches_have_sums());
    ft_unlock();
}

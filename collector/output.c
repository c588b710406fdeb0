#include "collector/output.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "collector/guard.h"
#include "collector/kernel.h"
#include "collector/timer.h"
#include "common/text.h"
#include "trace/encoder.h"
#include "trace/folder.h"

ft_trace_state *ft_state;
atomic_bool ft_output_locked;

static struct {
    char *launch_folder;
    char *trace_path;
    char *state_path;
    int trace_file;
    int state_file;
    size_t state_bytes;
    uint32_t rank;
    uint32_t rank_count;
    bool has_warned;
    bool needs_sharing;
    bool closed;
    ft_trace_encoder encoder;
} output = {.trace_file = -1, .state_file = -1};

FT_RARE void ft_output_wait_for_lock(void)
{
    for (unsigned attempt = 0;; attempt++) {
        if (!atomic_load_explicit(&ft_output_locked, memory_order_relaxed) &&
            !atomic_exchange_explicit(&ft_output_locked, true, memory_order_acquire)) {
            return;
        }
        if (attempt > 2000) {
            nanosleep(&(struct timespec){.tv_nsec = 50000}, NULL);
        } else if (attempt > 1000) {
            ft_yield();
        }
    }
}

void ft_output_warn(const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    dprintf(STDERR_FILENO, "fragtune: warning: %s\n", message);
}

/* Whether this rank is to print a warning that thousands of ranks would repeat. The first to create
 * a marker file does, or rank 0 if the file cannot be created. */
static bool claim_warning(void)
{
    char *path = output.launch_folder == NULL
                     ? NULL
                     : ft_text_format("%s/%s", output.launch_folder, FT_TRACE_WARNED_FILE);
    int file = path == NULL ? -1 : open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    bool taken = path != NULL && file < 0 && errno == EEXIST;
    free(path);
    if (file >= 0) {
        close(file);
    }
    return file >= 0 || (!taken && output.rank == 0);
}

/* Errors are ignored here, since creating the trace file reports them. */
static void make_folders(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
        *slash = 0;
        mkdir(path, 0777);
        *slash = '/';
    }
}

static int make_launch_folder(char *path)
{
    if (mkdir(path, 0777) != 0 && errno == ENOENT) {
        make_folders(path);
        return mkdir(path, 0777) == 0 || errno == EEXIST ? 0 : errno;
    }
    return access(path, F_OK) == 0 ? 0 : errno;
}

/* If two launches have one id, each rank of the second finds that its file exists, and tries the
 * next folder number. Returns 0 or an errno, like the next two functions. */
static int create_trace_file(const char *folder, uint64_t launch_id, const ft_trace_header *header)
{
    for (unsigned attempt = 1;; attempt++) {
        free(output.launch_folder);
        free(output.trace_path);
        output.launch_folder = ft_text_format("%s/launch-%08" PRIx32 "-%" PRIu32 "ranks-%u", folder,
                                              (uint32_t)launch_id, header->rank_count, attempt);
        output.trace_path =
            output.launch_folder == NULL ? NULL : ft_trace_path(output.launch_folder, header->rank);
        int failure = output.trace_path == NULL ? ENOMEM : make_launch_folder(output.launch_folder);
        if (failure != 0) {
            return failure;
        }
        output.trace_file = open(output.trace_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (output.trace_file >= 0 || errno != EEXIST) {
            return output.trace_file >= 0 ? 0 : errno;
        }
    }
}

static int map_state_file(const ft_trace_header *header)
{
    size_t size = ft_trace_state_bytes(header->rank_count) + sizeof(uint64_t);
    output.state_bytes = size;
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < size) {
        return EFBIG;
    }
    output.state_path = ft_trace_state_path(output.trace_path);
    if (output.state_path == NULL) {
        return ENOMEM;
    }
    output.state_file = open(output.state_path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    int failure =
        output.state_file < 0 ? errno : posix_fallocate(output.state_file, 0, (off_t)size);
    if (failure != 0) {
        return failure;
    }
    void *state = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, output.state_file, 0);
    if (state == MAP_FAILED) {
        return errno;
    }
    ft_state = state;
    ft_guard_start(state, size, output.state_file, &output.encoder.failure);
    ft_state->head.start_ns = header->start_ns;
    ft_state->head.alive_ns = header->start_ns;
    ft_state->head.alive_realtime_ns = header->start_realtime_ns;
    memcpy(ft_state->head.magic, FT_STATE_MAGIC, sizeof ft_state->head.magic);
    return 0;
}

static int create_files(const char *folder, uint64_t launch_id, const ft_trace_header *header)
{
    int failure = create_trace_file(folder, launch_id, header);
    failure = failure != 0 ? failure : map_state_file(header);
    if (failure == 0) {
        ft_trace_encoder_start(&output.encoder, output.trace_file, &ft_state->block,
                               &ft_state->head.staged, header);
        failure = output.encoder.failure;
    }
    return failure;
}

/* On these, another host sees only what has been sent; Lustre and GPFS fetch it on demand. */
static bool needs_sharing(int file)
{
    enum {
        BEEGFS = 0x19830326,
        FUSE = 0x65735546
    };
    struct statfs system;
    return fstatfs(file, &system) == 0 &&
           (system.f_type == NFS_SUPER_MAGIC || system.f_type == BEEGFS || system.f_type == FUSE);
}

static void discard(int file, const char *path)
{
    if (file >= 0 && path != NULL) {
        close(file);
        unlink(path);
    }
}

bool ft_output_open(const char *folder, uint64_t launch_id, const ft_trace_header *header)
{
    output.rank = header->rank;
    output.rank_count = header->rank_count;
    int failure = create_files(folder, launch_id, header);
    if (failure == 0) {
        output.needs_sharing = needs_sharing(output.trace_file);
        return true;
    }
    ft_guard_stop();
    discard(output.trace_file, output.trace_path);
    discard(output.state_file, output.state_path);
    if (claim_warning()) {
        ft_output_warn("cannot write traces to %s: %s; the job goes on unrecorded", folder,
                       strerror(failure));
    }
    return false;
}

bool ft_output_write(const ft_trace_record *record)
{
    return output.closed || ft_trace_encode(&output.encoder, record);
}

uint64_t ft_output_bytes(void)
{
    return output.encoder.file_bytes + output.encoder.used;
}

bool ft_output_has_failed(void)
{
    if (output.encoder.failure == 0 || output.has_warned) {
        return output.encoder.failure != 0;
    }
    output.has_warned = true;
    if (!claim_warning()) {
        return true;
    }
    if (ft_guarded_mapping == FT_MAPPING_LOST) {
        ft_output_warn("%s was cut or lost; the job goes on, and this rank's trace ends here",
                       output.state_path);
    } else {
        ft_output_warn("cannot write %s: %s; the job goes on, and only totals are kept from here",
                       output.trace_path, strerror(output.encoder.failure));
    }
    return true;
}

void ft_output_share(void)
{
    if (output.needs_sharing) {
        sync_file_range(output.trace_file, 0, 0, SYNC_FILE_RANGE_WRITE);
        sync_file_range(output.state_file, 0, 0, SYNC_FILE_RANGE_WRITE);
    }
}

static void seal_state(int64_t now_ns)
{
    ft_state->head.finished_ns = now_ns;
    const uint64_t checksum = ft_state_checksum(ft_state, output.rank_count);
    memcpy((char *)ft_state + output.state_bytes - sizeof checksum, &checksum, sizeof checksum);
    if (ft_guarded_mapping == FT_MAPPING_PRIVATE &&
        pwrite(output.state_file, ft_state, output.state_bytes, 0) != (ssize_t)output.state_bytes &&
        claim_warning()) {
        ft_output_warn("cannot write %s; this rank's totals are missing", output.state_path);
    }
}

void ft_output_close(int64_t now_ns, bool has_sums)
{
    if (!has_sums) {
        ft_output_write(
            &(ft_trace_record){.kind = FT_RECORD_END, .begin_ns = now_ns, .end_ns = now_ns});
    }
    ft_trace_encoder_flush(&output.encoder);
    const bool needs_state = ft_output_has_failed() || has_sums;
    output.closed = true;
    if (needs_state) {
        seal_state(now_ns);
    }
    /* A network file system may tell only now that the disk is full. */
    if (close(output.trace_file) != 0 && claim_warning()) {
        ft_output_warn("cannot write %s: %s; its end may be missing", output.trace_path,
                       strerror(errno));
    }
    /* Other threads may still touch their slots, so the memory stays, apart from the file. */
    (void)mmap(ft_state, output.state_bytes, PROT_READ | PROT_WRITE,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    ft_guard_stop();
    close(output.state_file);
    if (!needs_state) {
        unlink(output.state_path);
    }
}

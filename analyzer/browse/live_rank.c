#include "analyzer/browse/live_rank.h"

#include "analyzer/profile/profile.h"
#include "common/bounds.h"
#include "common/clock.h"
#include "trace/events.h"
#include "trace/folder.h"

/* A dozen missed heartbeats. */
#define SILENCE_NS (3 * FT_NS_PER_S)

enum {
    RECORDS_PER_READ = 8192
};

static int64_t bounded_ns(int64_t time_ns)
{
    return FT_MAX(0, FT_MIN(time_ns, 2 * FT_PROFILE_MAX_NS));
}

int64_t ft_live_rank_realtime_ns(const ft_live_rank *rank, int64_t time_ns)
{
    return bounded_ns(bounded_ns(time_ns) - bounded_ns(rank->header->start_ns) +
                      bounded_ns(rank->header->start_realtime_ns));
}

static void open_trace(ft_live_rank *rank, const char *launch_folder, uint32_t index)
{
    char *path = ft_trace_path(launch_folder, index);
    if (path && ft_trace_open(path, FT_TRACE_FOLLOW, &rank->reader, NULL) == 0) {
        rank->header = ft_trace_get_header(rank->reader);
        rank->workers = 1;
    } else {
        rank->reader = NULL;
    }
    free(path);
}

/* The hosts' clocks are compared only at first sight. After that, any change is a sign of life. */
static void note_heartbeat(ft_live_rank *rank, const ft_trace_status *status)
{
    if (rank->status.alive_ns == 0) {
        int64_t age_ns = ft_realtime_ns() - bounded_ns(status->alive_realtime_ns);
        rank->beat_ns = ft_clock_ns() - FT_MAX(age_ns, 0);
    } else if (status->alive_ns != rank->status.alive_ns) {
        rank->beat_ns = ft_clock_ns();
    }
}

void ft_live_rank_look(ft_live_rank *rank, const char *launch_folder, uint32_t index)
{
    rank->was_read = false;
    if (!rank->reader) {
        open_trace(rank, launch_folder, index);
    }
    if (!rank->reader) {
        return;
    }
    ft_trace_status status;
    if (!ft_trace_read_status(rank->reader, &status) || status.finished) {
        rank->state = FT_RANK_FINISHED;
        return;
    }
    note_heartbeat(rank, &status);
    rank->status = status;
    if (ft_clock_ns() - rank->beat_ns > SILENCE_NS) {
        rank->state = FT_RANK_SILENT;
    } else if (status.in_call) {
        rank->state = FT_RANK_IN_CALL;
    } else {
        rank->state = rank->in_runtime ? FT_RANK_IN_RUNTIME : FT_RANK_COMPUTING;
    }
}

/* A thread computed up to `from_ns`, and then paused. */
static int add_pause(ft_live_rank *rank, uint32_t thread, int64_t from_ns, int64_t to_ns)
{
    if (thread >= FT_MAX_WORKERS) {
        return 0;
    }
    while (rank->thread_ends_ns.count <= thread) {
        if (ft_array_push(&rank->thread_ends_ns, 0) != 0) {
            return -1;
        }
    }
    int64_t *end_ns = &rank->thread_ends_ns.items[thread];
    if (*end_ns > 0 && !rank->in_runtime) {
        ft_history_add(&rank->history, *end_ns, from_ns, 1, 1);
        ft_history_add(&rank->history, from_ns, to_ns, 0, 1);
    }
    *end_ns = to_ns;
    rank->known_ns = FT_MAX(rank->known_ns, to_ns);
    return 0;
}

static int add_event(ft_live_rank *rank, uint32_t thread, const ft_event *event)
{
    int64_t time_ns = ft_live_rank_realtime_ns(rank, event->time_ns);
    int status = 0;
    if (event->kind == FT_EVENT_START) {
        rank->workers = FT_MAX(event->start.workers, 1);
    } else if (event->kind == FT_EVENT_RUN) {
        int64_t start_ns = ft_live_rank_realtime_ns(rank, event->run.start_ns);
        ft_history_add(&rank->history, start_ns, time_ns, 1, 0);
        rank->fragments++;
    }
    /* Only the end of a kernel or of the wait shows that no kernel was running meanwhile. */
    if (rank->in_runtime && (event->kind == FT_EVENT_RUN || event->kind == FT_EVENT_WAIT_END)) {
        ft_history_add(&rank->history, rank->waited_ns, time_ns, 0, rank->workers);
        rank->waited_ns = FT_MAX(rank->waited_ns, time_ns);
    }
    if (event->kind == FT_EVENT_WAIT_BEGIN || event->kind == FT_EVENT_WAIT_END) {
        status = add_pause(rank, thread, time_ns, time_ns);
        rank->in_runtime = event->kind == FT_EVENT_WAIT_BEGIN;
        rank->waited_ns = time_ns;
        rank->phase = event->phase;
    }
    return status;
}

static int add_call(ft_live_rank *rank, const ft_trace_record *record)
{
    rank->calls++;
    for (int poll = 0; record->call.earlier_polls && poll < FT_POLL_CALL_COUNT; poll++) {
        rank->calls += record->call.earlier_polls[poll];
    }
    return add_pause(rank, record->thread, ft_live_rank_realtime_ns(rank, record->begin_ns),
                     ft_live_rank_realtime_ns(rank, record->end_ns));
}

static int add_name(ft_live_rank *rank, ft_names *texts, const char *text)
{
    uint32_t index = 0;
    if (ft_names_intern(texts, text, &index) != 0) {
        return -1;
    }
    return ft_array_push(&rank->names, texts->texts.items[index]);
}

static const char *name_of(const ft_live_rank *rank, uint32_t id)
{
    return id > 0 ? rank->names.items[id - 1] : "";
}

static int add_site(ft_live_rank *rank, const ft_trace_site *site)
{
    return ft_array_push(&rank->sites, (ft_live_site){name_of(rank, site->module),
                                                      name_of(rank, site->build_id), site->offset});
}

/* A gap is told only at its end, and its useful time is spread over it. */
static void add_gap(ft_live_rank *rank, const ft_trace_record *record)
{
    const ft_trace_gap *gap = &record->gap;
    const int64_t from_ns = ft_live_rank_realtime_ns(rank, record->begin_ns);
    const int64_t to_ns = ft_live_rank_realtime_ns(rank, record->begin_ns + gap->length_ns);
    if (gap->is_timed && gap->length_ns > 0) {
        ft_history_add(&rank->history, from_ns, to_ns,
                       (double)gap->useful_ns / (double)gap->length_ns, 1);
    }
    if (gap->worker == 0 && record->thread < rank->thread_ends_ns.count) {
        rank->thread_ends_ns.items[record->thread] = to_ns;
    }
    rank->known_ns = FT_MAX(rank->known_ns, to_ns);
    rank->has_gaps = true;
    rank->in_runtime = false;
}

static int add_record(ft_live_rank *rank, ft_names *texts, const ft_trace_record *record)
{
    switch (record->kind) {
    case FT_RECORD_CALL:
        return add_call(rank, record);
    case FT_RECORD_RUNTIME:
        return add_event(rank, record->thread, record->event);
    case FT_RECORD_NAME:
        return add_name(rank, texts, record->name.text);
    case FT_RECORD_SITE:
        return add_site(rank, &record->site);
    case FT_RECORD_GAP:
        add_gap(rank, record);
        return 0;
    case FT_RECORD_DETAIL_END:
        rank->summarized = true;
        rank->in_runtime = false;
        return 0;
    default:
        return 0;
    }
}

int ft_live_rank_read(ft_live_rank *rank, ft_names *texts)
{
    for (int i = 0; i < RECORDS_PER_READ; i++) {
        const ft_trace_record *record = rank->reader ? ft_trace_next(rank->reader) : NULL;
        if (!record) {
            rank->caught_up = rank->was_read = true;
            return 0;
        }
        if (add_record(rank, texts, record) != 0) {
            return -1;
        }
    }
    rank->caught_up = false;
    return 0;
}

void ft_live_rank_free(ft_live_rank *rank)
{
    if (rank->reader) {
        ft_trace_close(rank->reader);
    }
    ft_array_free(&rank->thread_ends_ns);
    ft_array_free(&rank->names);
    ft_array_free(&rank->sites);
}

static int64_t spell_start_ns(const ft_live_rank *rank)
{
    int64_t begin_ns = ft_live_rank_realtime_ns(rank, rank->status.begin_ns);
    return rank->status.in_call ? begin_ns : FT_MAX(begin_ns, rank->known_ns);
}

double ft_live_rank_spell_s(const ft_live_rank *rank)
{
    int64_t alive_ns = ft_live_rank_realtime_ns(rank, rank->status.alive_ns);
    return ft_seconds(FT_MAX(alive_ns - spell_start_ns(rank), 0));
}

const ft_live_site *ft_live_rank_site(const ft_live_rank *rank)
{
    uint32_t site = rank->status.site;
    return site > 0 && site <= rank->sites.count ? &rank->sites.items[site - 1] : NULL;
}

/* A long call or computation enters the trace only at its end. */
static ft_time_use with_present(const ft_live_rank *rank, ft_time_use use, int64_t from_ns,
                                int64_t to_ns)
{
    if (!rank->header || rank->in_runtime || rank->state == FT_RANK_FINISHED || !rank->caught_up ||
        rank->summarized) {
        return use;
    }
    int64_t start_ns = FT_MAX(spell_start_ns(rank), rank->known_ns);
    int64_t alive_ns = ft_live_rank_realtime_ns(rank, rank->status.alive_ns);
    double length_ns = (double)FT_MAX(FT_MIN(to_ns, alive_ns) - FT_MAX(from_ns, start_ns), 0);
    use.seen_ns += length_ns;
    use.useful_ns += rank->status.in_call ? 0 : length_ns;
    return use;
}

ft_time_use ft_live_rank_slot(const ft_live_rank *rank, int64_t slot)
{
    return with_present(rank, ft_history_slot(&rank->history, slot), slot * FT_HISTORY_SLOT_NS,
                        (slot + 1) * FT_HISTORY_SLOT_NS);
}

ft_time_use ft_live_rank_total(const ft_live_rank *rank)
{
    return with_present(rank, rank->history.total, 0, INT64_MAX);
}

#include "collector/thinning.h"

#include "collector/anchors.h"
#include "common/array.h"

enum {
    RECORD_BYTES = 24, /* on the large side */
    /* Two ranks may begin a phase or a collective apart, and still share one. */
    LEAST_PHASES = 3,
    LEAST_COLLECTIVES = 4,
    /* While the run grows e times longer, about one part in this many of the room is spent. */
    SPENDING_DIVISOR = 4,
    /* After so many other records, the runtime's last phase says nothing of the program. */
    PLAIN_RECORDS = 1000,
    WORLD = 1
};

static uint64_t room_bytes(const ft_thinning *thinning, uint64_t bytes)
{
    const uint64_t limit = thinning->limit_bytes;
    const uint64_t own = limit - limit / FT_FRAME_SHARE_DIVISOR - limit / FT_SAMPLE_SHARE_DIVISOR;
    return own - FT_MIN(bytes, own);
}

void ft_thinning_start(ft_thinning *thinning, const ft_trace_header *header, uint64_t header_bytes)
{
    /* Even the smallest trace must tell when the run began, and when it ended. */
    const uint64_t limit = FT_MAX(header->limit_bytes, 2 * header_bytes + 1024);
    uint64_t least = 256;
    while (least / 32 * least < limit) {
        least += least / 8;
    }
    *thinning = (ft_thinning){
        .limit_bytes = limit,
        .least_bytes = least,
        .usual_bytes = FT_MAX(least, FT_MIN(100 * (uint64_t)header->rank_count, limit / 24)),
        .start_ns = header->start_ns,
        .soft_end_bytes = limit / 5 * 2,
        .hard_end_bytes = limit / 5 * 3};
}

static ft_phase_ending ruling_ending(const ft_thinning *thinning)
{
    const ft_phase_count *waits = &thinning->phases[FT_ENDED_BY_WAIT];
    return !thinning->has_blocks && (waits->ended > 0 || waits->records > 0) ? FT_ENDED_BY_WAIT
                                                                             : FT_ENDED_BY_MARK;
}

static bool phases_fit(const ft_thinning *thinning, const ft_phase_count *phases, uint64_t bytes)
{
    return FT_MAX(phases->records, phases->last_records) * RECORD_BYTES * LEAST_PHASES <=
           room_bytes(thinning, bytes) / 2;
}

bool ft_thinning_is_to_pause(const ft_thinning *thinning, uint64_t bytes)
{
    if (bytes < thinning->soft_end_bytes || bytes >= thinning->hard_end_bytes) {
        return bytes >= thinning->hard_end_bytes;
    }
    const ft_phase_ending ending = ruling_ending(thinning);
    const ft_phase_count *phases = &thinning->phases[ending];
    if (thinning->is_aligned) {
        return phases->records == 0 && (phases->ended - phases->ended_at_switch >= LEAST_PHASES ||
                                        phases->since_end > PLAIN_RECORDS);
    }
    if (phases->records > 0 &&
        (ending == FT_ENDED_BY_WAIT || (!thinning->has_thinned && phases->ended > 0))) {
        return false;
    }
    return thinning->collectives >= LEAST_COLLECTIVES ||
           bytes - thinning->stretch_from_bytes >= thinning->usual_bytes;
}

/* Without these, what follows in the trace could not be read. */
static bool is_structural(const ft_trace_record *record)
{
    if (record->kind != FT_RECORD_RUNTIME) {
        return false;
    }
    const ft_event *event = record->event;
    return event->kind == FT_EVENT_START || event->kind == FT_EVENT_INIT ||
           event->kind == FT_EVENT_FINALIZE ||
           (event->kind == FT_EVENT_BLOCK_CALL && event->block_call.call == FT_BLOCK_CALL_CREATE);
}

bool ft_thinning_is_to_resume(const ft_thinning *thinning, const ft_trace_record *record,
                              uint64_t bytes)
{
    if (record->kind == FT_RECORD_CALL && ft_calls[record->call.id].kind == FT_KIND_FINALIZE) {
        return true;
    }
    if (is_structural(record)) {
        return room_bytes(thinning, bytes) > 0;
    }
    if (record->end_ns < thinning->anchor_ns ||
        room_bytes(thinning, bytes) < thinning->least_bytes) {
        return false;
    }
    const ft_phase_ending ending = ruling_ending(thinning);
    const ft_phase_count *phases = &thinning->phases[ending];
    const bool fits = phases_fit(thinning, phases, bytes);
    if (ending == FT_ENDED_BY_WAIT) {
        return phases->records == 0 && (fits || phases->since_end > PLAIN_RECORDS);
    }
    return phases->ended == 0 || phases->records == 0 || !fits;
}

static void switch_over(ft_thinning *thinning)
{
    thinning->is_in_gap = !thinning->is_in_gap;
    for (size_t ending = 0; ending < FT_PHASE_ENDINGS; ending++) {
        thinning->phases[ending].ended_at_switch = thinning->phases[ending].ended;
    }
}

void ft_thinning_pause(ft_thinning *thinning, uint64_t bytes, int64_t now_ns,
                       int64_t realtime_offset_ns)
{
    const uint64_t cost = thinning->has_thinned ? bytes - thinning->stretch_from_bytes : 0;
    const double spacing_ns = (double)(now_ns - thinning->start_ns) * SPENDING_DIVISOR *
                              (double)FT_MAX(cost, thinning->least_bytes) /
                              (double)(room_bytes(thinning, bytes) + 1);
    const uint32_t priority = ft_anchor_priority_for((int64_t)FT_MIN(spacing_ns, 1e18));
    thinning->anchor_ns =
        ft_anchor_after(now_ns + realtime_offset_ns, priority).realtime_ns - realtime_offset_ns;
    thinning->has_thinned = true;
    switch_over(thinning);
}

ft_trace_stretch ft_thinning_resume(ft_thinning *thinning, uint64_t bytes)
{
    ft_trace_stretch stretch = {0};
    for (size_t ending = 0; ending < FT_PHASE_ENDINGS; ending++) {
        const ft_phase_count *phases = &thinning->phases[ending];
        stretch.phases[ending].first_lost = phases->ended_at_switch;
        stretch.phases[ending].ended = phases->ended;
        stretch.phases[ending].first_whole = phases->ended + (phases->records > 0);
    }
    const ft_phase_count *phases = &thinning->phases[ruling_ending(thinning)];
    thinning->is_aligned =
        phases->ended > 0 && phases->since_end == 0 && phases_fit(thinning, phases, bytes);
    thinning->collectives = 0;
    thinning->stretch_from_bytes = bytes;
    thinning->hard_end_bytes = bytes + room_bytes(thinning, bytes) / 2;
    thinning->soft_end_bytes = bytes + thinning->least_bytes;
    switch_over(thinning);
    return stretch;
}

static void end_phase(ft_phase_count *phases)
{
    phases->ended++;
    phases->last_records = phases->records;
    phases->records = phases->since_end = 0;
}

void ft_thinning_count(ft_thinning *thinning, const ft_trace_record *record)
{
    ft_phase_count *waits = &thinning->phases[FT_ENDED_BY_WAIT];
    ft_phase_count *marks = &thinning->phases[FT_ENDED_BY_MARK];
    waits->since_end++;
    marks->since_end++;
    marks->records++;
    if (record->kind == FT_RECORD_CALL) {
        const ft_trace_operation *first = record->call.operations;
        thinning->collectives += record->call.operation_count > 0 && first->communicator == WORLD &&
                                 ft_calls[record->call.id].kind == FT_KIND_ALL_TO_ALL;
    } else if (record->kind == FT_RECORD_PHASE_END) {
        end_phase(marks);
    } else if (record->kind == FT_RECORD_RUNTIME) {
        const uint32_t kind = record->event->kind;
        thinning->has_blocks |= kind == FT_EVENT_BLOCK_STEP;
        waits->records += waits->records > 0 || kind == FT_EVENT_SPAWN || kind == FT_EVENT_DATA ||
                          kind == FT_EVENT_WAIT_BEGIN;
        if (kind == FT_EVENT_WAIT_END) {
            end_phase(waits);
        }
    }
}

#include "trace/wire.h"

#include <string.h>

#define FIELD_SINCE(version, owner, member, type)         \
    {                                                     \
        FT_FIELD_##type, version, offsetof(owner, member) \
    }
#define FIELD(owner, member, type) FIELD_SINCE(1, owner, member, type)
#define HEADER(member, type) FIELD(ft_trace_header, member, type)
#define RECORD(member, type) FIELD(ft_trace_record, member, type)
#define LOST_PHASES(ending)                                                                  \
    RECORD(stretch.phases[ending].first_lost, 32), RECORD(stretch.phases[ending].ended, 32), \
        RECORD(stretch.phases[ending].first_whole, 32)

const ft_field ft_header_fields[] = {
    HEADER(rank, 32),
    HEADER(rank_count, 32),
    HEADER(process_id, 32),
    HEADER(clock_id, 64),
    HEADER(start_ns, 64),
    HEADER(start_realtime_ns, 64),
    HEADER(poll_gap_ns, 64),
    HEADER(limit_bytes, 64),
    HEADER(host, TEXT),
    HEADER(cpus, TEXT),
    HEADER(command, TEXT),
    HEADER(library, TEXT),
    HEADER(counter_count, 32),
    FIELD_SINCE(2, ft_trace_header, sample_period_ns, 64),
    FIELD_SINCE(2, ft_trace_header, sampling_problem, TEXT),
    {0},
};

const ft_field ft_counter_fields[] = {
    FIELD(ft_trace_counter, name, TEXT),
    FIELD(ft_trace_counter, problem, TEXT),
    {0},
};

const ft_record_layout ft_record_layouts[FT_RECORD_KINDS] = {
    [FT_RECORD_REGION_BEGIN] =
        {true, true, {RECORD(mark.site, 32), RECORD(mark.name, 32), RECORD(mark.item, 64)}},
    [FT_RECORD_REGION_END] = {true, true, {RECORD(mark.site, 32)}},
    [FT_RECORD_PHASE_END] = {true, true, {RECORD(mark.site, 32)}},
    [FT_RECORD_RUNTIME] = {.stored = true, .timed = true},
    [FT_RECORD_SITE] = {true,
                        false,
                        {RECORD(site.id, 32), RECORD(site.module, 32), RECORD(site.offset, 64),
                         RECORD(site.build_id, 32),
                         FIELD_SINCE(2, ft_trace_record, site.caller, 32)}},
    [FT_RECORD_NAME] = {true, false, {RECORD(name.id, 32), RECORD(name.text, TEXT)}},
    [FT_RECORD_COMMUNICATOR] = {true,
                                false,
                                {RECORD(communicator.id, 32), RECORD(communicator.key, 64),
                                 RECORD(communicator.rank, 32), RECORD(communicator.size, 32),
                                 RECORD(communicator.remote_size, 32),
                                 RECORD(communicator.side, 32)}},
    [FT_RECORD_CLOCK] = {true, true, {RECORD(realtime_ns, 64)}},
    [FT_RECORD_END] = {.stored = true, .timed = true},
    [FT_RECORD_SAMPLE] = {true,
                          true,
                          {RECORD(sample.frame, 32), RECORD(sample.flags, 32),
                           RECORD(sample.weight_us, 64)}},
    [FT_RECORD_FRAME] = {true,
                         false,
                         {RECORD(frame.id, 32), RECORD(frame.caller, 32), RECORD(frame.module, 32),
                          RECORD(frame.build_id, 32), RECORD(frame.function, 32),
                          RECORD(frame.offset, 64)}},
    [FT_RECORD_USAGE] = {true,
                         false,
                         {RECORD(usage.blocked_ns, 64), RECORD(usage.descheduled_ns, 64),
                          RECORD(usage.helpers, 32), RECORD(usage.takes_any_sender, 32)}},
    [FT_RECORD_GAP] = {true,
                       true,
                       {RECORD(gap.length_ns, 64), RECORD(gap.useful_ns, 64), RECORD(gap.site, 32),
                        RECORD(gap.call, 32), RECORD(gap.worker, 32), RECORD(gap.is_timed, 32)}},
    [FT_RECORD_REGION_RESUME] = {true, true, {RECORD(mark.name, 32)}},
    [FT_RECORD_STRETCH] = {true,
                           true,
                           {RECORD(stretch.gap_ns, 64), LOST_PHASES(FT_ENDED_BY_WAIT),
                            LOST_PHASES(FT_ENDED_BY_MARK), RECORD(stretch.lacks_counts, 32)}},
    [FT_RECORD_SKIPPED] = {true,
                           false,
                           {RECORD(skipped.kind, 32), RECORD(skipped.communicator, 32),
                            RECORD(skipped.peer, 32), RECORD(skipped.tag, 32),
                            RECORD(skipped.count, 32)}},
};

/* A word at a time, as it runs inside the user's job. Each step is one-to-one. */
uint64_t ft_checksum(uint64_t sum, const void *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        if (size - at >= sizeof word) {
            memcpy(&word, (const char *)bytes + at, sizeof word);
        } else {
            memcpy(&word, (const char *)bytes + at, size - at);
        }
        sum = (sum ^ word) * UINT64_C(0x9e3779b97f4a7c15);
        sum ^= sum >> 32;
    }
    return sum;
}

uint32_t ft_block_checksum(const ft_trace_block *block, uint32_t index)
{
    return (uint32_t)ft_checksum((uint64_t)(index + 1) << 32 | block->size, block->items,
                                 block->size);
}

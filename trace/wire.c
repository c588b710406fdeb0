#include "trace/wire.h"

#include <string.h>

#define FIELD(owner, member, type)               \
    {                                            \
        FT_FIELD_##type, offsetof(owner, member) \
    }
#define HEADER(member, type) FIELD(ft_trace_header, member, type)
#define RECORD(member, type) FIELD(ft_trace_record, member, type)

const ft_field ft_header_fields[] = {
    HEADER(rank, 32),          HEADER(rank_count, 32),  HEADER(process_id, 32),
    HEADER(clock_id, 64),      HEADER(start_ns, 64),    HEADER(start_realtime_ns, 64),
    HEADER(poll_gap_ns, 64),   HEADER(limit_bytes, 64), HEADER(host, TEXT),
    HEADER(cpus, TEXT),        HEADER(command, TEXT),   HEADER(library, TEXT),
    HEADER(counter_count, 32), {FT_FIELD_END, 0},
};

const ft_field ft_counter_fields[] = {
    FIELD(ft_trace_counter, name, TEXT),
    FIELD(ft_trace_counter, problem, TEXT),
    {FT_FIELD_END, 0},
};

const ft_record_layout ft_record_layouts[FT_RECORD_END + 1] = {
    [FT_RECORD_REGION_BEGIN] =
        {true, true, {RECORD(mark.site, 32), RECORD(mark.name, 32), RECORD(mark.item, 64)}},
    [FT_RECORD_REGION_END] = {true, true, {RECORD(mark.site, 32)}},
    [FT_RECORD_PHASE_END] = {true, true, {RECORD(mark.site, 32)}},
    [FT_RECORD_RUNTIME] = {.stored = true, .timed = true},
    [FT_RECORD_SITE] = {true,
                        false,
                        {RECORD(site.id, 32), RECORD(site.module, 32), RECORD(site.offset, 64),
                         RECORD(site.build_id, 32)}},
    [FT_RECORD_NAME] = {true, false, {RECORD(name.id, 32), RECORD(name.text, TEXT)}},
    [FT_RECORD_COMMUNICATOR] = {true,
                                false,
                                {RECORD(communicator.id, 32), RECORD(communicator.key, 64),
                                 RECORD(communicator.rank, 32), RECORD(communicator.size, 32),
                                 RECORD(communicator.remote_size, 32),
                                 RECORD(communicator.side, 32)}},
    [FT_RECORD_CLOCK] = {true, true, {RECORD(realtime_ns, 64)}},
    [FT_RECORD_END] = {.stored = true, .timed = true},
};

/* A word at a time, as it runs inside the user's job. Each step is one-to-one. */
uint32_t ft_block_checksum(const ft_trace_block *block, uint32_t index)
{
    uint64_t sum = (uint64_t)(index + 1) << 32 | block->size;
    for (size_t at = 0; at < block->size; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        if (block->size - at >= sizeof word) {
            memcpy(&word, block->items + at, sizeof word);
        } else {
            memcpy(&word, block->items + at, block->size - at);
        }
        sum = (sum ^ word) * UINT64_C(0x9e3779b97f4a7c15);
        sum ^= sum >> 32;
    }
    return (uint32_t)sum;
}

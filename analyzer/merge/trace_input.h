/* Reads one rank's trace into a recording. trace_rank.c runs through the records, and hands calls
 * to trace_calls.c, the runtime's events to runtime_log.c, the gaps to trace_gaps.c and their sums
 * to trace_sums.c. */
#ifndef FRAGTUNE_ANALYZER_MERGE_TRACE_INPUT_H
#define FRAGTUNE_ANALYZER_MERGE_TRACE_INPUT_H

#include "analyzer/merge/runtime_log.h"
#include "trace/reader.h"

/* What the counters counted in the computation that an entry ends. */
typedef struct {
    uint32_t entry;
    int64_t counted_ns;
    uint64_t values[FT_TRACE_MAX_COUNTERS];
} ft_counter_sample;

typedef struct {
    ft_recording *recording;
    ft_runtime_log *log;
    uint32_t rank;
    int64_t base_ns; /* of its clock */
    uint32_t counter_count;
    size_t first_entry;
    uint64_t events;
    FT_ARRAY(uint32_t) lane_keys; /* per entry; empty while all are 0 and in order */
    ft_id_map lane_ends; /* by key: when each further lane's last entry ended, annotations aside */
    uint32_t last_entry; /* of the first lane, or FT_NONE */

    /* The recording's, by the trace's ids, from 1. */
    FT_ARRAY(uint32_t) names;
    FT_ARRAY(ft_site) places;
    FT_ARRAY(uint32_t) communicators;
    FT_ARRAY(uint32_t) frames;
    ft_id_map shapes; /* of its calls and marks */

    ft_id_map open_sends; /* by request */
    ft_id_map open_receives;
    ft_id_map open_collective_calls;
    FT_ARRAY(ft_counter_sample) samples;

    /* Where the current stretch's operations begin in the recording. */
    size_t first_send;
    size_t first_receive;
    size_t first_collective_call;
    ft_id_map next_collectives; /* by communicator: the number that its next one should have */
    uint32_t ended_phases;      /* by marks */

    bool is_summing; /* it is in a gap that lasts to the end */

    int64_t summed_finalize_ns;
    bool has_stopped; /* the rank's stop_ns is final */
    ft_runtime_position runtime;
} ft_rank_input;

/* Gives the number of events read. A damaged trace leaves a note. */
uint64_t ft_read_rank(ft_recording *recording, ft_runtime_log *log, ft_trace_reader *reader);

/* A time of the trace as the recording keeps it. */
int64_t ft_input_time(const ft_rank_input *input, int64_t time_ns);

/* The key of the lane of one of the program's threads. */
uint32_t ft_thread_lane(uint32_t thread);

uint32_t ft_input_entry(ft_rank_input *input, uint32_t lane_key, int64_t begin_ns, int64_t end_ns,
                        uint32_t shape);
void ft_input_extra(ft_rank_input *input, uint32_t entry, ft_extra_kind kind, uint32_t subject,
                    uint64_t value);
void ft_input_sample(ft_rank_input *input, uint32_t entry, const ft_trace_record *record);
/* Makes the entries be sorted by time, as they were not added in that order. */
void ft_input_disorder(ft_rank_input *input);

/* The recording's site for a call, or for a mark with this static name, at a site of the trace. */
uint32_t ft_input_call_site(ft_rank_input *input, ft_call call, uint32_t site);
uint32_t ft_input_mark_site(ft_rank_input *input, const char *name, uint32_t site);
uint32_t ft_input_text(const ft_rank_input *input, uint32_t name);
const char *ft_input_name(const ft_rank_input *input, uint32_t name);

void ft_add_counts(ft_recording *recording, uint32_t group, uint32_t rank, int64_t counted_ns,
                   const uint64_t *values);

/* Makes the entry a collective of all ranks, on a made-up communicator with this key. */
void ft_input_world_collective(ft_rank_input *input, uint64_t key, ft_flow flow, uint32_t entry);

/* The channel of messages between this rank and a peer,
 * on a communicator of the trace; or FT_NONE. */
uint32_t ft_input_channel(ft_rank_input *input, uint32_t traced_communicator, int32_t peer,
                          int32_t tag, bool is_send);

/* Notes collectives that a gap left out: on one of the recording's communicators,
 * or a made-up one. */
void ft_input_skip_collectives(ft_rank_input *input, uint32_t communicator, uint32_t count);
void ft_input_skip_world_collectives(ft_rank_input *input, uint64_t key, uint32_t count);

/* The site of a call, or with FT_CALL_COUNT of a mark. */
uint32_t ft_input_edge_site(ft_rank_input *input, ft_call call, uint32_t site);

void ft_input_gap(ft_rank_input *input, const ft_trace_record *record);
void ft_input_stretch(ft_rank_input *input, const ft_trace_record *record);
void ft_input_skipped(ft_rank_input *input, const ft_trace_skipped *skipped);
void ft_input_skip_waits(ft_rank_input *input, uint32_t ended, int64_t time_ns);
void ft_input_skip_block_calls(ft_rank_input *input, uint32_t set, uint32_t count);
void ft_input_call(ft_rank_input *input, const ft_trace_record *record);
void ft_input_total(ft_rank_input *input, const ft_trace_record *record);
void ft_input_event(ft_rank_input *input, const ft_trace_record *record);
void ft_input_block_event(ft_rank_input *input, const ft_trace_record *record);
/* Makes the workers' lanes span the run. */
void ft_input_end_runtime(ft_rank_input *input);

#endif

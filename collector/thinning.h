/* Decides which records of a run are written, so that any length of run fits the trace's limit.
 *
 * The start is written whole. After that come stretches, which begin at anchors that all ranks
 * share, and hold whole phases where the program has some. Each doubling of the run's length gets
 * the same share of the room that is left. This part only counts, and touches no file or clock. */
#ifndef FT_COLLECTOR_THINNING_H
#define FT_COLLECTOR_THINNING_H

#include "trace/records.h"

/* One way in which phases end. */
typedef struct ft_phase_count {
    uint32_t ended;
    uint32_t ended_at_switch; /* when the current stretch or gap began */
    uint64_t records;         /* of the current phase */
    uint64_t last_records;    /* of the one before */
    uint64_t since_end;       /* records of any kind */
} ft_phase_count;

typedef struct ft_thinning {
    uint64_t limit_bytes;
    uint64_t least_bytes; /* of a stretch */
    uint64_t usual_bytes; /* of one without collectives, where a step can take many messages */
    int64_t start_ns;
    bool is_in_gap;
    bool has_thinned;
    bool has_blocks;
    bool is_aligned; /* the stretch began with a phase */
    uint64_t stretch_from_bytes;
    uint64_t soft_end_bytes;
    uint64_t hard_end_bytes;
    uint32_t collectives; /* of all ranks, in this stretch */
    int64_t anchor_ns;
    ft_phase_count phases[FT_PHASE_ENDINGS];
} ft_thinning;

/* Shares of the limit that stacks may take: their frames, and their samples. */
enum {
    FT_FRAME_SHARE_DIVISOR = 10,
    FT_SAMPLE_SHARE_DIVISOR = 10
};

/* Below, `bytes` is the trace's size without those shares. */
void ft_thinning_start(ft_thinning *thinning, const ft_trace_header *header, uint64_t header_bytes);

/* Whether the record to come is to be the first of a gap, or of a stretch. */
bool ft_thinning_is_to_pause(const ft_thinning *thinning, uint64_t bytes);
bool ft_thinning_is_to_resume(const ft_thinning *thinning, const ft_trace_record *record,
                              uint64_t bytes);

/* `realtime_offset_ns` is what the real-time clock is ahead of the records'. */
void ft_thinning_pause(ft_thinning *thinning, uint64_t bytes, int64_t now_ns,
                       int64_t realtime_offset_ns);
ft_trace_stretch ft_thinning_resume(ft_thinning *thinning, uint64_t bytes);

/* Takes note of a record, written or not. Calls may be left out until the first pause is due. */
void ft_thinning_count(ft_thinning *thinning, const ft_trace_record *record);

#endif

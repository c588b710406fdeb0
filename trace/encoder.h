/* Turns records into the blocks of a trace file. Allocates nothing and takes no lock. */
#ifndef FRAGTUNE_TRACE_ENCODER_H
#define FRAGTUNE_TRACE_ENCODER_H

#include <stdatomic.h>

#include "trace/wire.h"

typedef struct ft_trace_encoder {
    int file;
    ft_trace_block *block;
    _Atomic uint64_t *staged;
    uint32_t block_index;
    uint32_t used; /* bytes of the block's items */
    uint32_t counter_count;
    uint64_t file_bytes;
    uint64_t max_file_bytes; /* to go past RLIMIT_FSIZE would kill the process */
    int failure;             /* the errno of the write that failed; nothing is written after one */
    ft_trace_history history;
} ft_trace_encoder;

/*
 * Writes the preamble and the header to an empty file. The caller owns the file, the block in which
 * records gather, and `staged`, which follows the block's progress as ft_state_head describes.
 * Like the other functions, returns false with `failure` set if a write fails.
 */
bool ft_trace_encoder_start(ft_trace_encoder *encoder, int file, ft_trace_block *block,
                            _Atomic uint64_t *staged, const ft_trace_header *header);

/* Adds a record of any kind but DETAIL_END and TOTAL, and writes the block out if it is full. */
bool ft_trace_encode(ft_trace_encoder *encoder, const ft_trace_record *record);

/* Writes the block out now. */
bool ft_trace_encoder_flush(ft_trace_encoder *encoder);

#endif

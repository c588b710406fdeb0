/*
 * The input is read three ways: as a trace file; as the items of a block that gets a true checksum,
 * so that they reach the decoder; and as the start of each part of a killed rank's state file.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/array.h"
#include "tests/fuzz/fuzz.h"
#include "trace/reader.h"
#include "trace/state.h"

enum {
    RANKS = 4
};

/* Rank 0 of 4, with no texts and one counter. */
static const uint8_t HEADER[] = {0, RANKS, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 'c', 0, 0, 0, 0};

static void require(bool holds)
{
    if (!holds) {
        abort();
    }
}

static void check_call(const ft_trace_call *call, uint32_t rank_count, const uint32_t *defined)
{
    require(call->id < FT_CALL_COUNT && call->site <= defined[FT_RECORD_SITE]);
    for (size_t i = 0; i < call->operation_count; i++) {
        const ft_trace_operation *operation = &call->operations[i];
        require(operation->peer >= FT_TRACE_NO_PEER && operation->peer < (int32_t)rank_count &&
                operation->communicator <= defined[FT_RECORD_COMMUNICATOR]);
    }
}

static char folder[] = "/tmp/fragtune-fuzz-XXXXXX";

static const char *path_of(const char *name)
{
    static char path[sizeof folder + 32];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

static void remove_folder(void)
{
    unlink(path_of("rank-0.trace"));
    unlink(path_of("rank-0.state"));
    rmdir(folder);
}

static void save(const char *name, const void *bytes, size_t size)
{
    static bool has_folder;
    if (!has_folder) {
        require(mkdtemp(folder) != NULL && atexit(remove_folder) == 0);
        has_folder = true;
    }
    int file = open(path_of(name), O_WRONLY | O_CREAT | O_TRUNC, 0600);
    require(file >= 0 && (size == 0 || write(file, bytes, size) == (ssize_t)size));
    close(file);
}

static bool read_all(const void *trace, size_t size, const void *state, size_t state_size)
{
    ft_trace_reader *reader = NULL;
    save("rank-0.trace", trace, size);
    save("rank-0.state", state, state_size);
    if (ft_trace_open(path_of("rank-0.trace"), FT_TRACE_WHOLE, &reader, NULL) != 0) {
        return false;
    }
    uint32_t defined[FT_RECORD_KINDS] = {0};
    for (const ft_trace_record *record; (record = ft_trace_next(reader)) != NULL;) {
        defined[record->kind]++;
        require(record->begin_ns >= 0 && record->begin_ns <= record->end_ns &&
                record->end_ns < INT64_C(1) << 62 && record->thread < FT_TRACE_MAX_THREADS);
        if (record->kind == FT_RECORD_CALL) {
            check_call(&record->call, ft_trace_get_header(reader)->rank_count, defined);
        } else if (record->kind == FT_RECORD_SAMPLE) {
            require(record->sample.frame <= defined[FT_RECORD_FRAME]);
        } else if (record->kind == FT_RECORD_FRAME) {
            require(record->frame.caller < defined[FT_RECORD_FRAME] &&
                    record->frame.function <= defined[FT_RECORD_NAME]);
        } else if (record->kind == FT_RECORD_GAP) {
            require(record->gap.length_ns >= 0 && record->gap.useful_ns >= 0);
        } else if (record->kind == FT_RECORD_NAME) {
            require(strlen(record->name.text) <= FT_TRACE_MAX_TEXT);
        }
    }
    ft_trace_status status;
    require(!ft_trace_read_status(reader, &status) || status.call < FT_CALL_COUNT);
    ft_trace_close(reader);
    return true;
}

static size_t add_block(uint8_t *trace, size_t at, uint32_t index, const uint8_t *items,
                        size_t size)
{
    static ft_trace_block block;
    block.size = (uint32_t)FT_MIN(size, sizeof block.items);
    memcpy(block.items, items, block.size);
    block.checksum = ft_block_checksum(&block, index);
    memcpy(trace + at, &block, FT_BLOCK_HEADER_BYTES + (size_t)block.size);
    return at + FT_BLOCK_HEADER_BYTES + block.size;
}

static void read_as_state(const uint8_t *trace, size_t trace_size, const uint8_t *data, size_t size)
{
    ft_trace_state *state = calloc(1, ft_trace_state_bytes(RANKS));
    if (state == NULL) {
        return;
    }
    memcpy(state, data, FT_MIN(size, offsetof(ft_trace_state, block)));
    memcpy(&state->sums, data, FT_MIN(size, sizeof state->sums));
    memcpy(state->sums.groups, data, FT_MIN(size, sizeof state->sums.groups));
    memcpy(state->head.magic, FT_STATE_MAGIC, sizeof state->head.magic);
    state->head.start_ns = 0;
    state->head.staged = UINT64_C(1) << 32;
    read_all(trace, trace_size, state, ft_trace_state_bytes(RANKS));
    free(state);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static uint8_t trace[2 * sizeof(ft_trace_block)];
    read_all(data, size, NULL, 0);
    ft_trace_preamble preamble = {.version = FT_TRACE_VERSION};
    memcpy(preamble.magic, FT_TRACE_MAGIC, sizeof preamble.magic);
    memcpy(trace, &preamble, sizeof preamble);
    size_t header_end = add_block(trace, sizeof preamble, 0, HEADER, sizeof HEADER);
    require(read_all(trace, add_block(trace, header_end, 1, data, size), NULL, 0));
    read_as_state(trace, header_end, data, size);
    return 0;
}

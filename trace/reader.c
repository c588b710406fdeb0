#include "trace/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/text.h"
#include "trace/decoder.h"
#include "trace/folder.h"
#include "trace/recovery.h"

typedef enum stage {
    READING_BLOCKS,
    READING_LAST_BLOCK,
    READING_STATE,
    DONE
} stage;

struct ft_trace_reader {
    char *trace_path;
    char *state_path;
    ft_trace_mode mode;
    stage stage;
    bool finished;
    bool cut_short; /* the last block is only the start of one */
    bool has_damaged_state;
    char *warning;
    ft_trace_header header;
    void *header_texts;
    uint32_t block_index;
    uint64_t block_offset;
    bool block_is_sealed; /* it came whole from the trace file, so it cannot grow */
    ft_cursor cursor;
    ft_trace_state *state_copy;
    ft_trace_recovery recovery;
    ft_trace_decoder decoder;
    ft_trace_block block;
};

/* Returns how many bytes there were. errno is 0 unless the file could not be read. The file is
 * opened for each read, so that thousands of readers hold no descriptors. */
static size_t read_at(const char *path, uint64_t offset, void *buffer, size_t size)
{
    errno = 0;
    /* O_NONBLOCK: a pipe in a trace's place must not hang us. */
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) {
        return 0;
    }
    size_t done = 0;
    ssize_t count = 1;
    while (done < size && (count > 0 || (count < 0 && errno == EINTR))) {
        count = pread(file, (char *)buffer + done, size - done, (off_t)(offset + done));
        done += count > 0 ? (size_t)count : 0;
    }
    int failure = count < 0 ? errno : 0;
    close(file);
    errno = failure;
    return done;
}

static void give_up(ft_trace_reader *reader, const char *path, const char *problem)
{
    reader->stage = DONE;
    reader->warning = ft_text_format("%s: %s; only what comes before that was read", path, problem);
}

static void give_up_here(ft_trace_reader *reader, const char *problem)
{
    char text[96];
    (void)snprintf(text, sizeof text, "%s after byte %" PRIu64, problem, reader->block_offset);
    give_up(reader, reader->trace_path, text);
}

typedef enum block_state {
    BLOCK_WHOLE,
    BLOCK_MISSING,
    BLOCK_CUT,
    BLOCK_DAMAGED
} block_state;

/* Of a block that is cut, `size` becomes the part that is there. */
static block_state read_block(ft_trace_reader *reader)
{
    ft_trace_block *block = &reader->block;
    size_t size = read_at(reader->trace_path, reader->block_offset, block, sizeof *block);
    if (size < FT_BLOCK_HEADER_BYTES) {
        block->size = 0;
        return size == 0 ? BLOCK_MISSING : BLOCK_CUT;
    }
    if (block->size > FT_BLOCK_CAPACITY) {
        return BLOCK_DAMAGED;
    }
    if (block->size > size - FT_BLOCK_HEADER_BYTES) {
        block->size = (uint32_t)(size - FT_BLOCK_HEADER_BYTES);
        return BLOCK_CUT;
    }
    return block->checksum == ft_block_checksum(block, reader->block_index) ? BLOCK_WHOLE
                                                                            : BLOCK_DAMAGED;
}

static bool read_state_head(const ft_trace_reader *reader, ft_state_head *head)
{
    return !reader->has_damaged_state &&
           read_at(reader->state_path, 0, head, sizeof *head) == sizeof *head &&
           ft_state_head_is_valid(head, &reader->header);
}

/* Reads the block that the rank is still filling, if that is the one we need. */
static bool read_staged_block(ft_trace_reader *reader)
{
    ft_state_head head;
    if (!read_state_head(reader, &head) || head.staged >> 32 != reader->block_index) {
        return false;
    }
    uint32_t size = (uint32_t)head.staged;
    reader->block.size = size;
    /* The second look at the head tells whether the rank reused the block meanwhile. */
    return size <= FT_BLOCK_CAPACITY &&
           read_at(reader->state_path, offsetof(ft_trace_state, block.items), reader->block.items,
                   size) == size &&
           read_state_head(reader, &head) && head.staged >> 32 == reader->block_index;
}

/* Loads more items: the next block, or more of one that was still being filled. */
static void load_block(ft_trace_reader *reader)
{
    size_t consumed = (size_t)(reader->cursor.at - reader->block.items);
    if (reader->block_is_sealed) {
        reader->block_offset += FT_BLOCK_HEADER_BYTES + (uint64_t)reader->block.size;
        reader->block_index++;
        consumed = 0;
    }
    block_state state = read_block(reader);
    bool staged = false;
    if (state != BLOCK_WHOLE) {
        staged = read_staged_block(reader);
        /* A running rank may just have moved the block to the trace file. */
        state = staged ? state : read_block(reader);
    }
    reader->block_is_sealed = state == BLOCK_WHOLE;
    bool usable =
        staged || state == BLOCK_WHOLE || (state == BLOCK_CUT && reader->mode == FT_TRACE_WHOLE);
    size_t size = usable && reader->block.size > consumed ? reader->block.size : consumed;
    reader->cursor = (ft_cursor){reader->block.items + consumed, reader->block.items + size, false};
    if (!staged && state == BLOCK_DAMAGED) {
        give_up_here(reader, "damaged");
    } else if (state != BLOCK_WHOLE) {
        reader->stage = READING_LAST_BLOCK;
        reader->cut_short = !staged;
    }
}

/* A copy of the state file, or NULL. */
static ft_trace_state *copy_state(const ft_trace_reader *reader, bool with_sums)
{
    ft_state_head head;
    if (!read_state_head(reader, &head)) {
        return NULL;
    }
    size_t size = with_sums ? ft_trace_state_bytes(reader->header.rank_count)
                            : sizeof head + head.thread_count * sizeof(ft_state_thread);
    /* Pages that are not read into are never touched, so they cost nothing. */
    ft_trace_state *state = malloc(size > sizeof *state ? size : sizeof *state);
    if (state == NULL || read_at(reader->state_path, 0, state, size) != size) {
        free(state);
        return NULL;
    }
    memcpy(&state->head, &head, sizeof head);
    return state;
}

static void leave_last_block(ft_trace_reader *reader)
{
    ft_state_head head;
    reader->stage = READING_BLOCKS;
    if (reader->mode == FT_TRACE_FOLLOW &&
        (reader->cut_short || !read_state_head(reader, &head) || head.finished_ns == 0 ||
         head.staged != ((uint64_t)reader->block_index << 32 | reader->block.size))) {
        return;
    }
    if (reader->has_damaged_state) {
        give_up(reader, reader->state_path, "damaged");
        return;
    }
    if (reader->cut_short) {
        give_up_here(reader, "cut short");
        return;
    }
    reader->state_copy = copy_state(reader, true);
    reader->recovery.state = reader->state_copy;
    reader->stage = READING_STATE;
    if (reader->state_copy == NULL) {
        give_up(reader, reader->state_path, "cut short");
    }
}

static const ft_trace_record *next_from_blocks(ft_trace_reader *reader)
{
    while (reader->stage == READING_BLOCKS || reader->stage == READING_LAST_BLOCK) {
        switch (ft_trace_decode(&reader->decoder, &reader->cursor)) {
        case FT_DECODED_RECORD:
            return &reader->decoder.record;
        case FT_DECODED_PART:
            if (reader->stage == READING_LAST_BLOCK) {
                leave_last_block(reader);
                return NULL;
            }
            load_block(reader);
            break;
        case FT_DECODED_DAMAGE:
            give_up_here(reader, reader->cut_short ? "cut short" : "damaged");
            break;
        case FT_DECODED_NO_MEMORY:
            give_up_here(reader, "out of memory");
            break;
        }
    }
    return NULL;
}

const ft_trace_record *ft_trace_next(ft_trace_reader *reader)
{
    const ft_trace_record *record = next_from_blocks(reader);
    if (record == NULL && reader->stage == READING_STATE &&
        ft_trace_recovery_next(&reader->recovery, &reader->decoder)) {
        record = &reader->decoder.record;
    }
    if (record != NULL && record->kind == FT_RECORD_END) {
        reader->finished = true;
        reader->stage = DONE;
    }
    return record;
}

static int read_header(ft_trace_reader *reader, ft_error *error)
{
    const char *name = reader->trace_path;
    ft_trace_preamble preamble;
    if (read_at(reader->trace_path, 0, &preamble, sizeof preamble) != sizeof preamble &&
        errno != 0) {
        return ft_fail_errno(error, "%s", name);
    }
    reader->block_offset = sizeof preamble;
    block_state state = read_block(reader);
    if (state == BLOCK_MISSING ||
        memcmp(preamble.magic, FT_TRACE_MAGIC, sizeof preamble.magic) != 0) {
        return ft_fail(error, "%s is not a fragtune trace", name);
    }
    if (preamble.version == 0 || preamble.version > FT_TRACE_VERSION) {
        return ft_fail(error,
                       "%s has trace format %" PRIu64
                       ", but this fragtune reads up to format %d; use a newer fragtune",
                       name, preamble.version, FT_TRACE_VERSION);
    }
    reader->header.version = (uint32_t)preamble.version;
    if (state == BLOCK_WHOLE) {
        uint8_t *texts = malloc(reader->block.size + 1);
        if (texts == NULL) {
            return ft_fail(error, "%s: out of memory", name);
        }
        reader->header_texts = memcpy(texts, reader->block.items, reader->block.size);
        ft_cursor cursor = {texts, texts + reader->block.size, false};
        state = ft_trace_decode_header(&cursor, &reader->header) ? BLOCK_WHOLE : BLOCK_DAMAGED;
    }
    if (state != BLOCK_WHOLE) {
        return ft_fail(error, "%s: its header is %s", name,
                       state == BLOCK_CUT ? "cut short" : "damaged");
    }
    reader->block_is_sealed = true;
    reader->cursor.at = reader->cursor.end = reader->block.items;
    reader->decoder.header = &reader->header;
    return 0;
}

/* Only a rank that finished has left a checksum. */
static bool is_state_damaged(const ft_trace_reader *reader)
{
    const size_t size = ft_trace_state_bytes(reader->header.rank_count);
    uint64_t checksum = 0;
    if (read_at(reader->state_path, size, &checksum, sizeof checksum) != sizeof checksum) {
        return false;
    }
    ft_trace_state *state = malloc(size);
    bool is_damaged = state != NULL && read_at(reader->state_path, 0, state, size) == size &&
                      (checksum != 0 || state->head.finished_ns != 0) &&
                      checksum != ft_state_checksum(state, reader->header.rank_count);
    free(state);
    return is_damaged;
}

int ft_trace_open(const char *path, ft_trace_mode mode, ft_trace_reader **result, ft_error *error)
{
    ft_trace_reader *reader = calloc(1, sizeof *reader);
    if (reader == NULL || (reader->trace_path = strdup(path)) == NULL ||
        (reader->state_path = ft_trace_state_path(path)) == NULL) {
        ft_trace_close(reader);
        return ft_fail(error, "%s: out of memory", path);
    }
    reader->mode = mode;
    if (read_header(reader, error) != 0) {
        ft_trace_close(reader);
        return -1;
    }
    reader->has_damaged_state = mode == FT_TRACE_WHOLE && is_state_damaged(reader);
    *result = reader;
    return 0;
}

void ft_trace_close(ft_trace_reader *reader)
{
    if (reader == NULL) {
        return;
    }
    ft_trace_decoder_free(&reader->decoder);
    free(reader->state_copy);
    free(reader->header_texts);
    free(reader->warning);
    free(reader->trace_path);
    free(reader->state_path);
    free(reader);
}

const ft_trace_header *ft_trace_get_header(const ft_trace_reader *reader)
{
    return &reader->header;
}

const char *ft_trace_warning(const ft_trace_reader *reader)
{
    return reader->warning;
}

bool ft_trace_read_status(ft_trace_reader *reader, ft_trace_status *status)
{
    ft_trace_state *state = reader->finished ? NULL : copy_state(reader, false);
    if (state == NULL) {
        *status = (ft_trace_status){.finished = reader->finished};
        return reader->finished;
    }
    ft_state_get_status(state, &reader->decoder, status);
    free(state);
    return true;
}

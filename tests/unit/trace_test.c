/* The trace format: what is written is read back, and damage gives what is whole. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/random.h"
#include "tests/support/unit.h"
#include "tests/unit/trace_writer.h"
#include "trace/encoder.h"
#include "trace/folder.h"
#include "trace/reader.h"
#include "trace/state.h"

enum {
    RANKS = 5,
    MOST_OPERATIONS = 9000,
    DEFINITIONS = 3
};

static const char PATH[] = "launch/rank-3.trace";
static const ft_trace_header HEADER = {.rank = 3,
                                       .rank_count = RANKS,
                                       .start_ns = 7,
                                       .host = "node",
                                       .counter_count = 2,
                                       .counters = {{"A", ""}, {"B", "absent"}}};

/* A seeded stream of records, which gives the same again from the same seed. */
typedef struct stream {
    ft_random random;
    size_t count;
    int64_t time_ns;
    uint64_t numbers[FT_POLL_CALL_COUNT];
    ft_event event;
    ft_trace_operation operations[MOST_OPERATIONS];
} stream;

static uint64_t below(stream *from, uint64_t bound)
{
    return ft_random_below(&from->random, bound);
}

static uint64_t of_any_size(stream *from)
{
    uint64_t shift = below(from, 64);
    return ft_random_next(&from->random) >> shift;
}

static void make_call(stream *from, ft_trace_record *record)
{
    record->end_ns += (int64_t)below(from, 5000);
    record->call.id = (ft_call)below(from, FT_CALL_COUNT);
    record->call.site = (uint32_t)below(from, 2);
    record->call.earlier_polls = below(from, 8) == 0 ? from->numbers : NULL;
    record->call.operation_count = from->count == 5000 ? MOST_OPERATIONS : below(from, 3);
    record->call.operations = from->operations;
    for (size_t i = 0; i < record->call.operation_count; i++) {
        ft_trace_operation *operation = &from->operations[i];
        operation->kind = (ft_operation_kind)below(from, FT_OPERATION_KIND_COUNT);
        operation->communicator = (uint32_t)below(from, 2);
        operation->peer = (int32_t)below(from, RANKS + 1) - 1;
        operation->tag = (int32_t)(uint32_t)of_any_size(from);
        operation->bytes = of_any_size(from);
        operation->request = below(from, 2) * below(from, 1000);
        bool completes = ft_completes_request(operation->kind, operation->request);
        operation->started_ns = completes ? (int64_t)below(from, 100000) : record->begin_ns;
    }
}

static ft_trace_record next_record(stream *from)
{
    static const ft_trace_record definitions[DEFINITIONS] = {
        {.kind = FT_RECORD_NAME, .name = {1, "/bin/app"}},
        {.kind = FT_RECORD_SITE, .site = {.id = 1, .module = 1, .offset = 0x1234}},
        {.kind = FT_RECORD_COMMUNICATOR, .communicator = {.id = 1, .key = UINT64_MAX, .size = 2}}};
    if (from->count++ < DEFINITIONS) {
        return definitions[from->count - 1];
    }
    from->time_ns += (int64_t)below(from, 10000);
    from->numbers[from->count % FT_POLL_CALL_COUNT] = of_any_size(from);
    ft_trace_record record = {.thread = below(from, 10) == 0, .counted_ns = 9};
    record.begin_ns = record.end_ns = from->time_ns;
    record.counters = below(from, 10) == 0 ? from->numbers : NULL;
    if (from->count % 7 == 0) {
        record.kind = FT_RECORD_REGION_BEGIN;
        record.mark = (ft_trace_mark){1, 1, (int64_t)of_any_size(from)};
    } else if (from->count % 11 == 0) {
        record.kind = FT_RECORD_RUNTIME;
        from->event =
            (ft_event){.kind = FT_EVENT_RUN,
                       .phase = 2,
                       .time_ns = from->time_ns,
                       .run = {.fragment = of_any_size(from), .estimate_s = 0.1, .status = -1}};
        record.event = &from->event;
    } else {
        make_call(from, &record);
    }
    return record;
}

static bool same_bytes(const void *a, const void *b, size_t size)
{
    return size == 0 || (a == NULL || b == NULL ? a == b : memcmp(a, b, size) == 0);
}

static bool is_same(const ft_trace_record *a, const ft_trace_record *b)
{
    if (a->kind != b->kind || a->thread != b->thread || a->begin_ns != b->begin_ns ||
        a->end_ns != b->end_ns || !same_bytes(a->counters, b->counters, 2 * sizeof(uint64_t))) {
        return false;
    }
    switch (a->kind) {
    case FT_RECORD_CALL:
        return a->call.id == b->call.id && a->call.site == b->call.site &&
               same_bytes(a->call.earlier_polls, b->call.earlier_polls,
                          FT_POLL_CALL_COUNT * sizeof(uint64_t)) &&
               a->call.operation_count == b->call.operation_count &&
               same_bytes(a->call.operations, b->call.operations,
                          a->call.operation_count * sizeof *a->call.operations);
    case FT_RECORD_RUNTIME:
        return same_bytes(a->event, b->event, ft_event_size(b->event->kind));
    case FT_RECORD_NAME:
        return strcmp(a->name.text, b->name.text) == 0;
    case FT_RECORD_SITE:
        return a->site.offset == b->site.offset;
    case FT_RECORD_COMMUNICATOR:
        return a->communicator.key == b->communicator.key;
    default:
        return a->mark.item == b->mark.item;
    }
}

static stream written;
static stream expected;

static void restart(stream *from)
{
    from->random.state = 1;
    from->count = 0;
    from->time_ns = 0;
    memset(from->numbers, 0, sizeof from->numbers);
}

/* Reads on while records are as expected. Returns how many there have been in all. */
static size_t read_on(ft_trace_reader *reader)
{
    const ft_trace_record *record = NULL;
    while ((record = ft_trace_next(reader)) != NULL && record->kind != FT_RECORD_END) {
        ft_trace_record wanted = next_record(&expected);
        REQUIRE(is_same(record, &wanted));
    }
    return expected.count;
}

static uint8_t bytes[1 << 20];

/* Writes a finished trace, and loads it into `bytes`. */
static size_t write_trace(size_t record_count)
{
    ft_error error;
    ft_trace_writer *writer = NULL;
    REQUIRE_OK(ft_trace_writer_open("launch", &HEADER, &writer, &error), &error);
    for (restart(&written); written.count < record_count;) {
        ft_trace_record record = next_record(&written);
        ft_trace_write(writer, &record);
    }
    ft_trace_write(writer, &(ft_trace_record){.kind = FT_RECORD_END});
    REQUIRE_OK(ft_trace_writer_close(writer, &error), &error);
    FILE *file = fopen(PATH, "rb");
    REQUIRE(file != NULL);
    size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    return size;
}

static int open_bytes(size_t size, ft_trace_reader **reader, ft_error *error)
{
    FILE *file = fopen("changed.trace", "wb");
    REQUIRE(file != NULL && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
    return ft_trace_open("changed.trace", FT_TRACE_WHOLE, reader, error);
}

/* Returns how many records were whole, or 0 if the trace was refused. */
static size_t read_damaged(size_t size, const char *problem)
{
    ft_error error;
    ft_trace_reader *reader = NULL;
    if (open_bytes(size, &reader, &error) != 0) {
        return 0;
    }
    restart(&expected);
    size_t count = read_on(reader);
    REQUIRE(ft_trace_warning(reader) != NULL);
    CHECK_CONTAINS(ft_trace_warning(reader), problem);
    ft_trace_close(reader);
    return count;
}

static void reads_back_what_was_written(void)
{
    CU_ASSERT(write_trace(12000) > 4 * FT_BLOCK_CAPACITY);
    ft_error error;
    ft_trace_reader *reader = NULL;
    REQUIRE_OK(ft_trace_open(PATH, FT_TRACE_WHOLE, &reader, &error), &error);
    const ft_trace_header *header = ft_trace_get_header(reader);
    CHECK_TEXT(header->host, "node");
    CHECK_TEXT(header->command, "");
    CHECK_TEXT(header->counters[1].problem, "absent");
    restart(&expected);
    CU_ASSERT_EQUAL(read_on(reader), 12000);
    CU_ASSERT_PTR_NULL(ft_trace_warning(reader));
    ft_trace_status status;
    CU_ASSERT(ft_trace_read_status(reader, &status) && status.finished);
    ft_trace_close(reader);
}

static void a_cut_at_any_byte_gives_what_is_whole(void)
{
    size_t size = write_trace(60);
    size_t count = 0;
    for (size_t cut = 0; cut < size; cut++) {
        size_t whole = read_damaged(cut, "cut short");
        CU_ASSERT(whole >= count);
        count = whole;
    }
    CU_ASSERT_EQUAL(count, 60);
}

static void a_changed_byte_is_never_misread(void)
{
    size_t size = write_trace(4900);
    size_t most = 0;
    for (size_t at = 0; at < size; at += 1 + at / 8) {
        bytes[at] ^= 0x10;
        size_t whole = read_damaged(size, "only what comes before");
        most = FT_MAX(most, whole);
        bytes[at] ^= 0x10;
    }
    CU_ASSERT(most > 2000);
}

static void refuses_other_files_and_versions(void)
{
    ft_error error;
    ft_trace_reader *reader = NULL;
    size_t size = write_trace(5);
    bytes[offsetof(ft_trace_preamble, version)]++;
    CU_ASSERT_EQUAL(open_bytes(size, &reader, &error), -1);
    CHECK_CONTAINS(error.message, "use a newer fragtune");
    unit_write_file("notes", "a text that is longer than the preamble");
    CU_ASSERT_EQUAL(ft_trace_open("notes", FT_TRACE_WHOLE, &reader, &error), -1);
    CHECK_TEXT(error.message, "notes is not a fragtune trace");
    CU_ASSERT_EQUAL(ft_trace_open("absent", FT_TRACE_WHOLE, &reader, &error), -1);
    CHECK_CONTAINS(error.message, "No such file");
}

static void save_state(const ft_trace_state *state)
{
    int file = open("launch/rank-3.state", O_WRONLY | O_CREAT, 0666);
    REQUIRE(file >= 0 && write(file, state, sizeof *state) == sizeof *state);
    CU_ASSERT_EQUAL(
        ftruncate(file, (off_t)(ft_trace_state_bytes(HEADER.rank_count) + sizeof(uint64_t))), 0);
    close(file);
}

/* Plays a rank that runs, with its latest records only in the state file, and is then killed. */
static void follows_a_running_rank(void)
{
    static ft_trace_state state = {.head = {.start_ns = 7, .thread_count = 1}};
    static ft_trace_encoder encoder;
    ft_error error;
    ft_trace_reader *reader = NULL;
    memcpy(state.head.magic, FT_STATE_MAGIC, sizeof state.head.magic);
    mkdir("launch", 0777);
    int file = open(PATH, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    REQUIRE(ft_trace_encoder_start(&encoder, file, &state.block, &state.head.staged, &HEADER));
    REQUIRE_OK(ft_trace_open(PATH, FT_TRACE_FOLLOW, &reader, &error), &error);
    restart(&written);
    restart(&expected);
    for (size_t goal = 0; goal < 20000; goal += 1 + goal / 2) {
        while (written.count < goal) {
            ft_trace_record record = next_record(&written);
            REQUIRE(ft_trace_encode(&encoder, &record));
        }
        save_state(&state);
        CU_ASSERT_EQUAL(read_on(reader), goal);
    }
    close(file);
    CU_ASSERT_PTR_NULL(ft_trace_warning(reader));

    state.head.alive_ns = written.time_ns + 1000000;
    state.threads[0] = (ft_state_thread){
        .used = 1, .in_call = 1, .call = FT_MPI_Recv, .peer = 4, .begin_ns = written.time_ns};
    save_state(&state);
    ft_trace_status status;
    CU_ASSERT(ft_trace_read_status(reader, &status) && status.in_call && status.peer == 4);
    CU_ASSERT_PTR_NULL(ft_trace_next(reader));
    ft_trace_close(reader);

    REQUIRE_OK(ft_trace_open(PATH, FT_TRACE_WHOLE, &reader, &error), &error);
    for (size_t i = 0; i < written.count; i++) {
        REQUIRE(ft_trace_next(reader) != NULL);
    }
    const ft_trace_record *last = ft_trace_next(reader);
    REQUIRE(last != NULL);
    CU_ASSERT(last->call.id == FT_MPI_Recv && last->call.unfinished &&
              last->end_ns == state.head.alive_ns);
    CU_ASSERT(ft_trace_next(reader) == NULL && ft_trace_warning(reader) == NULL);
    ft_trace_close(reader);
}

static void lists_and_removes_launches(void)
{
    ft_error error;
    ft_trace_launches launches;
    REQUIRE(mkdir("all", 0777) == 0 && mkdir("all/one", 0777) == 0 &&
            mkdir("all/empty", 0777) == 0);
    unit_write_file("all/one/rank-10.trace", "ab");
    unit_write_file("all/one/rank-9.trace", "c");
    unit_write_file("all/one/rank-9.state", "");
    unit_write_file("all/one/rank-x.trace", "the user's");
    REQUIRE_OK(ft_trace_find_launches("all", &launches, &error), &error);
    REQUIRE(launches.count == 1 && launches.items[0].path_count == 2);
    CHECK_TEXT(launches.items[0].paths[0], "all/one/rank-9.trace");
    CU_ASSERT_EQUAL(launches.items[0].bytes, 3);
    ft_trace_remove_launch(&launches.items[0]);
    CU_ASSERT(unlink("all/one/rank-x.trace") == 0 && rmdir("all/one") == 0);
    ft_trace_free_launches(&launches);
}

UNIT_MAIN(UNIT_CASE(reads_back_what_was_written), UNIT_CASE(a_cut_at_any_byte_gives_what_is_whole),
          UNIT_CASE(a_changed_byte_is_never_misread), UNIT_CASE(refuses_other_files_and_versions),
          UNIT_CASE(follows_a_running_rank), UNIT_CASE(lists_and_removes_launches))

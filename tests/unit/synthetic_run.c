#include "tests/unit/synthetic_run.h"

#include "analyzer/merge/merge.h"
#include "common/array.h"
#include "trace/folder.h"

#include <math.h>
#include <sqlite3.h>
#include <stdio.h>

static void insist(bool is_well, const char *message)
{
    if (!is_well) {
        fprintf(stderr, "synthetic run: %s\n", message);
        exit(1);
    }
}

static uint32_t host_of(const synthetic_run *run, uint32_t rank)
{
    return run->ranks_per_host == 0 ? 0 : rank / run->ranks_per_host;
}

int64_t synthetic_clock(const synthetic_run *run, uint32_t rank, int64_t true_ns)
{
    const int64_t uptime_ns = 1000000 * MS;
    uint32_t host = host_of(run, rank);
    return uptime_ns + true_ns + host * run->host_offset_ns +
           llround(host * run->host_drift * (double)true_ns);
}

void synthetic_record(synthetic_run *run, uint32_t rank, ft_trace_record record, int64_t end_ns)
{
    record.thread = run->thread;
    record.counters = run->counts;
    record.counted_ns = run->counted_ns;
    record.begin_ns = synthetic_clock(run, rank, run->now_ns[rank]);
    run->now_ns[rank] = FT_MAX(run->now_ns[rank], end_ns);
    record.end_ns = synthetic_clock(run, rank, run->now_ns[rank]);
    ft_trace_write(run->writers[rank], &record);
}

void synthetic_call(synthetic_run *run, uint32_t rank, ft_call call, int64_t end_ns,
                    const ft_trace_operation *operations, size_t count)
{
    ft_trace_call traced = {
        .id = call, .site = run->site, .operation_count = count, .operations = operations};
    synthetic_record(run, rank, (ft_trace_record){FT_RECORD_CALL, .call = traced}, end_ns);
}

static void define_all(const synthetic_run *run, uint32_t rank)
{
    static const char *const names[] = {"a", "b", "c"};
    ft_trace_writer *writer = run->writers[rank];
    for (uint32_t id = 1; id <= FT_COUNT_OF(names); id++) {
        ft_trace_write(writer, &(ft_trace_record){FT_RECORD_NAME, .name = {id, names[id - 1]}});
    }
    for (uint32_t id = 1; id <= SYNTHETIC_SITES; id++) {
        ft_trace_write(writer,
                       &(ft_trace_record){FT_RECORD_SITE, .site = {.id = id, .offset = id}});
    }
    const ft_trace_communicator communicators[] = {
        {.id = SYNTHETIC_WORLD, .key = 1, .rank = rank, .size = run->ranks},
        {.id = SYNTHETIC_DUPLICATE, .key = 2, .rank = rank, .size = run->ranks},
        {.id = SYNTHETIC_PAIRS,
         .key = 3 + rank / 2,
         .rank = rank % 2,
         .size = FT_MIN(2, run->ranks - rank / 2 * 2)},
    };
    for (size_t index = 0; index < FT_COUNT_OF(communicators); index++) {
        ft_trace_write(writer, &(ft_trace_record){FT_RECORD_COMMUNICATOR,
                                                  .communicator = communicators[index]});
    }
}

void synthetic_begin(synthetic_run *run, const char *folder)
{
    ft_error error;
    ft_trace_launches old;
    if (ft_trace_find_launches(folder, &old, &error) == 0) {
        for (size_t index = 0; index < old.count; index++) {
            ft_trace_remove_launch(&old.items[index]);
        }
        ft_trace_free_launches(&old);
    }
    run->communicator = SYNTHETIC_WORLD;
    run->site = 1;
    run->now_ns = calloc(run->ranks, sizeof *run->now_ns);
    run->writers = calloc(run->ranks, sizeof(ft_trace_writer *));
    insist(run->now_ns && run->writers, "out of memory");
    for (uint32_t rank = 0; rank < run->ranks; rank++) {
        char host[32];
        snprintf(host, sizeof host, "host%u", host_of(run, rank));
        run->now_ns[rank] = -100 * MS;
        ft_trace_header header = {.rank = rank,
                                  .rank_count = run->ranks,
                                  .clock_id = 1 + host_of(run, rank),
                                  .start_ns = synthetic_clock(run, rank, run->now_ns[rank]),
                                  .host = host,
                                  .command = "synthetic",
                                  .counter_count = run->counter_count};
        for (uint32_t counter = 0; counter < run->counter_count; counter++) {
            header.counters[counter] = run->counters[counter];
        }
        insist(ft_trace_writer_open(folder, &header, &run->writers[rank], &error) == 0,
               error.message);
        define_all(run, rank);
        synthetic_call(run, rank, FT_MPI_Init, host_of(run, rank) * run->init_skew_ns, NULL, 0);
    }
}

static int64_t latest_ns(const synthetic_run *run, uint32_t first, uint32_t end)
{
    int64_t time_ns = 0;
    for (uint32_t rank = first; rank < FT_MIN(end, run->ranks); rank++) {
        time_ns = FT_MAX(time_ns, run->now_ns[rank]);
    }
    return time_ns;
}

void synthetic_end(synthetic_run *run, bool finalizes)
{
    int64_t end_ns = latest_ns(run, 0, run->ranks) + 50 * MS;
    run->thread = 0;
    run->counts = NULL;
    for (uint32_t rank = 0; rank < run->ranks; rank++) {
        if (finalizes) {
            synthetic_call(run, rank, FT_MPI_Finalize, end_ns, NULL, 0);
            synthetic_record(run, rank, (ft_trace_record){.kind = FT_RECORD_END}, 0);
        }
        ft_error error;
        insist(ft_trace_writer_close(run->writers[rank], &error) == 0, error.message);
    }
    free(run->now_ns);
    free(run->writers);
}

void synthetic_work(synthetic_run *run, uint32_t rank, int64_t duration_ns)
{
    run->now_ns[rank] += duration_ns;
}

void synthetic_region(synthetic_run *run, uint32_t rank, uint32_t name, int64_t item,
                      int64_t duration_ns)
{
    synthetic_record(run, rank,
                     (ft_trace_record){FT_RECORD_REGION_BEGIN, .mark = {run->site, name, item}}, 0);
    synthetic_work(run, rank, duration_ns);
    synthetic_record(run, rank,
                     (ft_trace_record){FT_RECORD_REGION_END, .mark = {.site = run->site}}, 0);
}

ft_trace_operation synthetic_operation(const synthetic_run *run, ft_operation_kind kind,
                                       uint32_t peer, int32_t tag, uint64_t bytes)
{
    return (ft_trace_operation){.kind = kind,
                                .communicator = run->communicator,
                                .peer = (int32_t)peer,
                                .tag = tag,
                                .bytes = bytes};
}

int64_t synthetic_send(synthetic_run *run, uint32_t from, uint32_t to, int32_t tag, uint64_t bytes)
{
    ft_trace_operation send = synthetic_operation(run, FT_OPERATION_SEND, to, tag, bytes);
    synthetic_call(run, from, FT_MPI_Send, 0, &send, 1);
    return run->now_ns[from];
}

void synthetic_receive(synthetic_run *run, uint32_t to, uint32_t from, int32_t tag, int64_t sent_ns)
{
    ft_trace_operation receive = synthetic_operation(run, FT_OPERATION_RECEIVE, from, tag, 8);
    synthetic_call(run, to, FT_MPI_Recv, sent_ns + run->latency_ns, &receive, 1);
}

void synthetic_shift(synthetic_run *run)
{
    int64_t sent_ns = run->now_ns[run->ranks - 1];
    for (uint32_t rank = 0; rank < run->ranks; rank++) {
        int64_t own_ns = run->now_ns[rank];
        const ft_trace_operation exchange[] = {
            synthetic_operation(run, FT_OPERATION_SEND, (rank + 1) % run->ranks, 0, 8),
            synthetic_operation(run, FT_OPERATION_RECEIVE, (rank + run->ranks - 1) % run->ranks, 0,
                                8),
        };
        synthetic_call(run, rank, FT_MPI_Sendrecv, FT_MAX(sent_ns, own_ns) + run->latency_ns,
                       exchange, 2);
        sent_ns = own_ns;
    }
}

void synthetic_halo(synthetic_run *run)
{
    for (uint32_t rank = 0; rank + 1 < run->ranks; rank++) {
        synthetic_send(run, rank + 1, rank, 0, 8);
        synthetic_send(run, rank, rank + 1, 0, 8);
    }
    int64_t left_ns = run->now_ns[0];
    for (uint32_t rank = 0; rank + 1 < run->ranks; rank++) {
        const int64_t right_ns = run->now_ns[rank + 1];
        synthetic_receive(run, rank, rank + 1, 0, right_ns);
        synthetic_receive(run, rank + 1, rank, 0, left_ns);
        left_ns = right_ns;
    }
}

static void call_collective(synthetic_run *run, ft_call call, uint32_t root, uint32_t first,
                            uint32_t end)
{
    ft_call_kind kind = ft_calls[call].kind;
    bool is_rooted = kind == FT_KIND_ONE_TO_ALL || kind == FT_KIND_ALL_TO_ONE;
    int64_t all_ns = latest_ns(run, first, end);
    int64_t root_ns = run->now_ns[root];
    int64_t below_ns = 0;
    for (uint32_t rank = first; rank < end; rank++) {
        int64_t own_ns = run->now_ns[rank];
        int64_t needed_ns = kind == FT_KIND_ONE_TO_ALL ? root_ns : all_ns;
        needed_ns = kind == FT_KIND_ALL_TO_ONE && rank != root ? own_ns : needed_ns;
        needed_ns = kind == FT_KIND_PREFIX ? below_ns : needed_ns;
        below_ns = FT_MAX(below_ns, own_ns);
        ft_trace_operation part =
            synthetic_operation(run, FT_OPERATION_COLLECTIVE, is_rooted ? root : FT_NONE, 0, 8);
        synthetic_call(run, rank, call, FT_MAX(needed_ns, own_ns) + run->latency_ns, &part, 1);
    }
}

void synthetic_collective(synthetic_run *run, ft_call call, uint32_t root)
{
    uint32_t size = run->communicator == SYNTHETIC_PAIRS ? 2 : run->ranks;
    for (uint32_t first = 0; first < run->ranks; first += size) {
        call_collective(run, call, root, first, FT_MIN(first + size, run->ranks));
    }
}

ft_summary synthetic_summarize(const ft_window *window)
{
    ft_error error;
    ft_profile *profile = NULL;
    ft_summary summary = {0};
    insist(ft_profile_open("run.db", &profile, &error) == 0 &&
               ft_summary_compute(profile, window, &summary, &error) == 0,
           error.message);
    ft_profile_close(profile);
    return summary;
}

ft_summary synthetic_merge(const char *folder)
{
    ft_error error;
    insist(ft_merge(folder, "run.db", NULL, NULL, &error) == 0, error.message);
    return synthetic_summarize(NULL);
}

double synthetic_query(const char *sql)
{
    sqlite3 *database = NULL;
    sqlite3_stmt *statement = NULL;
    bool is_well =
        sqlite3_open("run.db", &database) == SQLITE_OK &&
        sqlite3_exec(database, "PRAGMA synchronous = OFF", NULL, NULL, NULL) == SQLITE_OK &&
        sqlite3_prepare_v2(database, sql, -1, &statement, NULL) == SQLITE_OK;
    int status = is_well ? sqlite3_step(statement) : SQLITE_ERROR;
    insist(status == SQLITE_ROW || status == SQLITE_DONE, sqlite3_errmsg(database));
    bool has_value = status == SQLITE_ROW && sqlite3_column_type(statement, 0) != SQLITE_NULL;
    double value = has_value ? sqlite3_column_double(statement, 0) : NAN;
    sqlite3_finalize(statement);
    sqlite3_close(database);
    return value;
}

#include "tests/unit/lopsided_run.h"

#include <stdio.h>

#include "common/array.h"
#include "tests/unit/trace_writer.h"

#define MS INT64_C(1000000)
#define START_NS (1000 * MS)

enum {
    MODULE_NAME = 1,
    REGION_NAME,
    WORLD = 1
};

enum {
    INIT_SITE = 1,
    REGION_SITE,
    REDUCE_SITE,
    SEND_SITE,
    RECEIVE_SITE,
    FINALIZE_SITE
};

typedef struct rank_trace {
    ft_trace_writer *writer;
    uint32_t rank;
    uint32_t ranks;
    const char *region;
    int64_t now_ns;
} rank_trace;

static void write_call(rank_trace *trace, ft_call id, uint32_t site, int64_t length_ns,
                       const ft_trace_operation *operation)
{
    const ft_trace_record record = {
        .kind = FT_RECORD_CALL,
        .begin_ns = trace->now_ns,
        .end_ns = trace->now_ns + length_ns,
        .call = {
            .id = id, .site = site, .operation_count = operation != NULL, .operations = operation}};
    ft_trace_write(trace->writer, &record);
    trace->now_ns = record.end_ns;
}

static void write_mark(const rank_trace *trace, ft_record_kind kind)
{
    if (trace->region) {
        const ft_trace_record record = {
            .kind = kind,
            .begin_ns = trace->now_ns,
            .end_ns = trace->now_ns,
            .mark = {.site = REGION_SITE, .name = REGION_NAME, .item = trace->rank}};
        ft_trace_write(trace->writer, &record);
    }
}

static void write_definitions(const rank_trace *trace)
{
    const ft_trace_record records[] = {
        {.kind = FT_RECORD_NAME, .name = {MODULE_NAME, "/absent/lopsided"}},
        {.kind = FT_RECORD_NAME, .name = {REGION_NAME, trace->region ? trace->region : "unused"}},
        {.kind = FT_RECORD_COMMUNICATOR,
         .communicator = {.id = WORLD, .key = 1, .rank = trace->rank, .size = trace->ranks}}};
    for (size_t i = 0; i < FT_COUNT_OF(records); i++) {
        ft_trace_write(trace->writer, &records[i]);
    }
    for (uint32_t site = INIT_SITE; site <= FINALIZE_SITE; site++) {
        const ft_trace_record record = {
            .kind = FT_RECORD_SITE,
            .site = {.id = site, .module = MODULE_NAME, .offset = 0x100 * (uint64_t)site}};
        ft_trace_write(trace->writer, &record);
    }
}

static void write_step(rank_trace *trace, uint32_t step)
{
    int64_t longest_ns = step == LOPSIDED_WORST_STEP ? 19 * MS : 9 * MS;
    int64_t work_ns = trace->rank + 1 == trace->ranks ? longest_ns : 3 * MS;
    uint32_t next = (trace->rank + 1) % trace->ranks;
    uint32_t previous = (trace->rank + trace->ranks - 1) % trace->ranks;
    write_mark(trace, FT_RECORD_REGION_BEGIN);
    trace->now_ns += work_ns;
    write_mark(trace, FT_RECORD_REGION_END);
    write_call(trace, FT_MPI_Allreduce, REDUCE_SITE, longest_ns - work_ns + 8 * MS / 10,
               &(ft_trace_operation){.kind = FT_OPERATION_COLLECTIVE,
                                     .communicator = WORLD,
                                     .peer = FT_TRACE_NO_PEER,
                                     .tag = (int32_t)step,
                                     .bytes = 8});
    write_call(trace, FT_MPI_Send, SEND_SITE, MS / 10,
               &(ft_trace_operation){.kind = FT_OPERATION_SEND,
                                     .communicator = WORLD,
                                     .peer = (int32_t)next,
                                     .bytes = 1000 * (uint64_t)(trace->rank + 1)});
    write_call(trace, FT_MPI_Recv, RECEIVE_SITE, MS / 10,
               &(ft_trace_operation){.kind = FT_OPERATION_RECEIVE,
                                     .communicator = WORLD,
                                     .peer = (int32_t)previous,
                                     .bytes = 1000 * (uint64_t)(previous + 1)});
}

int lopsided_run_write(const char *folder, uint32_t ranks, uint32_t steps, const char *region,
                       ft_error *error)
{
    for (uint32_t rank = 0; rank < ranks; rank++) {
        char host[32];
        snprintf(host, sizeof host, "node%u", rank / 4);
        const ft_trace_header header = {.rank = rank,
                                        .rank_count = ranks,
                                        .clock_id = 1,
                                        .start_ns = START_NS,
                                        .start_realtime_ns = START_NS,
                                        .host = host,
                                        .command = "./lopsided"};
        rank_trace trace = {.rank = rank, .ranks = ranks, .region = region, .now_ns = START_NS};
        if (ft_trace_writer_open(folder, &header, &trace.writer, error) != 0) {
            return -1;
        }
        write_definitions(&trace);
        write_call(&trace, FT_MPI_Init, INIT_SITE, MS, NULL);
        for (uint32_t step = 0; step < steps; step++) {
            write_step(&trace, step);
        }
        write_call(&trace, FT_MPI_Finalize, FINALIZE_SITE, MS, NULL);
        ft_trace_write(trace.writer, &(ft_trace_record){.kind = FT_RECORD_END,
                                                        .begin_ns = trace.now_ns,
                                                        .end_ns = trace.now_ns});
        if (ft_trace_writer_close(trace.writer, error) != 0) {
            return -1;
        }
    }
    return 0;
}

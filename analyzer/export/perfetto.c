/*
 * A rank is a process and each of its threads a track. The runtime's transfers get one more track,
 * because an arrow needs a slice at either end and they happen beside the workers' slices.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "analyzer/export/events.h"
#include "analyzer/export/export.h"
#include "common/array.h"
#include "common/units.h"
#include "common/utf8.h"

enum {
    TEXT_CAPACITY = 4096
};

/* Perfetto takes process and thread 0 for the kernel's idle task, and wants threads unique. */
typedef struct perfetto_writer {
    FILE *stream;
    const ft_selection *selection;
    uint64_t *first_track; /* by rank */
    uint64_t events;
    uint64_t arrows;
} perfetto_writer;

/* The text is sanitized, which leaves only two characters to escape. */
static void write_text(perfetto_writer *writer, const char *key, const char *text)
{
    fprintf(writer->stream, "\"%s\":\"", key);
    while (*text) {
        size_t plain = strcspn(text, "\"\\");
        fwrite(text, 1, plain, writer->stream);
        text += plain;
        if (*text) {
            fprintf(writer->stream, "\\%c", *text++);
        }
    }
    fputc('"', writer->stream);
}

static void write_raw_text(perfetto_writer *writer, const char *key, const char *text)
{
    char safe[TEXT_CAPACITY];
    write_text(writer, key, ft_text_sanitize(safe, sizeof safe, text));
}

/* The format counts microseconds. */
static void write_time(perfetto_writer *writer, const char *key, int64_t time_ns)
{
    fprintf(writer->stream, ",\"%s\":%" PRId64 ".%03" PRId64, key, time_ns / 1000, time_ns % 1000);
}

static void begin_event(perfetto_writer *writer, char phase, const char *name, ft_arrow_end place)
{
    fprintf(writer->stream, "%s\n{\"ph\":\"%c\",\"pid\":%u,\"tid\":%" PRIu64 ",",
            writer->events++ ? "," : "", phase, place.rank + 1,
            writer->first_track[place.rank] + place.thread);
    write_text(writer, "name", name);
    write_time(writer, "ts", place.time_ns);
}

static void write_track_name(perfetto_writer *writer, const char *what, ft_arrow_end track,
                             const char *name)
{
    begin_event(writer, 'M', what, track);
    fputs(",\"args\":{", writer->stream);
    write_raw_text(writer, "name", name);
    fputs("}}", writer->stream);
}

static void write_track_names(perfetto_writer *writer, uint32_t rank)
{
    const ft_summary_rank *details = &writer->selection->summary.ranks[rank];
    ft_arrow_end track = {.rank = rank};
    char name[TEXT_CAPACITY];
    snprintf(name, sizeof name, "rank %u%s%s", rank, *details->host ? " on " : "", details->host);
    write_track_name(writer, "process_name", track, name);
    for (; track.thread < details->threads; track.thread++) {
        snprintf(name, sizeof name, "thread %u", track.thread);
        write_track_name(writer, "thread_name", track, name);
    }
    write_track_name(writer, "thread_name", track, "transfers");
}

static void write_slice(void *context, const ft_slice *slice)
{
    static const char *const CATEGORIES[] = {"fragment", "program", "mpi", "runtime"};
    perfetto_writer *writer = context;
    FILE *stream = writer->stream;
    if (slice->kind == FT_SLICE_PIECE) {
        return;
    }
    const ft_activity_label *label = &writer->selection->labels[slice->label];
    begin_event(writer, 'X', label->name,
                (ft_arrow_end){slice->rank, slice->thread, slice->start_ns});
    write_time(writer, "dur", slice->end_ns - slice->start_ns);
    fprintf(stream, ",\"cat\":\"%s\",\"args\":{\"phase\":", CATEGORIES[label->category]);
    if (slice->has_phase) {
        fprintf(stream, "%" PRId64, slice->phase);
    } else {
        fputs("null", stream);
    }
    if (*label->location && slice->kind != FT_SLICE_PROGRAM) {
        fputc(',', stream);
        write_text(writer, "location", label->location);
    }
    if (*slice->name) {
        fputc(',', stream);
        write_raw_text(writer, "task", slice->name);
    }
    if (slice->is_declared) {
        fprintf(stream, ",\"id\":%s,\"birth_rank\":%u", slice->id, slice->birth_rank);
    }
    if (slice->kind == FT_SLICE_CALL) {
        fprintf(stream, ",\"calls\":%" PRIu64 ",\"sent_bytes\":%" PRIu64, slice->calls,
                slice->sent_bytes);
        write_time(writer, "wait_us", slice->wait_ns);
        if (slice->cause_rank != FT_NONE) {
            fprintf(stream, ",\"waited_for_rank\":%u", slice->cause_rank);
        }
    }
    fputs("}}", stream);
}

/* Gives a transfer's end a slice to hang on, and moves it to that track. */
static void write_transfer_mark(perfetto_writer *writer, const ft_arrow *arrow, ft_arrow_end *end)
{
    end->thread = writer->selection->summary.ranks[end->rank].threads;
    begin_event(writer, 'X', arrow->kind, *end);
    fprintf(writer->stream,
            ",\"dur\":0.001,\"cat\":\"transfer\",\"args\":{\"from\":%u,\"to\":%u,\"bytes\":%" PRIu64
            "}}",
            arrow->from.rank, arrow->to.rank, arrow->bytes);
}

static int write_arrows(perfetto_writer *writer, ft_arrow_set set, ft_error *error)
{
    ft_query query = ft_arrows_begin(writer->selection, set);
    for (ft_arrow arrow; ft_arrows_next(writer->selection, &query, &arrow);) {
        /* An end binds to the slice around it, and a slice's last instant is the next one's. */
        if (set == FT_ARROWS_OF_PROGRAM) {
            arrow.to.time_ns = FT_MAX(arrow.to.time_ns - 1, arrow.from.time_ns);
        } else if (set == FT_ARROWS_OF_RUNTIME) {
            write_transfer_mark(writer, &arrow, &arrow.from);
            write_transfer_mark(writer, &arrow, &arrow.to);
        }
        writer->arrows++;
        begin_event(writer, 's', arrow.kind, arrow.from);
        fprintf(writer->stream, ",\"cat\":\"flow\",\"id\":%" PRIu64 "}", writer->arrows);
        begin_event(writer, 'f', arrow.kind, arrow.to);
        fprintf(writer->stream, ",\"cat\":\"flow\",\"id\":%" PRIu64 ",\"bp\":\"e\"}",
                writer->arrows);
    }
    return ft_query_end(&query, error);
}

static int write_events(perfetto_writer *writer, ft_error *error)
{
    const ft_selection *selection = writer->selection;
    int status = ft_visit_fragments(selection, write_slice, writer, error);
    for (uint32_t rank = 0; status == 0 && rank < selection->run->ranks; rank++) {
        if (selection->has_rank[rank]) {
            write_track_names(writer, rank);
            status = ft_visit_timeline(selection, rank, write_slice, writer, error);
        }
    }
    for (ft_arrow_set set = 0; status == 0 && set <= FT_ARROWS_OF_GRAPH; set++) {
        status = write_arrows(writer, set, error);
    }
    return status;
}

int ft_export_perfetto(FILE *stream, const ft_selection *selection, ft_error *error)
{
    uint32_t ranks = selection->run->ranks;
    perfetto_writer writer = {
        .stream = stream, .selection = selection, .first_track = calloc(ranks, sizeof(uint64_t))};
    if (!writer.first_track) {
        return ft_fail_memory(error);
    }
    uint64_t next_track = (uint64_t)ranks + 1;
    for (uint32_t rank = 0; rank < ranks; rank++) {
        writer.first_track[rank] = next_track;
        next_track += (uint64_t)selection->summary.ranks[rank].threads + 1;
    }
    fprintf(stream, "{\"displayTimeUnit\":\"ns\",\"otherData\":{\"coverage\":%s},\"traceEvents\":[",
            ft_format_number(selection->summary.coverage).text);
    int status = write_events(&writer, error);
    fputs("\n]}\n", stream);
    free(writer.first_track);
    return status;
}

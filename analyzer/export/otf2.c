/*
 * A rank is a location group and each of its threads a location. Slices become regions that are
 * entered and left, and messages and the runtime's transfers become sends and receives on one
 * communicator of all ranks. Ranks that are not selected stay in it, without events.
 */
#include "analyzer/export/export.h"

#ifndef FRAGTUNE_HAVE_OTF2

int ft_export_otf2(const char *path, const ft_selection *selection, ft_error *error)
{
    (void)path;
    (void)selection;
    return ft_fail(error, "this fragtune was built without OTF2; use --to perfetto, or rebuild "
                          "with OTF2 3.0 or later installed");
}

#else

#include <otf2/otf2.h>
#include <stdarg.h>

#include "analyzer/export/events.h"
#include "analyzer/export/otf2_files.h"
#include "common/array.h"
#include "common/clock.h"
#include "common/names.h"
#include "common/utf8.h"

enum {
    WORLD = 0,
    WORLD_LOCATIONS = 0,
    WORLD_RANKS = 1,
    MACHINE_NODE = 0
};

/* One end of the messages, in the order in which the locations are written. */
typedef struct message_cursor {
    ft_query query;
    ft_arrow arrow;
    const ft_arrow_end *end; /* into `arrow` */
    bool has_arrow;
} message_cursor;

typedef struct otf2_writer {
    const ft_selection *selection;
    OTF2_Archive *archive;
    OTF2_ErrorCode status; /* the first failure */
    message_cursor sends;
    message_cursor receives;
    ft_arrow_end place; /* the open location, and the time of its latest event */
    OTF2_EvtWriter *events;
    FT_ARRAY(uint64_t) event_counts; /* of the finished locations */
    int64_t last_ns;
    OTF2_GlobalDefWriter *definitions;
    OTF2_StringRef strings;
} otf2_writer;

static void check(otf2_writer *writer, OTF2_ErrorCode status)
{
    if (writer->status == OTF2_SUCCESS) {
        writer->status = status;
    }
}

/* Left alone, the library prints several lines for each failure. */
static OTF2_ErrorCode note_failure(void *context, const char *file, uint64_t line,
                                   const char *function, OTF2_ErrorCode status, const char *format,
                                   va_list arguments)
{
    (void)file, (void)line, (void)function, (void)format, (void)arguments;
    if (status > OTF2_SUCCESS) {
        check(context, status);
    }
    return status;
}

static OTF2_FlushType always_flush(void *context, OTF2_FileType type, OTF2_LocationRef location,
                                   void *caller, bool final)
{
    (void)context, (void)type, (void)location, (void)caller, (void) final;
    return OTF2_FLUSH;
}

static OTF2_LocationRef location_of(uint32_t rank, uint32_t thread)
{
    return (uint64_t)thread << 32 | rank;
}

static uint32_t threads_of(const otf2_writer *writer, uint32_t rank)
{
    return FT_MAX(writer->selection->summary.ranks[rank].threads, 1);
}

/* The format demands that a location's times never fall. */
static OTF2_TimeStamp advance(otf2_writer *writer, int64_t time_ns)
{
    writer->place.time_ns = FT_MAX(writer->place.time_ns, time_ns);
    writer->last_ns = FT_MAX(writer->last_ns, time_ns);
    return (OTF2_TimeStamp)writer->place.time_ns;
}

static void step(const otf2_writer *writer, message_cursor *cursor)
{
    cursor->has_arrow = ft_arrows_next(writer->selection, &cursor->query, &cursor->arrow);
}

static bool is_due(const otf2_writer *writer, const message_cursor *cursor, int64_t until_ns)
{
    return cursor->has_arrow && cursor->end->rank == writer->place.rank &&
           cursor->end->thread == writer->place.thread && cursor->end->time_ns <= until_ns;
}

/* A send at the instant between two slices is the later one's, and a receive the earlier one's. */
static void write_messages(otf2_writer *writer, int64_t until_ns, bool entering)
{
    for (;;) {
        bool send = is_due(writer, &writer->sends, until_ns - 1);
        bool receive = is_due(writer, &writer->receives, until_ns - entering);
        if (send && receive) {
            send = writer->sends.end->time_ns <= writer->receives.end->time_ns;
        } else if (!send && !receive) {
            return;
        }
        message_cursor *cursor = send ? &writer->sends : &writer->receives;
        const ft_arrow *arrow = &cursor->arrow;
        /* Viewers pair the ends by tag, and the profile keeps none;
         * the send time tells them apart. */
        uint32_t tag = (uint32_t)(arrow->from.time_ns & INT32_MAX);
        check(writer, (send ? OTF2_EvtWriter_MpiSend : OTF2_EvtWriter_MpiRecv)(
                          writer->events, NULL, advance(writer, cursor->end->time_ns),
                          send ? arrow->to.rank : arrow->from.rank, WORLD, tag, arrow->bytes));
        step(writer, cursor);
    }
}

static void open_location(otf2_writer *writer, uint32_t rank, uint32_t thread)
{
    writer->place = (ft_arrow_end){rank, thread, 0};
    writer->events = OTF2_Archive_GetEvtWriter(writer->archive, location_of(rank, thread));
    check(writer, writer->events ? OTF2_SUCCESS : OTF2_ERROR_MEM_ALLOC_FAILED);
}

static void close_location(otf2_writer *writer)
{
    uint64_t count = 0;
    if (writer->events) {
        write_messages(writer, INT64_MAX, false);
        check(writer, OTF2_EvtWriter_GetNumberOfEvents(writer->events, &count));
        check(writer, OTF2_Archive_CloseEvtWriter(writer->archive, writer->events));
    }
    if (ft_array_push(&writer->event_counts, count) != 0) {
        check(writer, OTF2_ERROR_MEM_ALLOC_FAILED);
    }
    /* Readers expect a file of local definitions, even an empty one. */
    OTF2_DefWriter *local = OTF2_Archive_GetDefWriter(
        writer->archive, location_of(writer->place.rank, writer->place.thread));
    check(writer, OTF2_Archive_CloseDefWriter(writer->archive, local));
}

static void move_to_thread(otf2_writer *writer, uint32_t thread)
{
    while (writer->place.thread < thread) {
        close_location(writer);
        open_location(writer, writer->place.rank, writer->place.thread + 1);
    }
}

static void write_slice(void *context, const ft_slice *slice)
{
    otf2_writer *writer = context;
    move_to_thread(writer, slice->thread);
    if (writer->status != OTF2_SUCCESS) {
        return;
    }
    write_messages(writer, slice->start_ns, true);
    check(writer, OTF2_EvtWriter_Enter(writer->events, NULL, advance(writer, slice->start_ns),
                                       slice->label));
    write_messages(writer, slice->end_ns, false);
    check(writer,
          OTF2_EvtWriter_Leave(writer->events, NULL, advance(writer, slice->end_ns), slice->label));
}

static int write_events(otf2_writer *writer, ft_error *error)
{
    const ft_selection *selection = writer->selection;
    writer->sends = (message_cursor){.query = ft_arrows_begin(selection, FT_ARROWS_BY_SENDER),
                                     .end = &writer->sends.arrow.from};
    writer->receives = (message_cursor){.query = ft_arrows_begin(selection, FT_ARROWS_BY_RECEIVER),
                                        .end = &writer->receives.arrow.to};
    step(writer, &writer->sends);
    step(writer, &writer->receives);
    int status = 0;
    for (uint32_t rank = 0; status == 0 && !writer->status && rank < selection->run->ranks;
         rank++) {
        open_location(writer, rank, 0);
        if (selection->has_rank[rank]) {
            status = ft_visit_timeline(selection, rank, write_slice, writer, error);
        }
        move_to_thread(writer, threads_of(writer, rank) - 1);
        close_location(writer);
    }
    status |= ft_query_end(&writer->sends.query, error);
    return status | ft_query_end(&writer->receives.query, error);
}

FT_PRINTF(2, 3)
static OTF2_StringRef string(otf2_writer *writer, const char *format, ...)
{
    char text[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    check(writer, OTF2_GlobalDefWriter_WriteString(writer->definitions, writer->strings,
                                                   ft_text_sanitize(text, sizeof text, text)));
    return writer->strings++;
}

static void define_regions(otf2_writer *writer)
{
    OTF2_StringRef empty = string(writer, "%s", "");
    for (uint32_t i = 0; i < writer->selection->label_count; i++) {
        const ft_activity_label *label = &writer->selection->labels[i];
        bool is_call = label->category == FT_CATEGORY_MPI;
        OTF2_StringRef name = string(writer, "%s", label->name);
        OTF2_StringRef location = string(writer, "%s", label->location);
        check(writer, OTF2_GlobalDefWriter_WriteRegion(
                          writer->definitions, i, name, name, location, OTF2_REGION_ROLE_FUNCTION,
                          is_call ? OTF2_PARADIGM_MPI : OTF2_PARADIGM_USER, OTF2_REGION_FLAG_NONE,
                          empty, 0, 0));
    }
}

/* Returns the host's node, which it defines at the first mention. */
static OTF2_SystemTreeNodeRef define_host(otf2_writer *writer, ft_names *hosts, const char *host)
{
    size_t known = hosts->texts.count;
    uint32_t index = 0;
    if (ft_names_intern(hosts, host, &index) != 0) {
        check(writer, OTF2_ERROR_MEM_ALLOC_FAILED);
    } else if (index == known) {
        OTF2_StringRef name = string(writer, "%s", host);
        check(writer,
              OTF2_GlobalDefWriter_WriteSystemTreeNode(writer->definitions, index + 1, name,
                                                       string(writer, "node"), MACHINE_NODE));
    }
    return index + 1;
}

static void define_locations(otf2_writer *writer)
{
    OTF2_StringRef machine = string(writer, "machine");
    check(writer,
          OTF2_GlobalDefWriter_WriteSystemTreeNode(writer->definitions, MACHINE_NODE, machine,
                                                   machine, OTF2_UNDEFINED_SYSTEM_TREE_NODE));
    ft_names hosts = {0};
    size_t location = 0;
    for (uint32_t rank = 0; rank < writer->selection->run->ranks; rank++) {
        OTF2_SystemTreeNodeRef host =
            define_host(writer, &hosts, writer->selection->summary.ranks[rank].host);
        check(writer, OTF2_GlobalDefWriter_WriteLocationGroup(
                          writer->definitions, rank, string(writer, "rank %u", rank),
                          OTF2_LOCATION_GROUP_TYPE_PROCESS, host, OTF2_UNDEFINED_LOCATION_GROUP));
        for (uint32_t thread = 0; thread < threads_of(writer, rank); thread++) {
            check(writer, OTF2_GlobalDefWriter_WriteLocation(
                              writer->definitions, location_of(rank, thread),
                              string(writer, "thread %u", thread), OTF2_LOCATION_TYPE_CPU_THREAD,
                              writer->event_counts.items[location++], rank));
        }
    }
    ft_names_free(&hosts);
}

static void define_world(otf2_writer *writer)
{
    uint32_t ranks = writer->selection->run->ranks;
    uint64_t *members = calloc(ranks, sizeof *members);
    if (!members) {
        check(writer, OTF2_ERROR_MEM_ALLOC_FAILED);
        return;
    }
    /* A rank's number is also that of its first location. */
    for (uint32_t rank = 0; rank < ranks; rank++) {
        members[rank] = rank;
    }
    OTF2_StringRef name = string(writer, "MPI_COMM_WORLD");
    check(writer, OTF2_GlobalDefWriter_WriteGroup(writer->definitions, WORLD_LOCATIONS, name,
                                                  OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI,
                                                  OTF2_GROUP_FLAG_NONE, ranks, members));
    check(writer, OTF2_GlobalDefWriter_WriteGroup(writer->definitions, WORLD_RANKS, name,
                                                  OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI,
                                                  OTF2_GROUP_FLAG_NONE, ranks, members));
    check(writer, OTF2_GlobalDefWriter_WriteComm(writer->definitions, WORLD, name, WORLD_RANKS,
                                                 OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE));
    free(members);
}

static void write_definitions(otf2_writer *writer)
{
    writer->definitions = OTF2_Archive_GetGlobalDefWriter(writer->archive);
    check(writer, OTF2_GlobalDefWriter_WriteClockProperties(writer->definitions, FT_NS_PER_S, 0,
                                                            (uint64_t)writer->last_ns + 1,
                                                            OTF2_UNDEFINED_TIMESTAMP));
    define_regions(writer);
    define_locations(writer);
    define_world(writer);
}

static int write_archive(otf2_writer *writer, const ft_otf2_files *files, ft_error *error)
{
    static const OTF2_FlushCallbacks FLUSH = {.otf2_pre_flush = always_flush};
    writer->archive = OTF2_Archive_Open(files->scratch, files->name, OTF2_FILEMODE_WRITE,
                                        OTF2_CHUNK_SIZE_MIN, OTF2_CHUNK_SIZE_DEFINITIONS_DEFAULT,
                                        OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    check(writer, OTF2_Archive_SetFlushCallbacks(writer->archive, &FLUSH, NULL));
    check(writer, OTF2_Archive_SetSerialCollectiveCallbacks(writer->archive));
    check(writer, OTF2_Archive_SetCreator(writer->archive, "fragtune " FRAGTUNE_VERSION));
    check(writer, OTF2_Archive_OpenEvtFiles(writer->archive));
    check(writer, OTF2_Archive_OpenDefFiles(writer->archive));
    int status = write_events(writer, error);
    check(writer, OTF2_Archive_CloseEvtFiles(writer->archive));
    check(writer, OTF2_Archive_CloseDefFiles(writer->archive));
    if (status == 0 && writer->status == OTF2_SUCCESS) {
        write_definitions(writer);
    }
    check(writer, OTF2_Archive_Close(writer->archive));
    return status;
}

int ft_export_otf2(const char *path, const ft_selection *selection, ft_error *error)
{
    ft_otf2_files files;
    otf2_writer writer = {.selection = selection};
    int status = ft_otf2_files_open(&files, path, error);
    if (status == 0) {
        OTF2_Error_RegisterCallback(note_failure, &writer);
        status = write_archive(&writer, &files, error);
        OTF2_Error_RegisterCallback(NULL, NULL);
    }
    if (status == 0 && writer.status != OTF2_SUCCESS) {
        status =
            ft_fail(error, "cannot write %s: %s", path, OTF2_Error_GetDescription(writer.status));
    }
    if (status == 0) {
        status = ft_otf2_files_commit(&files, error);
    }
    ft_array_free(&writer.event_counts);
    ft_otf2_files_close(&files);
    return status;
}

#endif

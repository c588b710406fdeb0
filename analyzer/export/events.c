#include "analyzer/export/events.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/clock.h"
#include "common/utf8.h"

typedef struct slice_sink {
    const ft_selection *selection;
    ft_slice_visitor visit;
    void *context;
} slice_sink;

/* Gives the slice its end, passes it on if it is selected, and starts the next one there. */
static void emit(const slice_sink *sink, ft_slice *slice, ft_slice_kind kind, uint32_t label,
                 int64_t length_ns)
{
    slice->kind = kind;
    slice->label = label;
    slice->end_ns = slice->start_ns + length_ns;
    if (slice->end_ns >= sink->selection->from_ns && slice->start_ns <= sink->selection->to_ns) {
        sink->visit(sink->context, slice);
    }
    slice->start_ns = slice->end_ns;
}

static void visit_row(const slice_sink *sink, uint32_t rank, ft_query *query)
{
    const ft_selection *selection = sink->selection;
    const ft_profile_run *run = selection->run;
    ft_slice slice = {
        .rank = rank,
        .thread = ft_query_index(query, 0, selection->summary.ranks[rank].threads),
        .start_ns = ft_query_time(query, 1),
        .duration_ns = ft_query_time(query, 2),
        .wait_ns = ft_query_time(query, 3),
        .has_phase = !ft_query_is_null(query, 9),
        .phase = ft_query_is_null(query, 9) ? 0 : (int64_t)ft_query_bits(query, 9),
        .name = "",
        .calls = ft_query_count(query, 10),
        .sent_bytes = ft_query_count(query, 11),
        .cause_rank = ft_query_optional_index(query, 12, run->ranks),
    };
    const int64_t pause_ns[FT_PAUSES] = {slice.wait_ns, ft_query_time(query, 4),
                                         ft_query_time(query, 5)};
    uint32_t group = ft_query_optional_index(query, 6, run->groups);
    bool in_fragment = !ft_query_is_null(query, 7);
    uint32_t site = ft_query_optional_index(query, 8, run->sites);
    if (!ft_query_ok(query)) {
        return;
    }
    if (group == FT_NONE) {
        slice.start_ns += slice.duration_ns;
    } else if (run->kind == FT_PROGRAM_PLAIN) {
        emit(sink, &slice, FT_SLICE_FRAGMENT, group, slice.duration_ns);
    } else {
        emit(sink, &slice, in_fragment ? FT_SLICE_PIECE : FT_SLICE_PROGRAM, group,
             slice.duration_ns);
    }
    if (site != FT_NONE) {
        emit(sink, &slice, FT_SLICE_CALL, ft_site_label(selection, site),
             pause_ns[0] + pause_ns[1] + pause_ns[2]);
        return;
    }
    /* In a gap, a row is a sum over many calls, and no pause that ever was. */
    if (!ft_summary_has_detail(&selection->summary, ft_seconds(slice.start_ns),
                               ft_seconds(slice.start_ns + 1))) {
        return;
    }
    for (ft_pause pause = 0; pause < FT_PAUSES; pause++) {
        if (pause_ns[pause] > 0) {
            emit(sink, &slice, FT_SLICE_PAUSE, ft_pause_label(selection, pause), pause_ns[pause]);
        }
    }
}

int ft_visit_timeline(const ft_selection *selection, uint32_t rank, ft_slice_visitor visit,
                      void *context, ft_error *error)
{
    const slice_sink sink = {selection, visit, context};
    ft_query query = ft_query_begin(
        selection->profile,
        "SELECT thread, start_ns, useful_ns, wait_ns, transfer_ns, overhead_ns, group_id, "
        "fragment, site, CASE WHEN ?4 THEN (SELECT label FROM phases WHERE id = phase) "
        "ELSE step END, calls, sent_bytes, cause_rank FROM timeline "
        "WHERE rank = ?1 AND start_ns <= ?3 "
        "AND start_ns + useful_ns + wait_ns + transfer_ns + overhead_ns >= ?2 "
        "ORDER BY thread, start_ns, ordinal");
    ft_query_bind(&query, 1, rank);
    ft_query_bind(&query, 2, selection->from_ns);
    ft_query_bind(&query, 3, selection->to_ns);
    ft_query_bind(&query, 4, selection->summary.has_phases);
    while (ft_query_next(&query)) {
        visit_row(&sink, rank, &query);
    }
    return ft_query_end(&query, error);
}

int ft_visit_fragments(const ft_selection *selection, ft_slice_visitor visit, void *context,
                       ft_error *error)
{
    const slice_sink sink = {selection, visit, context};
    const ft_profile_run *run = selection->run;
    ft_query query = ft_query_begin(
        selection->profile,
        "SELECT rank, thread, start_ns, end_ns, duration_ns, group_id, fragments.label, name, "
        "birth_rank, coalesce(phases.label, phase) FROM fragments "
        "LEFT JOIN phases ON phases.id = phase ORDER BY fragments.id");
    while (ft_query_next(&query)) {
        uint32_t rank = ft_query_index(&query, 0, run->ranks);
        ft_slice slice = {
            .rank = rank,
            .thread = ft_query_index(&query, 1, selection->summary.ranks[rank].threads),
            .start_ns = ft_query_time(&query, 2),
            .duration_ns = ft_query_time(&query, 4),
            .is_declared = true,
            .has_phase = true,
            .name = ft_query_text(&query, 7),
            .birth_rank = ft_query_index(&query, 8, run->ranks),
            .phase = (int64_t)ft_query_bits(&query, 9),
        };
        int64_t end_ns = ft_query_integer(&query, 3, slice.start_ns, FT_PROFILE_MAX_NS);
        uint32_t group = ft_query_index(&query, 5, run->groups);
        uint64_t id = ft_query_bits(&query, 6);
        if (ft_query_ok(&query) && selection->has_rank[rank]) {
            bool is_negative = selection->labels[group].is_region && id > INT64_MAX;
            snprintf(slice.id, sizeof slice.id, "%s%" PRIu64, is_negative ? "-" : "",
                     is_negative ? -id : id);
            emit(&sink, &slice, FT_SLICE_FRAGMENT, group, end_ns - slice.start_ns);
        }
    }
    return ft_query_end(&query, error);
}

/* The profile names only the rank that a message went to. Its thread is the one whose call ends at
 * the message's arrival. */
#define ARRIVAL "sent.start_ns + sent.useful_ns + sent.flight_ns"
#define WITH_THREADS                                                            \
    "WITH RECURSIVE numbers (number) AS (SELECT 0 UNION ALL SELECT number + 1 " \
    "FROM numbers WHERE number + 1 < (SELECT max(threads) FROM ranks)) "
#define RECEIVING_THREAD                                                               \
    "CASE WHEN (SELECT max(threads) FROM ranks) = 1 THEN 0 ELSE coalesce(("            \
    "SELECT number FROM numbers WHERE " ARRIVAL " = ("                                 \
    "SELECT start_ns + useful_ns + wait_ns + transfer_ns + overhead_ns FROM timeline " \
    "WHERE rank = sent.peer AND thread = number AND start_ns < " ARRIVAL " "           \
    "ORDER BY start_ns DESC, ordinal DESC LIMIT 1)), 0) END"

/* Each yields: the kind; rank, thread and time of the start; the same of the end; bytes. */
#define PROGRAM_ARROWS                                                                           \
    WITH_THREADS "SELECT 'message', rank, thread, start_ns + useful_ns, peer, " RECEIVING_THREAD \
                 ", " ARRIVAL ", sent_bytes FROM timeline AS sent "                              \
                 "WHERE rank BETWEEN ?1 AND ?2 AND peer IS NOT NULL AND flight_ns IS NOT NULL"
#define RUNTIME_ARROWS                                                                  \
    "SELECT kind, from_rank, 0, sent_ns, to_rank, 0, arrived_ns, bytes FROM transfers " \
    "WHERE arrived_ns IS NOT NULL"
#define GRAPH_ARROWS                                                                              \
    "SELECT 'dependency', producer.rank, producer.thread, "                                       \
    "max(producer.end_ns - 1, producer.start_ns), reader.rank, "                                  \
    "reader.thread, reader.start_ns, data.bytes FROM inputs "                                     \
    "JOIN fragments AS reader ON reader.id = inputs.fragment JOIN data ON data.id = inputs.data " \
    "JOIN fragments AS producer ON producer.id = data.producer"

ft_query ft_arrows_begin(const ft_selection *selection, ft_arrow_set set)
{
    static const char *const QUERIES[] = {
        [FT_ARROWS_OF_PROGRAM] = PROGRAM_ARROWS,
        [FT_ARROWS_OF_RUNTIME] = RUNTIME_ARROWS,
        [FT_ARROWS_OF_GRAPH] = GRAPH_ARROWS,
        [FT_ARROWS_BY_SENDER] = PROGRAM_ARROWS " UNION ALL " RUNTIME_ARROWS " ORDER BY 2, 3, 4",
        [FT_ARROWS_BY_RECEIVER] = PROGRAM_ARROWS " UNION ALL " RUNTIME_ARROWS " ORDER BY 5, 6, 7",
    };
    ft_query query = ft_query_begin(selection->profile, QUERIES[set]);
    if (set != FT_ARROWS_OF_RUNTIME && set != FT_ARROWS_OF_GRAPH) {
        ft_query_bind(&query, 1, selection->first_rank);
        ft_query_bind(&query, 2, selection->last_rank);
    }
    return query;
}

/* Reads three columns, and returns whether that end is selected. */
static bool read_end(const ft_selection *selection, ft_query *query, int column, ft_arrow_end *end)
{
    end->rank = ft_query_index(query, column, selection->run->ranks);
    end->thread = (uint32_t)ft_query_integer(query, column + 1, 0, INT32_MAX);
    end->time_ns = ft_query_time(query, column + 2);
    return selection->has_rank[end->rank] &&
           end->thread < selection->summary.ranks[end->rank].threads &&
           end->time_ns >= selection->from_ns && end->time_ns <= selection->to_ns;
}

bool ft_arrows_next(const ft_selection *selection, ft_query *query, ft_arrow *arrow)
{
    while (ft_query_next(query)) {
        ft_text_sanitize(arrow->kind, sizeof arrow->kind, ft_query_text(query, 0));
        arrow->bytes = ft_query_count(query, 7);
        if (read_end(selection, query, 1, &arrow->from) &&
            read_end(selection, query, 4, &arrow->to) && ft_query_ok(query)) {
            return true;
        }
    }
    return false;
}

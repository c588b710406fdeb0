#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "analyzer/export/events.h"
#include "analyzer/export/export.h"
#include "common/clock.h"
#include "common/utf8.h"

typedef struct csv_writer {
    FILE *stream;
    const ft_selection *selection;
} csv_writer;

/* Each of these writes a comma and a cell, so a row starts with a cell of its own. */

static void text_cell(FILE *stream, const char *text)
{
    char cell[4096] = "'";
    char *safe = ft_text_sanitize(cell + 1, sizeof cell - 1, text);
    /* A spreadsheet would run a cell that starts like a formula; an apostrophe makes it text. */
    char first = safe[strspn(safe, " ")];
    const char *shown = first && strchr("=+-@", first) ? cell : safe;
    fputs(",\"", stream);
    for (; *shown; shown++) {
        if (*shown == '"') {
            fputc('"', stream);
        }
        fputc(*shown, stream);
    }
    fputc('"', stream);
}

static void number_cell(FILE *stream, double value)
{
    fputc(',', stream);
    if (isfinite(value)) {
        fprintf(stream, "%.15g", value);
    }
}

static void slice_cells(const csv_writer *writer, const ft_slice *slice)
{
    const ft_activity_label *label = &writer->selection->labels[slice->label];
    fprintf(writer->stream, "%u,%u,", slice->rank, slice->thread);
    if (slice->has_phase) {
        fprintf(writer->stream, "%" PRId64, slice->phase);
    }
    text_cell(writer->stream, label->name);
    text_cell(writer->stream, label->location);
    number_cell(writer->stream, ft_seconds(slice->start_ns));
    number_cell(writer->stream, ft_seconds(slice->end_ns));
}

static void fragment_row(void *context, const ft_slice *slice)
{
    const csv_writer *writer = context;
    if (slice->kind != FT_SLICE_FRAGMENT ||
        writer->selection->labels[slice->label].category != FT_CATEGORY_FRAGMENT) {
        return;
    }
    slice_cells(writer, slice);
    number_cell(writer->stream, ft_seconds(slice->duration_ns));
    if (slice->is_declared) {
        fprintf(writer->stream, ",%s,%u", slice->id, slice->birth_rank);
    } else {
        fputs(",,", writer->stream);
    }
    text_cell(writer->stream, slice->name);
    fputc('\n', writer->stream);
}

static void call_row(void *context, const ft_slice *slice)
{
    const csv_writer *writer = context;
    if (slice->kind != FT_SLICE_CALL) {
        return;
    }
    slice_cells(writer, slice);
    number_cell(writer->stream, ft_seconds(slice->wait_ns));
    number_cell(writer->stream, slice->cause_rank == FT_NONE ? NAN : (double)slice->cause_rank);
    fprintf(writer->stream, ",%" PRIu64 ",%" PRIu64 "\n", slice->calls, slice->sent_bytes);
}

static int write_events(csv_writer *writer, ft_csv_table table, ft_error *error)
{
    const ft_selection *selection = writer->selection;
    if (table == FT_CSV_FRAGMENTS && selection->run->kind != FT_PROGRAM_PLAIN) {
        return ft_visit_fragments(selection, fragment_row, writer, error);
    }
    ft_slice_visitor row = table == FT_CSV_FRAGMENTS ? fragment_row : call_row;
    for (uint32_t rank = 0; rank < selection->run->ranks; rank++) {
        if (selection->has_rank[rank] &&
            ft_visit_timeline(selection, rank, row, writer, error) != 0) {
            return -1;
        }
    }
    return 0;
}

static void end_row(FILE *stream, const double *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        number_cell(stream, numbers[i]);
    }
    fputc('\n', stream);
}

#define END_ROW(stream, ...) \
    end_row(stream, (double[]){__VA_ARGS__}, sizeof((double[]){__VA_ARGS__}) / sizeof(double))

static void write_groups(FILE *stream, const ft_selection *selection)
{
    for (size_t i = 0; i < selection->summary.group_count; i++) {
        const ft_summary_group *group = &selection->summary.groups[i];
        fputs(ft_group_kind_names[group->kind], stream);
        text_cell(stream, group->name);
        text_cell(stream, group->location);
        END_ROW(stream, (double)group->count, group->total_s, group->mean_s, group->deviation_s,
                group->imbalance, group->caused_wait_s);
    }
}

static void write_ranks(FILE *stream, const ft_selection *selection)
{
    for (size_t rank = 0; rank < selection->summary.rank_count; rank++) {
        const ft_summary_rank *times = &selection->summary.ranks[rank];
        if (selection->has_rank[rank]) {
            fprintf(stream, "%zu", rank);
            text_cell(stream, times->host);
            END_ROW(stream, times->useful_s, times->waiting_s, times->transfer_s, times->overhead_s,
                    times->caused_wait_s);
        }
    }
}

static void write_phases(FILE *stream, const ft_selection *selection)
{
    for (size_t i = 0; i < selection->summary.phase_count; i++) {
        const ft_summary_span *phase = &selection->summary.phases[i];
        fprintf(stream, "%" PRId64, phase->id);
        END_ROW(stream, (double)phase->count, phase->start_s, phase->end_s, phase->work_s,
                phase->imbalance, phase->heaviest_rank);
    }
}

static void write_causes(FILE *stream, const ft_selection *selection)
{
    for (size_t i = 0; i < selection->summary.cause_count; i++) {
        const ft_summary_cause *cause = &selection->summary.causes[i];
        if (selection->has_rank[cause->rank]) {
            fprintf(stream, "%u", cause->rank);
            text_cell(stream, cause->group_name);
            END_ROW(stream, cause->wait_s);
        }
    }
}

static void write_traffic(FILE *stream, const ft_selection *selection)
{
    for (size_t i = 0; i < selection->summary.traffic_count; i++) {
        const ft_summary_traffic *pair = &selection->summary.traffic[i];
        if (selection->has_rank[pair->from] && selection->has_rank[pair->to]) {
            fprintf(stream, "%u,%u,%" PRIu64 ",%" PRIu64 "\n", pair->from, pair->to, pair->messages,
                    pair->bytes);
        }
    }
}

static void write_functions(FILE *stream, const ft_selection *selection)
{
    for (size_t i = 0; i < selection->summary.function_count; i++) {
        const ft_summary_function *function = &selection->summary.functions[i];
        for (const ft_function_share *share = function->shares;
             share < function->shares + function->share_count; share++) {
            if (selection->has_rank[share->rank]) {
                fprintf(stream, "%u", share->rank);
                text_cell(stream, function->name);
                text_cell(stream, function->location);
                END_ROW(stream, share->self_s, share->total_s);
            }
        }
    }
}

static void write_culprits(FILE *stream, const ft_selection *selection)
{
    for (size_t i = 0; i < selection->summary.culprit_count; i++) {
        const ft_summary_culprit *culprit = &selection->summary.culprits[i];
        if (selection->has_rank[culprit->rank]) {
            fprintf(stream, "%u", culprit->rank);
            text_cell(stream, selection->summary.stacks.functions[culprit->function].name);
            END_ROW(stream, culprit->wait_s);
        }
    }
}

static const struct {
    const char *header;
    void (*write_summary)(FILE *stream, const ft_selection *selection); /* NULL for events */
} TABLES[] = {
    [FT_CSV_FRAGMENTS] =
        {"rank,thread,phase,group,location,start_s,end_s,duration_s,id,birth_rank,name", NULL},
    [FT_CSV_CALLS] =
        {"rank,thread,phase,call,location,start_s,end_s,wait_s,cause_rank,calls,sent_bytes", NULL},
    [FT_CSV_GROUPS] =
        {"kind,group,location,count,total_s,mean_s,deviation_s,imbalance,caused_wait_s",
         write_groups},
    [FT_CSV_RANKS] = {"rank,host,useful_s,waiting_s,transfer_s,overhead_s,caused_wait_s",
                      write_ranks},
    [FT_CSV_PHASES] = {"phase,count,start_s,end_s,work_s,imbalance,heaviest_rank", write_phases},
    [FT_CSV_CAUSES] = {"rank,group,wait_s", write_causes},
    [FT_CSV_TRAFFIC] = {"from,to,messages,bytes", write_traffic},
    [FT_CSV_FUNCTIONS] = {"rank,function,location,self_s,total_s", write_functions},
    [FT_CSV_CULPRITS] = {"rank,function,wait_s", write_culprits},
};

int ft_export_csv(FILE *stream, const ft_selection *selection, ft_csv_table table, ft_error *error)
{
    fprintf(stream, "%s\n", TABLES[table].header);
    if (!TABLES[table].write_summary) {
        return write_events(&(csv_writer){stream, selection}, table, error);
    }
    TABLES[table].write_summary(stream, selection);
    return 0;
}

/* Writes the functions and frames, and each rank's time in them. */
#include "analyzer/merge/store.h"

typedef struct {
    uint32_t frame;
    double time_ns;
    double critical_ns;
} frame_time;

static ft_cell time_cell(double time_ns)
{
    return ft_cell_integer(llround(fmin(time_ns, (double)FT_PROFILE_MAX_NS)));
}

static void add_sample(const ft_sample *sample, const ft_row *row, ft_cell thread, double share,
                       ft_table *table)
{
    if (share > 0) {
        ft_table_add(table, ft_cell_integer(row->rank), thread, ft_cell_integer(sample->time_ns),
                     ft_cell_integer(sample->frame - 1), time_cell(share * sample->weight_ns),
                     ft_cell_integer((sample->flags & FT_SAMPLE_BLOCKED) != 0),
                     ft_cell_index(row->group), ft_cell_index(row->fragment),
                     ft_cell_integer(row->step));
    }
}

void ft_store_sample(const ft_recording *recording, const ft_sample *sample, const ft_row *row,
                     ft_table *table)
{
    if (!recording->frames.items[sample->frame].is_idle) {
        add_sample(sample, row,
                   ft_cell_if(!(sample->flags & FT_SAMPLE_OF_HELPER), ft_cell_integer(row->thread)),
                   1 - sample->aside, table);
        add_sample(sample, row, ft_cell_integer(-1), sample->aside, table);
    }
}

static void store_rank(ft_recording *recording, uint32_t index, ft_writer *writer)
{
    const ft_rank *rank = &recording->ranks[index];
    FT_KEYED(frame_time) times = {0};
    double file_ns = 0;
    double serial_ns = 0;
    double parallel_ns = 0;
    for (size_t each = rank->samples.first; each < rank->samples.end; each++) {
        const ft_sample *sample = &recording->samples.items[each];
        const ft_frame *frame = &recording->frames.items[sample->frame];
        frame_time *sum =
            frame->is_idle ? NULL
                           : ft_keyed_at(&times, sample->frame, (frame_time){sample->frame, 0, 0});
        recording->failed |= !sum && !frame->is_idle;
        if (sum) {
            sum->time_ns += sample->weight_ns;
            sum->critical_ns += (sample->flags & (FT_SAMPLE_IS_CRITICAL | FT_SAMPLE_OF_HELPER)) ==
                                        FT_SAMPLE_IS_CRITICAL
                                    ? sample->weight_ns
                                    : 0;
            file_ns += frame->uses_files ? sample->weight_ns : 0;
            if (frame->is_parallel || (sample->flags & FT_SAMPLE_OF_HELPER &&
                                       !(sample->flags & FT_SAMPLE_OF_OWN_THREAD))) {
                parallel_ns += sample->raw_ns;
            } else {
                serial_ns += sample->raw_ns * (1 - sample->aside);
            }
        }
    }
    for (const frame_time *sum = times.items; sum < times.items + times.count; sum++) {
        ft_table_add(ft_writer_table(writer, "frame_totals"), ft_cell_integer(index),
                     ft_cell_integer(sum->frame - 1), time_cell(sum->time_ns),
                     time_cell(sum->critical_ns));
    }
    const bool is_sampled = rank->samples.end > rank->samples.first;
    if (rank->has_usage) {
        ft_table_add(ft_writer_table(writer, "rank_usage"), ft_cell_integer(index),
                     time_cell((double)rank->usage.blocked_ns),
                     time_cell((double)rank->usage.descheduled_ns),
                     ft_cell_integer(rank->usage.helpers + 1),
                     ft_cell_if(is_sampled, time_cell(file_ns)),
                     ft_cell_if(is_sampled, time_cell(serial_ns)),
                     ft_cell_if(is_sampled, time_cell(parallel_ns)),
                     ft_cell_integer(rank->usage.takes_any_sender != 0));
    }
    ft_keyed_free(&times);
}

/* The profile has no row for "no frame", so its ids are one lower. */
void ft_store_stacks(ft_recording *recording, ft_writer *writer)
{
    for (size_t id = 0; id < recording->functions.count; id++) {
        const ft_source_function *function = &recording->functions.items[id];
        ft_table_add(ft_writer_table(writer, "functions"), ft_cell_count(id),
                     ft_text_cell(recording, function->name),
                     ft_text_cell(recording, function->location),
                     ft_cell_integer(function->is_system));
    }
    ft_table *frames = ft_writer_table(writer, "frames");
    for (size_t index = 1; index < recording->frames.count; index++) {
        const ft_frame *frame = &recording->frames.items[index];
        ft_table_add(frames, ft_cell_count(index - 1), ft_cell_index(frame->caller - 1),
                     ft_cell_integer(frame->function), ft_text_cell(recording, frame->location));
    }
    for (uint32_t rank = 0; rank < recording->rank_count; rank++) {
        store_rank(recording, rank, writer);
    }
}

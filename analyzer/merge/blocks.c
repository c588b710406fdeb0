/* Reads and stores the events of <fragtune/blocks.h>. A block's kernels come as regions and its
 * steps as phases, so the rest of the merge needs to know nothing of blocks. */
#include "analyzer/merge/store.h"
#include "analyzer/merge/trace_input.h"

static const uint64_t SET_KEY = UINT64_C(0xb10c5b10c5b10c50);

void ft_input_skip_block_calls(ft_rank_input *input, uint32_t set, uint32_t count)
{
    ft_input_skip_world_collectives(input, SET_KEY + input->runtime.first_set + set, count);
}

static void read_call(ft_rank_input *input, const ft_trace_record *record, int64_t end_ns)
{
    const ft_event_block_call *call = &record->event->block_call;
    ft_recording *recording = input->recording;
    uint32_t site = ft_recording_mark_site(recording, ft_block_call_name(call->call));
    if (!recording->failed) {
        recording->sites.items[site].kind = FT_KIND_ALL_TO_ALL;
    }
    uint32_t entry = ft_input_entry(input, ft_thread_lane(record->thread),
                                    FT_MIN(ft_input_time(input, call->start_ns), end_ns), end_ns,
                                    ft_recording_shape(recording, FT_ROLE_CALL, site, FT_NONE));
    input->runtime.set_count += call->call == FT_BLOCK_CALL_CREATE;
    if (!input->log->is_partial) {
        ft_input_world_collective(input, SET_KEY + input->runtime.first_set + call->set,
                                  FT_FLOW_ALL, entry);
    }
}

void ft_input_block_event(ft_rank_input *input, const ft_trace_record *record)
{
    const ft_event *event = record->event;
    ft_recorded_block_event kept = {.kind = event->kind,
                                    .rank = input->rank,
                                    .set = input->runtime.first_set,
                                    .step = event->phase,
                                    .time_ns = ft_input_time(input, event->time_ns)};
    switch (event->kind) {
    case FT_EVENT_BLOCK_CALL:
        read_call(input, record, kept.time_ns);
        return;
    case FT_EVENT_BLOCK:
    case FT_EVENT_BLOCK_END:
        kept.block = event->block;
        kept.set += (uint32_t)event->block.set;
        break;
    case FT_EVENT_BLOCK_LINK:
    case FT_EVENT_BLOCK_BIRTH:
    case FT_EVENT_BLOCK_MOVE:
        kept.link = event->block_link;
        kept.set += (uint32_t)event->block_link.set;
        break;
    case FT_EVENT_BLOCK_STEP:
        kept.totals = event->block_step;
        kept.set += event->block_step.set;
        break;
    default:
        return;
    }
    ft_recording_push(input->recording, &input->recording->block_events, kept);
}

static ft_cell duration_cell(int64_t duration_ns)
{
    return ft_cell_integer(FT_MIN(FT_MAX(duration_ns, 0), FT_PROFILE_MAX_NS));
}

static void store_step(const ft_recording *recording, const ft_recorded_block_event *event,
                       ft_table *table)
{
    const ft_event_block_step *step = &event->totals;
    int64_t start_ns = event->time_ns - duration_cell(step->elapsed_ns).integer;
    ft_table_add(table, ft_cell_integer(event->set), ft_cell_integer(event->step),
                 ft_cell_integer(event->rank),
                 ft_cell_integer(ft_aligned_ns(recording, event->rank, start_ns)),
                 ft_cell_integer(ft_aligned_ns(recording, event->rank, event->time_ns)),
                 duration_cell(step->load_ns), duration_cell(step->review_ns),
                 ft_cell_integer(step->exchanges), ft_cell_count(step->sent_bytes),
                 ft_cell_integer(step->moved_count), ft_cell_count(step->moved_bytes));
}

void ft_store_blocks(const ft_recording *recording, ft_tally *tally, ft_writer *writer)
{
    ft_table *steps = ft_writer_table(writer, "block_steps");
    ft_table *blocks = ft_writer_table(writer, "blocks");
    ft_table *links = ft_writer_table(writer, "block_links");
    ft_table *births = ft_writer_table(writer, "block_births");
    ft_table *ends = ft_writer_table(writer, "block_ends");
    ft_table *moves = ft_writer_table(writer, "block_moves");
    ft_table *team = ft_writer_table(writer, "block_team");
    for (size_t place = 0; recording->team_phases == 0 && place < recording->team.count; place++) {
        ft_table_add(team, ft_cell_count(place), ft_cell_integer(recording->team.items[place]));
    }
    for (size_t i = 0; i < recording->block_events.count; i++) {
        const ft_recorded_block_event *event = &recording->block_events.items[i];
        const ft_cell set = ft_cell_integer(event->set);
        const ft_cell step = ft_cell_integer(event->step);
        if (event->kind == FT_EVENT_BLOCK) {
            ft_table_add(blocks, set, step, ft_cell_integer(event->block.id),
                         ft_cell_integer(event->rank), duration_cell(event->block.time_ns),
                         ft_cell_count(event->block.size_bytes));
        } else if (event->kind == FT_EVENT_BLOCK_LINK) {
            ft_table_add(links, set, step, ft_cell_integer(event->link.from),
                         ft_cell_integer(event->link.to), ft_cell_count(event->link.size_bytes));
        } else if (event->kind == FT_EVENT_BLOCK_BIRTH) {
            ft_table_add(births, set, step, ft_cell_integer(event->link.to),
                         ft_cell_integer(event->link.from));
        } else if (event->kind == FT_EVENT_BLOCK_END) {
            ft_table_add(ends, set, step, ft_cell_integer(event->block.id),
                         duration_cell(event->block.time_ns));
        } else if (event->kind == FT_EVENT_BLOCK_MOVE) {
            if (event->link.to != FT_NONE) {
                ft_table_add(moves, set, step, ft_cell_integer(event->link.from),
                             ft_cell_integer(event->link.to));
            }
        } else {
            store_step(recording, event, steps);
            tally->ranks[event->rank].migrations += event->totals.moved_count;
        }
    }
}

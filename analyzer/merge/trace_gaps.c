/* Reads what a trace says of the gaps between its stretches. */
#include "analyzer/merge/trace_input.h"

/* A gap becomes one computation and one pause, between two marks. */
void ft_input_gap(ft_rank_input *input, const ft_trace_record *record)
{
    ft_recording *recording = input->recording;
    const ft_trace_gap *gap = &record->gap;
    const uint32_t key = gap->worker > 0 ? gap->worker : ft_thread_lane(record->thread);
    const int64_t begin_ns = ft_input_time(input, record->begin_ns);
    const int64_t end_ns = ft_input_time(input, record->begin_ns + gap->length_ns);
    const bool was_timed = ft_id_map_find(&input->lane_ends, key) != NULL;
    const uint32_t site = ft_input_edge_site(input, (ft_call)gap->call, gap->site);
    ft_input_entry(input, key, begin_ns, begin_ns,
                   ft_recording_shape(recording, FT_ROLE_MARK, FT_NONE, FT_NONE));
    ft_input_entry(input, key, FT_MIN(begin_ns + gap->useful_ns, end_ns), end_ns,
                   ft_recording_shape(recording, FT_ROLE_SUMMARY, FT_NONE, FT_NONE));
    ft_input_entry(input, key, end_ns, end_ns,
                   ft_recording_shape(recording, FT_ROLE_MARK, site, FT_NONE));
    if (!gap->is_timed && !was_timed) {
        ft_id_map_remove(&input->lane_ends, key);
    }
}

void ft_input_stretch(ft_rank_input *input, const ft_trace_record *record)
{
    ft_recording *recording = input->recording;
    ft_gap gap = {.begin_ns = ft_input_time(input, record->begin_ns - record->stretch.gap_ns),
                  .end_ns = ft_input_time(input, record->begin_ns),
                  .entry = input->last_entry,
                  .stretch = record->stretch};
    if (gap.entry == FT_NONE) {
        return;
    }
    /* The counts come from the trace, so they are made to agree with what has been read. */
    const uint32_t seen[FT_PHASE_ENDINGS] = {input->runtime.stay.phase, input->ended_phases};
    for (size_t ending = 0; ending < FT_PHASE_ENDINGS; ending++) {
        const uint32_t ended =
            FT_MAX(FT_MIN(record->stretch.phases[ending].ended, (uint32_t)INT32_MAX), seen[ending]);
        gap.stretch.phases[ending].first_lost = seen[ending];
        gap.stretch.phases[ending].ended = ended;
        gap.stretch.phases[ending].first_whole =
            ended + (record->stretch.phases[ending].first_whole > ended);
    }
    ft_recording_push(recording, &recording->gaps, gap);
    input->first_send = recording->sends.count;
    input->first_receive = recording->receives.count;
    input->first_collective_call = recording->collective_calls.count;
    input->ended_phases = gap.stretch.phases[FT_ENDED_BY_MARK].ended;
    ft_input_skip_waits(input, gap.stretch.phases[FT_ENDED_BY_WAIT].ended, gap.end_ns);
}

void ft_input_skipped(ft_rank_input *input, const ft_trace_skipped *skipped)
{
    ft_recording *recording = input->recording;
    if (skipped->kind == FT_SKIPPED_BLOCK_CALLS) {
        ft_input_skip_block_calls(input, (uint32_t)skipped->tag, skipped->count);
        return;
    }
    const bool is_send = skipped->kind == FT_SKIPPED_SENDS;
    const uint32_t channel =
        ft_input_channel(input, skipped->communicator, skipped->peer, skipped->tag, is_send);
    if (channel != FT_NONE) {
        ft_recording_push(
            recording, is_send ? &recording->skipped_sends : &recording->skipped_receives,
            (ft_skip){is_send ? input->first_send : input->first_receive, channel, skipped->count});
    }
}

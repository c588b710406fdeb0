#include "analyzer/merge/trace_input.h"

#include "common/bounds.h"
#include "common/hash.h"

static void read_mark(ft_rank_input *input, const ft_trace_record *record, ft_role role,
                      const char *name)
{
    ft_recording *recording = input->recording;
    uint32_t site = ft_input_mark_site(input, name, record->mark.site);
    uint32_t group = FT_NONE;
    if (role == FT_ROLE_REGION_BEGIN) {
        group = ft_recording_named_group(recording, FT_GROUP_REGION,
                                         ft_input_name(input, record->mark.name));
        if (!recording->failed && recording->groups.items[group].from_site == FT_NONE) {
            recording->groups.items[group].from_site = site;
        }
        recording->kind =
            recording->kind == FT_PROGRAM_PLAIN ? FT_PROGRAM_ANNOTATED : recording->kind;
    }
    int64_t time_ns = ft_input_time(input, record->begin_ns);
    uint32_t entry = ft_input_entry(input, ft_thread_lane(record->thread), time_ns, time_ns,
                                    ft_recording_shape(recording, role, site, group));
    if (role == FT_ROLE_REGION_BEGIN) {
        ft_input_extra(input, entry,
                       record->kind == FT_RECORD_REGION_RESUME ? FT_EXTRA_RESUMED : FT_EXTRA_ITEM,
                       group, (uint64_t)record->mark.item);
    }
    input->ended_phases += role == FT_ROLE_PHASE_END;
    ft_input_sample(input, entry, record);
}

static void read_communicator(ft_rank_input *input, const ft_trace_communicator *defined)
{
    uint32_t position = defined->rank + (defined->side != 0 ? defined->remote_size : 0);
    uint32_t index =
        ft_join_communicator(input->recording, defined->key, defined->size + defined->remote_size,
                             input->rank, position);
    ft_recording_push(input->recording, &input->communicators, index);
    if (!input->recording->failed) {
        input->recording->communicators.items[index].is_inter = defined->remote_size > 0;
    }
}

static uint32_t frame_of(const ft_rank_input *input, uint32_t id)
{
    return id == 0 || id > input->frames.count ? 0 : input->frames.items[id - 1];
}

static void read_frame(ft_rank_input *input, const ft_trace_frame *traced)
{
    ft_recording *recording = input->recording;
    const ft_traced_frame frame = {frame_of(input, traced->caller),
                                   ft_input_text(input, traced->module),
                                   ft_input_text(input, traced->build_id),
                                   ft_input_text(input, traced->function),
                                   traced->offset,
                                   0};
    const uint64_t key =
        ft_hash_combine(ft_hash_combine(ft_hash_mix(ft_pair_key(frame.caller, frame.module)),
                                        ft_pair_key(frame.build_id, frame.python_function)),
                        frame.offset) |
        1;
    const ft_traced_frame *found = ft_keyed_at(&recording->traced_frames, key, frame);
    recording->failed |= !found;
    ft_recording_push(recording, &input->frames,
                      found ? (uint32_t)(found - recording->traced_frames.items) : 0);
}

static void read_sample(ft_rank_input *input, const ft_trace_record *record)
{
    const ft_trace_sample *sample = &record->sample;
    ft_rank *rank = &input->recording->ranks[input->rank];
    rank->was_seen_blocked |= (sample->flags & FT_SAMPLE_BLOCKED) != 0;
    rank->awaits_threads |= (sample->flags & FT_SAMPLE_AWAITS_THREADS) != 0;
    ft_recording_push(
        input->recording, &input->recording->samples,
        (ft_sample){ft_input_time(input, record->begin_ns), (double)sample->weight_us * 1e3,
                    (float)sample->weight_us * 1e3F, frame_of(input, sample->frame),
                    sample->flags & FT_SAMPLE_OF_HELPER ? 0 : ft_thread_lane(record->thread),
                    sample->flags % FT_SAMPLE_IS_CRITICAL, 0});
}

static void read_record(ft_rank_input *input, const ft_trace_record *record)
{
    ft_recording *recording = input->recording;
    input->events += record->kind <= FT_RECORD_RUNTIME;
    switch (record->kind) {
    case FT_RECORD_CALL:
        ft_input_call(input, record);
        break;
    case FT_RECORD_REGION_BEGIN:
    case FT_RECORD_REGION_RESUME:
        read_mark(input, record, FT_ROLE_REGION_BEGIN, "fragtune_region_begin");
        break;
    case FT_RECORD_REGION_END:
        read_mark(input, record, FT_ROLE_REGION_END, "fragtune_region_end");
        break;
    case FT_RECORD_PHASE_END:
        read_mark(input, record, FT_ROLE_PHASE_END, "fragtune_phase_end");
        break;
    case FT_RECORD_RUNTIME:
        ft_input_event(input, record);
        break;
    case FT_RECORD_SITE:
        ft_recording_push(recording, &input->places,
                          (ft_site){.module = ft_input_text(input, record->site.module),
                                    .build_id = ft_input_text(input, record->site.build_id),
                                    .offset = record->site.offset,
                                    .caller = frame_of(input, record->site.caller)});
        break;
    case FT_RECORD_NAME:
        ft_recording_push(recording, &input->names,
                          ft_recording_text(recording, record->name.text));
        break;
    case FT_RECORD_COMMUNICATOR:
        read_communicator(input, &record->communicator);
        break;
    case FT_RECORD_FRAME:
        read_frame(input, &record->frame);
        break;
    case FT_RECORD_SAMPLE:
        read_sample(input, record);
        break;
    case FT_RECORD_USAGE:
        recording->ranks[input->rank].has_usage = true;
        recording->ranks[input->rank].usage = record->usage;
        break;
    case FT_RECORD_GAP:
        ft_input_gap(input, record);
        break;
    case FT_RECORD_STRETCH:
        ft_input_stretch(input, record);
        break;
    case FT_RECORD_SKIPPED:
        ft_input_skipped(input, &record->skipped);
        break;
    case FT_RECORD_DETAIL_END:
        input->is_summing = true;
        recording->ranks[input->rank].summed_from_ns = ft_input_time(input, record->begin_ns);
        recording->ranks[input->rank].is_summed = true;
        recording->has_lost_writes |= record->detail_end == FT_DETAIL_WRITE_FAILED;
        break;
    case FT_RECORD_TOTAL:
        ft_input_total(input, record);
        break;
    case FT_RECORD_END:
        recording->ranks[input->rank].finished = true;
        break;
    default:
        break;
    }
}

/* A killed rank went on computing, or waiting for the runtime, until it was last seen. */
static void read_last_state(ft_rank_input *input, ft_trace_reader *reader)
{
    ft_recording *recording = input->recording;
    ft_rank *rank = &recording->ranks[input->rank];
    ft_trace_status status;
    if (rank->finished || !ft_trace_read_status(reader, &status) || status.finished) {
        return;
    }
    int64_t alive_ns = ft_input_time(input, status.alive_ns);
    if (status.begin_ns > 0) {
        rank->last_site = ft_input_call_site(input, status.call, status.site);
        rank->in_call = status.in_call;
        rank->in_call_ns =
            status.in_call ? FT_MAX(alive_ns - ft_input_time(input, status.begin_ns), 0) : 0;
        rank->last_peer = status.in_call && status.peer >= 0 ? (uint32_t)status.peer : FT_NONE;
    }
    if (input->runtime.is_waiting && !rank->in_call) {
        rank->last_site = input->runtime.wait_site;
        rank->in_call = true;
    }
    if (input->last_entry != FT_NONE && !input->is_summing && !recording->failed &&
        ft_end_of(recording, input->last_entry) < alive_ns) {
        uint32_t site = ft_recording_mark_site(recording, "(killed)");
        ft_input_entry(input, 0, alive_ns, alive_ns,
                       ft_recording_shape(recording, FT_ROLE_MARK, site, FT_NONE));
    }
}

static int compare_posts(const void *left, const void *right, void *recording)
{
    /* Each kind of operation starts with its `post`. */
    return FT_COMPARE(ft_begin_of(recording, *(const uint32_t *)left),
                      ft_begin_of(recording, *(const uint32_t *)right));
}

static int compare_extras(const void *left, const void *right, void *recording)
{
    (void)recording;
    return FT_COMPARE(((const ft_extra *)left)->entry, ((const ft_extra *)right)->entry);
}

static void renumber(const ft_rank_input *input, const uint32_t *new_index, uint32_t *entry)
{
    *entry = *entry == FT_NONE ? FT_NONE : new_index[*entry - input->first_entry];
}

static void follow_entries(ft_rank_input *input, const uint32_t *new_index, ft_range extras)
{
    ft_recording *recording = input->recording;
    const ft_rank *rank = &recording->ranks[input->rank];
    for (size_t index = rank->sends.first; index < rank->sends.end; index++) {
        renumber(input, new_index, &recording->sends.items[index].post);
        renumber(input, new_index, &recording->sends.items[index].done);
    }
    for (size_t index = rank->receives.first; index < rank->receives.end; index++) {
        renumber(input, new_index, &recording->receives.items[index].post);
        renumber(input, new_index, &recording->receives.items[index].done);
    }
    for (size_t index = rank->collective_calls.first; index < rank->collective_calls.end; index++) {
        renumber(input, new_index, &recording->collective_calls.items[index].post);
        renumber(input, new_index, &recording->collective_calls.items[index].done);
    }
    for (size_t index = rank->gaps.first; index < rank->gaps.end; index++) {
        renumber(input, new_index, &recording->gaps.items[index].entry);
    }
    for (size_t index = extras.first; index < extras.end; index++) {
        renumber(input, new_index, &recording->extras.items[index].entry);
    }
    for (size_t index = 0; index < input->samples.count; index++) {
        renumber(input, new_index, &input->samples.items[index].entry);
    }
    ft_sort_range(recording, recording->sends.items, rank->sends, sizeof(ft_send), compare_posts);
    ft_sort_range(recording, recording->receives.items, rank->receives, sizeof(ft_receive),
                  compare_posts);
    ft_sort_range(recording, recording->collective_calls.items, rank->collective_calls,
                  sizeof(ft_collective_call), compare_posts);
    ft_sort_range(recording, recording->extras.items, extras, sizeof(ft_extra), compare_extras);
}

static void mark_annotating_lanes(ft_rank_input *input)
{
    for (size_t index = 0; index < input->lane_keys.count; index++) {
        uint32_t *key = &input->lane_keys.items[index];
        if (*key >= FT_MAX_WORKERS && !ft_id_map_find(&input->lane_ends, *key)) {
            *key |= FT_HIGH_BIT;
        }
    }
}

static void finish_rank(ft_rank_input *input, size_t first_extra)
{
    ft_recording *recording = input->recording;
    ft_rank *rank = &recording->ranks[input->rank];
    rank->stop_ns = FT_MAX(rank->stop_ns - input->summed_finalize_ns, rank->start_ns);
    rank->sends.end = recording->sends.count;
    rank->receives.end = recording->receives.count;
    rank->collective_calls.end = recording->collective_calls.count;
    rank->gaps.end = recording->gaps.count;
    rank->samples.end = recording->samples.count;
    mark_annotating_lanes(input);
    uint32_t *new_index =
        ft_form_lanes(recording, input->rank, input->first_entry, input->lane_keys.items);
    if (new_index && !recording->failed) {
        follow_entries(input, new_index, (ft_range){first_extra, recording->extras.count});
    }
    ft_spill_release(new_index);
    ft_number_collectives(recording, input->rank);
    for (size_t index = rank->samples.first; index < rank->samples.end; index++) {
        uint32_t *key = &recording->samples.items[index].entry;
        const uint64_t *worker = ft_id_map_find(&input->runtime.worker_of_lane, *key);
        *key = worker ? (uint32_t)*worker : *key;
    }
    ft_place_samples(recording, rank);
    for (size_t index = 0; index < input->samples.count && !recording->failed; index++) {
        const ft_counter_sample *sample = &input->samples.items[index];
        uint32_t group = ft_shape_of(recording, sample->entry)->group;
        if (group != FT_NONE) {
            ft_add_counts(recording, group, input->rank, sample->counted_ns, sample->values);
        }
    }
}

/* A counter that fails on any rank would give totals that are too low. */
static void read_counters(ft_rank_input *input, const ft_trace_header *header)
{
    ft_recording *recording = input->recording;
    bool is_first = recording->lanes.count == 0;
    recording->counter_count = is_first ? header->counter_count : recording->counter_count;
    input->counter_count = FT_MIN(header->counter_count, recording->counter_count);
    for (uint32_t index = 0; index < recording->counter_count; index++) {
        const ft_trace_counter *own =
            index < header->counter_count ? &header->counters[index] : NULL;
        uint32_t name = own ? ft_recording_text(recording, own->name) : 0;
        recording->counter_names[index] = is_first ? name : recording->counter_names[index];
        const char *problem = own && name == recording->counter_names[index]
                                  ? own->problem
                                  : "not all ranks were asked to count it";
        if (recording->counter_problems[index] == 0) {
            recording->counter_problems[index] = ft_recording_text(recording, problem);
        }
    }
}

static void read_header(ft_rank_input *input, const ft_trace_header *header)
{
    ft_recording *recording = input->recording;
    ft_rank *rank = &recording->ranks[header->rank];
    const ft_clock *clock =
        ft_keyed_at(&recording->clocks, header->clock_id, (ft_clock){.base_ns = header->start_ns});
    recording->failed |= !clock;
    rank->clock = clock ? (uint32_t)(clock - recording->clocks.items) : 0;
    input->base_ns = clock ? clock->base_ns : 0;
    rank->host = ft_recording_text(recording, header->host);
    rank->binding = ft_recording_text(recording, header->cpus);
    rank->sends.first = recording->sends.count;
    rank->receives.first = recording->receives.count;
    rank->collective_calls.first = recording->collective_calls.count;
    rank->gaps.first = recording->gaps.count;
    rank->samples.first = recording->samples.count;
    recording->sample_period_ns = FT_MAX(recording->sample_period_ns, header->sample_period_ns);
    if (header->sampling_problem[0]) {
        recording->sampling_problem = ft_recording_text(recording, header->sampling_problem);
    }
    if (recording->source == 0) {
        recording->source = ft_recording_text(recording, header->command);
    }
    read_counters(input, header);
}

uint64_t ft_read_rank(ft_recording *recording, ft_runtime_log *log, ft_trace_reader *reader)
{
    const ft_trace_header *header = ft_trace_get_header(reader);
    ft_rank_input input = {.recording = recording,
                           .log = log,
                           .rank = header->rank,
                           .first_entry = recording->entries.count,
                           .last_entry = FT_NONE,
                           .first_send = recording->sends.count,
                           .first_receive = recording->receives.count,
                           .first_collective_call = recording->collective_calls.count};
    size_t first_extra = recording->extras.count;
    read_header(&input, header);
    for (const ft_trace_record *record; !recording->failed && (record = ft_trace_next(reader));) {
        read_record(&input, record);
    }
    read_last_state(&input, reader);
    ft_input_end_runtime(&input);
    if (!recording->failed) {
        finish_rank(&input, first_extra);
    }
    ft_spill_free(&input.lane_keys);
    ft_id_map_free(&input.lane_ends);
    ft_spill_free(&input.names);
    ft_spill_free(&input.places);
    ft_spill_free(&input.communicators);
    ft_spill_free(&input.frames);
    ft_id_map_free(&input.next_collectives);
    ft_id_map_free(&input.shapes);
    ft_id_map_free(&input.open_sends);
    ft_id_map_free(&input.open_receives);
    ft_id_map_free(&input.open_collective_calls);
    ft_spill_free(&input.samples);
    ft_id_map_free(&input.runtime.worker_of_lane);
    return input.events;
}

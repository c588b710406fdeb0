/* Turns a trace's MPI calls into entries, and their operations into sends, receives and
 * collective calls. */
#include "analyzer/merge/trace_input.h"

#include "common/hash.h"

static const uint64_t FINALIZE_KEY = UINT64_C(0xf17a112ef17a112e);

typedef struct {
    ft_rank_input *input;
    ft_recording *recording;
    ft_call id;
    uint32_t entry;
    uint64_t collective_request; /* which its neighbour messages belong to */
} call_input;

uint32_t ft_input_channel(ft_rank_input *input, uint32_t traced_communicator, int32_t peer,
                          int32_t tag, bool is_send)
{
    ft_recording *recording = input->recording;
    if (peer < 0 || traced_communicator == 0) {
        return FT_NONE;
    }
    uint32_t from = is_send ? input->rank : (uint32_t)peer;
    uint32_t to = is_send ? (uint32_t)peer : input->rank;
    uint32_t communicator = input->communicators.items[traced_communicator - 1];
    uint64_t key = ft_hash_combine(ft_hash_mix(ft_pair_key(from, to)),
                                   ft_pair_key(communicator, (uint32_t)tag >> FT_CHANNEL_TAG_BITS));
    const ft_channel_block *block = ft_keyed_at(&recording->channels, key, (ft_channel_block){to});
    if (!block || recording->channels.count >= FT_HIGH_BIT >> FT_CHANNEL_TAG_BITS) {
        recording->failed = true;
        return FT_NONE;
    }
    return (uint32_t)(block - recording->channels.items) << FT_CHANNEL_TAG_BITS |
           ((uint32_t)tag & ((1U << FT_CHANNEL_TAG_BITS) - 1));
}

static uint32_t channel_of(const call_input *call, const ft_trace_operation *operation,
                           bool is_send, int32_t tag)
{
    return ft_input_channel(call->input, operation->communicator, operation->peer, tag, is_send);
}

/* The first operation that the request stands for, or SIZE_MAX. It closes the request. */
static size_t close_request(ft_id_map *open, uint64_t request)
{
    const uint64_t *found = request == 0 ? NULL : ft_id_map_find(open, request);
    size_t index = found ? (size_t)*found : SIZE_MAX;
    if (found) {
        ft_id_map_remove(open, request);
    }
    return index;
}

/* Gives the operation's `done`. */
static uint32_t open_request(const call_input *call, ft_id_map *open, uint64_t request,
                             size_t index)
{
    if (request != 0 && !ft_id_map_find(open, request)) {
        ft_recording_map(call->recording, open, request, index);
    }
    return request == 0 ? call->entry : FT_NONE;
}

static void add_send(const call_input *call, const ft_trace_operation *operation, int32_t tag,
                     uint64_t request)
{
    ft_recording *recording = call->recording;
    ft_send send = {
        .post = call->entry,
        .done = open_request(call, &call->input->open_sends, request, recording->sends.count),
        .link = channel_of(call, operation, true, tag),
        .bytes = ft_pack(recording, operation->bytes)};
    recording->failed |= recording->sends.count >= INT32_MAX;
    ft_recording_push(recording, &recording->sends, send);
}

static void add_receive(const call_input *call, uint32_t link, uint64_t request)
{
    ft_recording *recording = call->recording;
    uint32_t done =
        open_request(call, &call->input->open_receives, request, recording->receives.count);
    ft_recording_push(recording, &recording->receives, (ft_receive){call->entry, done, link});
}

static void complete_receive(const call_input *call, const ft_trace_operation *operation)
{
    ft_recording *recording = call->recording;
    const bool is_freed = operation->kind == FT_OPERATION_RECEIVE_FREED;
    const uint32_t channel = is_freed && operation->tag == FT_TRACE_ANY_TAG
                                 ? FT_NONE
                                 : channel_of(call, operation, false, operation->tag);
    const uint32_t done = is_freed ? FT_NONE : call->entry;
    size_t index = close_request(&call->input->open_receives, operation->request);
    if (index == SIZE_MAX) {
        ft_recording_push(recording, &recording->receives,
                          (ft_receive){call->entry, done, channel});
        return;
    }
    recording->receives.items[index].done = done;
    recording->receives.items[index].link = channel;
}

/* Only some collectives are sure to hold everybody until all have come. */
static ft_flow flow_of(ft_call call, uint64_t bytes)
{
    switch (ft_calls[call].kind) {
    case FT_KIND_ONE_TO_ALL:
        return FT_FLOW_FROM_ROOT;
    case FT_KIND_ALL_TO_ONE:
        return FT_FLOW_TO_ROOT;
    case FT_KIND_PREFIX:
        return FT_FLOW_PREFIX;
    case FT_KIND_NEIGHBORS:
        return FT_FLOW_NONE;
    default:
        break;
    }
    bool needs_all = call == FT_MPI_Allreduce || call == FT_MPI_Iallreduce ||
                     call == FT_MPI_Allgather || call == FT_MPI_Iallgather ||
                     call == FT_MPI_Alltoall || call == FT_MPI_Ialltoall;
    return call == FT_MPI_Barrier || call == FT_MPI_Ibarrier || (needs_all && bytes > 0)
               ? FT_FLOW_ALL
               : FT_FLOW_OBSERVED;
}

static void count_collective(ft_rank_input *input, uint32_t communicator, int32_t number)
{
    const uint64_t *expected = ft_id_map_find(&input->next_collectives, communicator);
    const uint32_t skipped = ((uint32_t)number - (expected ? (uint32_t)*expected : 0)) & INT32_MAX;
    if (skipped != 0 &&
        input->recording->gaps.count > input->recording->ranks[input->rank].gaps.first) {
        ft_input_skip_collectives(input, communicator, skipped);
    }
    ft_recording_map(input->recording, &input->next_collectives, communicator,
                     (uint32_t)number + 1);
}

static void add_collective(call_input *call, const ft_trace_operation *operation)
{
    ft_rank_input *input = call->input;
    ft_recording *recording = call->recording;
    call->collective_request = operation->request;
    if (operation->communicator == 0) {
        ft_input_extra(input, call->entry, FT_EXTRA_BYTES, FT_NO_SUBJECT, operation->bytes);
        return;
    }
    ft_collective_form form = {.communicator =
                                   input->communicators.items[operation->communicator - 1],
                               .root = operation->peer < 0 ? FT_NONE : (uint32_t)operation->peer,
                               .flow = flow_of(call->id, operation->bytes)};
    count_collective(input, form.communicator, operation->tag);
    form.may_leave_early = call->id == FT_MPI_Scatterv || call->id == FT_MPI_Iscatterv ||
                           recording->communicators.items[form.communicator].is_inter;
    uint32_t done = open_request(call, &input->open_collective_calls, operation->request,
                                 recording->collective_calls.count);
    ft_add_collective_call(recording, form,
                           (ft_collective_call){.post = call->entry,
                                                .done = done,
                                                .bytes = ft_pack(recording, operation->bytes)});
}

static void complete_collective(const call_input *call, uint64_t request)
{
    ft_rank_input *input = call->input;
    ft_recording *recording = call->recording;
    size_t index = close_request(&input->open_collective_calls, request);
    if (index == SIZE_MAX) {
        return;
    }
    uint32_t post = recording->collective_calls.items[index].post;
    recording->collective_calls.items[index].done = call->entry;
    for (index = close_request(&input->open_sends, request);
         index < recording->sends.count && recording->sends.items[index].post == post; index++) {
        recording->sends.items[index].done = call->entry;
    }
    for (index = close_request(&input->open_receives, request);
         index < recording->receives.count && recording->receives.items[index].post == post;
         index++) {
        recording->receives.items[index].done = call->entry;
    }
}

static void complete_send(const call_input *call, const ft_trace_operation *operation)
{
    size_t index = close_request(&call->input->open_sends, operation->request);
    if (index != SIZE_MAX && operation->kind == FT_OPERATION_CANCELLED) {
        call->recording->sends.items[index].link = FT_NONE;
    } else if (index != SIZE_MAX) {
        call->recording->sends.items[index].done = call->entry;
    }
}

static void add_operation(call_input *call, const ft_trace_operation *operation)
{
    uint32_t peer = operation->peer < 0 ? FT_NO_SUBJECT : (uint32_t)operation->peer;
    switch (operation->kind) {
    case FT_OPERATION_SEND:
        add_send(call, operation, operation->tag, operation->request);
        break;
    case FT_OPERATION_CANCELLED:
        close_request(&call->input->open_receives, operation->request);
        complete_send(call, operation);
        break;
    case FT_OPERATION_SEND_DONE:
        complete_send(call, operation);
        break;
    case FT_OPERATION_RECEIVE_POSTED:
        if (operation->request != 0) {
            add_receive(call, FT_NONE, operation->request);
        }
        break;
    case FT_OPERATION_RECEIVE:
    case FT_OPERATION_RECEIVE_FREED:
        complete_receive(call, operation);
        break;
    case FT_OPERATION_PROBE:
        add_receive(call, channel_of(call, operation, false, operation->tag) | FT_HIGH_BIT, 0);
        break;
    case FT_OPERATION_COLLECTIVE:
        add_collective(call, operation);
        break;
    case FT_OPERATION_COLLECTIVE_DONE:
        complete_collective(call, operation->request);
        break;
    case FT_OPERATION_NEIGHBOR_SEND:
        add_send(call, operation, FT_TRACE_NEIGHBOR_TAG, call->collective_request);
        break;
    case FT_OPERATION_NEIGHBOR_RECEIVE:
        add_receive(call, channel_of(call, operation, false, FT_TRACE_NEIGHBOR_TAG),
                    call->collective_request);
        break;
    case FT_OPERATION_SIGNAL: /* it never waits for its receiver, so nothing completes it */
        ft_recording_push(
            call->recording, &call->recording->sends,
            (ft_send){call->entry, FT_NONE, channel_of(call, operation, true, operation->tag), 0});
        break;
    case FT_OPERATION_SIGNALLED:
        add_receive(call, channel_of(call, operation, false, operation->tag), 0);
        break;
    case FT_OPERATION_PUT:
        ft_input_extra(call->input, call->entry, FT_EXTRA_BYTES, peer, operation->bytes);
        break;
    case FT_OPERATION_FILE_WRITE:
        ft_input_extra(call->input, call->entry, FT_EXTRA_BYTES, FT_NO_SUBJECT, operation->bytes);
        break;
    case FT_OPERATION_GET:
        ft_input_extra(call->input, call->entry, FT_EXTRA_GET, peer, operation->bytes);
        break;
    default:
        break;
    }
}

static uint32_t shape_of(ft_rank_input *input, const ft_trace_call *call)
{
    uint64_t key = ft_pair_key(call->id * 2 + call->unfinished, call->site);
    const uint64_t *found = ft_id_map_find(&input->shapes, key);
    if (found) {
        return (uint32_t)*found;
    }
    uint32_t shape = ft_recording_shape(input->recording,
                                        call->unfinished ? FT_ROLE_UNFINISHED_CALL : FT_ROLE_CALL,
                                        ft_input_call_site(input, call->id, call->site), FT_NONE);
    ft_recording_map(input->recording, &input->shapes, key, shape);
    return shape;
}

void ft_input_world_collective(ft_rank_input *input, uint64_t key, ft_flow flow, uint32_t entry)
{
    ft_recording *recording = input->recording;
    uint32_t all =
        ft_join_communicator(recording, key, recording->rank_count, input->rank, input->rank);
    ft_add_collective_call(recording,
                           (ft_collective_form){.communicator = all, .root = FT_NONE, .flow = flow},
                           (ft_collective_call){.post = entry, .done = entry});
}

/* The run is measured from the end of MPI_Init, and all ranks meet at its end. */
static void bound_run(const call_input *call, int64_t begin_ns, int64_t end_ns)
{
    ft_recording *recording = call->recording;
    ft_rank_input *input = call->input;
    ft_rank *rank = &recording->ranks[input->rank];
    if (ft_calls[call->id].kind == FT_KIND_INIT) {
        rank->start_ns = end_ns;
        return;
    }
    rank->stop_ns = begin_ns;
    input->has_stopped = true;
    ft_input_world_collective(input, FINALIZE_KEY, FT_FLOW_OBSERVED, call->entry);
}

void ft_input_call(ft_rank_input *input, const ft_trace_record *record)
{
    ft_recording *recording = input->recording;
    const ft_trace_call *traced = &record->call;
    uint32_t shape = shape_of(input, traced);
    if (recording->failed) {
        return;
    }
    ft_rank *rank = &recording->ranks[input->rank];
    rank->last_site = input->has_stopped ? rank->last_site : recording->shapes.items[shape].site;
    rank->in_call |= traced->unfinished;
    if (input->is_summing) { /* its time is in the last window */
        ft_recording_push(recording, &recording->late_totals,
                          (ft_late_total){.kind = FT_TOTAL_CALL,
                                          .rank = input->rank,
                                          .subject = rank->last_site,
                                          .count = 1});
        return;
    }
    int64_t begin_ns = ft_input_time(input, record->begin_ns);
    int64_t end_ns = ft_input_time(input, record->end_ns);
    call_input call = {input, recording, traced->id, 0, 0};
    call.entry = ft_input_entry(input, ft_thread_lane(record->thread), begin_ns, end_ns, shape);
    ft_input_sample(input, call.entry, record);
    for (ft_call poll = 0; traced->earlier_polls && poll < (ft_call)FT_POLL_CALL_COUNT; poll++) {
        if (traced->earlier_polls[poll] > 0) {
            ft_input_extra(input, call.entry, FT_EXTRA_POLLS,
                           ft_input_call_site(input, poll, traced->site),
                           traced->earlier_polls[poll]);
        }
    }
    if (ft_calls[call.id].kind == FT_KIND_INIT || ft_calls[call.id].kind == FT_KIND_FINALIZE) {
        bound_run(&call, begin_ns, end_ns);
        return;
    }
    for (size_t index = 0; index < traced->operation_count && !recording->failed; index++) {
        add_operation(&call, &traced->operations[index]);
    }
}

#include "analyzer/merge/merge.h"

#include "analyzer/merge/trace_input.h"
#include "common/bounds.h"
#include "common/clock.h"
#include "common/units.h"
#include "trace/folder.h"

/* A launch can have thousands of damaged traces, all for one reason. */
enum {
    MOST_TRACE_NOTES = 3
};

/* The arrays of smaller traces take less than 100 MB. */
static const uint64_t SPILLED_FROM_BYTES = 20000000;

typedef struct {
    const ft_trace_launch *launch;
    ft_recording recording;
    ft_graph graph;
    ft_runtime_log log;
    uint32_t next_rank;
    uint64_t events;
    size_t damaged;
} merger;

static void note_damage(merger *state, const char *message)
{
    if (state->damaged++ < MOST_TRACE_NOTES) {
        ft_recording_note(&state->recording, "%s", message);
    }
}

/* The first trace that opens tells the number of ranks. */
static int count_ranks(const ft_trace_launch *launch, uint32_t *ranks, ft_error *error)
{
    for (size_t index = 0; index < launch->path_count; index++) {
        ft_trace_reader *reader = NULL;
        if (ft_trace_open(launch->paths[index], FT_TRACE_WHOLE, &reader,
                          index == 0 ? error : NULL) == 0) {
            *ranks = ft_trace_get_header(reader)->rank_count;
            ft_trace_close(reader);
            return 0;
        }
    }
    return -1;
}

static void read_trace(merger *state, const char *path)
{
    ft_recording *recording = &state->recording;
    ft_trace_reader *reader = NULL;
    ft_error problem;
    if (ft_trace_open(path, FT_TRACE_WHOLE, &reader, &problem) != 0) {
        note_damage(state, problem.message);
        return;
    }
    const ft_trace_header *header = ft_trace_get_header(reader);
    if (header->rank_count != recording->rank_count || header->rank < state->next_rank) {
        ft_error_set(&problem, "%s is from another launch, and is left out", path);
        note_damage(state, problem.message);
    } else {
        state->next_rank = header->rank + 1;
        state->events += ft_read_rank(recording, &state->log, reader);
        if (!recording->failed && ft_trace_warning(reader)) {
            note_damage(state, ft_trace_warning(reader));
        }
    }
    ft_trace_close(reader);
}

static void note_gaps(merger *state)
{
    ft_recording *recording = &state->recording;
    uint32_t missing = 0;
    for (uint32_t rank = 0; rank < recording->rank_count; rank++) {
        missing += !ft_is_traced(&recording->ranks[rank]);
    }
    if (state->damaged > MOST_TRACE_NOTES) {
        ft_recording_note(recording, "%zu more traces are damaged.",
                          state->damaged - MOST_TRACE_NOTES);
    }
    if (missing > 0) {
        ft_recording_note(recording,
                          "%u of %u ranks left no trace, so steps and causes cannot be told; is "
                          "the trace folder on a file system that all hosts share?",
                          missing, recording->rank_count);
    }
    if (recording->sampling_problem != 0) {
        ft_recording_note(recording, "The call stacks are not whole: %s.",
                          ft_text_of(recording, recording->sampling_problem));
    }
}

static int analyse(merger *state, const char *output_path, ft_error *error)
{
    ft_recording *recording = &state->recording;
    for (size_t index = 0; index < state->launch->path_count && !recording->failed; index++) {
        read_trace(state, state->launch->paths[index]);
        ft_recording_progress(recording,
                              0.15 * (double)(index + 1) / (double)state->launch->path_count);
    }
    if (!recording->failed && recording->entries.count == 0) {
        return ft_fail(error,
                       "%s: the traces hold no MPI call; the job ended before anything was written",
                       state->launch->folder);
    }
    if (!recording->failed) {
        ft_match(recording);
    }
    if (!recording->failed) {
        ft_align_clocks(recording, state->log.exchanges.items, state->log.exchanges.count);
    }
    if (!recording->failed) {
        ft_build_graph(recording, &state->log);
        state->graph.command_s = ft_trace_read_command_time(state->launch);
    }
    ft_runtime_log_free(&state->log);
    if (!recording->failed) {
        ft_name_places(recording);
        note_gaps(state);
    }
    if (recording->failed) {
        return ft_fail_merge(output_path, error);
    }
    return ft_store_recording(recording, output_path, error);
}

static int merge_launch(const ft_trace_launches *launches, const char *output_path,
                        const ft_merge_options *options, ft_merge_result *result, ft_error *error)
{
    merger state = {.launch = ft_trace_choose_launch(launches, NULL)};
    uint32_t ranks = 0;
    if (count_ranks(state.launch, &ranks, error) != 0) {
        return -1;
    }
    ft_recording *recording = &state.recording;
    if (state.launch->bytes >= SPILLED_FROM_BYTES) {
        ft_spill_start(output_path, ranks);
    }
    ft_recording_init(recording, ranks, &state.graph);
    recording->warnings = options->warnings;
    recording->progress = options->progress;
    recording->progress_context = options->context;
    if (launches->count > 1) {
        ft_recording_note(recording, "The folder holds %zu launches; this is %s.", launches->count,
                          state.launch->folder);
    }
    int status = analyse(&state, output_path, error);
    if (status == 0 && result) {
        *result = (ft_merge_result){ranks, state.events, ft_seconds(recording->elapsed_ns),
                                    ft_recording_is_complete(recording), (uint32_t)launches->count};
    }
    ft_runtime_log_free(&state.log);
    ft_recording_free(recording);
    ft_graph_free(&state.graph);
    ft_spill_stop();
    return status;
}

int ft_merge(const char *trace_directory, const char *output_path, const ft_merge_options *options,
             ft_merge_result *result, ft_error *error)
{
    ft_trace_launches launches;
    if (ft_trace_find_launches(trace_directory, &launches, error) != 0) {
        return -1;
    }
    int status =
        launches.count > 0
            ? merge_launch(&launches, output_path, options ? options : &(ft_merge_options){0},
                           result, error)
            : ft_fail(error, "%s: the folder holds no traces; `fragtune record` makes a profile",
                      trace_directory);
    ft_trace_free_launches(&launches);
    return status;
}

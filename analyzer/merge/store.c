/* Runs the last stages of a merge or an import, and writes the profile. */
#include "analyzer/merge/store.h"

#include "analyzer/merge/links.h"
#include "analyzer/merge/side_stage.h"
#include "analyzer/merge/stages.h"
#include "analyzer/merge/waits.h"
#include "common/clock.h"
#include "common/units.h"

#include <string.h>

static void store_run(const ft_sink *sink)
{
    const ft_recording *recording = sink->recording;
    const ft_graph *graph = recording->graph;
    bool is_summarized = recording->summarized_from_ns >= 0;
    ft_table_add(
        ft_writer_table(sink->writer, "run"), ft_cell_text(ft_program_kind_names[recording->kind]),
        ft_text_cell(recording, recording->source), ft_cell_integer(recording->rank_count),
        ft_cell_integer(graph->workers), ft_cell_integer(graph->helper),
        ft_cell_integer(ft_recording_is_complete(recording)),
        ft_cell_integer(recording->elapsed_ns),
        ft_cell_if(is_summarized, ft_cell_integer(recording->summarized_from_ns)),
        ft_cell_if(recording->has_graph, ft_cell_integer(ft_nanoseconds(graph->critical_path_s))),
        ft_cell_if(graph->latency_s > 0, ft_cell_real(graph->latency_s)),
        ft_cell_if(graph->bandwidth_bytes_per_s > 0, ft_cell_real(graph->bandwidth_bytes_per_s)),
        ft_cell_integer(sink->bin_ns), ft_cell_integer(sink->bin_count));
    if (graph->command_s > 0) {
        ft_table_add(ft_writer_table(sink->writer, "command"),
                     ft_cell_integer(ft_nanoseconds(graph->command_s)));
    }
    for (size_t index = 0; index < recording->notes.count; index++) {
        ft_table_add(ft_writer_table(sink->writer, "notes"),
                     ft_text_cell(recording, recording->notes.items[index]));
    }
}

static void note_gaps(ft_recording *recording, const ft_tally *tally)
{
    const ft_formatted coverage =
        ft_format_percent(ft_tally_coverage(tally, recording->elapsed_ns));
    const ft_formatted from = ft_format_duration(ft_seconds(recording->summarized_from_ns));
    const char *reason =
        recording->has_lost_writes ? "could not be written" : "reached its size limit";
    if (recording->gaps.count > 0) {
        ft_recording_note(
            recording,
            "%s of the run is held in detail, in %zu stretch%s, as a trace %s at %s. Counts, bytes "
            "and useful times are exact; imbalance, causes and predictions are estimates. Between "
            "the stretches, all time in MPI counts as waiting.",
            coverage.text, tally->stretches.count, tally->stretches.count == 1 ? "" : "es", reason,
            from.text);
    } else if (recording->summarized_from_ns >= 0) {
        ft_recording_note(
            recording,
            "At %s a trace %s, so only the first %s of the run is held in detail. Counts, bytes "
            "and useful times are exact. But from there, all time in MPI counts as waiting with no "
            "known cause, and an imbalance that moves quickly is hidden. `--to %s` reports on the "
            "detailed part.",
            from.text, reason, coverage.text,
            ft_format_number(floor((double)recording->summarized_from_ns / 1e3) / 1e6).text);
    }
    for (size_t index = 0; index < recording->gaps.count; index++) {
        if (recording->gaps.items[index].stretch.lacks_counts) {
            ft_recording_note(recording,
                              "The program uses too many tags for its messages to be matched "
                              "across gaps, so the estimates may be wrong; raise --trace-limit.");
            break;
        }
    }
}

/* No later stage reads these. */
static void forget_matches(ft_recording *recording)
{
    ft_spill_free(&recording->receives);
    ft_spill_free(&recording->collectives);
    ft_spill_release(recording->members);
    recording->members = NULL;
}

static void store_links(ft_recording *recording, void *writer)
{
    if (ft_has_plain_calls(recording)) {
        ft_store_links(recording, ft_writer_table(writer, "call_streams"));
    }
}

static void store_all(ft_recording *recording, const uint32_t *groups, ft_tally *tally,
                      ft_writer *writer)
{
    ft_store_ranks(recording, tally, ft_writer_table(writer, "ranks"));
    const bool is_plain = ft_has_plain_calls(recording);
    ft_side_stage links = {.run = store_links, .context = writer};
    ft_side_stage_start(&links, recording);
    ft_path_excesses excesses = {0};
    ft_estimate_gaps(recording, tally);
    note_gaps(recording, tally);
    ft_blame_waits(recording, tally, &excesses);
    ft_side_stage_finish(&links, recording);
    if (is_plain) {
        ft_mark_critical_path(recording);
    }
    forget_matches(recording);
    ft_store_stacks(recording, writer);
    ft_store_sites(recording, ft_writer_table(writer, "sites"));
    ft_store_groups(recording, tally, ft_writer_table(writer, "groups"));
    ft_store_graph(recording, groups, writer);
    ft_store_blocks(recording, tally, writer);
    ft_series_expect(tally, &tally->steps, 0, recording->ranks[0].step_ends.count + 1);
    /* Ranks reach their size limits at different times, which would look like an imbalance. */
    ft_series_expect(tally, &tally->phases, 0,
                     recording->summarized_from_ns < 0 ? recording->graph->phase_count
                                                       : recording->finished_phases);
    ft_sink sink;
    ft_sink_open(&sink, recording, writer, tally);
    if (!recording->failed) {
        ft_write_timeline(&sink);
        ft_tally_graph(&sink, groups);
        store_run(&sink);
    }
    ft_sink_close(&sink);
    for (size_t index = 0; index < recording->late_totals.count; index++) {
        ft_tally_late_total(tally, &recording->late_totals.items[index]);
    }
    ft_charge_sure_cause(recording, tally);
    ft_series_finish(tally, &tally->steps);
    ft_series_finish(tally, &tally->phases);
    ft_store_counters(recording, tally, writer);
    ft_store_culprits(recording, tally, &excesses, ft_writer_table(writer, "culprits"));
    ft_keyed_free(&excesses);
    ft_tally_store(tally, writer);
    if (is_plain && !recording->failed && !tally->failed) {
        ft_store_fixes(recording, writer);
    }
}

int ft_fail_merge(const char *path, ft_error *error)
{
    return ft_spill_failure() != 0
               ? ft_fail(error, "%s: no room for the merge's working files beside it: %s", path,
                         strerror(ft_spill_failure()))
               : ft_fail(error,
                         "%s: out of memory; merge on a machine with more, or record with a lower "
                         "--trace-limit",
                         path);
}

static int write_profile(ft_recording *recording, const uint32_t *groups, const char *path,
                         ft_error *error)
{
    ft_tally tally;
    ft_writer *writer = NULL;
    int result = ft_tally_init(&tally, recording->kind, recording->rank_count,
                               (uint32_t)recording->groups.count, error);
    if (result == 0 &&
        (result = ft_writer_open(path, recording->entries.count, &writer, error)) == 0) {
        store_all(recording, groups, &tally, writer);
        if (recording->failed || tally.failed) {
            ft_writer_discard(writer);
            result = ft_fail_merge(path, error);
        } else {
            result = ft_writer_commit(writer, error);
        }
    }
    ft_tally_free(&tally);
    return result;
}

static void find_waits(ft_recording *recording, void *unused)
{
    (void)unused;
    ft_find_waits(recording);
}

static void run_stage(ft_recording *recording, void (*stage)(ft_recording *), double share_done)
{
    if (!recording->failed) {
        stage(recording);
        ft_recording_progress(recording, share_done);
    }
}

int ft_store_recording(ft_recording *recording, const char *path, ft_error *error)
{
    const ft_graph *graph = recording->graph;
    uint32_t *groups = ft_recording_allocate(recording, graph->group_count, sizeof *groups);
    for (uint32_t group = 0; groups && group < graph->group_count; group++) {
        groups[group] = ft_recording_named_group(recording, FT_GROUP_KERNEL, graph->groups[group]);
    }
    run_stage(recording, ft_join_twin_groups, 0.2);
    run_stage(recording, ft_weigh_samples, 0.22);
    run_stage(recording, ft_set_helpers_aside, 0.22);
    run_stage(recording, ft_note_caveats, 0.22);
    run_stage(recording, ft_find_phases, 0.24);
    ft_side_stage waits = {.run = find_waits};
    ft_side_stage_start(&waits, recording);
    run_stage(recording, ft_find_steps, 0.3);
    run_stage(recording, ft_cut_windows, 0.3);
    ft_side_stage_finish(&waits, recording);
    recording->causes = waits.copy.causes;
    int result = recording->failed ? ft_fail_merge(path, error)
                                   : write_profile(recording, groups, path, error);
    ft_spill_release(groups);
    return result;
}

/* What a plain program's report says of its critical path and of the fixes that would pay. */
#include "analyzer/merge/links.h"

#include "analyzer/merge/waits.h"
#include "analyzer/whatif/fixes.h"
#include "common/units.h"

/* Each fix takes a replay, so a large run gets fewer here; `predict` tries them all. */
enum {
    FUNCTIONS = 4,
    CALLS_FOR_ALL = 2000000,
    CALLS_FOR_ONE = 6000000
};

/* The steps may overstate the imbalance by this share of the run without a note. */
static const double MOST_OVERSTATED = 0.05;

static int compare_sample_to_entry(const void *sample, const void *entry)
{
    return ((const ft_sample *)sample)->entry <= *(const size_t *)entry ? -1 : 1;
}

static size_t last_to_finish(const ft_recording *recording)
{
    size_t last = recording->lanes.items[0].entries.end - 1;
    for (const ft_rank *rank = recording->ranks; rank < recording->ranks + recording->rank_count;
         rank++) {
        const size_t own = recording->lanes.items[rank->lanes.first].entries.end - 1;
        last = ft_begin_of(recording, own) > ft_begin_of(recording, last) ? own : last;
    }
    return last;
}

/* It goes back along a thread until that has waited,
 * and then on along the one that it waited for. */
void ft_mark_critical_path(ft_recording *recording)
{
    ft_sample *samples = recording->samples.items;
    size_t entry = last_to_finish(recording);
    for (size_t left = recording->entries.count; left > 0 && recording->samples.count > 0;) {
        const size_t last = entry;
        const size_t first = ft_lane_of(recording, entry)->entries.first;
        for (;
             entry > first && left > 0 &&
             (entry == last || !ft_has_cause(recording, entry) ||
              ft_wait_of(recording, entry) == 0 ||
              ft_begin_of(recording, ft_cause_of(recording, entry)) > ft_end_of(recording, entry));
             entry--) {
            left--;
        }
        for (size_t index = ft_count_up_to(&entry, samples, recording->samples.count,
                                           sizeof *samples, compare_sample_to_entry);
             index < recording->samples.count && samples[index].entry <= last; index++) {
            samples[index].flags |= FT_SAMPLE_IS_CRITICAL;
        }
        if (entry == first || left == 0) {
            return;
        }
        entry = ft_cause_of(recording, entry);
    }
}

/* Ranks that run ahead of others make up for some of each step's imbalance. A replay on an ideal
 * network shows how much, as nothing but the work takes time in it. */
static void note_overlap(const ft_plain_program *program, double network_s, ft_writer *writer)
{
    const double elapsed_s = ft_seconds(program->run->elapsed_ns);
    ft_query loads = ft_query_begin(program->profile,
                                    "SELECT total(max_ns) / 1e9 FROM loads WHERE series = 'step'");
    const double largest_s = ft_query_next(&loads) ? ft_query_real(&loads, 0) : 0;
    const double excess_s = fmin(largest_s, elapsed_s) - (elapsed_s - network_s);
    if (ft_query_end(&loads, NULL) == 0 && program->gaps.count == 0 &&
        excess_s > MOST_OVERSTATED * elapsed_s) {
        ft_error note;
        ft_error_set(
            &note,
            "The ranks' steps overlap, so %s or more of what counts as imbalance is "
            "communication. `fragtune predict --balance all` tells what an even load wins.",
            ft_format_duration(excess_s).text);
        ft_table_add(ft_writer_table(writer, "notes"), ft_cell_text(note.message));
    }
}

void ft_store_fixes(const ft_recording *recording, ft_writer *writer)
{
    const size_t calls = recording->entries.count;
    const size_t functions = calls <= CALLS_FOR_ALL ? FUNCTIONS : calls <= CALLS_FOR_ONE;
    const char *file = ft_writer_flush(writer);
    ft_profile *profile = NULL;
    ft_plain_program program = {0};
    ft_fixes fixes;
    ft_error error;
    if (file && ft_profile_open(file, &profile, &error) == 0 &&
        (functions > 0 ? ft_plain_program_read(profile, &program, &error)
                       : ft_plain_program_read_calls(profile, &program, &error)) == 0 &&
        ft_rank_fixes(&program, functions, !program.run->complete, NULL, &fixes, &error) == 0) {
        for (const ft_fix *fix = fixes.items; fix < fixes.items + fixes.count; fix++) {
            ft_table_add(ft_writer_table(writer, "fixes"),
                         ft_cell_text(ft_fix_kind_names[fix->kind]), ft_cell_text(fix->function),
                         ft_cell_integer(ft_nanoseconds(fmin(fix->gain_s, 1e9))));
            if (fix->kind == FT_FIX_NETWORK) {
                note_overlap(&program, fix->gain_s, writer);
            }
        }
    }
    ft_plain_program_free(&program);
    ft_profile_close(profile);
}

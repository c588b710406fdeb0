#include "tui/screens/fragment.h"

#include <inttypes.h>

#include "analyzer/browse/steps.h"
#include "analyzer/browse/story.h"
#include "common/clock.h"
#include "tui/screens/details.h"
#include "tui/widgets/time_axis.h"

static ft_formatted duration(int64_t duration_ns)
{
    return ft_format_duration(ft_seconds(duration_ns));
}

/* To the microsecond, without trailing zeros. */
static ft_formatted instant(int64_t time_ns)
{
    int64_t resolution_ns = time_ns < FT_NS_PER_S / 1000 ? 1 : 1000;
    while (resolution_ns < FT_NS_PER_S && time_ns % (resolution_ns * 10) == 0) {
        resolution_ns *= 10;
    }
    return tui_format_time(time_ns, resolution_ns);
}

static void link_to(tui_session *session, const char *text, const ft_fragment_spot *spot)
{
    if (spot->group) {
        tui_link(session, text,
                 (tui_spot){.rank = spot->rank,
                            .thread = spot->thread,
                            .cursor_ns = spot->start_ns + (spot->end_ns - spot->start_ns) / 2,
                            .has_fragment = true,
                            .fragment = spot->id,
                            .with_details = true});
    }
}

static void add_identity(tui_sheet *sheet, const ft_story *story, bool in_graph)
{
    if (*story->name) {
        tui_sheet_add(sheet, "Task", "%s", story->name);
    } else if (story->item_count > 0) {
        tui_sheet_add(sheet, "Items", "%" PRIu64 " to %" PRIu64 " of rank %u", story->first_item,
                      story->first_item + story->item_count - 1, story->birth_rank);
    } else if (story->spot.group && story->spot.group->kind == FT_GROUP_KERNEL) {
        tui_sheet_add(sheet, "Id", "%" PRIu64, story->spot.label);
    } else {
        tui_sheet_add(sheet, "Item", "%" PRId64 ", which took %s in all",
                      (int64_t)story->spot.label, duration(story->duration_ns).text);
    }
    tui_sheet_add(sheet, "Phase", "%" PRId64 "%s", story->phase,
                  story->critical ? "; this fragment is on the critical path" : "");
    if (story->spawner.group) {
        tui_sheet_add(sheet, in_graph ? "Spawned by" : "Inside", "%s", story->spawner.group->name);
    }
    if (story->birth_rank != story->spot.rank || story->migrations > 0) {
        tui_sheet_add(sheet, "Came from", "rank %u, %s", story->birth_rank,
                      story->migrations > 0 ? "moved by the balancer" : "placed by its hint");
    } else if (in_graph && story->pinned) {
        tui_sheet_add(sheet, "Pinned", "the balancer may not move it");
    }
}

static void add_queueing(tui_sheet *sheet, const ft_story *story)
{
    int64_t since_ns = story->ready_ns;
    if (story->arrived_ns > since_ns) {
        tui_sheet_add(sheet, "Elsewhere", "%s, ready, until it had come from rank %u",
                      duration(story->arrived_ns - since_ns).text, story->birth_rank);
        since_ns = story->arrived_ns;
    }
    ft_formatted queued = duration(story->spot.start_ns - since_ns);
    if (story->migrations > 0 && story->arrived_ns < 0) {
        tui_sheet_add(sheet, "Queued", "%s, ready, first elsewhere and then on rank %u",
                      queued.text, story->spot.rank);
    } else {
        tui_sheet_add(sheet, "Queued", "%s, ready, until its turn came on rank %u", queued.text,
                      story->spot.rank);
    }
}

static void add_start(tui_session *session, const ft_story *story)
{
    tui_sheet *sheet = &session->sheet;
    ft_formatted held = duration(story->ready_ns - story->spawned_ns);
    tui_sheet_heading(sheet,
                      tui_summary(session)->kind == FT_PROGRAM_IMPORTED
                          ? "Why it started no sooner, in the schedule that the import laid out"
                          : "Why it started no sooner");
    tui_sheet_add(sheet, "Spawned", "at %s", instant(story->spawned_ns).text);
    if (story->ready_ns > story->spawned_ns) {
        const ft_story_input *input = &story->inputs[0];
        tui_sheet_add(sheet, "Waited", "%s for its last input, %s from %s on rank %u", held.text,
                      *input->name ? input->name : "a dependency",
                      input->producer.group ? input->producer.group->name : "the program",
                      input->origin_rank);
        link_to(session, "go to the producer of that input", &input->producer);
    } else {
        link_to(session, "go to its spawner", &story->spawner);
    }
    add_queueing(sheet, story);
}

static void add_inputs(tui_sheet *sheet, const ft_story *story)
{
    tui_sheet_heading(sheet, "Inputs");
    tui_sheet_add(
        sheet, "", "It read %s (%s) and wrote %s (%s).", ft_format_count(story->input_count).text,
        ft_format_bytes(story->input_bytes).text, ft_format_count(story->output_count).text,
        ft_format_bytes(story->output_bytes).text);
    for (size_t i = 0; i < story->listed_inputs; i++) {
        const ft_story_input *input = &story->inputs[i];
        tui_sheet_add(sheet, *input->name ? input->name : "(dependency)",
                      "%8s at %s, from %s on rank %u", ft_format_bytes((double)input->bytes).text,
                      instant(input->present_ns).text,
                      input->producer.group ? input->producer.group->name : "the program",
                      input->origin_rank);
    }
    if (story->input_count > story->listed_inputs) {
        tui_sheet_add(sheet, "", "and %" PRIu64 " earlier ones",
                      story->input_count - story->listed_inputs);
    }
}

static void add_computation(tui_session *session, const ft_stretch *stretch)
{
    tui_sheet *sheet = &session->sheet;
    const ft_summary_group *group = stretch->group;
    if (group) {
        tui_sheet_add(sheet, group->kind == FT_GROUP_BETWEEN_CALLS ? "Between" : "Group", "%s",
                      group->name);
        if (*group->location) {
            tui_sheet_add(sheet, "Code", "%s", group->location);
        }
        tui_sheet_add(sheet, "Ran", "%s from %s; its group's weight is %s",
                      duration(stretch->time_ns[FT_ACTIVITY_USEFUL]).text,
                      instant(stretch->start_ns).text, ft_format_duration(group->mean_s).text);
    }
    const ft_summary_span *step = ft_step_at(tui_summary(session), stretch->start_ns);
    if (step && step->count == 1 && tui_summary(session)->rank_count > 1) {
        tui_sheet_add(sheet, "Step",
                      "%" PRId64 ", where the heaviest rank, %u, was %s above the mean", step->id,
                      step->heaviest_rank, ft_format_percent(step->imbalance).text);
    }
}

static void add_cause(tui_session *session, const ft_stretch *stretch, bool link)
{
    tui_sheet *sheet = &session->sheet;
    const ft_summary_group *group = stretch->cause_group;
    tui_sheet_add(sheet, "Because", "rank %u was %s%s", stretch->cause_rank,
                  group ? "still computing: " : "itself inside MPI", group ? group->name : "");
    if (group && *group->location) {
        tui_sheet_add(sheet, "Its code", "%s", group->location);
    }
    ft_stretch cause;
    if (link &&
        tui_check(session,
                  ft_stretch_cause(tui_browser(session), stretch, &cause, &session->error)) &&
        cause.found) {
        tui_spot spot = tui_spot_of_stretch(&cause);
        spot.to_ns = spot.from_ns;
        spot.with_details = true;
        tui_link(session, "go to the rank that it waited for", spot);
    }
}

static void add_pause(tui_session *session, const ft_stretch *stretch, bool link)
{
    tui_sheet *sheet = &session->sheet;
    const int64_t *time_ns = stretch->time_ns;
    if (stretch->start_ns + time_ns[FT_ACTIVITY_USEFUL] == stretch->end_ns) {
        return;
    }
    if (stretch->group) {
        tui_sheet_heading(sheet, "The pause after it");
    }
    if (*stretch->call) {
        tui_sheet_add(sheet, "Call", "%s in %s, %s", stretch->call, stretch->function,
                      stretch->location);
    }
    if (stretch->calls > 1) {
        tui_sheet_add(sheet, "Polls", "%s", ft_format_count(stretch->calls).text);
    }
    if (stretch->peer != FT_NONE) {
        tui_sheet_add(sheet, "Sent", "%s to rank %u",
                      ft_format_bytes((double)stretch->sent_bytes).text, stretch->peer);
    }
    if (time_ns[FT_ACTIVITY_WAITING] > 0) {
        tui_sheet_add(sheet, "Waited", "%s %s", duration(time_ns[FT_ACTIVITY_WAITING]).text,
                      tui_wait_phrase(stretch->wait_kind));
        if (stretch->cause_rank != FT_NONE) {
            add_cause(session, stretch, link);
        }
    }
    if (time_ns[FT_ACTIVITY_TRANSFER] > 0) {
        tui_sheet_add(sheet, "Transfer", "%s", duration(time_ns[FT_ACTIVITY_TRANSFER]).text);
    }
    if (time_ns[FT_ACTIVITY_OVERHEAD] > 0) {
        tui_sheet_add(sheet, "Overhead", "%s", duration(time_ns[FT_ACTIVITY_OVERHEAD]).text);
    }
}

void tui_show_fragment(tui_session *session, const ft_stretch *stretch, int64_t cursor_ns)
{
    const ft_browser *browser = tui_browser(session);
    tui_sheet *sheet = &session->sheet;
    ft_story story;
    bool has_story = stretch->fragment != FT_NONE;
    if (has_story &&
        !tui_check(session, ft_story_read(browser, stretch->fragment, &story, &session->error))) {
        return;
    }
    bool in_graph = has_story && browser->run->has_graph && story.spot.group &&
                    story.spot.group->kind == FT_GROUP_KERNEL;
    tui_sheet_open(sheet, browser->most_threads > 1 ? "%s on rank %u, thread %u" : "%s on rank %u",
                   stretch->group ? "Fragment" : "Pause", stretch->rank, stretch->thread);
    add_computation(session, stretch);
    if (has_story) {
        add_identity(sheet, &story, in_graph);
    }
    if (in_graph) {
        add_start(session, &story);
    }
    add_pause(session, stretch, !ft_stretch_computes_at(stretch, cursor_ns) || !sheet->link);
    if (in_graph && story.input_count + story.output_count > 0) {
        add_inputs(sheet, &story);
    }
}

#include "analyzer/browse/story.h"

#include "common/utf8.h"

#define SPOT_OF(table)                                                           \
    table ".group_id, " table ".label, " table ".rank, " table ".thread, " table \
          ".start_ns, " table ".end_ns, " table ".id"

enum {
    SPOT_COLUMNS = 7
};

static ft_fragment_spot read_spot(const ft_browser *browser, ft_query *query, int first)
{
    if (ft_query_is_null(query, first)) {
        return (ft_fragment_spot){0};
    }
    return (ft_fragment_spot){
        .group = ft_browser_group(browser, ft_query_index(query, first, browser->run->groups)),
        .label = ft_query_bits(query, first + 1),
        .rank = ft_query_index(query, first + 2, browser->run->ranks),
        .thread = ft_query_index(query, first + 3, FT_NONE),
        .start_ns = ft_query_time(query, first + 4),
        .end_ns = ft_query_time(query, first + 5),
        .id = ft_query_index(query, first + 6, browser->run->fragments)};
}

static int read_fragment(const ft_browser *browser, uint32_t fragment, ft_story *story,
                         ft_error *error)
{
    ft_query query = ft_query_begin(
        browser->profile,
        "SELECT f.name, f.duration_ns, coalesce(phases.label, 0), f.birth_rank, f.migrations,"
        " f.first_item, f.item_count, f.pinned, f.spawn_offset_ns, coalesce(begin_ns, 0), " SPOT_OF(
            "f") ", " SPOT_OF("s") " FROM fragments f LEFT JOIN fragments s ON s.id = f.spawner"
                                   " LEFT JOIN phases ON phases.id = f.phase"
                                   " LEFT JOIN phase_ranks p ON p.phase = f.phase AND p.rank = "
                                   "f.birth_rank WHERE f.id = ?1");
    ft_query_bind(&query, 1, fragment);
    if (ft_query_next(&query)) {
        ft_text_sanitize(story->name, sizeof story->name, ft_query_text(&query, 0));
        story->duration_ns = ft_query_time(&query, 1);
        story->phase = ft_query_integer(&query, 2, INT64_MIN, INT64_MAX);
        story->birth_rank = ft_query_index(&query, 3, browser->run->ranks);
        story->migrations = ft_query_count(&query, 4);
        story->first_item = ft_query_count(&query, 5);
        story->item_count = ft_query_count(&query, 6);
        story->pinned = ft_query_flag(&query, 7);
        story->spot = read_spot(browser, &query, 10);
        story->spawner = read_spot(browser, &query, 10 + SPOT_COLUMNS);
        story->spawned_ns =
            ft_query_time(&query, 8) +
            (story->spawner.group ? story->spawner.start_ns : ft_query_time(&query, 9));
    }
    return ft_query_end(&query, error);
}

static int read_inputs(const ft_browser *browser, uint32_t fragment, ft_story *story,
                       ft_error *error)
{
    ft_query query = ft_query_begin(
        browser->profile,
        "SELECT d.name, d.id, d.bytes, d.origin_rank,"
        " coalesce(f.end_ns, coalesce(p.begin_ns, 0) + d.put_offset_ns) AS written_ns, " SPOT_OF(
            "f") " FROM inputs CROSS JOIN data d ON d.id = inputs.data"
                 " LEFT JOIN fragments f ON f.id = d.producer"
                 " LEFT JOIN phase_ranks p ON p.phase = d.phase AND p.rank = d.origin_rank"
                 " WHERE inputs.fragment = ?1 ORDER BY written_ns DESC, position LIMIT ?2");
    ft_query_bind(&query, 1, fragment);
    ft_query_bind(&query, 2, FT_STORY_MAX_INPUTS);
    while (story->listed_inputs < FT_STORY_MAX_INPUTS && ft_query_next(&query)) {
        ft_story_input *input = &story->inputs[story->listed_inputs++];
        ft_text_sanitize(input->name, sizeof input->name, ft_query_text(&query, 0));
        input->data = ft_query_index(&query, 1, browser->run->data);
        input->bytes = ft_query_count(&query, 2);
        input->origin_rank = ft_query_index(&query, 3, browser->run->ranks);
        input->present_ns = input->written_ns = ft_query_time(&query, 4);
        input->producer = read_spot(browser, &query, 5);
    }
    return ft_query_end(&query, error);
}

static int read_sizes(const ft_browser *browser, uint32_t fragment, ft_story *story,
                      ft_error *error)
{
    ft_query query = ft_query_begin(
        browser->profile, "SELECT * FROM (SELECT count(*), total(bytes) FROM inputs"
                          "  CROSS JOIN data ON data.id = inputs.data WHERE inputs.fragment = ?1),"
                          " (SELECT count(*), total(bytes) FROM data WHERE producer = ?1)");
    ft_query_bind(&query, 1, fragment);
    if (ft_query_next(&query)) {
        story->input_count = ft_query_count(&query, 0);
        story->input_bytes = ft_query_real(&query, 1);
        story->output_count = ft_query_count(&query, 2);
        story->output_bytes = ft_query_real(&query, 3);
    }
    return ft_query_end(&query, error);
}

/* Only ready fragments migrate, so one that did had waited for its inputs on its first rank. */
static void find_arrivals(const ft_browser *browser, uint32_t fragment, ft_story *story)
{
    uint32_t first_rank = story->migrations > 0 ? story->birth_rank : story->spot.rank;
    for (size_t i = 0; i < browser->transfers.count; i++) {
        const ft_logged_transfer *transfer = &browser->transfers.items[i];
        if (transfer->arrived_ns > story->spot.start_ns) {
            continue;
        }
        if (transfer->to == story->spot.rank && transfer->fragment == fragment) {
            story->arrived_ns = FT_MAX(story->arrived_ns, transfer->arrived_ns);
        }
        for (size_t j = 0; transfer->to == first_rank && j < story->listed_inputs; j++) {
            ft_story_input *input = &story->inputs[j];
            if (input->data == transfer->data) {
                input->present_ns = FT_MAX(input->present_ns, transfer->arrived_ns);
            }
        }
    }
}

static int compare_latest_first(const void *left, const void *right)
{
    const ft_story_input *first = left;
    const ft_story_input *second = right;
    int order = FT_COMPARE(second->present_ns, first->present_ns);
    return order != 0 ? order : FT_COMPARE(first->data, second->data);
}

static void explain_start(const ft_browser *browser, uint32_t fragment, ft_story *story)
{
    find_arrivals(browser, fragment, story);
    ft_sort(story->inputs, story->listed_inputs, sizeof *story->inputs, compare_latest_first);
    story->spawned_ns = FT_MIN(story->spawned_ns, story->spot.start_ns);
    story->ready_ns = story->spawned_ns;
    if (story->listed_inputs > 0) {
        story->ready_ns = FT_MAX(story->ready_ns, story->inputs[0].present_ns);
    }
    story->ready_ns = FT_MIN(story->ready_ns, story->spot.start_ns);
}

int ft_story_read(const ft_browser *browser, uint32_t fragment, ft_story *story, ft_error *error)
{
    *story = (ft_story){.arrived_ns = -1};
    if (read_fragment(browser, fragment, story, error) != 0 ||
        read_inputs(browser, fragment, story, error) != 0 ||
        read_sizes(browser, fragment, story, error) != 0) {
        return -1;
    }
    explain_start(browser, fragment, story);
    for (size_t i = 0; i < browser->critical_path.count; i++) {
        story->critical |= browser->critical_path.items[i].fragment == fragment;
    }
    return 0;
}

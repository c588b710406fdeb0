#include "analyzer/export/selection.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/clock.h"
#include "common/text.h"
#include "common/units.h"
#include "common/utf8.h"

static int select_range(ft_selection *selection, char *range, ft_error *error)
{
    char *last_text = range;
    strsep(&last_text, "-");
    int64_t most = selection->run->ranks - 1;
    int64_t first = 0;
    int64_t last = 0;
    if (ft_parse_integer(range, 0, most, &first, error) != 0 ||
        ft_parse_integer(last_text ? last_text : range, first, most, &last, error) != 0) {
        return ft_fail_within(error, "the list of ranks (such as 0-3,8)");
    }
    selection->first_rank = FT_MIN(selection->first_rank, (uint32_t)first);
    selection->last_rank = FT_MAX(selection->last_rank, (uint32_t)last);
    for (int64_t rank = first; rank <= last; rank++) {
        selection->has_rank[rank] = true;
    }
    return 0;
}

static int select_ranks(ft_selection *selection, const char *ranks, ft_error *error)
{
    selection->has_rank = calloc(selection->run->ranks, sizeof *selection->has_rank);
    char *list = ranks ? strdup(ranks) : ft_text_format("0-%u", selection->run->ranks - 1);
    int status = list && selection->has_rank ? 0 : ft_fail_memory(error);
    for (char *rest = list; status == 0 && rest;) {
        status = select_range(selection, strsep(&rest, ","), error);
    }
    free(list);
    return status;
}

static char *safe_copy(const char *text)
{
    char *copy = strdup(text);
    if (copy) {
        ft_text_sanitize(copy, strlen(copy) + 1, copy);
    }
    return copy;
}

static bool set_label(ft_activity_label *label, ft_category category, const char *name,
                      const char *location)
{
    free(label->name);
    free(label->location);
    *label = (ft_activity_label){
        .category = category, .name = safe_copy(name), .location = safe_copy(location)};
    return label->name && label->location;
}

static int load_group_labels(ft_selection *selection, ft_error *error)
{
    ft_query query = ft_query_begin(selection->profile, "SELECT id, name, location FROM groups");
    while (ft_query_next(&query)) {
        uint32_t id = ft_query_index(&query, 0, selection->run->groups);
        if (ft_query_ok(&query) && !set_label(&selection->labels[id], FT_CATEGORY_FRAGMENT,
                                              ft_query_text(&query, 1), ft_query_text(&query, 2))) {
            ft_query_out_of_memory(&query);
        }
    }
    for (size_t i = 0; i < selection->summary.group_count; i++) {
        const ft_summary_group *group = &selection->summary.groups[i];
        selection->labels[group->id].is_region = group->kind == FT_GROUP_REGION;
        if (!group->holds_fragments) {
            selection->labels[group->id].category = FT_CATEGORY_PROGRAM;
        }
    }
    return ft_query_end(&query, error);
}

static int load_site_labels(ft_selection *selection, ft_error *error)
{
    ft_query query = ft_query_begin(selection->profile,
                                    "SELECT id, call, function || ' ' || location FROM sites");
    while (ft_query_next(&query)) {
        uint32_t label = ft_site_label(selection, ft_query_index(&query, 0, selection->run->sites));
        if (ft_query_ok(&query) && !set_label(&selection->labels[label], FT_CATEGORY_MPI,
                                              ft_query_text(&query, 1), ft_query_text(&query, 2))) {
            ft_query_out_of_memory(&query);
        }
    }
    return ft_query_end(&query, error);
}

static int load_labels(ft_selection *selection, ft_error *error)
{
    static const char *const PAUSES[FT_PAUSES] = {"idle", "transfer", "overhead"};
    uint32_t first_pause = ft_pause_label(selection, 0);
    selection->labels = calloc(first_pause + FT_PAUSES, sizeof *selection->labels);
    if (!selection->labels) {
        return ft_fail_memory(error);
    }
    selection->label_count = first_pause + FT_PAUSES;
    /* Every label gets a name first, since a damaged profile may skip an id. */
    for (uint32_t i = 0; i < selection->label_count; i++) {
        const char *name = i >= first_pause ? PAUSES[i - first_pause] : "unknown";
        if (!set_label(&selection->labels[i], FT_CATEGORY_RUNTIME, name, "")) {
            return ft_fail_memory(error);
        }
    }
    return load_group_labels(selection, error) == 0 ? load_site_labels(selection, error) : -1;
}

static int64_t clamped_ns(double time_s)
{
    return (int64_t)fmin(round(time_s * (double)FT_NS_PER_S), (double)FT_PROFILE_MAX_NS);
}

int ft_selection_create(ft_selection *selection, const ft_profile *profile, const char *ranks,
                        const ft_window *window, ft_error *error)
{
    *selection = (ft_selection){
        .profile = profile,
        .run = ft_profile_describe(profile),
        .first_rank = UINT32_MAX,
        .from_ns = window ? clamped_ns(window->from_s) : 0,
        .to_ns = window ? clamped_ns(window->to_s) : FT_PROFILE_MAX_NS,
    };
    if (select_ranks(selection, ranks, error) != 0 ||
        ft_summary_compute(profile, window, &selection->summary, error) != 0) {
        return -1;
    }
    return load_labels(selection, error);
}

void ft_selection_free(ft_selection *selection)
{
    for (uint32_t i = 0; i < selection->label_count; i++) {
        free(selection->labels[i].name);
        free(selection->labels[i].location);
    }
    free(selection->labels);
    free(selection->has_rank);
    ft_summary_free(&selection->summary);
    *selection = (ft_selection){0};
}

/* The part of a profile to export: some ranks and a span of time, with the names that it uses. */
#ifndef FRAGTUNE_ANALYZER_EXPORT_SELECTION_H
#define FRAGTUNE_ANALYZER_EXPORT_SELECTION_H

#include "analyzer/metrics/summary.h"
#include "analyzer/profile/profile.h"

typedef enum ft_category {
    FT_CATEGORY_FRAGMENT,
    FT_CATEGORY_PROGRAM, /* computation that the report does not count among the fragments */
    FT_CATEGORY_MPI,
    FT_CATEGORY_RUNTIME,
} ft_category;

/* What a slice of time is spent on. The texts are sanitized. */
typedef struct ft_activity_label {
    ft_category category;
    char *name;
    char *location;
    bool is_region;
} ft_activity_label;

/* The pauses of the runtime's workers, whose labels follow those of the groups and call sites. */
typedef enum ft_pause {
    FT_PAUSE_IDLE,
    FT_PAUSE_TRANSFER,
    FT_PAUSE_OVERHEAD,
    FT_PAUSES
} ft_pause;

typedef struct ft_selection {
    const ft_profile *profile; /* borrowed */
    const ft_profile_run *run;
    ft_summary summary; /* of the span, over all ranks */
    int64_t from_ns;
    int64_t to_ns;
    bool *has_rank;
    uint32_t first_rank; /* of those */
    uint32_t last_rank;
    ft_activity_label *labels;
    uint32_t label_count;
} ft_selection;

/* `ranks` is a list such as "0-3,8", or NULL for all. Free the selection even on failure. */
int ft_selection_create(ft_selection *selection, const ft_profile *profile, const char *ranks,
                        const ft_window *window, ft_error *error);
void ft_selection_free(ft_selection *selection);

static inline uint32_t ft_site_label(const ft_selection *selection, uint32_t site)
{
    return selection->run->groups + site;
}

static inline uint32_t ft_pause_label(const ft_selection *selection, ft_pause pause)
{
    return selection->run->groups + selection->run->sites + pause;
}

#endif

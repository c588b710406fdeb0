/*
 * What the windowed queries of this folder share: a profile, its summary, and the tables that are
 * worth keeping in memory. Those are loaded in slices of time, so that an interactive caller stays
 * responsive; queries see what has been loaded so far.
 */
#ifndef FRAGTUNE_ANALYZER_BROWSE_BROWSER_H
#define FRAGTUNE_ANALYZER_BROWSE_BROWSER_H

#include "analyzer/browse/grid.h"
#include "analyzer/metrics/summary.h"
#include "common/array.h"
#include "common/clock.h"
#include "common/names.h"

/* A deadline, on ft_clock_ns(), for callers that want the whole result at once. */
#define FT_NO_DEADLINE INT64_MAX

typedef struct ft_activity_bin {
    float time_ns[FT_ACTIVITIES]; /* per worker */
} ft_activity_bin;

/* A message of the runtime that carried fragments or data. */
typedef struct ft_logged_transfer {
    int64_t sent_ns;
    int64_t arrived_ns; /* -1 if it never did */
    uint32_t from;
    uint32_t to;
    uint32_t fragment; /* the first in it, or FT_NONE */
    uint32_t data;     /* likewise */
    bool is_migration;
} ft_logged_transfer;

/* A fragment of the critical path. */
typedef struct ft_path_link {
    int64_t start_ns;
    int64_t end_ns;
    uint32_t fragment;
    uint32_t rank;
    uint32_t thread;
} ft_path_link;

typedef struct ft_logged_load {
    int64_t time_ns;
    float load_s;
    uint32_t rank;
} ft_logged_load;

/* What auto stood for from this time on, and what it had learned. */
typedef struct ft_logged_parameters {
    int64_t time_ns;
    ft_parameters values;
    double cost_s;
    double win_s;
} ft_logged_parameters;

/* The steps for which a block stayed on one rank. */
typedef struct ft_block_stay {
    int64_t id;
    uint32_t row; /* its place among all blocks, by set and id */
    uint32_t rank;
    uint64_t first_step;
    int64_t from_ns;
    int64_t to_ns;
} ft_block_stay;

/* One order of the balancer, or the first of a run of refusals for one reason. */
typedef struct ft_logged_decision {
    int64_t time_ns;
    int64_t last_ns; /* of the run's last refusal */
    uint64_t count;
    const char *reason;
    bool moved;
    uint32_t rank; /* that decided */
    uint32_t from; /* or FT_NONE */
    uint32_t to;   /* likewise */
    double amount_s;
    double highest_s; /* the loads that it saw */
    double lowest_s;
    double total_s;
} ft_logged_decision;

typedef struct ft_browser {
    const ft_profile *profile;
    const ft_profile_run *run;
    const ft_summary *summary;
    uint32_t most_threads; /* of any rank */
    bool loaded;           /* the tables below are whole */

    ft_activity_bin *activity;              /* ranks x run->bins */
    FT_ARRAY(ft_logged_transfer) transfers; /* in the order of time, like the next three */
    FT_ARRAY(ft_path_link) critical_path;
    FT_ARRAY(ft_logged_load) loads;
    FT_ARRAY(ft_logged_parameters) parameters;
    FT_ARRAY(ft_block_stay) block_stays; /* by row and time */
    FT_ARRAY(ft_logged_decision) decisions;

    /* Private. */
    const ft_summary_group **groups_by_id;
    ft_names reasons;
    size_t table;
    ft_query query;
    bool reading;
} ft_browser;

/* The profile and its whole-run summary must outlive the browser. It loads nothing yet. */
int ft_browser_init(ft_browser *browser, const ft_profile *profile, const ft_summary *summary,
                    ft_error *error);

/* Goes on loading until `loaded` is set or the deadline has passed. */
int ft_browser_load(ft_browser *browser, int64_t deadline_ns, ft_error *error);

/* Harmless on a zeroed browser, and after a failure. */
void ft_browser_free(ft_browser *browser);

/* NULL for FT_NONE, and for a group that never ran. */
const ft_summary_group *ft_browser_group(const ft_browser *browser, uint32_t id);

/* Whether the time lies in a gap between the stretches of a long run. */
static inline bool ft_browser_has_only_sums(const ft_browser *browser, int64_t time_ns)
{
    return !ft_summary_has_detail(browser->summary, ft_seconds(time_ns), ft_seconds(time_ns + 1));
}

static inline int64_t ft_path_link_middle_ns(const ft_path_link *link)
{
    return link->start_ns + (link->end_ns - link->start_ns) / 2;
}

/* The fragment of the critical path whose middle is next after, or last before, a time; or NULL. */
const ft_path_link *ft_path_neighbour(const ft_browser *browser, int64_t time_ns, bool forwards);

#endif

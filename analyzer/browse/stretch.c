#include "analyzer/browse/stretch.h"

#include "common/utf8.h"

/* ?1 is the rank, and ?2 the thread. */
#define SELECT_STRETCH(rows)                                                                   \
    "SELECT start_ns, useful_ns, wait_ns, transfer_ns, overhead_ns, group_id, fragment, call," \
    " function, location, calls, sent_bytes, peer, wait_kind, cause_rank, cause_group"         \
    " FROM (" rows " LIMIT 1) LEFT JOIN sites ON sites.id = site"
#define OF_THREAD "SELECT * FROM timeline WHERE rank = ?1 AND thread = ?2"
#define BACKWARDS " ORDER BY start_ns DESC, ordinal DESC"

/* Keeps a comparison of rows within a few milliseconds. */
#define BOUNDED " LIMIT 20000"

static const char *const SEEKS[] = {
    [FT_SEEK_AT] = SELECT_STRETCH(OF_THREAD " AND start_ns <= ?3" BACKWARDS),
    [FT_SEEK_NEXT] =
        SELECT_STRETCH(OF_THREAD " AND start_ns > ?3 AND useful_ns > 0 ORDER BY start_ns"),
    [FT_SEEK_PREVIOUS] = SELECT_STRETCH(OF_THREAD " AND start_ns < ?3 AND useful_ns > 0" BACKWARDS),
};

typedef struct search {
    const char *sql;
    uint32_t rank;
    uint32_t thread;   /* or FT_NONE */
    int64_t values[3]; /* ?3 and on; the first is a time */
    int value_count;
    /* The lowest score wins among the threads' stretches; a negative one rules a stretch out. */
    int64_t (*score)(const ft_stretch *stretch, int64_t time_ns);
} search;

static void read_stretch(const ft_browser *browser, ft_query *query, ft_stretch *stretch)
{
    const ft_profile_run *run = browser->run;
    stretch->start_ns = stretch->end_ns = ft_query_time(query, 0);
    for (int activity = 0; activity < FT_ACTIVITIES; activity++) {
        stretch->time_ns[activity] = ft_query_time(query, 1 + activity);
        stretch->end_ns += stretch->time_ns[activity];
    }
    stretch->group = ft_browser_group(browser, ft_query_optional_index(query, 5, run->groups));
    stretch->fragment = ft_query_optional_index(query, 6, run->fragments);
    ft_text_sanitize(stretch->call, sizeof stretch->call, ft_query_text(query, 7));
    ft_text_sanitize(stretch->function, sizeof stretch->function, ft_query_text(query, 8));
    ft_text_sanitize(stretch->location, sizeof stretch->location, ft_query_text(query, 9));
    stretch->calls = ft_query_count(query, 10);
    stretch->sent_bytes = ft_query_count(query, 11);
    stretch->peer = ft_query_optional_index(query, 12, run->ranks);
    uint32_t wait_kind = ft_query_optional_index(query, 13, FT_WAIT_KINDS);
    stretch->wait_kind = wait_kind == FT_NONE ? FT_WAIT_OTHER : (ft_wait_kind)wait_kind;
    stretch->cause_rank = ft_query_optional_index(query, 14, run->ranks);
    stretch->cause_group =
        ft_browser_group(browser, ft_query_optional_index(query, 15, run->groups));
    stretch->found = ft_query_ok(query);
}

static int run_search(const ft_browser *browser, const search *wanted, ft_stretch *best,
                      ft_error *error)
{
    bool all = wanted->thread == FT_NONE;
    uint32_t end = all ? browser->summary->ranks[wanted->rank].threads : wanted->thread + 1;
    int64_t best_score = INT64_MAX;
    *best = (ft_stretch){0};
    ft_query query = ft_query_begin(browser->profile, wanted->sql);
    ft_query_bind(&query, 1, wanted->rank);
    for (int i = 0; i < wanted->value_count; i++) {
        ft_query_bind(&query, 3 + i, wanted->values[i]);
    }
    for (uint32_t thread = all ? 0 : wanted->thread; thread < end; thread++) {
        ft_query_bind(&query, 2, thread);
        if (!ft_query_next(&query)) {
            continue;
        }
        ft_stretch stretch = {.rank = wanted->rank, .thread = thread};
        read_stretch(browser, &query, &stretch);
        int64_t score = wanted->score(&stretch, wanted->values[0]);
        if (score >= 0 && score < best_score) {
            best_score = score;
            *best = stretch;
        }
    }
    return ft_query_end(&query, error);
}

static int64_t score_holder(const ft_stretch *stretch, int64_t time_ns)
{
    if (time_ns >= stretch->end_ns) {
        return -1;
    }
    return time_ns < stretch->start_ns + stretch->time_ns[FT_ACTIVITY_USEFUL] ? 0 : 1;
}

static int64_t score_distance(const ft_stretch *stretch, int64_t time_ns)
{
    return llabs(stretch->start_ns - time_ns);
}

static int64_t score_length(const ft_stretch *stretch, int64_t time_ns)
{
    (void)time_ns;
    return FT_PROFILE_MAX_NS - stretch->time_ns[FT_ACTIVITY_USEFUL];
}

int ft_stretch_find(const ft_browser *browser, uint32_t rank, uint32_t thread, int64_t time_ns,
                    ft_seek seek, ft_stretch *stretch, ft_error *error)
{
    const search wanted = {.sql = SEEKS[seek],
                           .rank = rank,
                           .thread = thread,
                           .values = {time_ns},
                           .value_count = 1,
                           .score = seek == FT_SEEK_AT ? score_holder : score_distance};
    return run_search(browser, &wanted, stretch, error);
}

int ft_stretch_of_fragment(const ft_browser *browser, uint32_t rank, uint32_t thread,
                           int64_t start_ns, uint32_t fragment, ft_stretch *stretch,
                           ft_error *error)
{
    const search wanted = {.sql = SELECT_STRETCH(OF_THREAD " AND start_ns = ?3 AND fragment = ?4"),
                           .rank = rank,
                           .thread = thread,
                           .values = {start_ns, fragment},
                           .value_count = 2,
                           .score = score_distance};
    return run_search(browser, &wanted, stretch, error);
}

int ft_stretch_longest(const ft_browser *browser, uint32_t rank, int64_t from_ns, int64_t to_ns,
                       const ft_summary_group *group, ft_stretch *stretch, ft_error *error)
{
    const search wanted = {
        .sql = SELECT_STRETCH("SELECT * FROM (" OF_THREAD
                              " AND start_ns >= ?3 AND start_ns < ?4" BOUNDED
                              ") WHERE ?5 < 0 OR group_id = ?5 ORDER BY useful_ns DESC"),
        .rank = rank,
        .thread = FT_NONE,
        .values = {from_ns, to_ns, group ? (int64_t)group->id : -1},
        .value_count = 3,
        .score = score_length};
    return run_search(browser, &wanted, stretch, error);
}

int ft_stretch_cause(const ft_browser *browser, const ft_stretch *waiter, ft_stretch *cause,
                     ft_error *error)
{
    if (waiter->cause_rank == FT_NONE) {
        *cause = (ft_stretch){0};
        return 0;
    }
    int64_t from_ns = waiter->start_ns + waiter->time_ns[FT_ACTIVITY_USEFUL];
    const search wanted = {
        .sql = SELECT_STRETCH(
            "SELECT * FROM (SELECT * FROM timeline" FT_TIMELINE_WINDOW BACKWARDS BOUNDED
            ") ORDER BY min(start_ns + useful_ns, ?4) - max(start_ns, ?3) DESC"),
        .rank = waiter->cause_rank,
        .thread = FT_NONE,
        .values = {from_ns, from_ns + waiter->time_ns[FT_ACTIVITY_WAITING]},
        .value_count = 2,
        .score = score_length};
    return run_search(browser, &wanted, cause, error);
}

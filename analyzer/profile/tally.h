/* The sums behind a report. The merge adds up the rows that it writes and stores the sums; a report
 * loads them, or for a part of the run adds up that part's rows in the same way. */
#ifndef FRAGTUNE_ANALYZER_PROFILE_TALLY_H
#define FRAGTUNE_ANALYZER_PROFILE_TALLY_H

#include "analyzer/profile/profile.h"
#include "analyzer/profile/writer.h"
#include "common/keyed.h"

/* A longer series is folded, several steps or phases to a row. */
enum {
    FT_TALLY_MAX_LOADS = 10000
};

/* A row of `timeline`. */
typedef struct {
    uint32_t rank;
    uint32_t thread;
    int64_t start_ns;
    int64_t useful_ns;
    int64_t wait_ns;
    int64_t transfer_ns;
    int64_t overhead_ns;
    uint32_t group;
    uint32_t fragment;
    uint32_t step;
    uint32_t phase;
    uint32_t site;
    uint64_t calls;
    ft_wait_kind wait_kind;
    uint32_t cause_rank;
    uint32_t cause_group;
    uint64_t sent_bytes;
    uint32_t peer;
    int64_t flight_ns; /* -1 if the message never arrived */
} ft_row;

/* Such a row stands for all calls in a gap, and its times may lie anywhere in it. */
static inline bool ft_row_is_gap(const ft_row *row)
{
    return row->site == FT_NONE && row->wait_kind == FT_WAIT_OTHER && row->wait_ns > 0;
}

/* These two are rows of the tables `stretches` and `gap_steps`. */
typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    double weight;
} ft_detailed_span;

typedef struct {
    uint32_t step;
    int64_t start_ns;
    int64_t end_ns;
    double hidden_ns;
    double error_ns;
} ft_gap_step;

typedef struct {
    uint32_t threads; /* these three are set by the caller; 0 threads if the rank left no trace */
    uint32_t timed_threads;
    uint32_t width;
    uint64_t useful_ns;
    uint64_t transfer_ns;
    uint64_t overhead_ns;
    uint64_t wait_ns[FT_WAIT_KINDS];
    uint64_t migrations;
} ft_rank_total;

typedef struct {
    uint32_t rank;
    uint32_t site;
    uint64_t calls;
    uint64_t time_ns;
    uint64_t sent_bytes;
} ft_call_total;

typedef struct {
    uint32_t group;
    uint32_t rank;
    uint64_t fragments;
    uint64_t total_ns;
    uint64_t self_ns;
    int64_t shortest_ns;
    int64_t longest_ns;
    double squares_s2;
} ft_group_total;

typedef struct {
    uint32_t rank;
    uint32_t group;
    uint64_t wait_ns[FT_WAIT_KINDS];
} ft_cause_total;

typedef struct {
    uint32_t from;
    uint32_t to;
    uint64_t messages;
    uint64_t bytes;
} ft_traffic_total;

/* A row of `loads`. */
typedef struct {
    uint32_t first;
    uint32_t count;
    int64_t start_ns;
    int64_t end_ns;
    uint64_t work_ns;
    double mean_ns;
    double max_ns;
    uint32_t heaviest_rank;
} ft_load;

typedef struct {
    FT_ARRAY(ft_load) loads; /* once the tally is finished or loaded */
    struct ft_series_sums *sums;
} ft_series;

typedef struct {
    bool failed; /* for lack of memory */
    int64_t from_ns;
    int64_t to_ns;
    ft_program_kind kind;
    uint32_t rank_count;
    uint32_t traced_ranks;
    ft_rank_total *ranks;
    ft_group_kind *group_kinds; /* set by the caller */
    FT_KEYED(ft_call_total) calls;
    FT_KEYED(ft_group_total) groups;
    FT_KEYED(ft_cause_total) causes;
    FT_KEYED(ft_traffic_total) traffic;
    ft_series steps;
    ft_series phases;
    FT_ARRAY(ft_detailed_span) stretches; /* by time; none if the whole run is in detail */
    FT_ARRAY(ft_gap_step) gap_steps;
} ft_tally;

/* For the whole run, unless the caller narrows from_ns and to_ns. Free it even if this fails. */
int ft_tally_init(ft_tally *tally, ft_program_kind kind, uint32_t ranks, uint32_t groups,
                  ft_error *error);
void ft_tally_free(ft_tally *tally);

/* NULL in a gap. */
const ft_detailed_span *ft_stretch_at(const ft_tally *tally, int64_t time_ns);

/* How many times a wait that begins then counts among the causes. */
double ft_cause_weight(const ft_tally *tally, int64_t time_ns);

/* The share of the tally's window that is held in detail. */
double ft_tally_coverage(const ft_tally *tally, int64_t elapsed_ns);

/* The share of a gap's step that lies in the window. */
double ft_share_in_window(const ft_tally *tally, const ft_gap_step *gap);

/* Readies a series for rows from the steps or phases `first` to below `end`. */
void ft_series_expect(ft_tally *tally, ft_series *series, uint32_t first, uint32_t end);
/* Rows come rank by rank. Gives the rank's `load_ns` from start_ns to end_ns to one of them. */
void ft_series_add(ft_tally *tally, ft_series *series, uint32_t rank, uint32_t index,
                   int64_t load_ns, int64_t start_ns, int64_t end_ns);
void ft_series_finish(ft_tally *tally, ft_series *series);
void ft_series_free(ft_series *series);

/* False for a thread that only annotates. Its rows have no pauses. */
static inline bool ft_row_is_timed(const ft_tally *tally, const ft_row *row)
{
    return row->thread < tally->ranks[row->rank].timed_threads;
}

/* Rows come in the table's order. Times are cut to the window; a call or a fragment counts where it
 * starts. */
void ft_tally_row(ft_tally *tally, const ft_row *row);
/* For a region or a kernel; a row's computation between calls is counted with the row. */
void ft_tally_fragment(ft_tally *tally, uint32_t group, uint32_t rank, int64_t duration_ns);
void ft_tally_traffic(ft_tally *tally, uint32_t from, uint32_t to, uint64_t messages,
                      uint64_t bytes);
void ft_tally_calls(ft_tally *tally, ft_call_total more);
void ft_tally_group(ft_tally *tally, ft_group_total more);
void ft_tally_cause(ft_tally *tally, uint32_t rank, uint32_t group, ft_wait_kind kind,
                    uint64_t wait_ns);

void ft_tally_store(const ft_tally *tally, ft_writer *writer);

/* Fills a tally from a profile: the stored sums if the window is the whole run. Free it even if
 * this fails. */
int ft_tally_read(const ft_profile *profile, int64_t from_ns, int64_t to_ns, ft_tally *tally,
                  ft_error *error);

#endif

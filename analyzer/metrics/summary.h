/* Everything that a report says, computed once from a profile. The text and JSON reports, the
 * terminal view, the HTML page and `diff` only draw it. A summary owns all that it points to and
 * outlives its profile. Its strings come from the profile, so they are never NULL but may hold
 * anything: pass them through common/utf8.h or an escaper. Times are seconds, and a rank's times
 * are per worker. A figure that could not be measured is NAN. */
#ifndef FRAGTUNE_ANALYZER_METRICS_SUMMARY_H
#define FRAGTUNE_ANALYZER_METRICS_SUMMARY_H

#include "analyzer/metrics/estimators.h"
#include "analyzer/profile/profile.h"
#include "analyzer/profile/stacks.h"
#include "common/settings.h"

#include <stddef.h>

typedef struct {
    double from_s;
    double to_s; /* INFINITY for the end of the run */
} ft_window;

typedef struct {
    double parallel; /* load_balance x communication */
    double load_balance;
    double communication;
} ft_efficiency;

typedef struct {
    const char *name; /* such as MPI_Send */
    uint64_t count;
    uint64_t sent_bytes;
    double time_s;
} ft_summary_call;

typedef struct {
    char *host;
    char *binding;
    uint32_t threads;       /* timeline.thread is below this */
    uint32_t timed_threads; /* the others only listen or annotate, and are not in its times */
    uint32_t width;         /* the number of workers that its times were divided by */
    double useful_s;
    double waiting_s;
    double transfer_s;
    double overhead_s;
    double cpu_s; /* these three are the parts of useful_s */
    double blocked_s;
    double descheduled_s;
    double file_s;     /* of useful_s, in reading and writing */
    double mpi_file_s; /* of transfer_s and overhead_s, in MPI's calls for files */
    uint32_t team;     /* its OpenMP threads; 0 if unknown */
    uint32_t role;
    double serial_s;   /* outside OpenMP's regions */
    double parallel_s; /* at work inside them, over all threads */

    double waiting_by_kind_s[FT_WAIT_KINDS];
    double caused_wait_s;      /* of the other ranks, in all */
    const char *last_call;     /* "" if it made none */
    const char *last_function; /* where that call was made */
    const char *last_location;
    uint32_t last_peer; /* or FT_NONE */
    bool finished;
    double last_seen_s;
    bool in_call;           /* that call never returned */
    double in_call_s;       /* how long it had then been in it */
    ft_summary_call *calls; /* the most time first */
    size_t call_count;
} ft_summary_rank;

/* One group on one rank. */
typedef struct {
    uint32_t rank;
    uint64_t count;
    double total_s;
    double self_s;    /* without the regions inside */
    double *counters; /* one per counter of the summary; NULL if there are none */
    double ipc;
} ft_summary_share;

typedef struct {
    uint32_t id; /* in the profile */
    ft_group_kind kind;
    /* False for the rest of the code, in a program that declares its own fragments. Such a
     * group can cause waits, but is no part of `fragments` and `work_s`. */
    bool holds_fragments;
    char *name;
    char *location;
    uint64_t count;
    double total_s;
    double self_s; /* without the regions inside */
    double mean_s; /* its weight */
    double deviation_s;
    double shortest_s;
    double longest_s;
    double imbalance;       /* max/mean - 1 of total_s over all ranks */
    double caused_wait_s;   /* the waiting charged to it */
    double imbalance_share; /* that, as a share of all charged waiting */
    double *counters;       /* totals, one per counter of the summary; NULL if there are none */
    double ipc;
    ft_estimator_scores weight_error; /* only if the summary has_weight_errors */
    ft_summary_share *shares;         /* by rank; only the ranks that ran it */
    size_t share_count;
} ft_summary_group;

typedef struct {
    uint32_t rank;
    const ft_summary_group *group; /* NULL if the rank was itself inside MPI */
    const char *group_name;        /* the group's, or a phrase that says so */
    double wait_s;                 /* summed over the ranks that waited */
    double wait_by_kind_s[FT_WAIT_KINDS];
} ft_summary_cause;

typedef struct {
    uint32_t from;
    uint32_t to;
    uint64_t messages;
    uint64_t bytes;
} ft_summary_traffic;

/* A step or a phase, or `count` of them in a row where there are too many to list. */
typedef struct {
    int64_t id; /* of the first */
    uint64_t count;
    double start_s;
    double end_s;
    double work_s;
    double mean_s; /* the ranks' mean and largest load, each summed over the `count` */
    double max_s;
    double imbalance; /* max/mean - 1 */
    ft_efficiency efficiency;
    uint32_t heaviest_rank;
} ft_summary_span;

typedef struct {
    const char *name;
    uint32_t ranks;
    double mean_useful_s;
} ft_summary_host;

typedef struct {
    char *name;
    char *unavailable; /* why it did not count; "" if it did */
} ft_summary_counter;

/* The balancer's decisions for one reason. */
typedef struct {
    char *reason;
    bool moved;
    uint64_t count;
} ft_summary_decision;

typedef struct {
    char *call;
    char *function;
    char *location;
} ft_summary_site;

typedef struct {
    char *key;
    char *value;
} ft_summary_setting;

typedef struct {
    uint32_t rank;
    double self_s;
    double total_s;
} ft_function_share;

/* Times are summed over the ranks and their threads. */
typedef struct {
    uint32_t id; /* in the summary's stacks */
    const char *name;
    const char *location;
    double self_s;     /* with the system's libraries that it calls, which have none of their own */
    double total_s;    /* with all that it calls */
    double critical_s; /* of self_s, on the critical path */
    double caused_wait_s;
    ft_function_share *shares; /* by rank; only the ranks that ran it */
    size_t share_count;
} ft_summary_function;

/* The waiting that a rank caused in one function. */
typedef struct {
    uint32_t rank;
    uint32_t function; /* in the summary's stacks, like the frame */
    uint32_t frame;    /* that has the most of it */
    double wait_s;
} ft_summary_culprit;

/* Ranks that run the same code, where others run other code. */
typedef struct {
    uint32_t first_rank;
    uint32_t ranks;
    const char *name; /* of its heaviest function or group */
    double mean_s;    /* useful */
    double max_s;
} ft_summary_role;

typedef struct {
    ft_fix_kind kind;
    char *function; /* "" for all of the work */
    double gain_s;
} ft_summary_fix;

enum {
    FT_MOST_ROLES = 8,
    FT_MOST_SUMMARY_FIXES = 32
};

typedef enum {
    FT_PATTERN_BALANCED,
    FT_PATTERN_STEADY, /* the same ranks are heavy throughout */
    FT_PATTERN_MOVING, /* the heavy rank changes from step to step */
    FT_PATTERNS,
} ft_pattern;

extern const char *const ft_pattern_names[FT_PATTERNS];

enum {
    FT_VERDICT_MAX_FINDINGS = 14
};

typedef struct {
    char *headline;                          /* one sentence */
    char *findings[FT_VERDICT_MAX_FINDINGS]; /* sentences that support it */
    size_t finding_count;
    char *next_command; /* quoted for a shell */
    char *next_reason;  /* what that command gives */
} ft_verdict;

typedef struct {
    char *path;
    char *source;
    ft_program_kind kind;
    bool complete;
    bool has_graph;
    bool has_blocks;
    bool windowed; /* only a part of the run is covered */
    ft_window window;
    double summarized_from_s; /* when the first gap began; NAN without one */
    double coverage;          /* the share of the window that is held in detail */
    ft_window *stretches;     /* that are held in detail, by time; none if all is */
    size_t stretch_count;
    bool has_stretches;     /* after that gap too, from which the gaps are estimated */
    bool has_calls;         /* they can be replayed */
    uint32_t missing_ranks; /* that left no trace */
    ft_verdict verdict;

    double elapsed_s; /* of the window */
    uint64_t fragments;
    double work_s;          /* the fragments' time in all */
    double critical_path_s; /* of the whole run; NAN without all of its graph or calls */
    uint64_t migrations;
    double recoverable_s;
    double recoverable_error_s; /* either way; 0 if the whole run is in detail */
    double thread_efficiency;
    double serialization_efficiency; /* these two are the factors of efficiency.communication */
    double transfer_efficiency;
    ft_efficiency efficiency;
    double
        detailed_load_balance; /* over the steps before summarized_from_s; NAN if there are none */
    uint32_t heaviest_rank;
    ft_pattern pattern;
    const char *slow_host; /* "" unless the imbalance follows a host */
    uint64_t total_steps;
    bool has_weight_errors; /* see ft_summary_score_weights */
    ft_estimator_scores weight_error;

    ft_summary_rank *ranks;
    size_t rank_count;
    ft_summary_host *hosts;
    size_t host_count;
    ft_summary_group *groups; /* those that hold fragments first, then the most time first */
    size_t group_count;
    ft_summary_cause *causes; /* the worst first */
    size_t cause_count;
    ft_stacks stacks;
    double *frame_times_s;          /* by frame: of the samples taken right there */
    double *frame_waits_s;          /* likewise, of the waiting that they caused */
    ft_summary_function *functions; /* the most self_s first */
    size_t function_count;
    ft_summary_culprit *culprits; /* the worst first */
    size_t culprit_count;
    ft_summary_role roles[FT_MOST_ROLES]; /* none unless there are several */
    size_t role_count;
    ft_summary_fix fixes[FT_MOST_SUMMARY_FIXES]; /* the greatest gain first */
    size_t fix_count;
    ft_summary_traffic *traffic; /* by sender, then receiver */
    size_t traffic_count;
    ft_summary_span *steps;
    size_t step_count;
    ft_summary_span *phases; /* the steps again, in a program that marks no phases */
    size_t phase_count;
    bool has_phases; /* of its own */
    ft_summary_counter *counters;
    size_t counter_count;
    ft_summary_decision *decisions; /* the most frequent first */
    size_t decision_count;
    ft_summary_setting *settings; /* the runtime's, as recorded */
    ft_parameters learned;        /* what auto stood for at the end */
    size_t setting_count;
    char **notes;
    size_t note_count;

    ft_summary_site *sites; /* by their ids in the profile */
    size_t site_count;
} ft_summary;

/* `window` may be NULL for the whole run, which is read from stored totals and is quick. A part
 * takes time in proportion to its events. On failure there is nothing to free. */
int ft_summary_compute(const ft_profile *profile, const ft_window *window, ft_summary *summary,
                       ft_error *error);
void ft_summary_free(ft_summary *summary);

/* Whether all ranks kept the single events of this time, and not only sums. */
bool ft_summary_has_detail(const ft_summary *summary, double from_s, double to_s);

/* The change to the program that would win most, or NULL if none wins 5%. Any function can be
 * imagined twice as fast, so evening work out comes first where it wins half as much. */
const ft_summary_fix *ft_best_fix(const ft_summary *summary);

/* "evening out f", "making f twice as fast" and so on. It returns `text`. */
const char *ft_describe_fix(ft_fix_kind kind, const char *function, char *text, size_t size);

/* Adds the errors of the balancer's weight estimators, where they apply: to a whole run whose
 * program declares its fragments. It is a call apart because it reads the fragments. */
int ft_summary_score_weights(const ft_profile *profile, ft_summary *summary, ft_error *error);

#endif

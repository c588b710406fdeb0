/* Single rows of the timeline: a computation, and the pause that follows it. */
#ifndef FRAGTUNE_ANALYZER_BROWSE_STRETCH_H
#define FRAGTUNE_ANALYZER_BROWSE_STRETCH_H

#include "analyzer/browse/browser.h"

/* Selects the rows of thread ?2 of rank ?1 that overlap the time from ?3 to ?4. The first of them
 * may have begun long before. */
#define FT_TIMELINE_WINDOW                                                          \
    " WHERE rank = ?1 AND thread = ?2 AND start_ns < ?4 AND start_ns >= coalesce((" \
    "SELECT max(start_ns) FROM timeline WHERE rank = ?1 AND thread = ?2 AND start_ns <= ?3), 0)"

enum {
    FT_BROWSE_TEXT_CAPACITY = 256 /* longer texts are cut */
};

typedef struct ft_stretch {
    bool found; /* if not, nothing else is set */
    uint32_t rank;
    uint32_t thread;
    int64_t start_ns;
    int64_t end_ns;
    int64_t time_ns[FT_ACTIVITIES];
    const ft_summary_group *group; /* of the computation, or NULL */
    uint32_t fragment;             /* FT_NONE for the code between two MPI calls */

    /* The pause. Its texts are "" unless it is an MPI call. */
    char call[FT_BROWSE_TEXT_CAPACITY];
    char function[FT_BROWSE_TEXT_CAPACITY];
    char location[FT_BROWSE_TEXT_CAPACITY];
    uint64_t calls;
    uint64_t sent_bytes;
    uint32_t peer; /* that it sent to, or FT_NONE */
    ft_wait_kind wait_kind;
    uint32_t cause_rank;                 /* or FT_NONE */
    const ft_summary_group *cause_group; /* or NULL */
} ft_stretch;

/* Whether a time within the stretch lies in its computation, even in one of no length. */
static inline bool ft_stretch_computes_at(const ft_stretch *stretch, int64_t time_ns)
{
    int64_t useful_ns = FT_MAX(stretch->time_ns[FT_ACTIVITY_USEFUL], 1);
    return stretch->group && time_ns < stretch->start_ns + useful_ns;
}

typedef enum ft_seek {
    FT_SEEK_AT,      /* the stretch that holds the time */
    FT_SEEK_NEXT,    /* the first computation that starts after it */
    FT_SEEK_PREVIOUS /* the last computation that starts before it */
} ft_seek;

/* With `thread` FT_NONE it looks at all the rank's threads, and takes the nearest computation. */
int ft_stretch_find(const ft_browser *browser, uint32_t rank, uint32_t thread, int64_t time_ns,
                    ft_seek seek, ft_stretch *stretch, ft_error *error);

/* The stretch of a fragment that began at that time: the only way to one that took no time. */
int ft_stretch_of_fragment(const ft_browser *browser, uint32_t rank, uint32_t thread,
                           int64_t start_ns, uint32_t fragment, ft_stretch *stretch,
                           ft_error *error);

/* The rank's longest computation of a group (NULL: any) that starts in an interval. Of an interval
 * that holds very many, only the start is searched. */
int ft_stretch_longest(const ft_browser *browser, uint32_t rank, int64_t from_ns, int64_t to_ns,
                       const ft_summary_group *group, ft_stretch *stretch, ft_error *error);

/* What the rank that caused a stretch's wait was computing meanwhile. */
int ft_stretch_cause(const ft_browser *browser, const ft_stretch *waiter, ft_stretch *cause,
                     ft_error *error);

#endif

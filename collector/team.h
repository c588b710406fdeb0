/* What OpenMP's threads amount to over a run: how many were in use, and how long they were kept
 * from their cores. All of this is called under the lock. */
#ifndef FRAGTUNE_COLLECTOR_TEAM_H
#define FRAGTUNE_COLLECTOR_TEAM_H

#include <stdint.h>
#include <sys/types.h>

typedef struct ft_team_member {
    int64_t seen_ns;   /* when it joined, or was last seen to have run */
    int64_t queued_ns; /* its wait for a core before it joined */
} ft_team_member;

void ft_team_join(ft_team_member *member, pid_t thread);
void ft_team_note_running(ft_team_member *member);
void ft_team_leave(const ft_team_member *member, pid_t thread);
void ft_team_forget(void);

/* The threads in use, on average over the time in which any was. A pool may keep the threads of one
 * large region for good, and those count only until they last ran. */
uint32_t ft_team_helpers(void);

/* The longest that one of those who have left waited for a core. */
int64_t ft_team_descheduled_ns(void);

#endif

#include "collector/team.h"

#include <string.h>

#include "collector/blocked.h"
#include "common/array.h"
#include "common/clock.h"

static struct {
    uint32_t members;
    uint32_t most_members;
    int64_t first_ns;
    int64_t last_ns;
    int64_t used_ns; /* over all members */
    int64_t descheduled_ns;
} team;

void ft_team_join(ft_team_member *member, pid_t thread)
{
    *member = (ft_team_member){ft_clock_ns(), ft_queued_ns(thread)};
    team.first_ns = team.first_ns != 0 ? team.first_ns : member->seen_ns;
    team.members++;
    team.most_members = FT_MAX(team.most_members, team.members);
}

void ft_team_note_running(ft_team_member *member)
{
    team.last_ns = ft_clock_ns();
    team.used_ns += team.last_ns - member->seen_ns;
    member->seen_ns = team.last_ns;
}

void ft_team_leave(const ft_team_member *member, pid_t thread)
{
    const int64_t queued_ns = ft_queued_ns(thread) - member->queued_ns;
    team.descheduled_ns = FT_MAX(team.descheduled_ns, queued_ns);
    team.members--;
}

void ft_team_forget(void)
{
    memset(&team, 0, sizeof team);
}

uint32_t ft_team_helpers(void)
{
    const int64_t span_ns = team.last_ns - team.first_ns;
    if (span_ns <= 0) {
        return team.most_members;
    }
    const uint32_t mean = (uint32_t)((team.used_ns + span_ns / 2) / span_ns);
    return FT_MIN(FT_MAX(mean, 1U), team.most_members);
}

int64_t ft_team_descheduled_ns(void)
{
    return team.descheduled_ns;
}

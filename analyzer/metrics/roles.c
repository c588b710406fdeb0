/* Finds ranks with different jobs, such as a master and its workers. Two ranks have one role if
 * either spends most of its time in code that the other runs too, going by both groups and
 * functions. */
#include "analyzer/metrics/parts.h"

#include <math.h>

typedef struct {
    double all_s;
    double shared_s;  /* its time in the leader's code */
    double leaders_s; /* the leader's time in its code */
} likeness;

/* Less time in functions may be one stray sample. */
static const double LEAST_SAMPLED_S = 0.02;

static void compare_groups(const ft_summary *summary, uint32_t leader, likeness *ranks)
{
    for (size_t rank = 0; rank < summary->rank_count; rank++) {
        ranks[rank] = (likeness){0};
    }
    for (const ft_summary_group *group = summary->groups;
         group < summary->groups + summary->group_count; group++) {
        const ft_summary_share *end = group->shares + group->share_count;
        const ft_summary_share *leaders = group->shares;
        while (leaders < end && leaders->rank != leader) {
            leaders++;
        }
        for (const ft_summary_share *share = group->shares; share < end; share++) {
            ranks[share->rank].all_s += share->self_s;
            ranks[share->rank].shared_s += leaders < end ? share->self_s : 0;
            ranks[share->rank].leaders_s += leaders < end ? leaders->self_s : 0;
        }
    }
}

static void compare_functions(const ft_summary *summary, uint32_t leader, likeness *ranks)
{
    for (size_t rank = 0; rank < summary->rank_count; rank++) {
        ranks[rank] = (likeness){0};
    }
    for (const ft_summary_function *function = summary->functions;
         function < summary->functions + summary->function_count; function++) {
        const ft_function_share *end = function->shares + function->share_count;
        const ft_function_share *leaders = function->shares;
        while (leaders < end && !(leaders->rank == leader && leaders->self_s > 0)) {
            leaders++;
        }
        for (const ft_function_share *share = function->shares; share < end; share++) {
            const bool is_shared = leaders < end && share->self_s > 0;
            ranks[share->rank].all_s += share->self_s;
            ranks[share->rank].shared_s += is_shared ? share->self_s : 0;
            ranks[share->rank].leaders_s += is_shared ? leaders->self_s : 0;
        }
    }
}

static bool are_alike(const likeness *own, const likeness *leaders, double least_s)
{
    return own->all_s < least_s || leaders->all_s < least_s || 2 * own->shared_s >= own->all_s ||
           2 * own->leaders_s > leaders->all_s;
}

static const char *heaviest_code(const ft_summary *summary, uint32_t rank)
{
    const char *name = "";
    double most_s = 0;
    for (const ft_summary_function *function = summary->functions;
         function < summary->functions + summary->function_count; function++) {
        for (const ft_function_share *share = function->shares;
             share < function->shares + function->share_count; share++) {
            if (share->rank == rank && share->self_s > most_s) {
                most_s = share->self_s;
                name = function->name;
            }
        }
    }
    return name;
}

/* False if there are too many roles for that to be what sets the ranks apart. */
static bool assign_roles(ft_summary *summary, likeness *by_groups, likeness *by_functions)
{
    for (uint32_t leader = 0; leader < summary->rank_count; leader++) {
        if (summary->ranks[leader].role != FT_NONE) {
            continue;
        }
        if (summary->role_count == FT_MOST_ROLES) {
            return false;
        }
        compare_groups(summary, leader, by_groups);
        compare_functions(summary, leader, by_functions);
        ft_summary_role role = {.first_rank = leader};
        for (uint32_t index = leader; index < summary->rank_count; index++) {
            ft_summary_rank *rank = &summary->ranks[index];
            if (rank->role == FT_NONE && are_alike(&by_groups[index], &by_groups[leader], 0) &&
                are_alike(&by_functions[index], &by_functions[leader], LEAST_SAMPLED_S)) {
                rank->role = (uint32_t)summary->role_count;
                role.mean_s += (rank->useful_s - role.mean_s) / ++role.ranks;
                role.max_s = fmax(role.max_s, rank->useful_s);
            }
        }
        summary->roles[summary->role_count++] = role;
    }
    return summary->role_count > 1 && summary->role_count < summary->rank_count;
}

static void compare_within_roles(ft_summary *summary, ft_summary_group *group)
{
    double sums_s[FT_MOST_ROLES] = {0};
    for (const ft_summary_share *share = group->shares; share < group->shares + group->share_count;
         share++) {
        sums_s[summary->ranks[share->rank].role] += share->total_s;
    }
    uint32_t main_role = 0;
    for (uint32_t role = 1; role < summary->role_count; role++) {
        main_role = sums_s[role] > sums_s[main_role] ? role : main_role;
    }
    double most_s = 0;
    for (const ft_summary_share *share = group->shares; share < group->shares + group->share_count;
         share++) {
        most_s =
            summary->ranks[share->rank].role == main_role ? fmax(most_s, share->total_s) : most_s;
    }
    group->imbalance =
        most_s > 0 ? fmax(most_s * summary->roles[main_role].ranks / sums_s[main_role] - 1, 0) : 0;
}

int ft_summarize_roles(const ft_summary_job *job)
{
    ft_summary *summary = job->summary;
    summary->missing_ranks = (uint32_t)summary->rank_count - job->tally->traced_ranks;
    if (summary->rank_count < 3 || ft_fragment_kind(summary->kind) == FT_GROUP_KERNEL ||
        summary->missing_ranks > 0) {
        return 0;
    }
    likeness *likenesses = calloc(2 * summary->rank_count, sizeof *likenesses);
    if (!likenesses) {
        return ft_fail_memory(job->error);
    }
    for (size_t rank = 0; rank < summary->rank_count; rank++) {
        summary->ranks[rank].role = FT_NONE;
    }
    summary->role_count = assign_roles(summary, likenesses, likenesses + summary->rank_count)
                              ? summary->role_count
                              : 0;
    free(likenesses);
    for (size_t rank = 0; summary->role_count == 0 && rank < summary->rank_count; rank++) {
        summary->ranks[rank].role = 0;
    }
    for (size_t role = 0; role < summary->role_count; role++) {
        summary->roles[role].name = heaviest_code(summary, summary->roles[role].first_rank);
    }
    for (size_t index = 0; summary->role_count > 0 && index < summary->group_count; index++) {
        compare_within_roles(summary, &summary->groups[index]);
    }
    return 0;
}

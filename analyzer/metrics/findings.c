#include "analyzer/metrics/findings.h"

#include "analyzer/metrics/parts.h"
#include "common/units.h"

#include <math.h>
#include <string.h>

static bool stopped_alike(const ft_summary_rank *left, const ft_summary_rank *right)
{
    return left->finished == right->finished && left->in_call == right->in_call &&
           left->last_call == right->last_call && (left->threads == 0) == (right->threads == 0);
}

static void tell_stop(FILE *text, const ft_summary_rank *rank, size_t first, size_t last)
{
    fprintf(text, first == last ? "rank %zu " : "ranks %zu to %zu ", first, last);
    if (rank->threads == 0) {
        fputs("left no trace", text);
        return;
    }
    fputs(first == last ? "was " : "were ", text);
    fprintf(text, rank->in_call ? "in %s" : "computing after %s",
            rank->last_call[0] ? rank->last_call : "the start");
    if (first == last && rank->in_call && rank->last_peer != FT_NONE) {
        fprintf(text, " with rank %u", rank->last_peer);
    }
    if (rank->last_location[0]) {
        fprintf(text, " (%s%s%s)", rank->last_function, rank->last_function[0] ? ", " : "",
                rank->last_location);
    }
}

static void tell_last_calls(FILE *text, const ft_summary *summary)
{
    enum {
        MOST_TOLD = 4
    };
    int told = 0;
    for (size_t first = 0, end = 0; first < summary->rank_count && told <= MOST_TOLD; first = end) {
        const ft_summary_rank *rank = &summary->ranks[first];
        while (end < summary->rank_count && stopped_alike(rank, &summary->ranks[end])) {
            end++;
        }
        if (!rank->finished && told++ < MOST_TOLD) {
            fputs(told == 1 ? "When it stopped, " : "; ", text);
            tell_stop(text, rank, first, end - 1);
        }
    }
    fputs(told > MOST_TOLD ? "; the table of ranks has the others." : told > 0 ? "." : "", text);
}

const ft_summary_rank *ft_first_to_die(const ft_summary *summary)
{
    /* A rank shows signs of life four times a second. */
    static const double CLEARLY_EARLIER_S = 0.5;
    const ft_summary_rank *first = NULL;
    double first_s = summary->window.to_s - CLEARLY_EARLIER_S;
    for (const ft_summary_rank *rank = summary->ranks; rank < summary->ranks + summary->rank_count;
         rank++) {
        if (!rank->finished && rank->threads > 0 && rank->last_seen_s < first_s) {
            first = rank;
            first_s = rank->last_seen_s;
        }
    }
    return first;
}

static void tell_pattern(FILE *text, const ft_summary *summary)
{
    double mean_s = summary->efficiency.parallel * summary->elapsed_s;
    const ft_summary_rank *heaviest = &summary->ranks[summary->heaviest_rank];
    if (ft_roles_are_even(summary) || ft_robbed_rank(summary) || ft_filing_rank(summary)) {
        return;
    }
    if (summary->pattern == FT_PATTERN_STEADY &&
        heaviest->useful_s - mean_s < 0.5 * summary->recoverable_s) {
        fputs("The imbalance is steady, but other ranks are late in other parts of the code, so "
              "their totals hide it.",
              text);
    } else if (summary->pattern == FT_PATTERN_MOVING) {
        fputs("The imbalance moves: the heaviest rank changes from step to step, so whole-run "
              "totals hide it and a fixed partition cannot cure it.",
              text);
    } else if (summary->pattern == FT_PATTERN_STEADY) {
        fprintf(text, "The imbalance is steady: rank %u works for %s, against a mean of %s.",
                summary->heaviest_rank, ft_format_duration(heaviest->useful_s).text,
                ft_format_duration(mean_s).text);
    }
    if (summary->slow_host[0]) {
        fprintf(text, " It follows a host: all ranks on %s take longer.", summary->slow_host);
    }
}

/* The worst cause, if it is more than noise. Without stretches, causes are known only for the
 * start. */
static const ft_summary_cause *worst_cause(const ft_summary *summary)
{
    double detailed_s = (summary->has_stretches ? 1 : summary->coverage) * summary->elapsed_s;
    double lost_s = (1 - summary->efficiency.parallel) * detailed_s;
    bool matters = summary->cause_count > 0 && ft_has_loss(summary) &&
                   summary->causes[0].wait_s > 0.1 * lost_s;
    return matters ? &summary->causes[0] : NULL;
}

static void tell_place(FILE *text, const ft_summary_group *group)
{
    fprintf(text, group->kind == FT_GROUP_BETWEEN_CALLS ? "in the code from %s" : "in %s",
            group->name);
    fprintf(text, group->location[0] ? " (%s)" : "%s", group->location);
}

/* The groups' times stay exact past the size limit, where waits have no causes. */
static void tell_excess(FILE *text, const ft_summary *summary)
{
    const ft_summary_group *worst = NULL;
    double worst_s = 0;
    for (const ft_summary_group *group = summary->groups;
         group < summary->groups + summary->group_count; group++) {
        for (size_t index = 0; index < group->share_count; index++) {
            double excess_s =
                group->shares[index].self_s - group->self_s / (double)summary->rank_count;
            if (group->shares[index].rank == summary->heaviest_rank && excess_s > worst_s) {
                worst = group;
                worst_s = excess_s;
            }
        }
    }
    if (worst) {
        fprintf(text, "Rank %u is furthest above the mean ", summary->heaviest_rank);
        tell_place(text, worst);
        fprintf(text, ", by %s.", ft_format_duration(worst_s).text);
    }
}

static void tell_cause(FILE *text, const ft_summary *summary)
{
    if (ft_robbed_rank(summary)) {
        return;
    }
    if (ft_has_culprits(summary)) {
        ft_tell_culprits(text, summary);
        return;
    }
    if (ft_covers_sums(summary) && !(summary->has_stretches && worst_cause(summary)) &&
        !summary->windowed && summary->pattern == FT_PATTERN_STEADY) {
        tell_excess(text, summary);
        return;
    }
    const ft_summary_cause *cause = worst_cause(summary);
    if (!cause) {
        return;
    }
    fprintf(text, "The worst cause%s is rank %u, ",
            ft_covers_sums(summary) && !summary->has_stretches ? " in the detailed part" : "",
            cause->rank);
    if (cause->group) {
        tell_place(text, cause->group);
    } else {
        fputs("held up inside MPI", text);
    }
    fprintf(text, ": other ranks waited %s for it.", ft_format_duration(cause->wait_s).text);
}

/* Instructions tell more work from a slower rank. */
static void tell_speed(FILE *text, const ft_summary *summary)
{
    const ft_summary_cause *cause = worst_cause(summary);
    size_t counter = ft_instructions_counter(summary);
    if (!cause || !cause->group || counter == summary->counter_count ||
        summary->pattern != FT_PATTERN_STEADY) {
        return;
    }
    const ft_summary_group *group = cause->group;
    for (const ft_summary_share *share = group->shares; share < group->shares + group->share_count;
         share++) {
        double others = (double)group->share_count - 1;
        double work = share->counters[counter] * others /
                      (group->counters[counter] - share->counters[counter]);
        double time = share->self_s * others / (group->self_s - share->self_s);
        if (share->rank == cause->rank && isfinite(work) && isfinite(time) && time > 1) {
            fprintf(
                text,
                "In that code, rank %u takes %.2f times as long as the others, for %.2f times the "
                "instructions: %s.",
                share->rank, time, work,
                work > sqrt(time) ? "it has more work" : "it is slower, not busier");
        }
    }
}

static void tell_communication(FILE *text, const ft_summary *summary)
{
    static const char *const waits[FT_WAIT_KINDS] = {
        "waiting for late senders", "waiting for late receivers", "waiting at collectives",
        "idling for want of ready fragments", "waiting for no known partner"};
    if (!ft_communication_is_costly(summary) || ft_covers_sums(summary) ||
        ft_first_to_die(summary)) {
        return;
    }
    const ft_summary_rank *rank = &summary->ranks[summary->heaviest_rank];
    const char *what = rank->transfer_s > rank->overhead_s ? "moving data" : "on overhead";
    double most_s = fmax(rank->transfer_s, rank->overhead_s);
    for (int kind = 0; kind < FT_WAIT_KINDS && summary->pattern != FT_PATTERN_MOVING; kind++) {
        if (rank->waiting_by_kind_s[kind] > most_s) {
            most_s = rank->waiting_by_kind_s[kind];
            what = waits[kind];
        }
    }
    fprintf(text, "Communication and dependencies cost %s; the busiest rank spends %s %s.",
            ft_format_duration((1 - summary->efficiency.communication) * summary->elapsed_s).text,
            ft_format_duration(most_s).text, what);
}

static void tell_balancer(FILE *text, const ft_summary *summary)
{
    if ((summary->kind != FT_PROGRAM_RUNTIME && !summary->has_blocks) ||
        summary->pattern == FT_PATTERN_BALANCED) {
        return;
    }
    for (size_t index = 0; index < summary->setting_count; index++) {
        if (strcmp(summary->settings[index].key, "FRAGTUNE_BALANCER") == 0 &&
            strcmp(summary->settings[index].value, "none") == 0) {
            fputs("The balancer was switched off (FRAGTUNE_BALANCER=none).", text);
            return;
        }
    }
    if (summary->migrations == 0) {
        fputs("The balancer moved nothing", text);
    } else {
        fprintf(text, "The balancer made %s migrations", ft_format_count(summary->migrations).text);
    }
    for (size_t index = 0; index < summary->decision_count; index++) {
        if (!summary->decisions[index].moved) {
            fprintf(text, "; when it held back, mostly %s", summary->decisions[index].reason);
            break;
        }
    }
    fputc('.', text);
}

static void tell_parallelism(FILE *text, const ft_summary *summary)
{
    double speedup = summary->work_s / summary->critical_path_s;
    bool limits = summary->rank_count == 1 || speedup < 2.0 * (double)summary->rank_count;
    if (summary->has_graph && !summary->windowed && isfinite(speedup) && limits) {
        fprintf(text,
                "The critical path is %s of the %s of work, so no number of ranks runs the "
                "fragments more than %.1f times as fast as one.",
                ft_format_duration(summary->critical_path_s).text,
                ft_format_duration(summary->work_s).text, speedup);
    }
}

static void tell_crowding(FILE *text, const ft_summary *summary)
{
    const ft_summary_rank *heaviest = &summary->ranks[summary->heaviest_rank];
    unsigned long cpus = ft_count_cpus(heaviest->binding);
    unsigned long workers = 0;
    for (const ft_summary_rank *rank = summary->ranks; rank < summary->ranks + summary->rank_count;
         rank++) {
        bool shares_cpus = strcmp(rank->host, heaviest->host) == 0 &&
                           strcmp(rank->binding, heaviest->binding) == 0;
        workers += shares_cpus ? rank->width : 0;
    }
    if (cpus > 0 && workers > cpus && ft_has_loss(summary)) {
        fprintf(text,
                "%lu ranks or threads share %lu CPU%s (%s) on %s, so their times include waiting "
                "for a CPU.",
                workers, cpus, cpus == 1 ? "" : "s", heaviest->binding, heaviest->host);
    }
}

const ft_wording ft_findings[] = {
    tell_last_calls, ft_tell_best_fix, ft_tell_roles, tell_pattern,    ft_tell_lost_core,
    ft_tell_files,   tell_cause,       tell_speed,    ft_tell_threads, tell_communication,
    tell_balancer,   tell_parallelism, tell_crowding, ft_tell_own_cost};

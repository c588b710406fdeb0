/* The findings that name a cause: a function, a lost core, files, threads or roles. */
#include "analyzer/metrics/findings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analyzer/metrics/parts.h"
#include "common/units.h"

/* Something is the cause of an imbalance if it makes up this much of the heaviest rank's lead. */
static const double MAIN_SHARE = 0.6;

/* A rank that is without a core for this share of the time is disturbed. */
static const double LOST_CORE_SHARE = 0.15;

/* What the collector adds to a call, on the large side;
 * docs/performance.md has the measurements. */
static const double CALL_COST_S = 50e-9;

static const ft_summary_rank *rank_that_leads_by(const ft_summary *summary, size_t offset)
{
    const ft_summary_rank *heaviest = &summary->ranks[summary->heaviest_rank];
    double lead_s = *(const double *)((const char *)heaviest + offset);
    for (const ft_summary_rank *rank = summary->ranks; rank < summary->ranks + summary->rank_count;
         rank++) {
        const double own_s = *(const double *)((const char *)rank + offset);
        lead_s -= isnan(own_s) ? 0 : own_s / (double)summary->rank_count;
    }
    return summary->pattern != FT_PATTERN_BALANCED && lead_s >= MAIN_SHARE * summary->recoverable_s
               ? heaviest
               : NULL;
}

const ft_summary_rank *ft_robbed_rank(const ft_summary *summary)
{
    return rank_that_leads_by(summary, offsetof(ft_summary_rank, descheduled_s));
}

const ft_summary_rank *ft_mpi_filing_rank(const ft_summary *summary, double *lead_s)
{
    const ft_summary_rank *most = NULL;
    double most_s = 0;
    double mean_s = 0;
    for (const ft_summary_rank *rank = summary->ranks; rank < summary->ranks + summary->rank_count;
         rank++) {
        mean_s += rank->mpi_file_s / (double)summary->rank_count;
        most = rank->mpi_file_s > most_s ? rank : most;
        most_s = fmax(most_s, rank->mpi_file_s);
    }
    *lead_s = most_s - mean_s;
    return most && *lead_s > fmax(0.05 * summary->elapsed_s, summary->recoverable_s) &&
                   most->caused_wait_s > *lead_s
               ? most
               : NULL;
}

const ft_summary_rank *ft_filing_rank(const ft_summary *summary)
{
    const ft_summary_rank *in_mpi = ft_mpi_filing_rank(summary, &(double){0});
    return in_mpi ? in_mpi : rank_that_leads_by(summary, offsetof(ft_summary_rank, file_s));
}

void ft_tell_lost_core(FILE *text, const ft_summary *summary)
{
    const ft_summary_rank *rank = &summary->ranks[summary->heaviest_rank];
    if (ft_robbed_rank(summary) ||
        (rank->descheduled_s > LOST_CORE_SHARE * summary->elapsed_s && rank->team <= 1)) {
        fprintf(
            text,
            "Rank %u lost its core for %s of its %s of work: something else ran on CPU %s of %s. "
            "That is no fault of the program's; check the binding, and what shares the host.",
            summary->heaviest_rank, ft_format_duration(rank->descheduled_s).text,
            ft_format_duration(rank->useful_s).text, rank->binding, rank->host);
    }
}

void ft_tell_files(FILE *text, const ft_summary *summary)
{
    const ft_summary_rank *rank = &summary->ranks[summary->heaviest_rank];
    const ft_summary_rank *filing = ft_filing_rank(summary);
    if (filing) {
        fprintf(text,
                "Rank %td's file output or input holds the others up: it takes %s. Write less "
                "often, from all ranks, or in the background.",
                filing - summary->ranks,
                ft_format_duration(fmax(filing->file_s, 0) + filing->mpi_file_s).text);
    } else if (rank->file_s > 0.2 * summary->elapsed_s) {
        fprintf(text, "Rank %u spends %s of its useful time on file output or input.",
                summary->heaviest_rank, ft_format_duration(rank->file_s).text);
    }
}

bool ft_roles_are_even(const ft_summary *summary)
{
    bool are_even = summary->role_count > 0;
    for (const ft_summary_role *role = summary->roles; role < summary->roles + summary->role_count;
         role++) {
        are_even &= role->max_s - role->mean_s < 0.05 * summary->elapsed_s;
    }
    return are_even && summary->pattern != FT_PATTERN_MOVING;
}

void ft_tell_roles(FILE *text, const ft_summary *summary)
{
    for (const ft_summary_role *role = summary->roles; role < summary->roles + summary->role_count;
         role++) {
        if (role == summary->roles) {
            fprintf(text, "The ranks have %zu roles: ", summary->role_count);
        }
        fprintf(text, role->ranks == 1 ? "%srank %u" : "%srank %u and %u more",
                role == summary->roles ? "" : "; ", role->first_rank, role->ranks - 1);
        fprintf(text, role->name[0] ? " (%s)" : "%s", role->name);
        fprintf(text, role->ranks == 1 ? " with %s of work" : " with %s of work each, %s balanced",
                ft_format_duration(role->mean_s).text,
                ft_format_percent(role->max_s > 0 ? role->mean_s / role->max_s : 1).text);
    }
    fputs(summary->role_count == 0 ? ""
          : ft_roles_are_even(summary) && ft_has_loss(summary)
              ? ". Give the busiest role more of the ranks, or less of the work."
              : ".",
          text);
}

bool ft_has_culprits(const ft_summary *summary)
{
    const double lost_s = (1 - summary->efficiency.parallel) * summary->elapsed_s;
    return summary->culprit_count > 0 && summary->kind == FT_PROGRAM_PLAIN &&
           ft_has_loss(summary) && !ft_mpi_filing_rank(summary, &(double){0}) &&
           summary->ranks[summary->culprits[0].rank].caused_wait_s > 0.1 * lost_s;
}

/* How much longer the rank is in the function than the others of its role. */
static double lead_in_s(const ft_summary *summary, const ft_summary_culprit *culprit)
{
    const ft_summary_function *function = summary->functions;
    const ft_summary_function *end = function + summary->function_count;
    while (function < end && function->id != culprit->function) {
        function++;
    }
    const uint32_t role = summary->ranks[culprit->rank].role;
    const double others =
        (summary->role_count > 0 ? summary->roles[role].ranks : (double)summary->rank_count) - 1;
    double lead_s = 0;
    for (size_t index = 0; function < end && index < function->share_count; index++) {
        const ft_function_share *share = &function->shares[index];
        lead_s += share->rank == culprit->rank               ? share->self_s
                  : summary->ranks[share->rank].role == role ? -share->self_s / others
                                                             : 0;
    }
    return lead_s;
}

/* The name of a helper says little, so one that works for several callers gets the guilty one's. */
static void tell_function(FILE *text, const ft_summary *summary, const ft_summary_culprit *culprit)
{
    const ft_stacks *stacks = &summary->stacks;
    const uint32_t caller = stacks->frames[culprit->frame].caller;
    double times_s[2] = {0}; /* for other callers, and for that one */
    for (uint32_t frame = 0; caller != FT_NONE && frame < stacks->frame_count; frame++) {
        const ft_stack_frame *own = &stacks->frames[stacks->frames[frame].own];
        if (own->function == culprit->function && own->caller != FT_NONE) {
            times_s[stacks->frames[own->caller].function == stacks->frames[caller].function] +=
                summary->frame_times_s[frame];
        }
    }
    fputs(stacks->functions[culprit->function].name, text);
    if (10 * times_s[0] > times_s[1]) {
        fprintf(text, " (from %s)", stacks->functions[stacks->frames[caller].function].name);
    }
}

static void tell_rank(FILE *text, const ft_summary *summary, const ft_summary_culprit *worst)
{
    enum {
        MOST_TOLD = 3
    };
    const double caused_s = summary->ranks[worst->rank].caused_wait_s;
    const double leads_s = lead_in_s(summary, worst) * (double)(summary->rank_count - 1);
    const bool is_steady = leads_s > 0.5 * worst->wait_s && leads_s < 1.25 * caused_s;
    fprintf(text, "The others waited %s for rank %u. ", ft_format_duration(caused_s).text,
            worst->rank);
    int told = 0;
    double least_s = 0;
    for (const ft_summary_culprit *culprit = worst;
         culprit < summary->culprits + summary->culprit_count && told < MOST_TOLD &&
         (told == 0 || culprit->wait_s > 0.1 * caused_s);
         culprit++) {
        const double time_s = is_steady ? lead_in_s(summary, culprit) : culprit->wait_s;
        if (culprit->rank != worst->rank || time_s <= least_s) {
            continue;
        }
        const char *first =
            is_steady ? "It spends %s more than they do in " : "Of that, %s is due to ";
        const char *further = is_steady ? ", and %s more in " : ", and %s to ";
        fprintf(text, told++ == 0 ? first : further, ft_format_duration(time_s).text);
        tell_function(text, summary, culprit);
        least_s = fmax(least_s, 0.05 * time_s);
    }
    fputc('.', text);
}

void ft_tell_culprits(FILE *text, const ft_summary *summary)
{
    const ft_summary_culprit *worst = summary->culprits;
    tell_rank(text, summary, worst);
    for (const ft_summary_culprit *other = worst;
         other < worst + summary->culprit_count && other->wait_s > 0.5 * worst->wait_s; other++) {
        if (other->rank != worst->rank && other->function != worst->function) {
            fputc(' ', text);
            tell_rank(text, summary, other);
            return;
        }
    }
}

void ft_tell_best_fix(FILE *text, const ft_summary *summary)
{
    const ft_summary_fix *best = ft_best_fix(summary);
    if (best && summary->complete && !ft_robbed_rank(summary) &&
        !ft_mpi_filing_rank(summary, &(double){0})) {
        char fix[512];
        fprintf(text, "The best fix is %s, which would win %s (%s).",
                ft_describe_fix(best->kind, best->function, fix, sizeof fix),
                ft_format_duration(best->gain_s).text,
                ft_format_percent(best->gain_s / summary->elapsed_s).text);
    }
}

unsigned long ft_count_cpus(const char *list)
{
    unsigned long count = 0;
    for (char *end = NULL; *list >= '0' && *list <= '9'; list = end + (*end == ',')) {
        unsigned long first = strtoul(list, &end, 10);
        unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : first;
        count += last - first + 1;
    }
    return count;
}

/* The threads of all ranks that are bound as this one is. */
static unsigned long count_sharing_threads(const ft_summary *summary, const ft_summary_rank *own)
{
    unsigned long threads = 0;
    for (const ft_summary_rank *rank = summary->ranks; rank < summary->ranks + summary->rank_count;
         rank++) {
        const bool shares =
            strcmp(rank->host, own->host) == 0 && strcmp(rank->binding, own->binding) == 0;
        threads += shares ? FT_MAX(rank->team, 1U) : 0;
    }
    return threads;
}

/* Of the ranks with OpenMP's threads, the one that was longest without a core; or NULL. */
static const ft_summary_rank *most_descheduled_team(const ft_summary *summary)
{
    const ft_summary_rank *most = NULL;
    for (const ft_summary_rank *rank = summary->ranks; rank < summary->ranks + summary->rank_count;
         rank++) {
        most = rank->team > 1 && (!most || rank->descheduled_s > most->descheduled_s) ? rank : most;
    }
    return most;
}

static bool is_crowded(const ft_summary *summary, const ft_summary_rank *rank)
{
    const unsigned long cpus = ft_count_cpus(rank->binding);
    return cpus > 0 && cpus < count_sharing_threads(summary, rank);
}

bool ft_threads_lack_cores(const ft_summary *summary)
{
    const ft_summary_rank *rank = most_descheduled_team(summary);
    /* A thread that loses its core keeps the others waiting for as long again. */
    return rank && (is_crowded(summary, rank) ||
                    rank->descheduled_s > 0.5 * (1 - summary->thread_efficiency) * rank->useful_s);
}

static void tell_lack_of_cores(FILE *text, const ft_summary *summary)
{
    const ft_summary_rank *rank = most_descheduled_team(summary);
    if (is_crowded(summary, rank)) {
        fprintf(text,
                "%lu threads share the cores %s of %s; bind each rank to as many cores as it has "
                "threads (mpirun --map-by slot:PE=%u).",
                count_sharing_threads(summary, rank), rank->binding, rank->host, rank->team);
    } else {
        fprintf(text,
                "Rank %td's threads share the cores %s of %s with something else, and were without "
                "one for %s of %s. That hides how even their regions are.",
                rank - summary->ranks, rank->binding, rank->host,
                ft_format_duration(rank->descheduled_s).text,
                ft_format_duration(rank->useful_s).text);
    }
}

void ft_tell_threads(FILE *text, const ft_summary *summary)
{
    if (!(summary->thread_efficiency < FT_POOR_THREAD_EFFICIENCY)) {
        return;
    }
    if (ft_threads_lack_cores(summary)) {
        tell_lack_of_cores(text, summary);
        return;
    }
    double paid_s = 0;
    double serial_loss_s = 0;
    double descheduled_s = 0;
    for (const ft_summary_rank *rank = summary->ranks; rank < summary->ranks + summary->rank_count;
         rank++) {
        if (rank->team > 1) {
            paid_s += rank->useful_s * rank->team;
            serial_loss_s += rank->serial_s * (rank->team - 1);
            descheduled_s += rank->descheduled_s * rank->team;
        }
    }
    const double loss = fmax(1 - summary->thread_efficiency - descheduled_s / paid_s, 0);
    const double serial = fmin(serial_loss_s / paid_s, loss);
    fprintf(text,
            "Threads idle for %s of their time in serial stretches, and for %s in uneven "
            "parallel regions; %s.",
            ft_format_percent(serial).text, ft_format_percent(loss - serial).text,
            2 * serial > loss ? "put more of the code into parallel regions"
                              : "share each region's work more evenly, as with schedule(dynamic)");
}

void ft_tell_own_cost(FILE *text, const ft_summary *summary)
{
    const ft_summary_rank *rank = &summary->ranks[summary->heaviest_rank];
    double calls = 0;
    for (size_t index = 0; index < rank->call_count; index++) {
        calls += (double)rank->calls[index].count;
    }
    if (calls * CALL_COST_S > 0.05 * summary->elapsed_s * rank->width && calls > 1e4) {
        fprintf(text,
                "Rank %u makes a call every %s, so recording may itself add up to %s to its time.",
                summary->heaviest_rank, ft_format_duration(summary->elapsed_s / calls).text,
                ft_format_percent(fmin(calls * CALL_COST_S / summary->elapsed_s / rank->width, 1))
                    .text);
    }
}

/* Words the verdict: what the run lost its time to, and the command to type next. */
#include "analyzer/metrics/findings.h"

#include "analyzer/metrics/parts.h"
#include "common/text.h"
#include "common/units.h"

#include <math.h>
#include <string.h>

/* Ranks that are killed while all goes well have been in their calls for a moment only. */
static const double STUCK_FROM_S = 0.5;

static bool is_deadlocked(const ft_summary *summary)
{
    for (size_t index = 0; index < summary->rank_count; index++) {
        const ft_summary_rank *rank = &summary->ranks[index];
        if (!rank->finished &&
            !(rank->in_call_s >= STUCK_FROM_S && strcmp(rank->last_call, "MPI_Abort") != 0)) {
            return false;
        }
    }
    return true;
}

static const char *what_costs(const ft_summary *summary)
{
    if (ft_robbed_rank(summary)) {
        return "A rank that lost its core costs";
    }
    if (ft_filing_rank(summary)) {
        return "File output or input on one rank costs";
    }
    return ft_roles_are_even(summary) ? "Each role is balanced, but waiting between the roles costs"
                                      : "Load imbalance costs";
}

static void tell_efficiency(FILE *text, const ft_summary *summary)
{
    ft_formatted elapsed = ft_format_duration(summary->elapsed_s);
    ft_efficiency efficiency = summary->efficiency;
    bool communication_dominates =
        1 - efficiency.communication > 2 * summary->recoverable_s / summary->elapsed_s;
    double filing_s = 0;
    if (isnan(efficiency.parallel)) {
        fputs("The run took no measurable time.", text);
    } else if (summary->missing_ranks > 0) {
        fprintf(text, "The balance cannot be judged: %u of %zu ranks left no trace.",
                summary->missing_ranks, summary->rank_count);
    } else if (summary->thread_efficiency < FT_POOR_THREAD_EFFICIENCY &&
               summary->thread_efficiency < efficiency.parallel) {
        fprintf(text,
                "OpenMP's threads %swork for only %s of their time outside MPI, in a run of %s.",
                ft_threads_lack_cores(summary) ? "lack cores, and " : "",
                ft_format_percent(summary->thread_efficiency).text, elapsed.text);
    } else if (summary->rank_count == 1) {
        fprintf(text, "One rank did all of the work, in %s, so there is no imbalance to see.",
                elapsed.text);
    } else if (ft_mpi_filing_rank(summary, &filing_s)) {
        fprintf(text, "File output or input on one rank costs up to %s of %s (%s).",
                ft_format_duration(filing_s).text, elapsed.text,
                ft_format_percent(filing_s / summary->elapsed_s).text);
    } else if (ft_covers_sums(summary) && !summary->has_stretches &&
               ft_communication_is_costly(summary) && communication_dominates) {
        fprintf(text,
                "Only %s of the %s is useful work. Past the size limit, a quickly moving imbalance "
                "looks like communication",
                ft_format_percent(efficiency.parallel).text, elapsed.text);
        fprintf(text,
                isnan(summary->detailed_load_balance) ? "."
                                                      : "; before it, the load balance was %s.",
                ft_format_percent(summary->detailed_load_balance).text);
    } else if (summary->pattern != FT_PATTERN_BALANCED && communication_dominates) {
        fprintf(text,
                "Only %s of the %s is useful work: communication and dependencies cost more than "
                "load imbalance (up to %s).",
                ft_format_percent(efficiency.parallel).text, elapsed.text,
                ft_format_duration(summary->recoverable_s).text);
    } else if (summary->pattern != FT_PATTERN_BALANCED) {
        fprintf(text, "%s up to %s of %s (%s).", what_costs(summary),
                ft_format_duration(summary->recoverable_s).text, elapsed.text,
                ft_format_percent(summary->recoverable_s / summary->elapsed_s).text);
    } else if (ft_communication_is_costly(summary)) {
        fprintf(text, "The load is balanced, but only %s of the %s is useful work.",
                ft_format_percent(efficiency.parallel).text, elapsed.text);
    } else {
        fprintf(text, "The run is well balanced: %s of the %s is useful work.",
                ft_format_percent(efficiency.parallel).text, elapsed.text);
    }
}

static void tell_headline(FILE *text, const ft_summary *summary)
{
    const ft_summary_rank *dead = ft_first_to_die(summary);
    if (dead) {
        fprintf(
            text,
            "The run is incomplete: rank %td was last seen at %s, and the others went on until %s.",
            dead - summary->ranks, ft_format_duration(dead->last_seen_s).text,
            ft_format_duration(summary->window.to_s).text);
        return;
    }
    if (!summary->complete && is_deadlocked(summary)) {
        fputs("The run is incomplete, and looks deadlocked: every rank was stuck in MPI.", text);
        return;
    }
    fputs(summary->complete ? "" : "The run is incomplete. ", text);
    tell_efficiency(text, summary);
    if (ft_covers_sums(summary) && summary->missing_ranks == 0 && summary->rank_count > 1) {
        fprintf(text,
                " That is judged from %s of the run in detail; the imbalance may be %s more%s.",
                ft_format_percent(summary->coverage).text,
                ft_format_duration(summary->recoverable_error_s).text,
                summary->has_stretches ? " or less" : "");
    }
}

typedef struct {
    const char *command;
    const char *options;
    const char *reason;
    double time_s; /* follows the options, unless it is 0 */
} next_step;

static next_step next_step_of(const ft_summary *summary)
{
    const ft_summary_rank *dead = ft_first_to_die(summary);
    if (dead && dead->last_seen_s > summary->window.from_s + 1e-3) {
        return (next_step){"report", " --to ", "leaves out the time after that", dead->last_seen_s};
    }
    bool is_imbalanced = summary->pattern != FT_PATTERN_BALANCED;
    if (is_imbalanced &&
        (summary->has_blocks || (summary->kind == FT_PROGRAM_RUNTIME && summary->has_graph))) {
        return (next_step){"tune", " -o tuned.conf",
                           "finds the balancer settings that win this time back", 0};
    }
    if (is_imbalanced &&
        (summary->kind == FT_PROGRAM_ANNOTATED || summary->kind == FT_PROGRAM_IMPORTED)) {
        return (next_step){"rebalance", "", "shows what moving fragments between ranks would win",
                           0};
    }
    if (summary->has_graph) {
        return (next_step){"predict", " --ranks 2,4,8,16,32", "shows how far the program scales",
                           0};
    }
    if (summary->has_calls && summary->complete && !summary->windowed &&
        summary->function_count > 0 && !ft_robbed_rank(summary)) {
        return (next_step){"predict", "", "ranks the fixes by what each would win", 0};
    }
    return (next_step){"view", "", "shows each rank's time, step by step", 0};
}

static void tell_next_command(FILE *text, const ft_summary *summary)
{
    next_step next = next_step_of(summary);
    fprintf(text, "fragtune %s %s", next.command, summary->path[0] == '-' ? "./" : "");
    ft_text_write_shell_word(text, summary->path);
    fputs(next.options, text);
    if (next.time_s > 0) {
        fprintf(text, "%.3f", next.time_s);
    }
}

static void tell_next_reason(FILE *text, const ft_summary *summary)
{
    fputs(next_step_of(summary).reason, text);
}

/* NULL when out of memory. */
static char *word(ft_wording wording, const ft_summary *summary)
{
    char *sentence = NULL;
    size_t size = 0;
    FILE *text = open_memstream(&sentence, &size);
    if (!text) {
        return NULL;
    }
    wording(text, summary);
    if (fclose(text) != 0) {
        free(sentence);
        return NULL;
    }
    return sentence;
}

int ft_summarize_verdict(const ft_summary_job *job)
{
    ft_verdict *verdict = &job->summary->verdict;
    verdict->headline = word(tell_headline, job->summary);
    verdict->next_command = word(tell_next_command, job->summary);
    verdict->next_reason = word(tell_next_reason, job->summary);
    bool is_whole = verdict->headline && verdict->next_command && verdict->next_reason;
    for (size_t index = 0; index < FT_VERDICT_MAX_FINDINGS && is_whole; index++) {
        char *finding = word(ft_findings[index], job->summary);
        is_whole = finding != NULL;
        if (finding && finding[0]) {
            verdict->findings[verdict->finding_count++] = finding;
        } else {
            free(finding);
        }
    }
    return is_whole ? 0 : ft_fail_memory(job->error);
}

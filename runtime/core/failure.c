#include "runtime/core/failure.h"

#include <stdio.h>

void ft_failure_receive(ft_failing *failing, const ft_record *record)
{
    ft_fail_with(failing->context, record->body);
    failing->is_known = true;
}

bool ft_failure_spread(ft_failing *failing)
{
    if (failing->context->config.rank != FT_COORDINATOR) {
        failing->is_known =
            failing->is_known ||
            ft_outbox_post(failing->outbox, FT_COORDINATOR, FT_RECORD_FAILURE,
                           &failing->context->fault, sizeof failing->context->fault);
        return failing->is_known;
    }
    for (; failing->told_count + 1 < failing->context->config.rank_count; failing->told_count++) {
        int rank = failing->told_count + 1;
        if (!ft_outbox_post(failing->outbox, rank, FT_RECORD_FAILURE, &failing->context->fault,
                            sizeof failing->context->fault)) {
            return false;
        }
        ft_outbox_flush_to(failing->outbox, rank);
    }
    return true;
}

/* ---- Wording. Names are cut so that the cause always fits. ---- */

typedef struct {
    const ft_fault *fault;
    const char *fragment;
    char data[FT_KEY_TEXT_CAPACITY];
} subjects;

#define SAY(outcome, ...) snprintf((outcome)->text, sizeof(outcome)->text, __VA_ARGS__)

static void describe_kernel(const subjects *about, ft_outcome *outcome)
{
    const ft_fault *fault = about->fault;
    const char *doing = fault->is_input ? " while reading " : " while computing ";
    SAY(outcome, "%.80s failed on rank %d with status %d%s%.100s%s%s", about->fragment, fault->rank,
        fault->status, fault->key.name ? doing : "", about->data, fault->text[0] ? ": " : "",
        fault->text);
}

/* A rank that is in another map than rank 0, or in a wait where rank 0 maps; or 0. */
static int find_other_map(const ft_catalog *catalog, const ft_rank_status *ranks)
{
    for (int rank = 1; ranks && rank < catalog->context->config.rank_count; rank++) {
        if (ranks[rank].map_group != ranks[0].map_group) {
            return rank;
        }
    }
    return 0;
}

static void describe_other_map(const ft_catalog *catalog, const ft_rank_status *ranks, int rank,
                               ft_outcome *outcome)
{
    uint32_t first = catalog->context->map_group;
    uint32_t other = ranks[rank].map_group;
    SAY(outcome,
        "rank 0 calls fragtune_%s%.150s while rank %d calls fragtune_%s%.150s; all ranks must "
        "make the same call",
        first ? "map of " : "wait", first ? ft_catalog_text(catalog, first) : "", rank,
        other ? "map of " : "wait", other ? ft_catalog_text(catalog, other) : "");
}

static void describe_mismatch(const ft_catalog *catalog, const ft_rank_status *ranks,
                              const subjects *about, ft_outcome *outcome)
{
    int having_rank = 0;
    int lacking_rank = 0;
    const char *kernel = ft_catalog_find_uneven(catalog, &having_rank, &lacking_rank);
    int other_rank = find_other_map(catalog, ranks);
    if (kernel) {
        SAY(outcome,
            "the kernel %s is registered on rank %d but not on rank %d; every rank must register "
            "the same kernels",
            kernel, having_rank, lacking_rank);
    } else if (other_rank) {
        describe_other_map(catalog, ranks, other_rank, outcome);
    } else if (about->fault->group) {
        SAY(outcome, "rank %d has a fragment of a kernel that no rank has registered",
            about->fault->rank);
    } else {
        SAY(outcome,
            "ranks 0 and %d disagree on the size of an item or a result, or on their reductions; "
            "every rank must pass fragtune_map the same sizes, and call fragtune_reduce alike",
            about->fault->rank);
    }
}

void ft_failure_describe(const ft_catalog *catalog, const ft_rank_status *ranks,
                         ft_outcome *outcome)
{
    const ft_fault *fault = &catalog->context->fault;
    subjects about = {.fault = fault, .fragment = "the program"};
    if (fault->group) {
        about.fragment = ft_catalog_text(catalog, fault->group);
    }
    if (fault->key.name) {
        ft_key_format(&fault->key, ft_catalog_text(catalog, fault->key.name), about.data,
                      sizeof about.data);
    }
    outcome->failure = fault->kind;
    if (fault->text[0] && !fault->group) {
        SAY(outcome, "rank %d: %s", fault->rank, fault->text);
        return;
    }
    switch (fault->kind) {
    case FT_FAILURE_KERNEL:
        describe_kernel(&about, outcome);
        break;
    case FT_FAILURE_MISMATCH:
        describe_mismatch(catalog, ranks, &about, outcome);
        break;
    case FT_FAILURE_MISSING_INPUT:
        SAY(outcome, "%.120s waits for %.200s, which nothing produces%s", about.fragment,
            about.data,
            ft_catalog_has_homes(catalog, fault->key.name)
                ? "; if something should, check that every mention gives it the same home"
                : "");
        break;
    case FT_FAILURE_CYCLE:
        SAY(outcome, "%.120s waits for %.200s, which depends on %s", about.fragment, about.data,
            fault->is_behind ? "fragments that wait for each other in a cycle"
                             : "that fragment's own output: the fragments form a cycle");
        break;
    case FT_FAILURE_SECOND_WRITE:
        SAY(outcome, "%.120s on rank %d writes %.200s a second time; data is written only once",
            about.fragment, fault->rank, about.data);
        break;
    case FT_FAILURE_EXCESS_READ:
        SAY(outcome,
            "%.120s on rank %d reads %.200s, which has more reads than its producer stated",
            about.fragment, fault->rank, about.data);
        break;
    case FT_FAILURE_MEMORY:
        SAY(outcome, "rank %d ran out of memory", fault->rank);
        break;
    default:
        SAY(outcome, "rank %d failed", fault->rank);
        break;
    }
}

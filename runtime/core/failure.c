#include "runtime/core/failure.h"

#include <stdio.h>

#include "runtime/core/state.h"

void ft_fail_with(ft_core *core, const ft_fault *fault)
{
    if (!ft_has_failed(core)) {
        core->failing.fault = *fault;
        core->is_brisk = false;
    }
}

void ft_core_fail(ft_core *core, ft_failure_kind failure, const char *text)
{
    ft_fault fault = {.kind = failure, .rank = core->config.rank};
    snprintf(fault.text, sizeof fault.text, "%s", text ? text : "");
    ft_fail_with(core, &fault);
    core->ending.is_dormant = false;
}

void ft_fail_for_memory(ft_core *core)
{
    ft_fail_with(core, &(ft_fault){.kind = FT_FAILURE_MEMORY, .rank = core->config.rank});
}

void ft_failure_receive(ft_core *core, const ft_record *record)
{
    ft_fail_with(core, record->body);
    core->failing.is_known = true;
}

static void discard(ft_core *core, ft_pending *fragment, void *context)
{
    (void)context;
    ft_pending_free(core, fragment);
}

void ft_clear_graph(ft_core *core)
{
    ft_pending_visit_all(core, discard, NULL);
    core->waiting_count = 0;
    ft_ready_clear(core);
    ft_store_clear(core);
    ft_pool_trim(&core->fragment_pool, 0);
    ft_pool_trim(&core->data_pool, 0);
}

bool ft_failure_poll(ft_core *core)
{
    ft_failing *failing = &core->failing;
    if (!failing->is_cleared && core->running_count == 0) {
        ft_clear_graph(core);
        failing->is_cleared = true;
    }
    if (core->config.rank != FT_COORDINATOR) {
        failing->is_known =
            failing->is_known || ft_outbox_post(core, FT_COORDINATOR, FT_RECORD_FAILURE,
                                                &failing->fault, sizeof failing->fault);
        return failing->is_known;
    }
    for (; failing->told_count + 1 < core->config.rank_count; failing->told_count++) {
        int rank = failing->told_count + 1;
        if (!ft_outbox_post(core, rank, FT_RECORD_FAILURE, &failing->fault,
                            sizeof failing->fault)) {
            return false;
        }
        ft_outbox_flush_to(core, rank);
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
static int find_other_map(const ft_core *core)
{
    const ft_rank_status *ranks = core->ending.ranks;
    for (int rank = 1; ranks && rank < core->config.rank_count; rank++) {
        if (ranks[rank].map_group != ranks[0].map_group) {
            return rank;
        }
    }
    return 0;
}

static void describe_other_map(const ft_core *core, int rank, ft_outcome *outcome)
{
    uint32_t first = core->map_group;
    uint32_t other = core->ending.ranks[rank].map_group;
    SAY(outcome,
        "rank 0 calls fragtune_%s%.150s while rank %d calls fragtune_%s%.150s; all ranks must "
        "make the same call",
        first ? "map of " : "wait", first ? ft_catalog_text(&core->catalog, first) : "", rank,
        other ? "map of " : "wait", other ? ft_catalog_text(&core->catalog, other) : "");
}

static void describe_mismatch(const ft_core *core, const subjects *about, ft_outcome *outcome)
{
    int having_rank = 0;
    int lacking_rank = 0;
    const char *kernel = ft_catalog_find_uneven(core, &having_rank, &lacking_rank);
    int other_rank = find_other_map(core);
    if (kernel) {
        SAY(outcome,
            "the kernel %s is registered on rank %d but not on rank %d; every rank must register "
            "the same kernels",
            kernel, having_rank, lacking_rank);
    } else if (other_rank) {
        describe_other_map(core, other_rank, outcome);
    } else if (about->fault->group) {
        SAY(outcome, "rank %d has a fragment of a kernel that no rank has registered",
            about->fault->rank);
    } else {
        SAY(outcome,
            "ranks 0 and %d disagree on the size of an item or a result; every rank must pass "
            "fragtune_map the same sizes",
            about->fault->rank);
    }
}

void ft_failure_describe(const ft_core *core, ft_outcome *outcome)
{
    const ft_fault *fault = &core->failing.fault;
    subjects about = {.fault = fault, .fragment = "the program"};
    if (fault->group) {
        about.fragment = ft_catalog_text(&core->catalog, fault->group);
    }
    if (fault->key.name) {
        ft_key_format(&fault->key, ft_catalog_text(&core->catalog, fault->key.name), about.data,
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
        describe_mismatch(core, &about, outcome);
        break;
    case FT_FAILURE_MISSING_INPUT:
        SAY(outcome, "%.120s waits for %.200s, which nothing produces%s", about.fragment,
            about.data,
            ft_catalog_has_homes(&core->catalog, fault->key.name)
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

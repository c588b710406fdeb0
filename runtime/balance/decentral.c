/* The decentral policy: work stealing with lifelines (Saraswat et al., PPoPP 2011). No rank knows
 * more than two loads, so the threshold on the total does not apply.
 *
 * A starving rank asks its last victim, then a few at random, and follows the referrals that
 * refusals carry. If all fail, it signs up with its lifelines, the ranks 1, 2, 4... places above
 * it, and falls silent. A lifeline wakes it on having work to spare, or on finding a rank that has.
 */
#include <string.h>

#include "common/array.h"
#include "common/random.h"
#include "runtime/balance/policy.h"

enum {
    RANDOM_TRIES = 2,
    MOST_REFERRALS = 4,
    /* The least time between two searches, for a rank that is idle often but briefly. */
    SEARCH_PAUSE_NS = 500000,
};

typedef enum {
    NOTE_ASK,
    NOTE_REFUSE,
    NOTE_SIGN_UP,
    NOTE_WAKE
} note_kind;

typedef struct {
    uint32_t kind;
    int32_t referral;  /* REFUSE, WAKE: a rank with work to spare, or FT_NO_RANK */
    uint32_t lifeline; /* SIGN_UP, WAKE: the two ranks are 2^lifeline apart */
} steal_note;

typedef struct {
    const ft_policy_host *host;
    ft_random random;
    int last_supplier;
    FT_ARRAY(int) thieves; /* whose questions the next poll answers */
    struct {
        bool searching;
        bool asking; /* a question is out */
        bool has_referral;
        int referral;
        int random_tries;
        int referrals_followed;
        int supplier_told; /* the supplier that `told` is about, plus one */
        uint32_t answers;
        uint32_t signed_up; /* these three are sets of lifelines */
        uint32_t waiting;
        uint32_t told; /* the waiting thieves that have heard of the present supplier */
        int64_t next_search_ns;
    } phase;
} decentral;

static void *create(const ft_policy_host *host)
{
    decentral *policy = calloc(1, sizeof *policy);
    if (policy) {
        policy->host = host;
        policy->random.state = ft_hash_combine(host->seed, (uint64_t)host->rank);
        policy->last_supplier = FT_NO_RANK;
    }
    return policy;
}

static void destroy(void *state)
{
    decentral *policy = state;
    ft_array_free(&policy->thieves);
    free(policy);
}

static void tell(const decentral *policy, int rank, steal_note note)
{
    policy->host->tell(policy->host->context, rank, &note, sizeof note);
}

static int rank_above(const decentral *policy, int distance)
{
    int rank_count = policy->host->rank_count;
    return (policy->host->rank + distance + rank_count) % rank_count;
}

/* ---- As a victim ---- */

/* A thief has a worker with nothing to do, so its load counts as none. */
static void answer_thieves(decentral *policy, const ft_standing *standing)
{
    const ft_policy_host *host = policy->host;
    for (size_t i = 0; i < policy->thieves.count; i++) {
        int thief = policy->thieves.items[i];
        ft_decision decision = {.reason = FT_REASON_MOVED,
                                .from = host->rank,
                                .to = thief,
                                .from_load_s = standing->load_s};
        if (standing->movable_s <= 0) {
            decision.reason = FT_REASON_NOTHING_MOVABLE;
        } else if (!ft_loads_differ(standing->load_s, 0,
                                    ft_settings_in_force(host->settings).ratio)) {
            decision.reason = FT_REASON_RATIO;
        }
        if (decision.reason == FT_REASON_MOVED) {
            /* The order goes on while it gains, so the amount is only the thief's first claim. */
            decision.amount_s = standing->movable_s / host->rank_count;
            ft_order order = {host->rank, thief, ft_capped_ns(decision.amount_s), 0};
            host->order(host->context, &order);
        } else {
            tell(policy, thief, (steal_note){.kind = NOTE_REFUSE, .referral = standing->supplier});
        }
        if (standing->load_s > 0) {
            host->decided(host->context, &decision);
        }
    }
    policy->thieves.count = 0;
}

static void wake_waiting_thieves(decentral *policy, const ft_standing *standing)
{
    if (policy->phase.supplier_told != standing->supplier + 1) {
        policy->phase.supplier_told = standing->supplier + 1;
        policy->phase.told = 0;
    }
    const ft_policy_host *host = policy->host;
    bool has_spare = standing->movable_s > 0 && ft_settings_in_force(host->settings).ratio < 1;
    if (!has_spare && standing->supplier == FT_NO_RANK) {
        return;
    }
    uint32_t woken = policy->phase.waiting & (has_spare ? UINT32_MAX : ~policy->phase.told);
    /* A few fragments are not worth all thieves' questions; the next poll wakes more. */
    while (has_spare && (uint64_t)__builtin_popcount(woken) > FT_MAX(standing->ready_count, 1)) {
        woken &= woken - 1;
    }
    policy->phase.waiting &= ~woken;
    policy->phase.told |= woken;
    for (uint32_t lifeline = 0; woken >> lifeline; lifeline++) {
        if (woken >> lifeline & 1) {
            tell(policy, rank_above(policy, -(1 << lifeline)),
                 (steal_note){.kind = NOTE_WAKE,
                              .referral = has_spare ? host->rank : standing->supplier,
                              .lifeline = lifeline});
        }
    }
}

/* ---- As a thief ---- */

static int next_victim(decentral *policy)
{
    if (policy->phase.has_referral && policy->phase.referrals_followed++ < MOST_REFERRALS) {
        policy->phase.has_referral = false;
        return policy->phase.referral;
    }
    policy->phase.has_referral = false;
    /* With two or three ranks, the lifelines reach every one. */
    int others = policy->host->rank_count - 1;
    if (policy->phase.random_tries > 0 && others > 2) {
        policy->phase.random_tries--;
        return rank_above(policy, 1 + (int)ft_random_below(&policy->random, (uint64_t)others));
    }
    return FT_NO_RANK;
}

static void take_referral(decentral *policy, int referral)
{
    if (referral != FT_NO_RANK && referral != policy->host->rank) {
        policy->phase.has_referral = true;
        policy->phase.referral = referral;
    }
}

static void sign_up(decentral *policy)
{
    for (uint32_t lifeline = 0; 1 << lifeline < policy->host->rank_count; lifeline++) {
        if (!(policy->phase.signed_up >> lifeline & 1)) {
            policy->phase.signed_up |= 1U << lifeline;
            tell(policy, rank_above(policy, 1 << lifeline),
                 (steal_note){.kind = NOTE_SIGN_UP, .lifeline = lifeline});
        }
    }
}

static void search(decentral *policy, int64_t now_ns, const ft_standing *standing)
{
    if (policy->phase.answers != standing->answers) {
        policy->phase.answers = standing->answers;
        policy->phase.asking = false;
    }
    if (standing->supplier != FT_NO_RANK) {
        policy->last_supplier = standing->supplier;
    }
    if (!standing->starving || standing->supplier != FT_NO_RANK) {
        policy->phase.searching = false;
        return;
    }
    if (!policy->phase.searching && now_ns >= policy->phase.next_search_ns) {
        policy->phase.next_search_ns = now_ns + SEARCH_PAUSE_NS;
        policy->phase.random_tries = RANDOM_TRIES;
        policy->phase.referrals_followed = 0;
        take_referral(policy, policy->phase.has_referral ? FT_NO_RANK : policy->last_supplier);
    }
    policy->phase.searching = true;
    if (policy->phase.asking) {
        return;
    }
    int victim = next_victim(policy);
    if (victim == FT_NO_RANK) {
        sign_up(policy);
        return;
    }
    policy->phase.asking = true;
    tell(policy, victim, (steal_note){.kind = NOTE_ASK});
}

static int64_t poll_policy(void *state, int64_t now_ns, const ft_standing *standing)
{
    decentral *policy = state;
    answer_thieves(policy, standing);
    wake_waiting_thieves(policy, standing);
    search(policy, now_ns, standing);
    return FT_NEVER;
}

static void receive(void *state, int64_t now_ns, int source, const void *bytes)
{
    (void)now_ns;
    decentral *policy = state;
    const steal_note *note = bytes;
    switch ((note_kind)note->kind) {
    case NOTE_ASK:
        if (ft_array_push(&policy->thieves, source) != 0) {
            policy->host->out_of_memory(policy->host->context);
        }
        break;
    case NOTE_REFUSE:
        policy->phase.asking = false;
        take_referral(policy, note->referral);
        break;
    case NOTE_SIGN_UP:
        policy->phase.waiting |= 1U << note->lifeline;
        break;
    case NOTE_WAKE:
        policy->phase.signed_up &= ~(1U << note->lifeline);
        policy->phase.referrals_followed = 0;
        take_referral(policy, note->referral);
        break;
    }
}

static void end_phase(void *state, int64_t now_ns)
{
    (void)now_ns;
    decentral *policy = state;
    memset(&policy->phase, 0, sizeof policy->phase);
    policy->thieves.count = 0;
}

const ft_policy ft_decentral_policy = {create, destroy, poll_policy, receive, end_phase};

#include "runtime/balance/coordinator.h"

#include <math.h>
#include <string.h>

enum {
    /* The pause after a round, for each step of its plan: about twenty times what a step costs, so
     * that the coordinator's own fragments keep most of its time. */
    PAUSE_PER_STEP_NS = 600,
    /* Rounds also thin out as a phase goes on, to this fraction of the time it has taken. */
    PAUSE_PER_PHASE = 1024,
};

typedef struct {
    ft_load_forecast forecast;
    int64_t ordered_ns; /* the signed sum of the orders given, as in ft_standing */
    uint32_t serial;    /* of its latest report; 0 while the rank has not entered the wait */
    uint32_t lot_count;
    ft_lot lots[FT_SUMMARY_LOTS];
} rank_record;

/* What the threshold held back in the latest round. */
typedef struct {
    int idle_ranks;
    double total_load_s;
} held_back;

struct ft_coordinator {
    const ft_policy_host *host;
    rank_record *ranks;
    double *fixed_s;
    ft_lot *lots;
    size_t lot_count;
    ft_plan plan;
    struct {
        bool begun;
        bool has_news;
        int64_t begin_ns;
        int64_t round_ns;    /* of the latest round */
        int64_t earliest_ns; /* of the next */
        int64_t review_ns;   /* of a round that is due even without news; 0 for none */
        held_back held;
        ft_decision last_refusal;
    } phase;
};

ft_coordinator *ft_coordinator_create(const ft_policy_host *host)
{
    size_t rank_count = (size_t)host->rank_count;
    ft_coordinator *coordinator = calloc(1, sizeof *coordinator);
    if (!coordinator) {
        return NULL;
    }
    coordinator->host = host;
    coordinator->ranks = calloc(rank_count, sizeof(rank_record));
    coordinator->fixed_s = calloc(rank_count, sizeof(double));
    coordinator->lots = calloc(rank_count * FT_SUMMARY_LOTS, sizeof(ft_lot));
    if (!coordinator->ranks || !coordinator->fixed_s || !coordinator->lots) {
        ft_coordinator_destroy(coordinator);
        return NULL;
    }
    return coordinator;
}

void ft_coordinator_destroy(ft_coordinator *coordinator)
{
    if (coordinator) {
        ft_plan_free(&coordinator->plan);
        free(coordinator->ranks);
        free(coordinator->fixed_s);
        free(coordinator->lots);
        free(coordinator);
    }
}

void ft_coordinator_take(ft_coordinator *coordinator, int64_t now_ns, int rank,
                         const ft_load_report *report)
{
    rank_record *entry = &coordinator->ranks[rank];
    if (report->serial <= entry->serial) {
        return;
    }
    entry->serial = report->serial;
    entry->forecast = (ft_load_forecast){now_ns, report->load_s, report->movable_s};
    /* Orders that the rank had not heard of when it reported still count. */
    ft_forecast_order(&entry->forecast, entry->ordered_ns - report->ordered_ns);
    entry->lot_count = report->lot_count;
    memcpy(entry->lots, report->lots, report->lot_count * sizeof(ft_lot));
    coordinator->phase.has_news = true;
    if (!coordinator->phase.begun) {
        coordinator->phase.begun = true;
        coordinator->phase.begin_ns = coordinator->phase.earliest_ns = now_ns;
    }
}

/* Lists a rank's reported lots, scaled down to the movable load that is forecast to be left. */
static void list_lots(ft_coordinator *coordinator, int rank)
{
    const rank_record *entry = &coordinator->ranks[rank];
    double reported_s = 0;
    for (size_t i = 0; i < entry->lot_count; i++) {
        reported_s += entry->lots[i].count * entry->lots[i].weight_s;
    }
    double share = reported_s > 0 ? fmin(entry->forecast.movable_s / reported_s, 1) : 0;
    double fixed_s = entry->forecast.load_s;
    double carry_s = 0;
    for (size_t i = 0; i < entry->lot_count && share > 0; i++) {
        ft_lot lot = entry->lots[i];
        double wanted_s = lot.count * lot.weight_s * share + carry_s;
        lot.count = (uint32_t)fmax(0, fmin(wanted_s / lot.weight_s + 0.5, lot.count));
        lot.rank = rank;
        carry_s = wanted_s - lot.count * lot.weight_s;
        fixed_s -= lot.count * lot.weight_s;
        if (lot.count > 0) {
            coordinator->lots[coordinator->lot_count++] = lot;
        }
    }
    coordinator->fixed_s[rank] = fmax(fixed_s, 0);
}

/* Brings the forecasts up to date, and returns the extremes among the ranks that have reported. */
static ft_decision update_forecasts(ft_coordinator *coordinator, int64_t now_ns)
{
    const ft_policy_host *host = coordinator->host;
    ft_decision extremes = {.from = FT_NO_RANK, .to = FT_NO_RANK};
    coordinator->lot_count = 0;
    for (int rank = 0; rank < host->rank_count; rank++) {
        rank_record *entry = &coordinator->ranks[rank];
        coordinator->fixed_s[rank] = 0;
        if (entry->serial == 0) {
            continue;
        }
        ft_forecast_advance(&entry->forecast, now_ns, host->settings->workers);
        list_lots(coordinator, rank);
        double load_s = entry->forecast.load_s;
        if (extremes.from == FT_NO_RANK || load_s > extremes.from_load_s) {
            extremes.from = rank;
            extremes.from_load_s = load_s;
        }
        if (extremes.to == FT_NO_RANK || load_s < extremes.to_load_s) {
            extremes.to = rank;
            extremes.to_load_s = load_s;
        }
    }
    /* A rank that has not reported yet counts as nearly idle. The plan then keeps a share for it,
     * but serves the ranks that are known to be idle first. */
    for (int rank = 0; rank < host->rank_count; rank++) {
        if (coordinator->ranks[rank].serial == 0) {
            coordinator->fixed_s[rank] = 1e-9;
        }
    }
    return extremes;
}

static bool make_plan(ft_coordinator *coordinator, const ft_settings *settings)
{
    const ft_policy_host *host = coordinator->host;
    ft_plan_input input = {.settings = settings,
                           .rank_count = host->rank_count,
                           .fixed_s = coordinator->fixed_s,
                           .lots = coordinator->lots,
                           .lot_count = coordinator->lot_count};
    if (ft_plan_make(&coordinator->plan, &input, NULL) != 0) {
        host->out_of_memory(host->context);
        return false;
    }
    host->planned(host->context, &coordinator->plan);
    coordinator->phase.earliest_ns += (int64_t)coordinator->plan.steps * PAUSE_PER_STEP_NS;
    return true;
}

/* Sums the plan's moves between one pair of ranks, starting at `*cursor`. */
static ft_decision next_pair(const ft_coordinator *coordinator, size_t *cursor)
{
    const ft_plan *plan = &coordinator->plan;
    ft_decision pair = {.reason = FT_REASON_MOVED,
                        .from = plan->moves[*cursor].from,
                        .to = plan->moves[*cursor].to,
                        .total_load_s = plan->total_s};
    pair.from_load_s = coordinator->ranks[pair.from].forecast.load_s;
    pair.to_load_s = coordinator->ranks[pair.to].forecast.load_s;
    for (; *cursor < plan->move_count; ++*cursor) {
        const ft_move *move = &plan->moves[*cursor];
        if (move->from != pair.from || move->to != pair.to) {
            break;
        }
        pair.fragment_count += move->count;
        pair.amount_s += move->count * coordinator->lots[move->lot].weight_s;
    }
    return pair;
}

static void count_order(rank_record *entry, int64_t amount_ns)
{
    entry->ordered_ns += amount_ns;
    ft_forecast_order(&entry->forecast, amount_ns);
}

static void give_orders(ft_coordinator *coordinator)
{
    const ft_policy_host *host = coordinator->host;
    for (size_t cursor = 0; cursor < coordinator->plan.move_count;) {
        ft_decision pair = next_pair(coordinator, &cursor);
        if (coordinator->ranks[pair.to].serial == 0) {
            continue;
        }
        ft_order order = {pair.from, pair.to, ft_capped_ns(pair.amount_s),
                          pair.to_load_s / host->settings->workers};
        count_order(&coordinator->ranks[pair.from], -order.amount_ns);
        count_order(&coordinator->ranks[pair.to], order.amount_ns);
        host->decided(host->context, &pair);
        host->order(host->context, &order);
        coordinator->phase.last_refusal.reason = FT_REASON_MOVED;
    }
}

/* A refusal is recorded again only when its reason or its circumstances have changed. */
static void record_refusal(ft_coordinator *coordinator, const ft_decision *refusal)
{
    const ft_decision *last = &coordinator->phase.last_refusal;
    if (refusal->reason != last->reason || refusal->total_load_s > 2 * last->total_load_s ||
        2 * refusal->total_load_s < last->total_load_s) {
        coordinator->phase.last_refusal = *refusal;
        coordinator->host->decided(coordinator->host->context, refusal);
    }
}

/* Finds the idle ranks that would be given work if it were not for the threshold. */
static void find_held_back(ft_coordinator *coordinator)
{
    ft_settings unhindered = *coordinator->host->settings;
    unhindered.threshold_s = 0;
    if (!make_plan(coordinator, &unhindered)) {
        return;
    }
    held_back *held = &coordinator->phase.held;
    held->total_load_s = coordinator->plan.total_s;
    for (int rank = 0; rank < coordinator->host->rank_count; rank++) {
        const rank_record *entry = &coordinator->ranks[rank];
        if (entry->serial > 0 && entry->forecast.load_s == 0 &&
            coordinator->plan.loads_s[rank] > 0) {
            held->idle_ranks++;
        }
    }
}

static void count_idle_time(ft_coordinator *coordinator, int64_t now_ns)
{
    const ft_policy_host *host = coordinator->host;
    const held_back *held = &coordinator->phase.held;
    if (held->idle_ranks > 0) {
        double idle_s = held->idle_ranks * ft_seconds(now_ns - coordinator->phase.round_ns);
        host->idled(host->context, idle_s, held->total_load_s);
    }
    coordinator->phase.held = (held_back){0};
}

static void run_round(ft_coordinator *coordinator, int64_t now_ns)
{
    const ft_policy_host *host = coordinator->host;
    count_idle_time(coordinator, now_ns);
    coordinator->phase.has_news = false;
    coordinator->phase.round_ns = now_ns;
    coordinator->phase.review_ns = 0;
    coordinator->phase.earliest_ns =
        now_ns + 1 + (now_ns - coordinator->phase.begin_ns) / PAUSE_PER_PHASE;
    ft_decision extremes = update_forecasts(coordinator, now_ns);
    double negligible_s = ft_negligible_load_s(host->latency_s);
    if (extremes.from_load_s < negligible_s || !make_plan(coordinator, host->settings)) {
        return;
    }
    give_orders(coordinator);
    if (coordinator->plan.move_count == 0 && extremes.from != extremes.to) {
        extremes.reason = coordinator->plan.stop;
        extremes.total_load_s = coordinator->plan.total_s;
        record_refusal(coordinator, &extremes);
    }
    if (coordinator->lot_count == 0 || extremes.from_load_s - extremes.to_load_s < negligible_s) {
        return;
    }
    if (coordinator->plan.stop == FT_REASON_THRESHOLD && extremes.to_load_s == 0) {
        find_held_back(coordinator);
    }
    /* As loads drain, the same difference becomes a larger ratio, though no rank has news. */
    double review_s = extremes.from_load_s / host->settings->workers / 8;
    coordinator->phase.review_ns = now_ns + ft_capped_ns(fmax(review_s, negligible_s));
}

static int64_t next_round_ns(const ft_coordinator *coordinator)
{
    if (coordinator->phase.has_news) {
        return coordinator->phase.earliest_ns;
    }
    if (coordinator->phase.review_ns == 0) {
        return FT_NEVER;
    }
    return FT_MAX(coordinator->phase.review_ns, coordinator->phase.earliest_ns);
}

int64_t ft_coordinator_poll(ft_coordinator *coordinator, int64_t now_ns)
{
    if (now_ns >= next_round_ns(coordinator)) {
        run_round(coordinator, now_ns);
    }
    return next_round_ns(coordinator);
}

void ft_coordinator_end_phase(ft_coordinator *coordinator, int64_t now_ns)
{
    count_idle_time(coordinator, now_ns);
    memset(&coordinator->phase, 0, sizeof coordinator->phase);
    for (int rank = 0; rank < coordinator->host->rank_count; rank++) {
        coordinator->ranks[rank].serial = 0;
        coordinator->ranks[rank].ordered_ns = 0;
    }
}

/* The end of a step. Most take one round, in which the ranks learn the sums that their triggers
 * need. In a review they report every block to the coordinator, and get its orders. */
#include <math.h>

#include "runtime/mpi/blocks/directory.h"
#include "runtime/mpi/blocks/migrate.h"
#include "runtime/mpi/blocks/record.h"

/* The values of a step's vote, and of the vote that carries a verdict. */
enum {
    LONGEST,
    MINUS_SHORTEST,
    SURELY_LONGEST,
    MOST_WEIGHT,
    MOST_KERNEL_TIME,
    MOST_PROGRAM_TIME
};
enum {
    REASON,
    RESIDUE,
    MOVE_TIME,
    REVIEW_TIME
};

/* A rank's report to a review. Each block follows, with its links. */
typedef struct {
    uint64_t memory_limit_bytes;
    uint64_t block_count;
    double slowness; /* at the program's own weights; 0 if it has none */
} report_header;

static ft_vote weigh_step(fragtune_blocks *set)
{
    ft_vote vote = {.flags = ft_directory_needs(set)};
    ft_rank_load load = {0};
    size_t held_bytes = 0;
    for (size_t i = 0; i < set->table.blocks.count; i++) {
        ft_block *block = &set->table.blocks.items[i];
        bool is_given = block->state.weight >= 0;
        ft_block_observe(&block->state.forecast,
                         is_given ? block->state.weight : ft_seconds(block->step_ns), is_given);
        ft_block_age_links(block);
        ft_rank_load_add(&load, ft_set_expect_s(set, block, 1));
        vote.values[MOST_WEIGHT] += is_given ? block->state.weight : 0;
        vote.flags |= block->links.count > 0 ? FT_VOTE_TRAFFIC : 0U;
        held_bytes += set->memory_limit_bytes > 0 ? ft_set_measure(set, block) : 0;
    }
    const ft_block_step *step = &set->step;
    vote.flags |= held_bytes > set->memory_limit_bytes ? FT_VOTE_OVERFULL : 0U;
    vote.values[LONGEST] = load.load_s;
    vote.values[MINUS_SHORTEST] = -load.load_s;
    vote.values[SURELY_LONGEST] = ft_rank_load_sure_s(&load);
    vote.values[MOST_KERNEL_TIME] = ft_seconds(step->kernel_ns);
    vote.values[MOST_PROGRAM_TIME] =
        ft_seconds(set->call_start_ns - step->start_ns - step->exchange_ns);
    vote.sum = (int64_t)fmin(load.load_s * 1e9, (double)(INT64_MAX / 2 / set->ranks.count));
    return vote;
}

/* How much longer than the common price this rank's kernels take; 1 if that may be noise. */
static double price_factor(const fragtune_blocks *set)
{
    const double noise = 1.2;
    double factor = set->price_factor.steps >= 3 ? ft_block_expect(&set->price_factor, 0) : 1;
    return factor > noise || factor < 1 / noise
               ? fmin(fmax(factor, 1.0 / FT_MOST_SLOWNESS), FT_MOST_SLOWNESS)
               : 1;
}

static void measure_price(fragtune_blocks *set, double most_weight, double common_price_s)
{
    double weight = 0;
    double time_s = 0;
    for (size_t i = 0; i < set->table.blocks.count; i++) {
        const ft_block *block = &set->table.blocks.items[i];
        weight += fmax(block->state.weight, 0);
        time_s += block->state.weight >= 0 ? ft_seconds(block->step_ns) : 0;
    }
    /* The time of a rank with next to no weight is mostly overhead. */
    if (time_s > 0 && weight > most_weight / (2 * FT_MOST_SLOWNESS)) {
        ft_block_observe(&set->price_factor, time_s / weight / common_price_s, false);
    }
}

/* The program's weights stand for the time in its kernels, or, if it works outside those, for all
 * of its time. That includes its waits for other ranks, so it says nothing of this rank's speed. */
static void price_weights(fragtune_blocks *set, const ft_vote *tally)
{
    const double *most = tally->values;
    if (most[MOST_WEIGHT] > 0) {
        bool uses_kernels = most[MOST_KERNEL_TIME] > most[MOST_PROGRAM_TIME] / 2;
        double price_s =
            most[uses_kernels ? MOST_KERNEL_TIME : MOST_PROGRAM_TIME] / most[MOST_WEIGHT];
        double earlier_s = set->common_seconds_per_weight;
        set->common_seconds_per_weight = earlier_s > 0 ? sqrt(earlier_s * price_s) : price_s;
        if (uses_kernels) {
            measure_price(set, most[MOST_WEIGHT], price_s);
        } else if (set->price_factor.steps > 0) {
            ft_block_observe(&set->price_factor, 1, false);
        }
        set->seconds_per_weight = set->common_seconds_per_weight * price_factor(set);
    }
}

static int write_report(fragtune_blocks *set, ft_post *out)
{
    double steps_ahead = ft_trigger_steps_ahead(&set->trigger);
    report_header header = {set->memory_limit_bytes, set->table.blocks.count, 0};
    for (size_t i = 0; i < set->table.blocks.count && header.slowness == 0; i++) {
        header.slowness = set->table.blocks.items[i].state.weight >= 0 ? price_factor(set) : 0;
    }
    int status = ft_post_put(out, 0, &header, sizeof header);
    for (size_t i = 0; status == 0 && i < set->table.blocks.count; i++) {
        ft_block *block = &set->table.blocks.items[i];
        block->size_bytes = ft_set_measure(set, block);
        ft_block_report report = {.id = block->state.id,
                                  .weight_s = (float)ft_set_expect_s(set, block, steps_ahead),
                                  .bytes = (float)block->size_bytes,
                                  .rank = set->ranks.rank,
                                  .link_count = (uint32_t)block->links.count,
                                  .surprise = ft_block_take_surprise(&block->state.forecast)};
        status = ft_post_put(out, 0, &report, sizeof report);
        for (size_t j = 0; status == 0 && j < block->links.count; j++) {
            const ft_block_link *link = &block->links.items[j];
            status = ft_post_put(out, 0, &(ft_link_report){link->to, ft_block_link_bytes(link)},
                                 sizeof(ft_link_report));
        }
    }
    return status;
}

static int read_report(fragtune_blocks *set, const ft_post_parcel *parcel, ft_block_survey *survey)
{
    size_t cursor = 0;
    const report_header *header = ft_post_read(parcel, &cursor, sizeof *header);
    set->reviewer.ranks[parcel->rank].memory_bytes = (double)header->memory_limit_bytes;
    if (header->slowness > 0) {
        set->reviewer.ranks[parcel->rank].slowness = header->slowness;
    }
    for (uint64_t i = 0; i < header->block_count; i++) {
        const ft_block_report *report = ft_post_read(parcel, &cursor, sizeof *report);
        if (ft_array_push(&survey->reports, *report) != 0) {
            return -1;
        }
        for (uint32_t j = 0; j < report->link_count; j++) {
            const ft_link_report *link = ft_post_read(parcel, &cursor, sizeof *link);
            if (ft_array_push(&survey->links, *link) != 0) {
                return -1;
            }
        }
    }
    return 0;
}

/* On the coordinator. Frees the reports. */
static ft_review_verdict decide(fragtune_blocks *set, ft_post *reports, ft_post *orders)
{
    ft_reviewer *reviewer = &set->reviewer;
    ft_review_verdict verdict = {0};
    ft_block_survey survey = {0};
    int status = set->failure ? -1 : 0;
    for (size_t i = 0; status == 0 && i < reports->count; i++) {
        status = read_report(set, &reports->items[i], &survey);
    }
    ft_post_free(reports);
    if (status == 0) {
        status = ft_review(reviewer, &survey, &set->settings, &set->trigger, &verdict);
    }
    ft_block_survey_free(&survey);
    for (size_t i = 0; status == 0 && i < reviewer->orders.count; i++) {
        const ft_block_order *order = &reviewer->orders.items[i];
        status = ft_post_put(orders, order->from, order, sizeof *order);
    }
    if (status != 0) {
        ft_set_fail_memory(set, "a plan");
    }
    return verdict;
}

/* Gives every rank the verdict, its own orders, and the longest time that this took. */
static int consult(fragtune_blocks *set, int64_t start_ns, ft_review_verdict *verdict,
                   ft_post *orders, double *elapsed_s)
{
    ft_post out = {0};
    ft_post reports = {0};
    if (write_report(set, &out) != 0) {
        ft_set_fail_memory(set, "the report on its blocks");
    }
    ft_vote vote = {0};
    int status = ft_round(set, &out, &reports, 0, &vote);
    if (status == FRAGTUNE_OK && set->ranks.rank == 0) {
        *verdict = decide(set, &reports, &out);
        vote = (ft_vote){.values = {[REASON] = verdict->reason,
                                    [RESIDUE] = verdict->residue,
                                    [MOVE_TIME] = verdict->move_s},
                         .sum = verdict->move_count};
    }
    vote.values[REVIEW_TIME] = ft_seconds(ft_clock_ns() - start_ns);
    status = status == FRAGTUNE_OK ? ft_round(set, &out, orders, 0, &vote) : status;
    *verdict = (ft_review_verdict){(uint32_t)vote.values[REASON], (uint32_t)vote.sum,
                                   vote.values[RESIDUE], vote.values[MOVE_TIME]};
    *elapsed_s = vote.values[REVIEW_TIME];
    ft_post_free(&out);
    ft_post_free(&reports);
    return status;
}

static int review(fragtune_blocks *set, const ft_step_loads *loads, int64_t start_ns)
{
    ft_review_verdict verdict;
    ft_post orders = {0};
    double review_s = 0;
    double move_s = 0;
    int status = consult(set, start_ns, &verdict, &orders, &review_s);
    if (status == FRAGTUNE_OK && verdict.move_count > 0) {
        status = ft_migrate(set, &orders, verdict.move_count, ft_clock_ns(), &move_s);
    }
    ft_post_free(&orders);
    if (status != FRAGTUNE_OK) {
        /* The triggers must stay alike, so this uses only what all ranks know. */
        ft_trigger_settle(&set->trigger, &(ft_review_verdict){.reason = FT_REASON_NOTHING_MOVABLE},
                          loads->longest_s / 4);
        return status;
    }
    if (verdict.move_count > 0 && set->ranks.rank == 0) {
        ft_reviewer_learn_cost(&set->reviewer, move_s);
    }
    ft_trigger_settle(&set->trigger, &verdict, review_s + move_s);
    ft_record_review(set, loads, &verdict);
    return FRAGTUNE_OK;
}

/* For the advice at the exit. */
static void count_idleness(fragtune_blocks *set, const ft_step_loads *loads, bool is_due)
{
    ft_idleness *sum = &set->totals->idleness;
    double idle_s = loads->longest_s - loads->total_s / set->ranks.count;
    sum->idle_s += idle_s;
    sum->total_s += loads->longest_s;
    if (!is_due && set->trigger.refusal == FT_REASON_THRESHOLD &&
        loads->total_s < ft_settings_in_force(&set->settings).threshold_s) {
        sum->held_back_s += idle_s;
        sum->most_load_s = fmax(sum->most_load_s, loads->total_s);
    }
}

static int end_step(fragtune_blocks *set, const ft_vote *tally, int64_t *review_start_ns)
{
    const ft_step_loads loads = {.longest_s = tally->values[LONGEST],
                                 .shortest_s = -tally->values[MINUS_SHORTEST],
                                 .total_s = ft_seconds(tally->sum),
                                 .surely_longest_s = tally->values[SURELY_LONGEST],
                                 .has_traffic = tally->flags & FT_VOTE_TRAFFIC,
                                 .is_overfull = tally->flags & FT_VOTE_OVERFULL};
    price_weights(set, tally);
    bool is_due = ft_trigger_step(&set->trigger, &set->settings, set->ranks.count, &loads);
    count_idleness(set, &loads, is_due);
    ft_record_blocks(set);
    if (!is_due) {
        ft_record_review(set, &loads, NULL);
        return FRAGTUNE_OK;
    }
    *review_start_ns = ft_clock_ns();
    return review(set, &loads, *review_start_ns);
}

int fragtune_blocks_balance(fragtune_blocks *blocks)
{
    int status = ft_call_begin(blocks, FT_BLOCK_CALL_BALANCE, __builtin_return_address(0));
    if (status != FRAGTUNE_OK) {
        return status;
    }
    if (blocks->step.unclaimed_ns > 0) {
        ft_blocks_bequeath(&blocks->table, blocks->step.last_old_serial,
                           &(ft_block){.step_ns = blocks->step.unclaimed_ns});
    }
    ft_blocks_tidy(&blocks->table);
    ft_vote vote = weigh_step(blocks);
    status = ft_round(blocks, NULL, NULL, 0, &vote);
    status = status == FRAGTUNE_OK ? ft_directory_update(blocks, vote.flags) : status;
    bool has_ended = status == FRAGTUNE_OK;
    int64_t review_start_ns = 0;
    status = has_ended ? end_step(blocks, &vote, &review_start_ns) : status;
    for (size_t i = 0; i < blocks->table.blocks.count; i++) {
        blocks->table.blocks.items[i].step_ns = 0;
    }
    ft_call_end(blocks, status);
    int64_t end_ns = ft_clock_ns();
    if (has_ended) {
        ft_record_step(blocks, review_start_ns > 0 ? review_start_ns : end_ns, end_ns);
        blocks->totals->steps++;
    }
    blocks->step = (ft_block_step){.start_ns = end_ns,
                                   .number = (uint32_t)blocks->trigger.steps,
                                   .last_old_serial = blocks->table.last_serial};
    return status;
}

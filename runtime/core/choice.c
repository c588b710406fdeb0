#include "runtime/core/choice.h"

#include "runtime/core/data.h"

/* Bounds on one choice: the bins tried, and the inputs looked at in each. */
enum {
    MOST_BINS_TRIED = 48,
    MOST_INPUTS_SCANNED = 256
};

/* A transfer this much shorter than the fragment is not worth a search for a better one. */
static const double negligible_transfer = 0.002;

/* Fills in the prospect's sizes. With FT_NO_RANK, the receiver holds nothing. */
static void measure(const ft_context *context, const ft_pending *fragment, int receiver,
                    ft_prospect *prospect)
{
    const ft_rate *overall = fragment->group->overall;
    prospect->offspring_s =
        fragment->group->spawns && overall->units > 0 ? overall->seconds / overall->units : 0;
    double own_bytes = fragment->argument_bytes;
    prospect->return_bytes = FT_MAX(fragment->group->output_bytes, 0);
    if (fragment->is_batch) {
        own_bytes += (double)ft_pending_batch(fragment)->items.size_bytes;
        prospect->return_bytes += (double)ft_pending_batch(fragment)->result_bytes;
    }
    prospect->lacking_bytes = prospect->shared_bytes = own_bytes;
    for (size_t i = 0; i < fragment->input_count; i++) {
        const ft_datum *input = ft_pending_inputs(fragment)[i];
        if (receiver == FT_NO_RANK || !ft_data_is_held(input, receiver)) {
            double bytes = (double)input->payload.size_bytes;
            double sharers = (double)input->users / context->config.rank_count;
            prospect->lacking_bytes += bytes;
            prospect->shared_bytes += sharers > 1 ? bytes / sharers : bytes;
        }
    }
}

/* ---- For a load report ---- */

static ft_lot lot_of(const ft_context *context, const ft_bin *bin)
{
    ft_prospect sample = {0};
    measure(context, bin->last, FT_NO_RANK, &sample);
    double bytes = sample.shared_bytes + sample.return_bytes;
    double bandwidth = context->config.bandwidth_bytes_per_s;
    ft_lot lot = {.weight_s = ft_bin_weight_s(bin),
                  .transfer_s = bytes / bandwidth,
                  .count = (uint32_t)FT_MIN(bin->count, UINT32_MAX / 2)};
    if (!ft_worth_sending(lot.weight_s + sample.offspring_s, bytes, bandwidth)) {
        /* No load is long enough to hide this, so the plan refuses it and says why. */
        lot.transfer_s = 1e30;
    }
    return lot;
}

static void merge_lots(ft_lot *into, const ft_lot *lot)
{
    double count = (double)into->count + lot->count;
    into->weight_s = (into->count * into->weight_s + lot->count * lot->weight_s) / count;
    into->transfer_s = FT_MIN(into->transfer_s, lot->transfer_s);
    into->count = (uint32_t)FT_MIN(count, UINT32_MAX / 2);
}

size_t ft_choice_summarize(const ft_context *context, const ft_ready *ready, ft_lot *lots)
{
    size_t count = 0;
    for (const ft_bin *bin = ready->filled_bins; bin; bin = bin->next_filled) {
        if (!bin->movable) {
            continue;
        }
        /* An insertion sort, in which what falls off the end joins the lightest lot. */
        ft_lot lot = lot_of(context, bin);
        for (size_t i = 0; i < count; i++) {
            if (lot.weight_s > lots[i].weight_s) {
                ft_lot lighter = lots[i];
                lots[i] = lot;
                lot = lighter;
            }
        }
        if (count < FT_SUMMARY_LOTS) {
            lots[count++] = lot;
        } else {
            merge_lots(&lots[count - 1], &lot);
        }
    }
    return count;
}

/* ---- For one receiver ---- */

/* The classic plan goes by weight alone; the other takes off the time on the link. */
static double appeal_s(const ft_context *context, const ft_bin *bin, int receiver)
{
    double weight_s = ft_bin_weight_s(bin);
    if (ft_orders_are_exact(context)) {
        return weight_s;
    }
    ft_prospect sample = {0};
    measure(context, bin->last, receiver, &sample);
    return weight_s -
           (sample.shared_bytes + sample.return_bytes) / context->config.bandwidth_bytes_per_s;
}

static ft_bin *best_untried_bin(const ft_context *context, const ft_ready *ready, int receiver)
{
    ft_bin *best = NULL;
    double best_s = 0;
    for (ft_bin *bin = ready->filled_bins; bin; bin = bin->next_filled) {
        if (bin->movable && bin->tried != ready->choices) {
            double bin_s = appeal_s(context, bin, receiver);
            if (!best || bin_s > best_s) {
                best = bin;
                best_s = bin_s;
            }
        }
    }
    return best;
}

/* Whether it makes much counted data out of little. That waits for its consumers, which are likely
 * to come in the order of spawning, so producing out of turn would fill memory. */
static bool is_source(const ft_context *context, const ft_pending *fragment, int receiver)
{
    const ft_kernel_group *group = fragment->group;
    bool is_counted = fragment->output_count > 0 && ft_pending_outputs(fragment)[0].reads > 0;
    if (group->spawns || !(is_counted || group->put_bytes > 0)) {
        return false;
    }
    ft_prospect sizes = {0};
    measure(context, fragment, receiver, &sizes);
    return group->output_bytes < 0
               ? fragment->input_count == 0
               : group->output_bytes + group->put_bytes > 8 * sizes.lacking_bytes;
}

/* Searches from the end that this rank would come to last, where a recursion's largest parts are.
 * Of a map it takes the next batch, which is the most like those that have just been timed, and
 * of sources the next too. */
static ft_choice nearest_in_bin(const ft_context *context, const ft_bin *bin,
                                const ft_demand *demand)
{
    bool takes_next = bin->first->is_batch || is_source(context, bin->first, demand->receiver);
    ft_choice best = {.fragment = takes_next ? bin->first : bin->last,
                      .prospect = demand->prospect};
    measure(context, best.fragment, demand->receiver, &best.prospect);
    double enough_bytes =
        negligible_transfer * ft_bin_weight_s(bin) * context->config.bandwidth_bytes_per_s;
    size_t scanned = 0;
    for (ft_pending *fragment = best.fragment->previous_in_bin;
         fragment && fragment->input_count > 0 && scanned < MOST_INPUTS_SCANNED &&
         best.prospect.lacking_bytes > enough_bytes + best.fragment->argument_bytes;
         fragment = fragment->previous_in_bin) {
        ft_prospect prospect = demand->prospect;
        measure(context, fragment, demand->receiver, &prospect);
        if (prospect.lacking_bytes < best.prospect.lacking_bytes) {
            best.fragment = fragment;
            best.prospect = prospect;
        }
        scanned += fragment->input_count;
    }
    best.is_guess = ft_weight_is_guess(best.fragment);
    best.is_surge = ft_weight_is_surge(best.fragment);
    best.prospect.weight_s = ft_pending_weight_s(best.fragment);
    best.prospect.donor_start_s -= best.prospect.weight_s / context->config.settings.workers;
    return best;
}

ft_choice ft_choose(const ft_context *context, ft_ready *ready, const ft_demand *demand)
{
    ft_choice refused = {.refusal = FT_REASON_NOTHING_MOVABLE, .prospect = demand->prospect};
    ready->choices++;
    for (int tries = 0; tries < MOST_BINS_TRIED; tries++) {
        ft_bin *bin = best_untried_bin(context, ready, demand->receiver);
        if (!bin) {
            break;
        }
        bin->tried = ready->choices;
        ft_choice choice = nearest_in_bin(context, bin, demand);
        bool fits = choice.prospect.weight_s <= demand->heaviest_s || choice.is_guess;
        if (fits && ft_prospect_gains(&choice.prospect)) {
            return choice;
        }
        if (tries == 0) {
            refused.refusal = fits ? FT_REASON_NO_GAIN : FT_REASON_NOTHING_FITS;
            refused.prospect = choice.prospect;
            refused.is_guess = choice.is_guess;
            refused.is_surge = choice.is_surge;
        }
    }
    return refused;
}

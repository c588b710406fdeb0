#include "analyzer/browse/folds.h"

#include "common/array.h"

ft_rank_bar ft_fold_rank_bar(const ft_summary *summary, const ft_rank_rows *rows, uint32_t row)
{
    uint32_t first = ft_row_first_rank(rows, row);
    uint32_t count = ft_row_rank_count(rows, row);
    ft_rank_bar bar = {.heaviest_rank = first};
    for (uint32_t index = first; index < first + count; index++) {
        const ft_summary_rank *rank = &summary->ranks[index];
        bar.time_s[FT_ACTIVITY_USEFUL] += rank->useful_s / count;
        bar.time_s[FT_ACTIVITY_WAITING] += rank->waiting_s / count;
        bar.time_s[FT_ACTIVITY_TRANSFER] += rank->transfer_s / count;
        bar.time_s[FT_ACTIVITY_OVERHEAD] += rank->overhead_s / count;
        bar.caused_wait_s += rank->caused_wait_s;
        if (rank->useful_s > bar.heaviest_s) {
            bar.heaviest_s = rank->useful_s;
            bar.heaviest_rank = index;
        }
    }
    return bar;
}

ft_group_bar ft_fold_group_bar(const ft_summary_group *group, const ft_rank_rows *rows,
                               uint32_t row)
{
    ft_group_bar bar = {0};
    uint32_t first = ft_row_first_rank(rows, row);
    uint32_t count = ft_row_rank_count(rows, row);
    for (size_t i = 0; i < group->share_count && group->shares[i].rank < first + count; i++) {
        const ft_summary_share *share = &group->shares[i];
        if (share->rank < first) {
            continue;
        }
        bar.mean_s += share->total_s / count;
        if (!bar.heaviest || share->total_s > bar.heaviest->total_s) {
            bar.heaviest = share;
        }
    }
    return bar;
}

static uint64_t amount_of(const ft_summary_traffic *pair, ft_traffic_measure measure)
{
    return measure == FT_TRAFFIC_BYTES ? pair->bytes : pair->messages;
}

static void add_pair(ft_traffic_cell *cell, const ft_summary_traffic *pair)
{
    cell->amounts[FT_TRAFFIC_BYTES] += (double)pair->bytes;
    cell->amounts[FT_TRAFFIC_MESSAGES] += (double)pair->messages;
}

int ft_fold_traffic(const ft_summary *summary, ft_rank_rows senders, ft_rank_rows receivers,
                    ft_traffic_matrix *matrix, ft_error *error)
{
    size_t cell_count = (size_t)senders.count * receivers.count;
    *matrix = (ft_traffic_matrix){.senders = senders, .receivers = receivers};
    matrix->cells = calloc(cell_count + senders.count + receivers.count + 1, sizeof *matrix->cells);
    if (!matrix->cells) {
        return ft_fail_memory(error);
    }
    matrix->sent = matrix->cells + cell_count;
    matrix->received = matrix->sent + senders.count;

    for (size_t i = 0; i < summary->traffic_count; i++) {
        const ft_summary_traffic *pair = &summary->traffic[i];
        bool sender_shown = ft_rank_rows_hold(&senders, pair->from);
        bool receiver_shown = ft_rank_rows_hold(&receivers, pair->to);
        size_t row = ft_row_of_rank(&senders, pair->from);
        size_t column = ft_row_of_rank(&receivers, pair->to);
        add_pair(&matrix->total, pair);
        if (sender_shown) {
            add_pair(&matrix->sent[row], pair);
        }
        if (receiver_shown) {
            add_pair(&matrix->received[column], pair);
        }
        if (sender_shown && receiver_shown) {
            add_pair(&matrix->cells[row * receivers.count + column], pair);
        }
    }
    for (size_t i = 0; i < cell_count; i++) {
        for (int measure = 0; measure < FT_TRAFFIC_MEASURES; measure++) {
            matrix->largest.amounts[measure] =
                FT_MAX(matrix->largest.amounts[measure], matrix->cells[i].amounts[measure]);
        }
    }
    return 0;
}

void ft_traffic_matrix_free(ft_traffic_matrix *matrix)
{
    free(matrix->cells);
    *matrix = (ft_traffic_matrix){0};
}

const char *ft_why_no_traffic(const ft_summary *summary)
{
    if (summary->rank_count == 1) {
        return "This run has one rank, so nothing was sent between ranks.";
    }
    return summary->has_graph ? "No fragment and no data went from one rank to another."
                              : "No rank sent a message to another. Collectives name no pair of "
                                "ranks, so their bytes count only among each rank's MPI calls.";
}

size_t ft_busiest_pairs(const ft_summary *summary, ft_traffic_measure measure,
                        const ft_summary_traffic **pairs, size_t capacity)
{
    size_t count = 0;
    for (size_t i = 0; i < summary->traffic_count; i++) {
        const ft_summary_traffic *pair = &summary->traffic[i];
        size_t place = count;
        for (; place > 0 && amount_of(pairs[place - 1], measure) < amount_of(pair, measure);
             place--) {
            if (place < capacity) {
                pairs[place] = pairs[place - 1];
            }
        }
        if (place < capacity) {
            pairs[place] = pair;
            count = FT_MIN(count + 1, capacity);
        }
    }
    return count;
}

uint32_t ft_busiest_receiver(const ft_summary *summary, uint32_t sender)
{
    const ft_summary_traffic *busiest = NULL;
    for (size_t i = 0; i < summary->traffic_count; i++) {
        const ft_summary_traffic *pair = &summary->traffic[i];
        if (pair->from == sender && (!busiest || pair->bytes > busiest->bytes)) {
            busiest = pair;
        }
    }
    return busiest ? busiest->to : sender;
}

/* A summary's per-rank figures, folded onto as many rows as a picture has. */
#ifndef FRAGTUNE_ANALYZER_BROWSE_FOLDS_H
#define FRAGTUNE_ANALYZER_BROWSE_FOLDS_H

#include "analyzer/browse/grid.h"
#include "analyzer/metrics/summary.h"

typedef struct ft_rank_bar {
    double time_s[FT_ACTIVITIES]; /* the mean over the row's ranks */
    double caused_wait_s;         /* their sum */
    uint32_t heaviest_rank;       /* the one with the most useful time */
    double heaviest_s;
} ft_rank_bar;

ft_rank_bar ft_fold_rank_bar(const ft_summary *summary, const ft_rank_rows *rows, uint32_t row);

/* The rank of a row on which a group took the most time. */
typedef struct ft_group_bar {
    const ft_summary_share *heaviest; /* NULL if none of them ran it */
    double mean_s;                    /* over all the row's ranks */
} ft_group_bar;

ft_group_bar ft_fold_group_bar(const ft_summary_group *group, const ft_rank_rows *rows,
                               uint32_t row);

typedef enum ft_traffic_measure {
    FT_TRAFFIC_BYTES,
    FT_TRAFFIC_MESSAGES,
    FT_TRAFFIC_MEASURES
} ft_traffic_measure;

typedef struct ft_traffic_cell {
    double amounts[FT_TRAFFIC_MEASURES];
} ft_traffic_cell;

typedef struct ft_traffic_matrix {
    ft_rank_rows senders;
    ft_rank_rows receivers;
    ft_traffic_cell *cells;    /* senders.count x receivers.count */
    ft_traffic_cell *sent;     /* by each row of senders, to all ranks */
    ft_traffic_cell *received; /* by each row of receivers, from all ranks */
    ft_traffic_cell largest;   /* of the cells, by each measure */
    ft_traffic_cell total;     /* of the whole run */
} ft_traffic_matrix;

/* On failure there is nothing to free. */
int ft_fold_traffic(const ft_summary *summary, ft_rank_rows senders, ft_rank_rows receivers,
                    ft_traffic_matrix *matrix, ft_error *error);
void ft_traffic_matrix_free(ft_traffic_matrix *matrix);

static inline const ft_traffic_cell *ft_traffic_between(const ft_traffic_matrix *matrix,
                                                        uint32_t sender_row, uint32_t receiver_row)
{
    return &matrix->cells[(size_t)sender_row * matrix->receivers.count + receiver_row];
}

/* A sentence for a run whose matrix is empty. */
const char *ft_why_no_traffic(const ft_summary *summary);

/* Fills `pairs` with the pairs that exchanged the most, in that order. Returns how many. */
size_t ft_busiest_pairs(const ft_summary *summary, ft_traffic_measure measure,
                        const ft_summary_traffic **pairs, size_t capacity);

/* The rank that a sender sent the most bytes to; itself if it sent nothing. */
uint32_t ft_busiest_receiver(const ft_summary *summary, uint32_t sender);

#endif

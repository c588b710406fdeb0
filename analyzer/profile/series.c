/* Adds up each rank's load in each step or phase, keeping one number a step however many ranks
 * there are. */
#include "analyzer/profile/tally.h"

typedef struct {
    ft_load load;
    bool is_used;
    double heaviest_ns;
    uint32_t rank; /* the one being added up */
    double rank_ns;
} fold;

struct ft_series_sums {
    uint32_t first;
    uint32_t count;
    uint32_t per_fold;
    double *max_ns; /* per step */
    fold *folds;
    uint32_t rank; /* the load being added up is this rank's in this step */
    uint32_t index;
    uint64_t load_ns;
    ft_id_map earlier_ns; /* by step: a rank's later threads come back to each */
};

void ft_series_expect(ft_tally *tally, ft_series *series, uint32_t first, uint32_t end)
{
    if (end <= first) {
        return;
    }
    struct ft_series_sums *sums = series->sums = calloc(1, sizeof *sums);
    if (sums) {
        *sums = (struct ft_series_sums){.first = first, .count = end - first, .rank = FT_NONE};
        sums->per_fold = (sums->count - 1) / FT_TALLY_MAX_LOADS + 1;
        sums->max_ns = calloc(sums->count, sizeof *sums->max_ns);
        sums->folds = calloc((sums->count - 1) / sums->per_fold + 1, sizeof *sums->folds);
    }
    if (!sums || !sums->max_ns || !sums->folds) {
        tally->failed = true;
        ft_series_free(series);
    }
}

static void commit(const ft_tally *tally, struct ft_series_sums *sums, uint32_t index,
                   uint64_t load_ns)
{
    double per_worker_ns = (double)load_ns / tally->ranks[sums->rank].width;
    fold *row = &sums->folds[index / sums->per_fold];
    sums->max_ns[index] = FT_MAX(sums->max_ns[index], per_worker_ns);
    row->load.work_ns += load_ns;
    row->load.mean_ns += per_worker_ns / tally->traced_ranks;
    row->rank_ns = (row->rank == sums->rank ? row->rank_ns : 0) + per_worker_ns;
    row->rank = sums->rank;
    if (row->rank_ns > row->heaviest_ns) {
        row->heaviest_ns = row->rank_ns;
        row->load.heaviest_rank = sums->rank;
    }
}

static void leave_step(ft_tally *tally, struct ft_series_sums *sums)
{
    if (sums->load_ns > 0 && tally->ranks[sums->rank].threads > 1) {
        const uint64_t *earlier_ns = ft_id_map_find(&sums->earlier_ns, sums->index);
        uint64_t load_ns = sums->load_ns + (earlier_ns ? *earlier_ns : 0);
        tally->failed |= ft_id_map_put(&sums->earlier_ns, sums->index, load_ns) != 0;
    } else if (sums->load_ns > 0) {
        commit(tally, sums, sums->index, sums->load_ns);
    }
    sums->load_ns = 0;
}

static void leave_rank(ft_tally *tally, struct ft_series_sums *sums)
{
    leave_step(tally, sums);
    ft_id_entry step;
    for (size_t cursor = 0; ft_id_map_next(&sums->earlier_ns, &cursor, &step);) {
        commit(tally, sums, (uint32_t)step.key, step.value);
    }
    ft_id_map_free(&sums->earlier_ns);
}

void ft_series_add(ft_tally *tally, ft_series *series, uint32_t rank, uint32_t index,
                   int64_t load_ns, int64_t start_ns, int64_t end_ns)
{
    struct ft_series_sums *sums = series->sums;
    if (!sums || index < sums->first || index - sums->first >= sums->count) {
        return;
    }
    index -= sums->first;
    if (rank != sums->rank) {
        leave_rank(tally, sums);
    } else if (index != sums->index) {
        leave_step(tally, sums);
    }
    sums->rank = rank;
    sums->index = index;
    sums->load_ns += (uint64_t)load_ns;
    fold *row = &sums->folds[index / sums->per_fold];
    ft_load *load = &row->load;
    if (!row->is_used) {
        *load = (ft_load){.first = index, .count = 1, .start_ns = start_ns};
        row->is_used = true;
    }
    uint32_t end = FT_MAX(load->first + load->count, index + 1);
    load->first = FT_MIN(load->first, index);
    load->count = end - load->first;
    load->start_ns = FT_MIN(load->start_ns, start_ns);
    load->end_ns = FT_MAX(load->end_ns, end_ns);
}

static void free_sums(ft_series *series)
{
    if (series->sums) {
        free(series->sums->max_ns);
        free(series->sums->folds);
        ft_id_map_free(&series->sums->earlier_ns);
        free(series->sums);
        series->sums = NULL;
    }
}

void ft_series_finish(ft_tally *tally, ft_series *series)
{
    struct ft_series_sums *sums = series->sums;
    if (!sums) {
        return;
    }
    leave_rank(tally, sums);
    for (size_t index = 0; series == &tally->steps && index < tally->gap_steps.count; index++) {
        const ft_gap_step *gap = &tally->gap_steps.items[index];
        if (gap->step - sums->first < sums->count) {
            sums->max_ns[gap->step - sums->first] +=
                gap->hidden_ns * ft_share_in_window(tally, gap);
        }
    }
    for (uint32_t row = 0; row <= (sums->count - 1) / sums->per_fold; row++) {
        ft_load load = sums->folds[row].load;
        for (uint32_t index = load.first; index < load.first + load.count; index++) {
            load.max_ns += sums->max_ns[index];
        }
        load.first += sums->first;
        if (sums->folds[row].is_used) {
            tally->failed |= ft_array_push(&series->loads, load) != 0;
        }
    }
    free_sums(series);
}

void ft_series_free(ft_series *series)
{
    free_sums(series);
    ft_array_free(&series->loads);
}

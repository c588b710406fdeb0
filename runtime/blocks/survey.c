#include "runtime/blocks/survey.h"

enum {
    NOWHERE = -1
};

typedef struct {
    int64_t id;
    size_t report;
} sort_key;

static int compare_keys(const void *left, const void *right)
{
    return FT_COMPARE(((const sort_key *)left)->id, ((const sort_key *)right)->id);
}

/* Fills the ids and blocks, and gives each report its index among them. */
static int order_blocks(ft_block_survey *survey, uint32_t *indices)
{
    size_t count = survey->reports.count;
    sort_key *keys = malloc((count + 1) * sizeof *keys);
    if (!keys) {
        return -1;
    }
    for (size_t i = 0; i < count; i++) {
        keys[i] = (sort_key){survey->reports.items[i].id, i};
    }
    ft_sort(keys, count, sizeof *keys, compare_keys);
    for (size_t i = 0; i < count; i++) {
        const ft_block_report *report = &survey->reports.items[keys[i].report];
        survey->ids[i] = report->id;
        survey->blocks[i] = (ft_problem_block){report->weight_s, report->bytes, report->rank};
        indices[keys[i].report] = (uint32_t)i;
    }
    free(keys);
    return 0;
}

/* Ids without gaps are as far apart as their indices, which saves the search. */
static int32_t find_block(const ft_block_survey *survey, uint32_t near, int64_t id)
{
    size_t low = 0;
    size_t high = survey->reports.count;
    uint64_t guess = near + ((uint64_t)id - (uint64_t)survey->ids[near]);
    while (low < high) {
        size_t middle = guess >= low && guess < high ? guess : low + (high - low) / 2;
        if (survey->ids[middle] == id) {
            return (int32_t)middle;
        }
        if (survey->ids[middle] < id) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return NOWHERE;
}

/* Finds each link's far end, and leaves in `first_edge` where each block's edges end. */
static void count_edges(ft_block_survey *survey, const uint32_t *indices, int32_t *ends)
{
    size_t link = 0;
    for (size_t i = 0; i < survey->reports.count; i++) {
        for (size_t end = link + survey->reports.items[i].link_count; link < end; link++) {
            int32_t to = find_block(survey, indices[i], survey->links.items[link].to);
            ends[link] = to == (int32_t)indices[i] ? NOWHERE : to;
            if (ends[link] != NOWHERE) {
                survey->first_edge[indices[i]]++;
                survey->first_edge[to]++;
            }
        }
    }
    for (size_t i = 1; i <= survey->reports.count; i++) {
        survey->first_edge[i] += survey->first_edge[i - 1];
    }
}

static void fill_edges(ft_block_survey *survey, const uint32_t *indices, const int32_t *ends)
{
    size_t link = 0;
    for (size_t i = 0; i < survey->reports.count; i++) {
        for (size_t end = link + survey->reports.items[i].link_count; link < end; link++) {
            if (ends[link] != NOWHERE) {
                float bytes = (float)survey->links.items[link].bytes;
                survey->edges[--survey->first_edge[indices[i]]] =
                    (ft_problem_edge){(uint32_t)ends[link], bytes};
                survey->edges[--survey->first_edge[ends[link]]] =
                    (ft_problem_edge){indices[i], bytes};
            }
        }
    }
}

/* Two blocks that send to each other have two edges so far. `slots` is scratch space per block. */
static void join_edges(ft_block_survey *survey, uint32_t *slots)
{
    size_t kept = 0;
    for (size_t block = 0; block < survey->reports.count; block++) {
        size_t first = kept;
        for (size_t i = survey->first_edge[block]; i < survey->first_edge[block + 1]; i++) {
            ft_problem_edge edge = survey->edges[i];
            size_t slot = first + slots[edge.block];
            if (slot < kept && survey->edges[slot].block == edge.block) {
                survey->edges[slot].bytes += edge.bytes;
            } else {
                slots[edge.block] = (uint32_t)(kept - first);
                survey->edges[kept++] = edge;
            }
        }
        survey->first_edge[block] = first;
    }
    survey->first_edge[survey->reports.count] = kept;
}

int ft_block_survey_link(ft_block_survey *survey)
{
    size_t count = survey->reports.count + 1;
    uint32_t *indices = calloc(count, sizeof *indices);
    int32_t *ends = calloc(survey->links.count + 1, sizeof *ends);
    survey->ids = calloc(count, sizeof *survey->ids);
    survey->blocks = calloc(count, sizeof *survey->blocks);
    survey->first_edge = calloc(count, sizeof *survey->first_edge);
    survey->edges = calloc(2 * survey->links.count + 1, sizeof *survey->edges);
    int status = count <= INT32_MAX && indices && ends && survey->ids && survey->blocks &&
                         survey->first_edge && survey->edges
                     ? order_blocks(survey, indices)
                     : -1;
    if (status == 0) {
        count_edges(survey, indices, ends);
        fill_edges(survey, indices, ends);
        join_edges(survey, indices);
    }
    free(indices);
    free(ends);
    return status;
}

void ft_block_survey_free(ft_block_survey *survey)
{
    ft_array_free(&survey->reports);
    ft_array_free(&survey->links);
    free(survey->ids);
    free(survey->blocks);
    free(survey->first_edge);
    free(survey->edges);
    *survey = (ft_block_survey){0};
}

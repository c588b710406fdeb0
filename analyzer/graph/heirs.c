#include "analyzer/graph/heirs.h"

/* One rank's blocks that went in a step, and how many came in their place. */
typedef struct {
    FT_ARRAY(uint32_t) gone;
    size_t added;
    size_t placed;
} turnover;

typedef struct {
    ft_graph *graph;
    const ft_lineage *lineage;
    uint32_t *seen; /* the latest phase of each block so far, plus 1 */
    turnover *ranks;
} finder;

static uint32_t index_of(const ft_graph_fragment *block)
{
    return (uint32_t)block->recurrence - 1;
}

/* After unseen moves a block's rank says nothing, so all ranks count as one. */
static turnover *turnover_of(const finder *self, uint32_t phase, uint32_t rank)
{
    return &self->ranks[self->lineage->hides_moves[phase] ? 0 : rank];
}

/* A block whose parent is not known is paired with one that went from its rank, in the order of
 * their ids. */
static int find_heirs_in(const finder *self, uint32_t phase)
{
    const ft_graph *graph = self->graph;
    const ft_graph_phase *step = &graph->phases[phase];
    ft_graph_fragment *first = graph->fragments + step->first;
    ft_graph_fragment *end = first + step->count;
    for (ft_graph_fragment *block = first; block < end; block++) {
        const uint32_t parent = self->lineage->parents[index_of(block)];
        block->hinted = self->seen[index_of(block)] == 0 && !step->begins_set;
        block->hint = parent != FT_NONE && self->seen[parent] == phase ? parent : FT_NONE;
        turnover_of(self, phase, block->run_rank)->added += block->hinted && block->hint == FT_NONE;
    }
    for (const ft_graph_fragment *block = first; block < end; block++) {
        self->seen[index_of(block)] = phase + 1;
    }
    int status = 0;
    for (const ft_graph_fragment *block = step->begins_set ? first : first - step[-1].count;
         block < first; block++) {
        const uint32_t index = index_of(block);
        if (self->seen[index] == phase) {
            turnover *own = turnover_of(self, phase, self->lineage->last_ranks[index]);
            status |= ft_array_push(&own->gone, index);
        }
    }
    for (ft_graph_fragment *block = first; block < end; block++) {
        turnover *own = turnover_of(self, phase, block->run_rank);
        if (block->hinted && block->hint == FT_NONE && own->gone.count > 0) {
            block->hint = own->gone.items[own->placed++ * own->gone.count / own->added];
        }
        block->hinted &= block->hint != FT_NONE;
    }
    for (turnover *own = self->ranks; own < self->ranks + graph->ranks; own++) {
        ft_array_free(&own->gone);
        *own = (turnover){0};
    }
    return status;
}

int ft_graph_find_heirs(ft_graph *graph, const ft_lineage *lineage, ft_error *error)
{
    const finder self = {graph, lineage, calloc(graph->block_count + 1UL, sizeof(uint32_t)),
                         calloc(graph->ranks, sizeof(turnover))};
    int status = self.seen && self.ranks ? 0 : -1;
    for (uint32_t phase = 0; status == 0 && phase < graph->phase_count; phase++) {
        status = find_heirs_in(&self, phase);
    }
    free(self.seen);
    free(self.ranks);
    return status == 0 ? 0 : ft_fail_memory(error);
}

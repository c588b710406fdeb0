#include "analyzer/graph/heirs.h"

#include <math.h>

/* One rank's blocks that went in a step, and how many came in their place. */
typedef struct {
    FT_ARRAY(uint32_t) gone;
    size_t added;
    size_t placed;
    double left_s;     /* by all that went */
    bool has_children; /* new blocks with known parents, which shared that time too */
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

/* The runtime spreads the time of removed blocks evenly over a rank's new ones, which would even
 * out the load on any other placement too. This gives the next new block its part of those that
 * went. Each of those counts `added` units, and each new block takes gone.count of them. */
static void restore_time(const finder *self, const turnover *own, ft_graph_fragment *block)
{
    /* A new block that has run in the step itself got no share. */
    if (fabs(block->duration_s * (double)own->added - own->left_s) >= 0.01 * own->left_s) {
        return;
    }
    double time_s = 0;
    const size_t end = (own->placed + 1) * own->gone.count;
    for (size_t unit = end - own->gone.count; unit < end;) {
        const size_t next = FT_MIN((unit / own->added + 1) * own->added, end);
        time_s += self->lineage->left_s[own->gone.items[unit / own->added]] *
                  (double)(next - unit) / (double)own->added;
        unit = next;
    }
    block->duration_s = time_s;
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
        turnover *own = turnover_of(self, phase, block->run_rank);
        own->added += block->hinted && block->hint == FT_NONE;
        own->has_children |= block->hinted && block->hint != FT_NONE;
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
            own->left_s += self->lineage->left_s[index];
            status |= ft_array_push(&own->gone, index);
        }
    }
    for (ft_graph_fragment *block = first; block < end; block++) {
        turnover *own = turnover_of(self, phase, block->run_rank);
        if (block->hinted && block->hint == FT_NONE && own->gone.count > 0) {
            if (!self->lineage->hides_moves[phase] && !own->has_children) {
                restore_time(self, own, block);
            }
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

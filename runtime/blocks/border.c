#include "runtime/blocks/border.h"

#include <math.h>

/* 0 or 1, or -1 for a place on neither side. */
static inline int side_of_place(const ft_border *border, int32_t place)
{
    return (uint32_t)(place - border->low) < (uint32_t)(border->high - border->low)
               ? place >= border->middle
               : -1;
}

static inline const ft_problem_edge *edges_of(const ft_border *border, uint32_t block)
{
    return border->problem->edges + border->problem->first_edge[block];
}

static inline const ft_problem_edge *edges_end(const ft_border *border, uint32_t block)
{
    return edges_of(border, block + 1);
}

static void set_place(ft_border *border, uint32_t block, int32_t place)
{
    double work_s = border->problem->blocks[block].work_s;
    border->work_s[ft_border_side(border, block)] -= work_s;
    border->places[block] = place;
    border->work_s[ft_border_side(border, block)] += work_s;
}

/* It goes home if it can, or else joins a neighbour; the borders within that side come later. */
void ft_border_cross(ft_border *border, uint32_t block)
{
    int to = !ft_border_side(border, block);
    int32_t place = border->homes[block];
    for (const ft_problem_edge *edge = edges_of(border, block);
         side_of_place(border, place) != to && edge < edges_end(border, block); edge++) {
        place = border->places[edge->block];
    }
    set_place(border, block, side_of_place(border, place) == to ? place : border->middle - !to);
    border->has_front = false;
}

static int heavier_side(const ft_border *border)
{
    return border->work_s[1] * border->speed[0] > border->work_s[0] * border->speed[1];
}

double ft_border_excess_s(const ft_border *border)
{
    int side = heavier_side(border);
    return FT_MAX(border->work_s[side] / border->speed[side] - border->limit_s, 0);
}

static double move_cost_s(const ft_border *border, uint32_t block)
{
    /* Even an empty block is not moved for nothing. */
    const double least_share = 1e-5;
    return border->problem->blocks[block].bytes * border->problem->move_s_per_byte +
           least_share * border->limit_s;
}

double ft_border_cost_s(const ft_border *border)
{
    double cost_s = ft_border_excess_s(border);
    for (uint32_t i = 0; i < border->member_count; i++) {
        uint32_t block = border->members[i];
        int other = !ft_border_side(border, block);
        if (side_of_place(border, border->homes[block]) == other) {
            cost_s += move_cost_s(border, block);
        }
        for (const ft_problem_edge *edge = edges_of(border, block);
             other == 1 && edge < edges_end(border, block); edge++) {
            if (side_of_place(border, border->places[edge->block]) == other) {
                cost_s += edge->bytes * border->traffic_s_per_byte;
            }
        }
    }
    return cost_s;
}

static void join_front(ft_border *border, uint32_t block, uint32_t mark)
{
    if (border->marks[block] != mark) {
        border->marks[block] = mark;
        border->out_of_memory |= ft_array_push(&border->front, block) != 0;
    }
}

/* Edges are listed at both ends, so those of one side are enough. */
static void find_front(ft_border *border)
{
    if (border->has_front) {
        return;
    }
    const int32_t *places = border->places;
    int32_t middle = border->middle;
    uint32_t width = (uint32_t)(border->high - middle);
    uint32_t mark = ++border->last_mark;
    border->front.count = 0;
    for (uint32_t i = 0; i < border->member_count; i++) {
        uint32_t block = border->members[i];
        if (places[block] >= middle) {
            continue;
        }
        const ft_problem_edge *end = edges_end(border, block);
        for (const ft_problem_edge *edge = edges_of(border, block); edge < end; edge++) {
            if ((uint32_t)(places[edge->block] - middle) < width) {
                join_front(border, block, mark);
                join_front(border, edge->block, mark);
            }
        }
    }
    border->has_front = true;
}

double ft_border_roughness(ft_border *border)
{
    find_front(border);
    return (double)border->front.count / border->member_count;
}

/* ---- Whole layers ---- */

/* Where the sides do not touch, starts from the heavy side's block at the end of the ids that faces
 * the other. `*passed` counts the members that it has looked at. */
static bool seed_front(ft_border *border, int heavy, uint32_t mark, uint32_t *passed)
{
    while (*passed < border->member_count) {
        uint32_t index = (*passed)++;
        uint32_t block = border->members[heavy == 1 ? index : border->member_count - 1 - index];
        if (ft_border_side(border, block) == heavy && border->marks[block] != mark) {
            join_front(border, block, mark);
            return !border->out_of_memory;
        }
    }
    return false;
}

static double layer_work_s(const ft_border *border, size_t first, int side)
{
    double work_s = 0;
    for (size_t i = first; i < border->front.count; i++) {
        uint32_t block = border->front.items[i];
        work_s += ft_border_side(border, block) == side ? border->problem->blocks[block].work_s : 0;
    }
    return work_s;
}

static void cross_and_widen(ft_border *border, uint32_t block, int heavy, uint32_t mark)
{
    ft_border_cross(border, block);
    for (const ft_problem_edge *edge = edges_of(border, block); edge < edges_end(border, block);
         edge++) {
        if (side_of_place(border, border->places[edge->block]) == heavy) {
            join_front(border, edge->block, mark);
        }
    }
}

void ft_border_shift(ft_border *border)
{
    find_front(border);
    int heavy = heavier_side(border);
    double share_s = (border->work_s[0] + border->work_s[1]) * border->speed[heavy] /
                     (border->speed[0] + border->speed[1]);
    uint32_t mark = border->last_mark;
    uint32_t passed = 0;
    size_t first = 0;
    size_t previous = 0;
    while (ft_border_excess_s(border) > 0 &&
           (first < border->front.count || seed_front(border, heavy, mark, &passed)) &&
           layer_work_s(border, first, heavy) <= border->work_s[heavy] - share_s) {
        previous = first;
        for (size_t end = border->front.count; first < end; first++) {
            if (ft_border_side(border, border->front.items[first]) == heavy) {
                cross_and_widen(border, border->front.items[first], heavy, mark);
            }
        }
    }
    /* The last layer that crossed and the first that did not now face each other. */
    for (size_t i = previous; i < border->front.count; i++) {
        border->front.items[i - previous] = border->front.items[i];
    }
    border->front.count -= previous;
    border->has_front = true;
}

/* ---- Single blocks. In a pass, a block's mark is `queued` once it has a gain, and one more once
 * it has moved. ---- */

static double gain_of_crossing_s(const ft_border *border, uint32_t block)
{
    int side = ft_border_side(border, block);
    double bytes = 0;
    for (const ft_problem_edge *edge = edges_of(border, block); edge < edges_end(border, block);
         edge++) {
        int other = side_of_place(border, border->places[edge->block]);
        bytes += other < 0 ? 0 : other == side ? -edge->bytes : edge->bytes;
    }
    int home = side_of_place(border, border->homes[block]);
    double move_s = home < 0 ? 0 : move_cost_s(border, block);
    return bytes * border->traffic_s_per_byte + (home == side ? -move_s : move_s);
}

static void enqueue(ft_border *border, uint32_t block, double gain_s, uint32_t queued)
{
    border->marks[block] = queued;
    border->gains_s[block] = gain_s;
    border->out_of_memory |=
        ft_heap_push(&border->queues[ft_border_side(border, block)], -gain_s, block) != 0;
}

/* The best gain on a side, past the entries that later ones have replaced. */
static double best_gain_s(ft_border *border, int side, uint32_t queued)
{
    ft_heap *queue = &border->queues[side];
    ft_heap_entry stale;
    while (queue->count > 0) {
        uint64_t block = queue->items[0].value;
        if (border->marks[block] == queued && border->gains_s[block] == -queue->items[0].key) {
            return border->gains_s[block];
        }
        ft_heap_pop(queue, &stale);
    }
    return -INFINITY;
}

static bool take_best(ft_border *border, uint32_t queued, uint32_t *block)
{
    int side = ft_border_excess_s(border) > 0
                   ? heavier_side(border)
                   : best_gain_s(border, 1, queued) > best_gain_s(border, 0, queued);
    ft_heap_entry best;
    if (best_gain_s(border, side, queued) == -INFINITY ||
        !ft_heap_pop(&border->queues[side], &best)) {
        return false;
    }
    *block = (uint32_t)best.value;
    return true;
}

static void cross_and_update(ft_border *border, uint32_t block, uint32_t queued)
{
    int from = ft_border_side(border, block);
    ft_border_cross(border, block);
    border->marks[block] = queued + 1;
    for (const ft_problem_edge *edge = edges_of(border, block); edge < edges_end(border, block);
         edge++) {
        int side = side_of_place(border, border->places[edge->block]);
        if (side < 0 || border->marks[edge->block] == queued + 1) {
            continue;
        }
        double change_s = (side == from ? 2 : -2) * edge->bytes * border->traffic_s_per_byte;
        enqueue(border, edge->block,
                border->marks[edge->block] == queued ? border->gains_s[edge->block] + change_s
                                                     : gain_of_crossing_s(border, edge->block),
                queued);
    }
}

bool ft_border_refine(ft_border *border, size_t patience)
{
    find_front(border);
    uint32_t queued = border->last_mark + 1;
    border->last_mark += 2;
    border->queues[0].count = border->queues[1].count = border->moves.count = 0;
    for (size_t i = 0; i < border->front.count; i++) {
        uint32_t block = border->front.items[i];
        enqueue(border, block, gain_of_crossing_s(border, block), queued);
    }
    double rounding_s = border->limit_s * 1e-9;
    double gained_s = 0;
    double best_s = ft_border_excess_s(border);
    double least_excess_s = best_s;
    size_t kept = 0;
    size_t hopeful = 0;
    uint32_t block = 0;
    while (border->moves.count < hopeful + patience && take_best(border, queued, &block)) {
        if (ft_array_push(&border->moves, (ft_border_move){block, border->places[block]}) != 0) {
            border->out_of_memory = true;
            break;
        }
        gained_s += border->gains_s[block];
        cross_and_update(border, block, queued);
        double excess_s = ft_border_excess_s(border);
        if (excess_s - gained_s < best_s - rounding_s) {
            best_s = excess_s - gained_s;
            kept = hopeful = border->moves.count;
        } else if (excess_s > 0 && excess_s <= least_excess_s) {
            /* Still on the way to the load, perhaps through empty blocks. */
            hopeful = border->moves.count;
        }
        least_excess_s = FT_MIN(least_excess_s, excess_s);
    }
    while (border->moves.count > kept) {
        const ft_border_move *move = &border->moves.items[--border->moves.count];
        set_place(border, move->block, move->from);
    }
    return kept > 0;
}

void ft_border_free(ft_border *border)
{
    free(border->marks);
    free(border->gains_s);
    ft_array_free(&border->front);
    ft_array_free(&border->moves);
    ft_heap_free(&border->queues[0]);
    ft_heap_free(&border->queues[1]);
}

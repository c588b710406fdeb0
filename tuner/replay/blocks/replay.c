#include "tuner/replay/blocks/replay.h"

#include <math.h>
#include <string.h>

#include "common/hash.h"
#include "common/random.h"
#include "runtime/blocks/review.h"
#include "tuner/replay/blocks/placement.h"

enum {
    ROUNDS_PER_REVIEW = 2,
    ROUNDS_PER_MOVE = 4,
    PLAN_STEPS_PER_BLOCK = 100 /* so that a plan is priced like the fragments' */
};

typedef struct {
    ft_block_forecast forecast;
    uint32_t recorded_rank;
    uint32_t seen_phase; /* the latest in which it existed, plus 1 */
} block_state;

typedef struct {
    const ft_graph *graph;
    const ft_model *model;
    const ft_replay_options *options;
    uint32_t ranks;
    uint32_t *owners;
    block_state *blocks;
    double *loads_s;
    ft_rank_load *expected;
    ft_link_range links;
    ft_trigger trigger;
    ft_reviewer reviewer;
    ft_replay_result result;
    double gaps_s;
} simulation;

static double round_s(uint32_t ranks, double latency_s)
{
    return ceil(log2(ranks)) * latency_s;
}

static double own_round_s(const simulation *self)
{
    return round_s(self->ranks, self->model->values[FT_FIGURE_LATENCY] +
                                    self->model->values[FT_FIGURE_MESSAGE_COST]);
}

/* How many transfers proceed at once. */
static double lanes_of(const simulation *self, uint32_t ranks)
{
    return ft_model_links(self->model) == FT_LINKS_SHARED ? 1 : ranks;
}

static bool joins_live_blocks(const simulation *self, const ft_graph_link *link, uint32_t phase)
{
    return self->blocks[link->from].seen_phase > phase && self->blocks[link->to].seen_phase > phase;
}

/* Adds the time that the step takes beside its loads. */
static void charge_communication(simulation *self, uint32_t phase)
{
    const ft_graph *graph = self->graph;
    double bytes = 0;
    double recorded_bytes = 0;
    for (size_t i = self->links.first; i < self->links.end; i++) {
        const ft_graph_link *link = &graph->links.items[i];
        if (joins_live_blocks(self, link, phase)) {
            bytes += self->owners[link->from] != self->owners[link->to] ? link->bytes : 0;
            recorded_bytes +=
                self->blocks[link->from].recorded_rank != self->blocks[link->to].recorded_rank
                    ? link->bytes
                    : 0;
        }
    }
    double rounds = 1 + 3.0 * graph->phases[phase].exchanges;
    double recorded_s =
        rounds *
        round_s(graph->ranks, graph->latency_s + self->model->values[FT_FIGURE_MESSAGE_COST]);
    if (graph->bandwidth_bytes_per_s > 0) {
        recorded_s += recorded_bytes / graph->bandwidth_bytes_per_s / lanes_of(self, graph->ranks);
    }
    ft_time_split *split = &self->result.split;
    split->program_s += fmax(ft_graph_stay_of(graph, phase, 0)->program_s - recorded_s, 0);
    split->overhead_s += rounds * own_round_s(self);
    split->transfer_s +=
        bytes / self->model->values[FT_FIGURE_BANDWIDTH] / lanes_of(self, self->ranks);
    self->result.sent_bytes += (uint64_t)bytes;
}

static ft_step_loads run_blocks(simulation *self, uint32_t phase)
{
    const ft_graph_phase *step = &self->graph->phases[phase];
    memset(self->loads_s, 0, self->ranks * sizeof *self->loads_s);
    memset(self->expected, 0, self->ranks * sizeof *self->expected);
    for (uint32_t i = step->first; i < step->first + step->count; i++) {
        const ft_graph_fragment *run = &self->graph->fragments[i];
        block_state *block = &self->blocks[ft_block_index(run)];
        if (run->hinted) {
            self->owners[ft_block_index(run)] = self->owners[run->hint];
            block->forecast = ft_block_inherit(&self->blocks[run->hint].forecast, run->duration_s);
        }
        uint32_t owner = self->owners[ft_block_index(run)];
        ft_random random = {ft_hash_combine(self->options->seed, i)};
        double time_s =
            run->duration_s * (1 + self->options->noise * (2 * ft_random_unit(&random) - 1));
        block->seen_phase = phase + 1;
        block->recorded_rank = run->run_rank;
        ft_block_observe(&block->forecast, time_s, false);
        self->loads_s[owner] += time_s;
        ft_rank_load_add(&self->expected[owner], ft_block_expect(&block->forecast, 1));
    }
    ft_step_loads loads = {.shortest_s = INFINITY,
                           .has_traffic = self->links.end > self->links.first};
    double longest_s = 0;
    double mean_s = 0;
    for (uint32_t rank = 0; rank < self->ranks; rank++) {
        const ft_rank_load *own = &self->expected[rank];
        loads.longest_s = fmax(loads.longest_s, own->load_s);
        loads.shortest_s = fmin(loads.shortest_s, own->load_s);
        loads.surely_longest_s = fmax(loads.surely_longest_s, ft_rank_load_sure_s(own));
        loads.total_s += own->load_s;
        longest_s = fmax(longest_s, self->loads_s[rank]);
        mean_s += self->loads_s[rank] / self->ranks;
    }
    self->result.split.work_s += mean_s;
    self->result.split.idle_s += longest_s - mean_s;
    self->result.fragments += step->count;
    return loads;
}

static int compare_to_block(const void *id, const void *block)
{
    return FT_COMPARE(*(const int64_t *)id, (int64_t)((const ft_graph_fragment *)block)->label);
}

/* The survey's ids are the blocks' own, as the planner takes near ids for near blocks. */
static int survey_blocks(const simulation *self, uint32_t phase, const int64_t *ids,
                         ft_block_survey *survey)
{
    const ft_graph *graph = self->graph;
    const ft_graph_phase *step = &graph->phases[phase];
    size_t link = self->links.first;
    for (uint32_t i = step->first; i < step->first + step->count; i++) {
        const ft_graph_fragment *run = &graph->fragments[i];
        uint32_t index = ft_block_index(run);
        ft_block_report report = {
            .id = ids[index],
            .bytes = (float)run->argument_bytes,
            .rank = (int32_t)self->owners[index],
            .weight_s = (float)ft_block_expect(&self->blocks[index].forecast,
                                               ft_trigger_steps_ahead(&self->trigger))};
        for (; link < self->links.end && ids[graph->links.items[link].from] <= report.id; link++) {
            const ft_graph_link *found = &graph->links.items[link];
            report.link_count += found->from == index;
            if (found->from == index &&
                ft_array_push(&survey->links, (ft_link_report){ids[found->to], found->bytes}) !=
                    0) {
                return -1;
            }
        }
        if (ft_array_push(&survey->reports, report) != 0) {
            return -1;
        }
    }
    return 0;
}

/* Returns the time that it takes. */
static double move_blocks(simulation *self, uint32_t phase)
{
    const ft_graph_phase *step = &self->graph->phases[phase];
    const double *figures = self->model->values;
    memset(self->loads_s, 0, self->ranks * sizeof *self->loads_s);
    double copy_s = 0;
    for (size_t i = 0; i < self->reviewer.orders.count; i++) {
        const ft_block_order *order = &self->reviewer.orders.items[i];
        const ft_graph_fragment *block = bsearch(&order->id, self->graph->fragments + step->first,
                                                 step->count, sizeof *block, compare_to_block);
        self->owners[ft_block_index(block)] = (uint32_t)order->to;
        self->result.sent_bytes += block->argument_bytes;
        /* Each end copies it into new memory. */
        copy_s = fmax(copy_s, self->loads_s[order->from] +=
                              block->argument_bytes / figures[FT_FIGURE_COPY_RATE]);
        copy_s = fmax(copy_s, self->loads_s[order->to] +=
                              block->argument_bytes / figures[FT_FIGURE_COPY_RATE]);
    }
    self->result.migrations += self->reviewer.orders.count;
    return ROUNDS_PER_MOVE * own_round_s(self) + 2 * copy_s +
           self->reviewer.busiest_bytes / figures[FT_FIGURE_BANDWIDTH];
}

static int review(simulation *self, uint32_t phase, const int64_t *ids)
{
    ft_block_survey survey = {0};
    ft_review_verdict verdict;
    int status = survey_blocks(self, phase, ids, &survey) == 0
                     ? ft_review(&self->reviewer, &survey, &self->options->settings, &self->trigger,
                                 &verdict)
                     : -1;
    double review_s = ROUNDS_PER_REVIEW * own_round_s(self) +
                      (double)survey.reports.count * PLAN_STEPS_PER_BLOCK *
                          self->model->values[FT_FIGURE_PLAN_COST];
    self->result.messages += survey.reports.count + survey.links.count;
    ft_block_survey_free(&survey);
    if (status != 0) {
        return -1;
    }
    double move_s = verdict.move_count > 0 ? move_blocks(self, phase) : 0;
    if (verdict.move_count > 0) {
        ft_reviewer_learn_cost(&self->reviewer, move_s);
    }
    ft_trigger_settle(&self->trigger, &verdict, review_s + move_s);
    self->result.split.overhead_s += review_s;
    self->result.split.transfer_s += move_s;
    return 0;
}

static double sum_of(const ft_time_split *split)
{
    return split->work_s + split->idle_s + split->program_s + split->transfer_s + split->overhead_s;
}

static int begin_set(simulation *self)
{
    const double *figures = self->model->values;
    self->trigger = (ft_trigger){0};
    self->links.first = self->links.end;
    ft_reviewer_free(&self->reviewer);
    if (ft_reviewer_create(&self->reviewer, (int32_t)self->ranks, figures[FT_FIGURE_LATENCY],
                           figures[FT_FIGURE_BANDWIDTH]) != 0) {
        return -1;
    }
    if (ft_model_links(self->model) == FT_LINKS_PER_RANK) {
        self->reviewer.host_count = self->ranks;
        for (uint32_t rank = 0; rank < self->ranks; rank++) {
            self->reviewer.ranks[rank].host = rank;
        }
    }
    return 0;
}

static int run_steps(simulation *self, int64_t *ids, ft_error *error)
{
    const ft_graph *graph = self->graph;
    for (uint32_t i = 0; i < graph->fragment_count; i++) {
        ids[ft_block_index(&graph->fragments[i])] = (int64_t)graph->fragments[i].label;
    }
    for (uint32_t phase = 0; phase < graph->phase_count; phase++) {
        if (self->options->cancel && *self->options->cancel) {
            return ft_fail(error, "cancelled");
        }
        if (graph->phases[phase].begins_set && begin_set(self) != 0) {
            return ft_fail_memory(error);
        }
        const double before_s = sum_of(&self->result.split);
        ft_advance_links(graph, phase, &self->links);
        const ft_step_loads loads = run_blocks(self, phase);
        charge_communication(self, phase);
        if (ft_trigger_step(&self->trigger, &self->options->settings, (int)self->ranks, &loads) &&
            review(self, phase, ids) != 0) {
            return ft_fail_memory(error);
        }
        self->gaps_s += graph->phases[phase].more_times * (sum_of(&self->result.split) - before_s);
    }
    return 0;
}

int ft_replay_blocks(const ft_graph *graph, uint32_t ranks, const ft_model *model,
                     const ft_replay_options *options, ft_replay_result *result, ft_error *error)
{
    simulation self = {.graph = graph,
                       .model = model,
                       .options = options,
                       .ranks = ranks,
                       .owners = ft_place_blocks(graph, ranks),
                       .blocks = calloc(graph->block_count, sizeof(block_state)),
                       .loads_s = calloc(ranks, sizeof(double)),
                       .expected = calloc(ranks, sizeof(ft_rank_load)),
                       .result.workers = 1};
    int64_t *ids = calloc(graph->block_count, sizeof *ids);
    bool has_memory = ids && self.owners && self.blocks && self.loads_s && self.expected;
    int status = has_memory ? run_steps(&self, ids, error) : ft_fail_memory(error);
    *result = self.result;
    result->elapsed_s = sum_of(&result->split);
    result->whole_s = result->elapsed_s + ft_graph_stay_of(graph, 0, 0)->begin_s + graph->tail_s;
    ft_result_add_gaps(result, self.gaps_s);
    result->refusal = self.trigger.refusal;
    ft_reviewer_free(&self.reviewer);
    free(ids);
    free(self.owners);
    free(self.blocks);
    free(self.loads_s);
    free(self.expected);
    return status;
}

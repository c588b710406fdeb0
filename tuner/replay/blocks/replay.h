/* Replays a program on blocks step by step, under the balancer's own trigger, forecasts and
 * planner. A step takes its largest load, plus what the recorded step took beyond its own, with the
 * traffic and the rounds of messages priced anew. */
#ifndef FRAGTUNE_TUNER_REPLAY_BLOCKS_REPLAY_H
#define FRAGTUNE_TUNER_REPLAY_BLOCKS_REPLAY_H

#include "analyzer/graph/graph.h"
#include "tuner/replay/engine/model.h"
#include "tuner/replay/engine/result.h"

int ft_replay_blocks(const ft_graph *graph, uint32_t ranks, const ft_model *model,
                     const ft_replay_options *options, ft_replay_result *result, ft_error *error);

#endif

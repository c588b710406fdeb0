/* The simulated driver: runs a script on the runtime's real core, one instance per rank, with a
 * virtual clock and a modelled network. A core learns a fragment's duration only when that
 * fragment ends. Replays are deterministic and share nothing, so threads may run them at once. */
#ifndef FRAGTUNE_TUNER_REPLAY_FRAGMENTS_REPLAY_H
#define FRAGTUNE_TUNER_REPLAY_FRAGMENTS_REPLAY_H

#include "common/settings.h"
#include "runtime/balance/plan.h"
#include "tuner/replay/engine/model.h"
#include "tuner/replay/engine/result.h"
#include "tuner/replay/fragments/script.h"

#include <stdatomic.h>

int ft_replay(const ft_script *script, const ft_model *model, const ft_replay_options *options,
              ft_replay_result *result, ft_error *error);

#endif

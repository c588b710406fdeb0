/* A short run that measures the figures of the replay's model on the ranks that
 * it is started on. */
#ifndef FRAGTUNE_TUNER_REHEARSE_CALIBRATE_H
#define FRAGTUNE_TUNER_REHEARSE_CALIBRATE_H

#include <fragtune/runtime.h>

#include "tuner/replay/engine/model.h"

/* Collective, on MPI_COMM_WORLD, which must have at least two ranks. Rank 0 gets the model. */
int ft_calibrate(fragtune_runtime *runtime, ft_model *model, ft_error *error);

#endif

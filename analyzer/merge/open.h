/* Opens whatever a user may name as a run. */
#ifndef FRAGTUNE_ANALYZER_MERGE_OPEN_H
#define FRAGTUNE_ANALYZER_MERGE_OPEN_H

#include "analyzer/profile/profile.h"

/* Opens a profile, or a trace folder, which is merged into a temporary file. If `path` is missing
 * but `path.traces` is there, as after a killed `record`, that is opened. */
int ft_open_run(const char *path, ft_profile **profile, ft_error *error);

#endif

/* What predictions and tuning work on: a profile's graph, and the model of a machine to run it on.
 * Once open, a study is only read, so any number of threads may use it. */
#ifndef FRAGTUNE_TUNER_REPLAY_STUDY_H
#define FRAGTUNE_TUNER_REPLAY_STUDY_H

#include "analyzer/graph/graph.h"
#include "tuner/replay/engine/model.h"

#include <stddef.h>

typedef struct {
    ft_graph graph; /* graph.ranks and graph.settings are the recording's */
    ft_model model; /* calibrated from the recording; the caller may override figures */
    bool is_python; /* so its kernels may hold the GIL, and more workers gain nothing */
} ft_study;

/* Loads the graph, after which the profile may be closed. A profile without a graph is refused
 * with a message that says what can be done with it. */
int ft_study_load(const ft_profile *profile, ft_study *study, ft_error *error);
int ft_study_open(const char *path, ft_study *study, ft_error *error);
void ft_study_free(ft_study *study);

enum {
    FT_STUDY_MAX_ASSUMPTIONS = 18
};

/* What a replay on `ranks` takes for granted, as static sentences. Returns how many there are. */
size_t ft_study_assumptions(const ft_study *study, int ranks,
                            const char *assumptions[FT_STUDY_MAX_ASSUMPTIONS]);

#endif

/* Predictions over rank counts: time, speedup, efficiency and where the rest of the time goes,
 * for each balancer. Everything is computed here, into plain structs that callers only draw. */
#ifndef FRAGTUNE_TUNER_REPLAY_PREDICT_H
#define FRAGTUNE_TUNER_REPLAY_PREDICT_H

#include "common/bounds.h"
#include "tuner/replay/fragments/replay.h"
#include "tuner/replay/study.h"

#include <stddef.h>

/* Balancers in the order in which they are compared. */
enum {
    FT_PREDICT_BALANCERS = 3
};
extern const ft_balancer_kind ft_predict_balancers[FT_PREDICT_BALANCERS];

typedef struct {
    ft_balancer_kind balancer;
    ft_replay_result replay; /* the median of several, which differ in their threads' timing */
    double fastest_s;
    double slowest_s;
    /* A real run's time should lie between these. NAN if the graph is too large to find them for a
     * balancer that was not asked for. */
    double low_s;
    double high_s;
    double speedup;    /* over one worker that runs everything */
    double efficiency; /* speedup per worker */
} ft_forecast;

typedef struct {
    int ranks;
    double bound_s;     /* no schedule beats this: work and critical path, phase by phase */
    ft_forecast chosen; /* under the requested settings */
    ft_forecast compared[FT_PREDICT_BALANCERS]; /* filled only if `compare` was asked for */
} ft_prediction;

typedef struct {
    const int *ranks; /* NULL: powers of two, for as long as the graph can keep them busy */
    size_t rank_count;
    ft_settings settings;
    bool compare;              /* also replay under the other balancers */
    const atomic_bool *cancel; /* may be NULL */
    /* May be NULL. Called on either of two threads, but never on both at once. */
    void (*progress)(void *context, double share_done);
    void *context;
} ft_predict_request;

typedef struct {
    ft_prediction *rows; /* in the order of the request */
    size_t count;
    size_t recommended; /* the row of fewest ranks that is about as fast as any efficient one */
    size_t promising;   /* the row that would be recommended if every time met its bound */
    bool is_held_back;  /* that row is far off its bound, for want of balancing */
    double serial_s;    /* what speedups are measured against */
    /* With `compare`: why the central balancer moves nothing in any row, or FT_REASON_MOVED. */
    ft_reason stall;
} ft_predictions;

/* Replays the study on each rank count, on two threads. Free the result with
 * ft_predictions_free(). */
int ft_predict(const ft_study *study, const ft_predict_request *request,
               ft_predictions *predictions, ft_error *error);

void ft_predictions_free(ft_predictions *predictions);

#endif

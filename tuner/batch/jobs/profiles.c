#include "tuner/batch/jobs/profiles.h"

#include <math.h>
#include <string.h>

#include "common/settings.h"
#include "launch/run_variables.h"
#include "tuner/batch/estimate.h"

/* A plan is not worth much if it buys a gain smaller than the predictions' error
 * with more ranks. */
static const double LEAST_GAIN = 0.02;

typedef struct answer {
    ft_estimate_request request;
    ft_estimates estimates;
} answer;

/* Replays are slow, and lists name a few profiles in many rows. */
typedef FT_ARRAY(answer) memo;

static bool same_text(const char *left, const char *right)
{
    return left && right ? strcmp(left, right) == 0 : left == right;
}

/* NULL on failure. The result is good until the next call. */
static const ft_estimates *recall(memo *answers, const ft_estimate_request *request,
                                  const ft_warnings *warnings, ft_error *error)
{
    for (size_t i = 0; i < answers->count; i++) {
        const ft_estimate_request *known = &answers->items[i].request;
        if (same_text(known->profile, request->profile) &&
            same_text(known->config, request->config) && known->least == request->least &&
            known->most == request->most) {
            return &answers->items[i].estimates;
        }
    }
    if (ft_array_push(answers, (answer){.request = *request}) != 0) {
        (void)ft_fail_memory(error);
        return NULL;
    }
    ft_estimates *estimates = &answers->items[answers->count - 1].estimates;
    return ft_estimate_profile(request, estimates, warnings, error) == 0 ? estimates : NULL;
}

static int take_shapes(ft_job *job, const ft_estimates *estimates, ft_error *error)
{
    ft_job_details *details = job->details;
    ft_job_shape fastest = {0, INT64_MAX};
    for (size_t i = 0; i < estimates->rows.count; i++) {
        const ft_estimate *row = &estimates->rows.items[i];
        ft_job_shape shape = {.procs = row->ranks * estimates->workers};
        ft_job_shape high = shape;
        if (ft_job_microseconds(fmax(row->elapsed_s, 1e-6), &shape.time_us, error) != 0 ||
            ft_job_microseconds(fmax(row->high_s, 1e-6), &high.time_us, error) != 0) {
            return -1;
        }
        if (ft_array_push(&details->highs, high) != 0) {
            return ft_fail_memory(error);
        }
        if ((double)shape.time_us > (1 - LEAST_GAIN) * (double)fastest.time_us &&
            i != estimates->recommended) {
            continue;
        }
        fastest = shape.time_us < fastest.time_us ? shape : fastest;
        if (job->limit_us > 0 && shape.time_us > job->limit_us) {
            continue;
        }
        if (i <= estimates->recommended || details->shapes.count == 0) {
            job->shape = shape;
        }
        if (ft_array_push(&details->shapes, shape) != 0) {
            return ft_fail_memory(error);
        }
    }
    /* If no shape keeps the limit, the job runs in the fastest until it is cut. */
    job->shape = details->shapes.count > 0 ? job->shape : fastest;
    return 0;
}

static int estimate_job(ft_job *job, int procs, memo *answers, const ft_warnings *warnings,
                        ft_error *error)
{
    ft_job_details *details = job->details;
    if (details->least_procs > procs) {
        job->shape = (ft_job_shape){details->least_procs, 1};
        return 0; /* for ft_job_list_prepare to refuse as too large */
    }
    const ft_estimate_request request = {
        .profile = details->profile,
        .config = details->config,
        .least = FT_MAX(details->least_procs, 1),
        .most = details->most_procs > 0 ? FT_MIN(details->most_procs, procs) : procs};
    const ft_estimates *estimates = recall(answers, &request, warnings, error);
    if (!estimates) {
        return -1;
    }
    details->procs_per_rank = estimates->workers;
    for (size_t i = 0; i < estimates->variables.count; i++) {
        const ft_assignment *variable = &estimates->variables.items[i];
        if (ft_assignments_add(&details->variables, variable->key, variable->value) != 0) {
            return ft_fail_memory(error);
        }
    }
    return take_shapes(job, estimates, error);
}

/* A rank takes a processor for each of its workers, whether or not a profile gives the time. */
static int configure_job(ft_job *job, const ft_warnings *warnings, ft_error *error)
{
    ft_job_details *details = job->details;
    ft_settings settings = ft_settings_default();
    if (ft_run_variables(&details->variables, details->config, warnings, error) != 0 ||
        ft_settings_apply(&settings, &details->variables, details->config, error) != 0) {
        return -1;
    }
    details->procs_per_rank = settings.workers;
    if (job->shape.procs % settings.workers != 0) {
        return ft_fail(error,
                       "each rank of job %.60s has %d workers, so procs must be a multiple of %d",
                       job->id, settings.workers, settings.workers);
    }
    return 0;
}

int ft_job_list_estimate(ft_job_list *list, int procs, const ft_warnings *warnings, ft_error *error)
{
    memo answers = {0};
    int status = 0;
    for (size_t i = 0; status == 0 && i < list->jobs.count; i++) {
        ft_job *job = &list->jobs.items[i];
        if (job->details && job->details->profile) {
            status = estimate_job(job, procs, &answers, warnings, error);
        } else if (job->details && job->details->config) {
            status = configure_job(job, warnings, error);
        }
        if (status != 0) {
            ft_error_prefix(error, "%s:%zu", list->name, job->line);
        }
    }
    for (size_t i = 0; i < answers.count; i++) {
        ft_estimates_free(&answers.items[i].estimates);
    }
    ft_array_free(&answers);
    return status;
}

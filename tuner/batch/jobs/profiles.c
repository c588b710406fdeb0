#include "tuner/batch/jobs/profiles.h"

#include <math.h>
#include <string.h>

#include "common/run_variables.h"
#include "tuner/batch/estimate.h"

/* A plan is not worth much if it buys a gain smaller than the predictions' error with more ranks.
 */
static const double LEAST_GAIN = 0.02;

/* The latest estimates, since lists often name one profile in many rows running. */
typedef struct memo {
    ft_estimate_request request;
    ft_estimates estimates;
} memo;

static bool same_text(const char *left, const char *right)
{
    return left && right ? strcmp(left, right) == 0 : left == right;
}

static int recall(memo *last, const ft_estimate_request *request, const ft_warnings *warnings,
                  ft_error *error)
{
    if (same_text(last->request.profile, request->profile) &&
        same_text(last->request.config, request->config) && last->request.least == request->least &&
        last->request.most == request->most) {
        return 0;
    }
    ft_estimates_free(&last->estimates);
    last->request = *request;
    return ft_estimate_profile(request, &last->estimates, warnings, error);
}

static int take_shapes(ft_job *job, const ft_estimates *estimates, ft_error *error)
{
    ft_job_details *details = job->details;
    ft_job_shape fastest = {0, INT64_MAX};
    for (size_t i = 0; i < estimates->rows.count; i++) {
        const ft_estimate *row = &estimates->rows.items[i];
        ft_job_shape shape = {.procs = row->ranks * estimates->workers};
        if (ft_job_microseconds(fmax(row->elapsed_s, 1e-6), &shape.time_us, error) != 0) {
            return -1;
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

static int estimate_job(ft_job *job, int procs, memo *last, const ft_warnings *warnings,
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
    if (recall(last, &request, warnings, error) != 0) {
        return -1;
    }
    details->procs_per_rank = last->estimates.workers;
    for (size_t i = 0; i < last->estimates.variables.count; i++) {
        const ft_assignment *variable = &last->estimates.variables.items[i];
        if (ft_assignments_add(&details->variables, variable->key, variable->value) != 0) {
            return ft_fail_memory(error);
        }
    }
    return take_shapes(job, &last->estimates, error);
}

int ft_job_list_estimate(ft_job_list *list, int procs, const ft_warnings *warnings, ft_error *error)
{
    memo last = {0};
    int status = 0;
    for (size_t i = 0; status == 0 && i < list->jobs.count; i++) {
        ft_job *job = &list->jobs.items[i];
        if (job->details && job->details->profile) {
            status = estimate_job(job, procs, &last, warnings, error);
        } else if (job->details && job->details->config) {
            status =
                ft_run_variables(&job->details->variables, job->details->config, warnings, error);
        }
        if (status != 0) {
            ft_error_prefix(error, "%s:%zu", list->name, job->line);
        }
    }
    ft_estimates_free(&last.estimates);
    return status;
}

#include "tuner/batch/place/sizes.h"

#include <math.h>

#include "tuner/batch/estimate.h"

static int add_size(ft_job_sizes *sizes, const ft_job_description *job, ft_job_size size,
                    ft_error *error)
{
    size.run_s = !isnan(job->runtime_s)  ? job->runtime_s
                 : !isnan(job->serial_s) ? job->serial_s / size.nodes
                                         : size.run_s;
    if (size.run_s > job->deadline_s) {
        return 0;
    }
    size.pair_bytes = isnan(job->pair_bytes) ? size.pair_bytes : job->pair_bytes;
    return ft_array_push(sizes, size) == 0 ? 0 : ft_fail_memory(error);
}

static bool has_goal(const ft_job_description *job)
{
    return isfinite(job->deadline_s) || (job->has_budget && job->profile_count > 1);
}

/* The model knows one volume for all pairs of nodes, so the traffic is spread evenly over ranks. */
static int add_estimates(ft_job_sizes *sizes, const ft_job_description *job,
                         const ft_estimates *estimates, ft_error *error)
{
    int per_node = job->ranks_per_node;
    for (size_t i = 0; i < estimates->rows.count; i++) {
        const ft_estimate *row = &estimates->rows.items[i];
        double rank_pairs = fmax(1, (double)row->ranks * (row->ranks - 1));
        const ft_job_size size = {(row->ranks + per_node - 1) / per_node, row->elapsed_s,
                                  row->sent_bytes / rank_pairs * per_node * per_node};
        const bool is_late =
            row->high_s > job->deadline_s && isnan(job->runtime_s) && isnan(job->serial_s);
        if ((job->most_nodes > 0 || has_goal(job) || i == estimates->recommended) && !is_late &&
            add_size(sizes, job, size, error) != 0) {
            return -1;
        }
    }
    return 0;
}

/* The best placement often fills a cluster, or the home and one other. Returns all usable nodes. */
static int list_full_sizes(const ft_place_request *place, int sizes[FT_MOST_NOTABLE_SIZES])
{
    _Static_assert(2 * FT_MAX_CLUSTERS <= FT_MOST_NOTABLE_SIZES, "two sizes for each cluster");
    int all = 0;
    for (size_t i = 0; i < place->sites->count; i++) {
        int nodes = ft_place_usable_nodes(place, i);
        sizes[2 * i] = nodes;
        sizes[2 * i + 1] =
            i == place->home ? nodes : nodes + ft_place_usable_nodes(place, place->home);
        all += nodes;
    }
    return all;
}

static int list_sizes(ft_job_sizes *sizes, double *serial_s, const ft_job_description *job,
                      const ft_place_request *place, const ft_warnings *warnings, ft_error *error)
{
    int status = 0;
    *sizes = (ft_job_sizes){0};
    *serial_s = job->serial_s;
    int full_sizes[FT_MOST_NOTABLE_SIZES];
    int usable = list_full_sizes(place, full_sizes);
    int most = job->beyond_free_nodes ? job->most_nodes
                                      : FT_MAX(FT_MIN(job->most_nodes, usable), job->least_nodes);
    if (job->profile_count == 0) {
        for (int nodes = job->least_nodes; status == 0 && nodes <= most; nodes++) {
            status = add_size(sizes, job, (ft_job_size){.nodes = nodes}, error);
        }
        return status;
    }
    const ft_estimate_request request = {
        .profile = job->profiles[0],
        .all_profiles = job->profiles,
        .profile_count = job->profile_count,
        .has_goal = has_goal(job),
        .config = job->config,
        .least = job->least_nodes,
        .most = most,
        .notable = full_sizes,
        .notable_count = 2 * place->sites->count,
        .ranks_per_unit = job->ranks_per_node,
        .count_traffic = true,
        .guess_whole_range = true,
    };
    ft_estimates estimates;
    status = ft_estimate_profile(&request, &estimates, warnings, error);
    if (status == 0) {
        status = add_estimates(sizes, job, &estimates, error);
        if (isnan(*serial_s)) {
            *serial_s = estimates.serial_s / job->ranks_per_node / estimates.workers;
        }
    }
    ft_estimates_free(&estimates);
    return status;
}

int ft_job_sizes_create(ft_job_sizes *sizes, double *serial_s, const ft_job_description *job,
                        const ft_place_request *place, const ft_warnings *warnings, ft_error *error)
{
    if (list_sizes(sizes, serial_s, job, place, warnings, error) != 0) {
        return -1;
    }
    return sizes->count > 0
               ? 0
               : ft_fail(error, "on no node count is the job sure to run within the deadline");
}

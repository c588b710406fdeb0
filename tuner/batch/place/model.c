#include "tuner/batch/place/model.h"

#include <math.h>

/* Figures this close differ by rounding alone, as n x (serial time / n) does for two n. */
static const double TIE = 1e-11;

int ft_place_usable_nodes(const ft_place_request *request, size_t cluster)
{
    const ft_cluster *site = &request->sites->clusters[cluster];
    return site->memory_bytes >= request->memory_bytes ? site->free_nodes : 0;
}

/* Returns the seconds that the transfer takes, and adds its price to `*cost`. */
static double transfer(const ft_sites *sites, size_t from, size_t to, double bytes,
                       ft_placement *placement, double *cost)
{
    const ft_link *link = &sites->links[from][to];
    if (link->line == 0) {
        placement->missing_links++;
        placement->unlinked[0] = from;
        placement->unlinked[1] = to;
        return 0;
    }
    double time_s = bytes / link->bandwidth_bytes_per_s;
    *cost += time_s * link->price;
    return time_s;
}

static void add_exchange(const ft_sites *sites, const size_t *used, ft_placement *placement)
{
    for (int i = 0; i < placement->clusters; i++) {
        for (int k = 0; k < placement->clusters; k++) {
            if (i == k) {
                continue;
            }
            double bytes =
                placement->size.pair_bytes * placement->split[used[i]] * placement->split[used[k]];
            double time_s =
                transfer(sites, used[i], used[k], bytes, placement, &placement->exchange_cost);
            placement->exchange_s = sites->topology == FT_TOPOLOGY_SHARED
                                        ? placement->exchange_s + time_s
                                        : FT_MAX(placement->exchange_s, time_s);
        }
    }
}

void ft_place_evaluate(const ft_place_request *request, ft_placement *placement)
{
    const ft_sites *sites = request->sites;
    size_t used[FT_MAX_CLUSTERS];
    double idle_price = 0;
    double price = 0;
    placement->clusters = placement->missing_links = 0;
    placement->stage_s = placement->wait_s = placement->exchange_s = 0;
    placement->stage_cost = placement->exchange_cost = 0;
    for (size_t i = 0; i < sites->count; i++) {
        int nodes = placement->split[i];
        if (nodes == 0) {
            continue;
        }
        used[placement->clusters++] = i;
        placement->wait_s = FT_MAX(placement->wait_s, sites->clusters[i].wait_s);
        idle_price += nodes * sites->clusters[i].idle_price;
        price += nodes * sites->clusters[i].price;
        if (i != request->home) {
            double bytes = request->data_per_node_bytes * nodes + request->image_bytes;
            placement->stage_s +=
                transfer(sites, request->home, i, bytes, placement, &placement->stage_cost);
        }
    }
    add_exchange(sites, used, placement);
    placement->mode = placement->clusters > 1               ? FT_PLACE_COALLOCATE
                      : placement->split[request->home] > 0 ? FT_PLACE_LOCAL
                                                            : FT_PLACE_MIGRATE;
    placement->wait_cost = placement->wait_s * idle_price;
    placement->run_cost = placement->size.run_s * price;
    placement->time_s =
        placement->stage_s + placement->wait_s + placement->size.run_s + placement->exchange_s;
    placement->cost = placement->stage_cost + placement->wait_cost + placement->run_cost +
                      placement->exchange_cost;
}

static int compare_figures(double left, double right)
{
    return fabs(left - right) <= TIE * FT_MIN(left, right) ? 0 : FT_COMPARE(left, right);
}

bool ft_place_is_affordable(const ft_place_request *request, const ft_placement *placement)
{
    return compare_figures(placement->cost, request->budget) <= 0;
}

enum {
    RANKING_KEYS = 7
};

static void ranking_keys(const ft_place_request *request, const ft_placement *placement,
                         double keys[RANKING_KEYS])
{
    bool by_rule = request->goal == FT_GOAL_RULE;
    keys[0] = placement->missing_links;
    keys[1] = ft_place_is_affordable(request, placement) ? 0 : placement->cost;
    keys[2] = by_rule ? (double)placement->mode : placement->time_s;
    keys[3] = placement->cost;
    keys[4] = by_rule ? placement->time_s : (double)placement->mode;
    keys[5] = placement->clusters;
    keys[6] = placement->size.nodes;
}

int ft_place_compare(const ft_place_request *request, const ft_placement *left,
                     const ft_placement *right)
{
    double left_keys[RANKING_KEYS];
    double right_keys[RANKING_KEYS];
    ranking_keys(request, left, left_keys);
    ranking_keys(request, right, right_keys);
    int order = 0;
    for (size_t i = 0; i < RANKING_KEYS && order == 0; i++) {
        order = compare_figures(left_keys[i], right_keys[i]);
    }
    return order;
}

static int refuse_unlinked(const ft_sites *sites, const ft_placement *placement, ft_error *error)
{
    const ft_cluster *from =
        &sites->clusters[FT_MIN(placement->unlinked[0], placement->unlinked[1])];
    const ft_cluster *to = &sites->clusters[FT_MAX(placement->unlinked[0], placement->unlinked[1])];
    return ft_fail(
        error, "%s:%zu: the job needs a link between %s and %s, which is missing; add [link %s %s]",
        sites->path, to->line, from->name, to->name, from->name, to->name);
}

int ft_place_check(const ft_sites *sites, const ft_placement *choice, ft_error *error)
{
    if (!isfinite(choice->time_s + choice->cost)) {
        return ft_fail(error, "the job's time or cost on %s is too large to work out", sites->path);
    }
    return choice->missing_links == 0 ? 0 : refuse_unlinked(sites, choice, error);
}

void ft_place_warn_of_links(const ft_place_request *request, const ft_warnings *warnings)
{
    const ft_sites *sites = request->sites;
    size_t missing = 0;
    const ft_cluster *first[2] = {NULL};
    for (size_t k = 0; k < sites->count; k++) {
        for (size_t i = 0; i < k; i++) {
            bool matters = (i == request->home || ft_place_usable_nodes(request, i) > 0) &&
                           (k == request->home || ft_place_usable_nodes(request, k) > 0);
            if (matters && sites->links[i][k].line == 0 && missing++ == 0) {
                first[0] = &sites->clusters[i];
                first[1] = &sites->clusters[k];
            }
        }
    }
    if (missing > 0) {
        ft_warn(warnings,
                "%s:%zu: [link %s %s] is missing%s; placements that need %s were left out",
                sites->path, first[1]->line, first[0]->name, first[1]->name,
                missing > 1 ? ", among others" : "", missing > 1 ? "them" : "it");
    }
}

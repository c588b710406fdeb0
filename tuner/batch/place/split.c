#include "tuner/batch/place/split.h"

#include <math.h>
#include <string.h>

#include "common/text.h"
#include "common/units.h"

static int parse_share(const ft_sites *sites, char *share, int *split, ft_error *error)
{
    char *equals = strchr(share, '=');
    size_t cluster = 0;
    int64_t nodes = 0;
    if (!equals) {
        return ft_fail(error, "'%.60s' is not CLUSTER=NODES", share);
    }
    *equals = '\0';
    if (ft_sites_find(sites, ft_text_trim(share), &cluster, error) != 0 ||
        ft_parse_integer(equals + 1, 0, FT_MAX_NODES, &nodes, error) != 0) {
        return -1;
    }
    if (split[cluster] > 0) {
        return ft_fail(error, "%s is named twice", sites->clusters[cluster].name);
    }
    split[cluster] = (int)nodes;
    return 0;
}

int ft_place_parse_split(const ft_sites *sites, const char *text, int split[FT_MAX_CLUSTERS],
                         int *nodes, ft_error *error)
{
    char *copy = strdup(text);
    int status = copy ? 0 : ft_fail_memory(error);
    memset(split, 0, FT_MAX_CLUSTERS * sizeof *split);
    for (char *rest = copy; status == 0 && rest;) {
        status = parse_share(sites, strsep(&rest, ","), split, error);
    }
    free(copy);
    *nodes = 0;
    for (size_t i = 0; i < sites->count; i++) {
        *nodes += split[i];
    }
    return status == 0 && *nodes == 0 ? ft_fail(error, "it takes no nodes") : status;
}

int ft_place_given(const ft_place_request *request, const int split[FT_MAX_CLUSTERS],
                   ft_place_result *result, ft_error *error)
{
    const ft_sites *sites = request->sites;
    *result = (ft_place_result){.count = 1, .least_cost = NAN};
    ft_placement *placement = &result->ranked[0];
    for (size_t i = 0; i < sites->count; i++) {
        const ft_cluster *cluster = &sites->clusters[i];
        if (split[i] > cluster->free_nodes) {
            return ft_fail(error, "%s:%zu: cluster %s has %d free nodes, but the split takes %d",
                           sites->path, cluster->line, cluster->name, cluster->free_nodes,
                           split[i]);
        }
        if (split[i] > ft_place_usable_nodes(request, i)) {
            return ft_fail(error,
                           "%s:%zu: cluster %s has %s of memory a node, but the job needs %s",
                           sites->path, cluster->line, cluster->name,
                           ft_format_bytes(cluster->memory_bytes).text,
                           ft_format_bytes(request->memory_bytes).text);
        }
        placement->split[i] = split[i];
    }
    placement->size = request->sizes[0];
    ft_place_evaluate(request, placement);
    return ft_place_check(sites, placement, error);
}

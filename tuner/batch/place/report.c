#include "tuner/batch/place/report.h"

#include <math.h>

#include "common/json/values.h"
#include "common/text_table.h"
#include "common/units.h"

static const char *const MODE_NAMES[] = {"local", "migrate", "coallocate", "wait"};
static const char *const MODE_VERDICTS[] = {"Run locally", "Migrate", "Co-allocate"};

void ft_place_explain_wait(const ft_place_request *request, const ft_place_result *result,
                           ft_error *reason)
{
    if (!isnan(result->least_cost)) {
        ft_error_set(reason, "the cheapest placement%s costs %.6g, but the budget is %.6g",
                     result->exact ? "" : " found", result->least_cost, request->budget);
        return;
    }
    int usable = 0;
    int all = 0;
    for (size_t i = 0; i < request->sites->count; i++) {
        usable += ft_place_usable_nodes(request, i);
        all += request->sites->clusters[i].free_nodes;
    }
    ft_error_set(reason, "the job needs %d nodes, but %s has %d free%s", request->sizes[0].nodes,
                 request->sites->path, usable, usable < all ? " with enough memory" : "");
}

static void print_split(FILE *stream, const ft_sites *sites, const ft_placement *placement)
{
    const char *separator = "";
    for (size_t i = 0; i < sites->count; i++) {
        if (placement->split[i] > 0) {
            fprintf(stream, "%s%s=%d", separator, sites->clusters[i].name, placement->split[i]);
            separator = ",";
        }
    }
}

static void print_terms(FILE *stream, const ft_sites *sites, const ft_placement *placement,
                        size_t rank)
{
    const double times_s[] = {placement->stage_s, placement->wait_s, placement->size.run_s,
                              placement->exchange_s, placement->time_s};
    const double costs[] = {placement->stage_cost, placement->wait_cost, placement->run_cost,
                            placement->exchange_cost, placement->cost};
    fprintf(stream, "%zu. %s ", rank + 1, MODE_NAMES[placement->mode]);
    print_split(stream, sites, placement);
    fputs("\n   time", stream);
    for (size_t i = 0; i < FT_COUNT_OF(times_s); i++) {
        fprintf(stream, " %12s", ft_format_duration(times_s[i]).text);
    }
    fputs("\n   cost", stream);
    for (size_t i = 0; i < FT_COUNT_OF(costs); i++) {
        fprintf(stream, " %12.6g", costs[i]);
    }
    fputc('\n', stream);
}

/* NAN for the home cluster, for one without a link to it and, per node, for one with none free. */
static double bandwidth_from_home(const ft_place_request *request, size_t cluster, bool per_node)
{
    const ft_link *link = &request->sites->links[request->home][cluster];
    int nodes = per_node ? request->sites->clusters[cluster].free_nodes : 1;
    return link->line && nodes > 0 ? link->bandwidth_bytes_per_s / nodes : NAN;
}

static void print_clusters(FILE *stream, const ft_place_request *request)
{
    ft_text_table table = ft_text_table_start("<cluster|free|wait|link from home|per free node|<");
    for (size_t i = 0; i < request->sites->count; i++) {
        const ft_cluster *cluster = &request->sites->clusters[i];
        const char *note = cluster->memory_bytes < request->memory_bytes   ? "too little memory"
                           : i == request->home                            ? "home"
                           : !request->sites->links[request->home][i].line ? "no link"
                                                                           : "";
        FT_TEXT_ROW(&table, cluster->name, ft_format_count((uint64_t)cluster->free_nodes).text,
                    ft_format_duration(cluster->wait_s).text,
                    ft_format_bandwidth(bandwidth_from_home(request, i, false)).text,
                    ft_format_bandwidth(bandwidth_from_home(request, i, true)).text, note);
    }
    fputc('\n', stream);
    ft_text_table_print(&table, stream);
}

static void print_choice(FILE *stream, const ft_place_request *request,
                         const ft_place_result *result, bool searched)
{
    const ft_placement *choice = &result->ranked[0];
    fprintf(stream, "%s on %d node%s (", MODE_VERDICTS[choice->mode], choice->size.nodes,
            choice->size.nodes == 1 ? "" : "s");
    print_split(stream, request->sites, choice);
    fprintf(stream, "): done in %s, at a cost of %.6g.\n", ft_format_duration(choice->time_s).text,
            choice->cost);
    if (searched) {
        fprintf(stream, "It is the %s; %s.\n",
                request->goal == FT_GOAL_RULE ? "cheapest in the first mode that fits" : "fastest",
                result->exact ? "the search was exact"
                              : "but the search was not exact,\nas there are too many splits, "
                                "so a better one may exist");
    }
    int least = request->sizes[0].nodes;
    int most = request->sizes[request->size_count - 1].nodes;
    if (request->size_count <= (size_t)(most - least)) {
        fprintf(stream,
                "Only %zu node counts from %d to %d were replayed; narrow --nodes for more.\n",
                request->size_count, least, most);
    }
    fprintf(stream, "\n%7s %12s %12s %12s %12s %12s\n", "", "stage", "wait", "run", "exchange",
            "total");
    for (size_t i = 0; i < result->count; i++) {
        print_terms(stream, request->sites, &result->ranked[i], i);
    }
}

void ft_place_report_print(FILE *stream, const ft_place_request *request,
                           const ft_place_result *result, bool searched)
{
    if (result->count > 0) {
        print_choice(stream, request, result, searched);
    } else {
        ft_error reason;
        ft_place_explain_wait(request, result, &reason);
        fprintf(stream, "Wait: %s.\n", reason.message);
    }
    print_clusters(stream, request);
}

static json_object *placement_json(const ft_sites *sites, const ft_placement *placement)
{
    const struct {
        const char *key;
        double value;
    } figures[] = {
        {"stage_s", placement->stage_s},
        {"wait_s", placement->wait_s},
        {"run_s", placement->size.run_s},
        {"exchange_s", placement->exchange_s},
        {"time_s", placement->time_s},
        {"cost", placement->cost},
        {"stage_cost", placement->stage_cost},
        {"wait_cost", placement->wait_cost},
        {"run_cost", placement->run_cost},
        {"exchange_cost", placement->exchange_cost},
        {"pair_volume_bytes", placement->size.pair_bytes},
    };
    json_object *split = ft_json_object(NULL);
    for (size_t i = 0; i < sites->count; i++) {
        if (placement->split[i] > 0) {
            ft_json_set(split, sites->clusters[i].name, ft_json_integer(placement->split[i]));
        }
    }
    json_object *object =
        FT_JSON_OBJECT({"mode", ft_json_text(MODE_NAMES[placement->mode])},
                       {"nodes", ft_json_integer(placement->size.nodes)}, {"split", split});
    for (size_t i = 0; i < FT_COUNT_OF(figures); i++) {
        ft_json_set(object, figures[i].key,
                    ft_json_number(placement->mode == FT_PLACE_WAIT ? NAN : figures[i].value));
    }
    return object;
}

static json_object *clusters_json(const ft_place_request *request)
{
    json_object *clusters = ft_json_array();
    for (size_t i = 0; i < request->sites->count; i++) {
        const ft_cluster *cluster = &request->sites->clusters[i];
        ft_json_append(
            clusters, FT_JSON_OBJECT({"name", ft_json_text(cluster->name)},
                                     {"free", ft_json_integer(cluster->free_nodes)},
                                     {"usable", ft_json_integer(ft_place_usable_nodes(request, i))},
                                     {"bandwidth_bytes_per_s",
                                      ft_json_number(bandwidth_from_home(request, i, false))},
                                     {"bandwidth_per_free_node_bytes_per_s",
                                      ft_json_number(bandwidth_from_home(request, i, true))}));
    }
    return clusters;
}

json_object *ft_place_report_json(const ft_place_request *request, const ft_place_result *result)
{
    static const ft_placement WAITING = {.mode = FT_PLACE_WAIT};
    json_object *object =
        placement_json(request->sites, result->count ? &result->ranked[0] : &WAITING);
    if (result->count == 0) {
        ft_error reason;
        ft_place_explain_wait(request, result, &reason);
        ft_json_set(object, "reason", ft_json_text(reason.message));
    }
    json_object *runners_up = ft_json_array();
    for (size_t i = 1; i < result->count; i++) {
        ft_json_append(runners_up, placement_json(request->sites, &result->ranked[i]));
    }
    ft_json_set(object, "exact", ft_json_bool(result->exact));
    ft_json_set(object, "runners_up", runners_up);
    ft_json_set(object, "clusters", clusters_json(request));
    return object;
}

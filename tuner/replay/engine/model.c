#include "tuner/replay/engine/model.h"

#include "common/array.h"
#include "common/assignments.h"
#include "common/json/values.h"
#include "common/output_file.h"
#include "common/suggestion.h"

#include <math.h>
#include <strings.h>

/* Ranks of one host that are slower than this talk through its network stack. */
#define SLOWEST_MEMORY_BYTES_PER_S 7e8
/* What a message costs the processor at each end, over TCP. */
#define NETWORK_MESSAGE_COST_S 1e-5
/* A link faster than 25 Gbit/s is taken to bypass the kernel, as InfiniBand does. */
#define FASTEST_TCP_BYTES_PER_S 3.2e9
#define FABRIC_LATENCY_S 2e-6

enum {
    MOST_RANKS_PER_CORE = 32
};

static ft_formatted format_bytes_per_s(double bytes_per_s)
{
    ft_formatted formatted = {{0}};
    snprintf(formatted.text, sizeof formatted.text, "%.30s/s", ft_format_bytes(bytes_per_s).text);
    return formatted;
}

static ft_formatted format_cores(double cores)
{
    return cores >= 1 ? ft_format_count((uint64_t)cores) : (ft_formatted){"no"};
}

static const char *const LINK_WORDS[] = {"shared", "per-rank", "memory", NULL};
static const char *const HELPER_WORDS[] = {"no", "yes", NULL};

const ft_figure_info ft_figures[FT_FIGURE_LIMIT] = {
    [FT_FIGURE_LATENCY] = {"latency_s", "latency", 1e-6, 0, 3600, ft_format_duration, NULL},
    [FT_FIGURE_BANDWIDTH] = {"bandwidth_bytes_per_s", "bandwidth", 5e9, 1, 1e18,
                             ft_format_bandwidth, NULL},
    [FT_FIGURE_LINKS] = {"links", "links", FT_LINKS_MEMORY, 0, FT_LINKS_MEMORY, NULL, LINK_WORDS},
    [FT_FIGURE_HELPER] = {"helper", "helper thread", 1, 0, 1, NULL, HELPER_WORDS},
    [FT_FIGURE_FRAGMENT_COST] = {"fragment_cost_s", "cost of a fragment", 5e-7, 0, 1,
                                 ft_format_duration, NULL},
    [FT_FIGURE_MESSAGE_COST] = {"message_cost_s", "cost of a message", 1e-6, 0, 1,
                                ft_format_duration, NULL},
    [FT_FIGURE_PLAN_COST] = {"plan_step_cost_s", "cost of a plan's step", 2e-8, 0, 1,
                             ft_format_duration, NULL},
    [FT_FIGURE_COPY_RATE] = {"copy_bytes_per_s", "copy into new memory", 1.1e9, 1, 1e18,
                             format_bytes_per_s, NULL},
    [FT_FIGURE_SHARED_CORES] = {"shared_cores", "cores shared by all", 0, 0, 4096, format_cores,
                                NULL},
};

ft_model ft_model_default(void)
{
    ft_model model = {0};
    for (int figure = 0; figure < FT_FIGURE_LIMIT; figure++) {
        model.values[figure] = ft_figures[figure].fallback;
    }
    return model;
}

void ft_model_set(ft_model *model, ft_figure figure, double value, ft_source source)
{
    model->values[figure] = fmin(fmax(value, ft_figures[figure].least), ft_figures[figure].most);
    model->sources[figure] = source;
}

static bool is_known(const ft_model *model, ft_figure figure)
{
    return model->sources[figure] > FT_SOURCE_INFERRED;
}

/* Sets a figure that nobody has measured or stated. */
static void infer(ft_model *model, ft_figure figure, double value)
{
    if (!is_known(model, figure)) {
        ft_model_set(model, figure, value, FT_SOURCE_INFERRED);
    }
}

void ft_model_infer(ft_model *model, unsigned hosts)
{
    if (hosts > 1) {
        infer(model, FT_FIGURE_LINKS, FT_LINKS_PER_RANK);
    } else if (is_known(model, FT_FIGURE_BANDWIDTH)) {
        bool is_slow = model->values[FT_FIGURE_BANDWIDTH] < SLOWEST_MEMORY_BYTES_PER_S;
        infer(model, FT_FIGURE_LINKS, is_slow ? FT_LINKS_SHARED : FT_LINKS_MEMORY);
    }
    if (ft_model_links(model) == FT_LINKS_MEMORY) {
        return;
    }
    bool is_fabric = model->values[FT_FIGURE_BANDWIDTH] > FASTEST_TCP_BYTES_PER_S;
    infer(model, FT_FIGURE_LATENCY, is_fabric ? FABRIC_LATENCY_S : 2 * NETWORK_MESSAGE_COST_S);
    /* Most of a short message's latency is processor time, up to what TCP takes. */
    infer(model, FT_FIGURE_MESSAGE_COST,
          fmin(model->values[FT_FIGURE_LATENCY], NETWORK_MESSAGE_COST_S));
}

void ft_model_set_links(ft_model *model, ft_links links, ft_source source)
{
    if (ft_model_links(model) == FT_LINKS_MEMORY && links != FT_LINKS_MEMORY) {
        model->sources[FT_FIGURE_LATENCY] = FT_SOURCE_DEFAULT;
        model->sources[FT_FIGURE_MESSAGE_COST] = FT_SOURCE_DEFAULT;
    }
    ft_model_set(model, FT_FIGURE_LINKS, links, source);
}

int ft_model_shared_cores(const ft_model *model, unsigned ranks)
{
    unsigned cores = (unsigned)model->values[FT_FIGURE_SHARED_CORES];
    return ranks > cores && ranks <= MOST_RANKS_PER_CORE * cores ? (int)cores : 0;
}

ft_model ft_model_at_worst(const ft_model *model, unsigned ranks)
{
    static const double DOUBT[] = {[FT_SOURCE_DEFAULT] = 2,
                                   [FT_SOURCE_INFERRED] = 2,
                                   [FT_SOURCE_RECORDING] = 1.25,
                                   [FT_SOURCE_CALIBRATION] = 1.25,
                                   [FT_SOURCE_FLAG] = 1};
    static const ft_figure COSTS[] = {FT_FIGURE_LATENCY,       FT_FIGURE_BANDWIDTH,
                                      FT_FIGURE_FRAGMENT_COST, FT_FIGURE_MESSAGE_COST,
                                      FT_FIGURE_PLAN_COST,     FT_FIGURE_COPY_RATE};
    int cores = ft_model_shared_cores(model, ranks);
    double ranks_per_core = cores > 0 ? (double)ranks / cores : 1;
    ft_model worst = *model;
    for (size_t i = 0; i < FT_COUNT_OF(COSTS); i++) {
        ft_figure figure = COSTS[i];
        bool is_rate = figure == FT_FIGURE_BANDWIDTH || figure == FT_FIGURE_COPY_RATE;
        bool takes_core = figure != FT_FIGURE_BANDWIDTH || ft_model_links(model) == FT_LINKS_MEMORY;
        double factor = DOUBT[model->sources[figure]] * (takes_core ? ranks_per_core : 1);
        ft_model_set(&worst, figure, model->values[figure] * (is_rate ? 1 / factor : factor),
                     model->sources[figure]);
    }
    return worst;
}

ft_formatted ft_model_text(const ft_model *model, ft_figure figure)
{
    const ft_figure_info *info = &ft_figures[figure];
    if (info->format) {
        return info->format(model->values[figure]);
    }
    ft_formatted word = {{0}};
    snprintf(word.text, sizeof word.text, "%s", info->choices[(int)model->values[figure]]);
    return word;
}

const char *ft_source_name(ft_source source)
{
    static const char *const names[] = {"default", "inferred", "recording", "calibration", "flag"};
    return names[source];
}

json_object *ft_model_json(const ft_model *model)
{
    json_object *figures = ft_json_object(NULL);
    for (ft_figure figure = 0; figure < FT_FIGURE_LIMIT; figure++) {
        json_object *value = ft_figures[figure].choices
                                 ? ft_json_text(ft_model_text(model, figure).text)
                                 : ft_json_number(model->values[figure]);
        ft_json_set(
            figures, ft_figures[figure].key,
            FT_JSON_OBJECT({"value", value},
                           {"source", ft_json_text(ft_source_name(model->sources[figure]))}));
    }
    return figures;
}

int ft_model_save(const ft_model *model, const char *path, ft_error *error)
{
    ft_output_file output;
    if (ft_output_open(&output, path, error) != 0) {
        return -1;
    }
    fputs("# A machine's figures, for the --calibration option of fragtune predict and tune.\n",
          output.stream);
    for (ft_figure figure = 0; figure < FT_FIGURE_LIMIT; figure++) {
        const ft_figure_info *info = &ft_figures[figure];
        if (is_known(model, figure) && info->choices) {
            fprintf(output.stream, "%s=%s\n", info->key, ft_model_text(model, figure).text);
        } else if (is_known(model, figure)) {
            fprintf(output.stream, "%s=%.4e\n", info->key, model->values[figure]);
        }
    }
    return ft_output_commit(&output, error);
}

static int read_value(const ft_figure_info *info, const char *text, double *value, ft_error *error)
{
    if (info->choices) {
        size_t choice = 0;
        int status = ft_text_choose(text, info->choices, &choice, error);
        *value = (double)choice;
        return status;
    }
    if (ft_parse_number(text, value, error) != 0) {
        return -1;
    }
    if (*value < info->least || *value > info->most) {
        return ft_fail(error, "%g must lie between %g and %g", *value, info->least, info->most);
    }
    return 0;
}

static int read_figure(ft_model *model, const ft_assignment *line, ft_error *error)
{
    ft_suggestion suggestion = {.word = line->key};
    for (ft_figure figure = 0; figure < FT_FIGURE_LIMIT; figure++) {
        const ft_figure_info *info = &ft_figures[figure];
        if (strcasecmp(line->key, info->key) == 0) {
            double value = 0;
            if (read_value(info, line->value, &value, error) != 0) {
                return ft_fail_within(error, "%s", info->key);
            }
            ft_model_set(model, figure, value, FT_SOURCE_CALIBRATION);
            return 0;
        }
        ft_suggestion_offer(&suggestion, info->key);
    }
    ft_error_set(error, "%s is no figure of a calibration", line->key);
    ft_suggestion_append(&suggestion, error);
    return -1;
}

int ft_model_read(ft_model *model, const char *path, ft_error *error)
{
    ft_assignments lines = {0};
    int status = ft_assignments_read(&lines, path, error);
    if (status == 0 && lines.count == 0) {
        status =
            ft_fail(error, "%s holds no figures; fragtune-rehearse --calibrate writes them", path);
    }
    for (size_t i = 0; status == 0 && i < lines.count; i++) {
        if (read_figure(model, &lines.items[i], error) != 0) {
            status = ft_fail_within(error, "%s:%zu", path, lines.items[i].line_number);
        }
    }
    ft_assignments_free(&lines);
    return status;
}

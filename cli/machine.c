#include "cli/machine.h"

#include "cli/print.h"
#include "common/json/values.h"
#include "common/text.h"
#include "common/text_table.h"

static const char *const FIGURE_OPTIONS[FT_FIGURE_LIMIT] = {
    [FT_FIGURE_LATENCY] = "latency",
    [FT_FIGURE_BANDWIDTH] = "bandwidth",
    [FT_FIGURE_LINKS] = "links",
    [FT_FIGURE_HELPER] = "helper",
    [FT_FIGURE_FRAGMENT_COST] = "fragment-cost",
    [FT_FIGURE_MESSAGE_COST] = "message-cost",
    [FT_FIGURE_PLAN_COST] = "plan-cost",
    [FT_FIGURE_SHARED_CORES] = "shared-cores",
};

static int apply_flags(const cli_arguments *arguments, ft_model *model)
{
    if (cli_given(arguments, "bandwidth") || cli_given(arguments, "links")) {
        ft_model_set_links(model, (ft_links)cli_integer(arguments, "links", FT_LINKS_SHARED),
                           FT_SOURCE_FLAG);
    }
    for (ft_figure figure = 0; figure < FT_FIGURE_LIMIT; figure++) {
        const char *option = FIGURE_OPTIONS[figure];
        if (!option || !cli_given(arguments, option)) {
            continue;
        }
        double value = cli_number(arguments, option, 0);
        ft_model_set(model, figure, value, FT_SOURCE_FLAG);
        if (model->values[figure] != value) {
            return cli_usage_error("--%s %s is out of range; the limit is %s", option,
                                   cli_text(arguments, option, ""),
                                   ft_model_text(model, figure).text);
        }
    }
    return CLI_SUCCESS;
}

int cli_open_study(const cli_arguments *arguments, const char *path, ft_study *study)
{
    ft_error error;
    if (ft_study_open(path, study, &error) != 0) {
        return cli_fail(&error);
    }
    const char *calibration = cli_text(arguments, "calibration", NULL);
    int status = calibration && ft_model_read(&study->model, calibration, &error) != 0
                     ? cli_fail(&error)
                     : apply_flags(arguments, &study->model);
    if (status != CLI_SUCCESS) {
        ft_study_free(study);
        return status;
    }
    ft_model_infer(&study->model, study->graph.hosts);
    return CLI_SUCCESS;
}

static void print_option(const cli_arguments *arguments, const char *option)
{
    if (option && cli_given(arguments, option)) {
        printf(" --%s ", option);
        ft_text_write_shell_word(stdout, cli_text(arguments, option, ""));
    }
}

void cli_print_machine_options(const cli_arguments *arguments)
{
    print_option(arguments, "calibration");
    for (ft_figure figure = 0; figure < FT_FIGURE_LIMIT; figure++) {
        print_option(arguments, FIGURE_OPTIONS[figure]);
    }
}

void cli_print_model(const ft_study *study, int ranks)
{
    ft_text_table table = ft_text_table_start("<Model|<Value|<Source");
    for (ft_figure figure = 0; figure < FT_FIGURE_LIMIT; figure++) {
        FT_TEXT_ROW(&table, ft_figures[figure].label, ft_model_text(&study->model, figure).text,
                    ft_source_name(study->model.sources[figure]));
    }
    putchar('\n');
    ft_text_table_print(&table, stdout);
    const char *assumptions[FT_STUDY_MAX_ASSUMPTIONS];
    size_t count = ft_study_assumptions(study, ranks, assumptions);
    if (count > 0) {
        printf("\nAssumed, from a profile of %u rank%s", study->graph.ranks,
               study->graph.ranks == 1 ? "" : "s");
        printf(study->graph.coverage < 1 ? " with %s of the run in detail\n" : "\n",
               ft_format_percent(study->graph.coverage).text);
    }
    for (size_t i = 0; i < count; i++) {
        printf("  %s\n", assumptions[i]);
    }
}

void cli_add_model(json_object *object, const ft_study *study, int ranks)
{
    ft_json_set(object, "coverage", ft_json_number(study->graph.coverage));
    ft_json_set(object, "model", ft_model_json(&study->model));

    const char *assumptions[FT_STUDY_MAX_ASSUMPTIONS];
    size_t count = ft_study_assumptions(study, ranks, assumptions);
    json_object *sentences = ft_json_array();
    for (size_t i = 0; i < count; i++) {
        ft_json_append(sentences, ft_json_text(assumptions[i]));
    }
    ft_json_set(object, "assumptions", sentences);
}

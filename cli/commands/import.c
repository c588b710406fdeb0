#include "analyzer/import/import.h"

#include "cli/command.h"
#include "cli/print.h"
#include "common/json/values.h"
#include "common/text.h"
#include "common/units.h"

static int print_json(const ft_import *import)
{
    const ft_graph *graph = &import->graph;
    return cli_print_json(FT_JSON_OBJECT(
        {"format", ft_json_text(import->format)}, {"ranks", ft_json_count(graph->ranks)},
        {"phases", ft_json_count(graph->phase_count)},
        {"groups", ft_json_count(graph->group_count)},
        {"fragments", ft_json_count(graph->fragment_count)},
        {"work_s", ft_json_number(graph->work_s)},
        {"critical_path_s", ft_json_number(graph->critical_path_s)},
        {"bytes", ft_json_number(ft_import_bytes(import))}));
}

static int print_text(const ft_import *import, const char *output)
{
    const ft_graph *graph = &import->graph;
    printf("Imported %s of work from %s.\n\n", ft_format_duration(graph->work_s).text,
           import->format);
    printf("  Tasks          %s\n", ft_format_count(graph->fragment_count).text);
    printf("  Groups         %s\n", ft_format_count(graph->group_count).text);
    printf("  Phases         %s\n", ft_format_count(graph->phase_count).text);
    printf("  Ranks          %s\n", ft_format_count(graph->ranks).text);
    printf("  Critical path  %s\n", ft_format_duration(graph->critical_path_s).text);
    printf("  Data           %s\n", ft_format_bytes(ft_import_bytes(import)).text);
    printf("\nNext: fragtune %s ", graph->ranks > 1 ? "report" : "predict");
    ft_text_write_shell_word(stdout, output);
    puts(graph->ranks > 1 ? "" : " --ranks 2,4,8,16,32");
    return CLI_SUCCESS;
}

static int run(const cli_arguments *arguments)
{
    const char *source = arguments->operands[0];
    const char *output = cli_text(arguments, "output", NULL);
    ft_import import = {
        .time_scale = cli_number(arguments, "time-scale", 1),
        .size_scale = cli_number(arguments, "size-scale", 1),
    };
    if (import.time_scale == 0) {
        return cli_usage_error("--time-scale must be above 0");
    }
    ft_error error;
    int status = CLI_FAILURE;
    if (ft_import_read(&import, source, &error) != 0 ||
        ft_import_save(&import, source, output, &error) != 0) {
        cli_fail(&error);
    } else {
        for (size_t i = 0; i < import.caveats.count; i++) {
            ft_warn(&cli_warnings, "%s", import.caveats.items[i]);
        }
        status = cli_wants_json(arguments) ? print_json(&import) : print_text(&import, output);
    }
    ft_import_free(&import);
    return status;
}

static const cli_option OPTIONS[] = {
    {.name = "output",
     .letter = 'o',
     .kind = CLI_OUTPUT,
     .value_name = "FILE",
     .help = "the profile to write",
     .required = true},
    {.name = "time-scale",
     .kind = CLI_NUMBER,
     .value_name = "X",
     .help = "multiply every time by this (default: 1)"},
    {.name = "size-scale",
     .kind = CLI_NUMBER,
     .value_name = "X",
     .help = "multiply every size by this (default: 1)"},
    CLI_FORMAT_OPTION,
    {0},
};

const cli_command cli_command_import = {
    .name = "import",
    .section = CLI_RECORD,
    .summary = "make a profile of a WfFormat workflow or DARMA/vt load data",
    .description = "PATH is a WfFormat file, of any schema from 1.0 on, or a folder with one file "
                   "of DARMA/vt load data for each rank. Files may be compressed with gzip or "
                   "Brotli. The profile works in every command.",
    .example = "fragtune import montage.json -o run.db --time-scale 0.01",
    .operands = {"PATH"},
    .options = OPTIONS,
    .run = run,
};

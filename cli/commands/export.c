#include <math.h>

#include "analyzer/export/export.h"
#include "analyzer/merge/open.h"
#include "cli/command.h"
#include "cli/parse.h"
#include "cli/print.h"
#include "common/output_file.h"
#include "common/units.h"
#include "tuner/forecasts/forecasts.h"

typedef enum target {
    TO_HTML,
    TO_PERFETTO,
    TO_OTF2,
    TO_CSV,
    TO_FOLDED,
    TO_FOLDED_WAITING
} target;

/* A graph that cannot be replayed costs the page only its last two plots. */
static int write_page(FILE *stream, const ft_selection *selection, ft_error *error)
{
    ft_page_forecasts forecasts = {0};
    bool has_forecasts = selection->run->has_graph || selection->run->has_blocks;
    if (has_forecasts && ft_forecasts_compute(selection->profile, &forecasts, error) != 0) {
        ft_warn(&cli_warnings, "the page has no scaling and tuning plots: %s", error->message);
        has_forecasts = false;
    }
    int status = ft_export_html(stream, selection, has_forecasts ? &forecasts : NULL, error);
    ft_forecasts_free(&forecasts);
    return status;
}

/* A page, stacks and the tables of sums cover the whole run, but a list of events cannot. */
static void warn_of_gaps(const ft_summary *summary, bool lists_events)
{
    if (!lists_events) {
        cli_warn_of_coverage(summary->path, summary->coverage);
    } else if (summary->coverage < 1) {
        ft_warn(&cli_warnings,
                "the events cover %s of the run, since a trace was thinned to fit its size limit; "
                "record with a larger FRAGTUNE_TRACE_LIMIT to get the missing ones",
                ft_format_percent(summary->coverage).text);
    }
}

static int write_output(const cli_arguments *arguments, target to, const ft_selection *selection,
                        ft_error *error)
{
    const char *path = cli_text(arguments, "output", NULL);
    ft_csv_table table = (ft_csv_table)cli_integer(arguments, "table", FT_CSV_FRAGMENTS);
    if (to != TO_HTML) {
        warn_of_gaps(&selection->summary,
                     to < TO_FOLDED && (table == FT_CSV_FRAGMENTS || table == FT_CSV_CALLS));
    }
    if (to == TO_OTF2) {
        return ft_export_otf2(path, selection, error);
    }
    ft_output_file output;
    if (ft_output_open(&output, path, error) != 0) {
        return -1;
    }
    int status = to == TO_HTML  ? write_page(output.stream, selection, error)
                 : to == TO_CSV ? ft_export_csv(output.stream, selection, table, error)
                 : to == TO_PERFETTO
                     ? ft_export_perfetto(output.stream, selection, error)
                     : ft_export_folded(output.stream, selection, to == TO_FOLDED_WAITING, error);
    if (status != 0) {
        ft_output_discard(&output);
        return -1;
    }
    return ft_output_commit(&output, error);
}

static int run(const cli_arguments *arguments)
{
    target to = (target)cli_integer(arguments, "to", TO_HTML);
    ft_window window = {cli_number(arguments, "from", 0), cli_number(arguments, "until", INFINITY)};
    bool windowed = cli_given(arguments, "from") || cli_given(arguments, "until");
    if (window.from_s >= window.to_s) {
        return cli_usage_error("--from must be earlier than --until");
    }
    if (to != TO_CSV && cli_given(arguments, "table")) {
        return cli_usage_error("--table goes with --to csv");
    }
    if (to == TO_HTML && cli_given(arguments, "ranks")) {
        return cli_usage_error("the page always shows all ranks; leave out --ranks");
    }
    ft_error error;
    ft_profile *profile = NULL;
    ft_selection selection = {0};
    int status = CLI_SUCCESS;
    if (cli_check_not_input(arguments, "output", &error) != 0 ||
        ft_open_run(arguments->operands[0], &profile, &error) != 0 ||
        ft_selection_create(&selection, profile, cli_text(arguments, "ranks", NULL),
                            windowed ? &window : NULL, &error) != 0 ||
        write_output(arguments, to, &selection, &error) != 0) {
        status = cli_fail(&error);
    }
    ft_selection_free(&selection);
    ft_profile_close(profile);
    return status;
}

static const cli_option OPTIONS[] = {
    {.name = "to",
     .kind = CLI_CHOICE,
     .value_name = "html|perfetto|otf2|csv|folded|folded-waiting",
     .help = "the format",
     .required = true},
    {.name = "output",
     .letter = 'o',
     .kind = CLI_PATH,
     .value_name = "PATH",
     .help = "the file to write; for otf2, NAME.otf2 or a folder",
     .required = true},
    {.name = "ranks",
     .kind = CLI_TEXT,
     .value_name = "LIST",
     .help = "only these ranks, such as 0-3,8 (default: all)"},
    {.name = "from",
     .kind = CLI_DURATION,
     .value_name = "TIME",
     .help = "leave out what ended before this time"},
    {.name = "until",
     .kind = CLI_DURATION,
     .value_name = "TIME",
     .help = "leave out what began after this time"},
    {.name = "table",
     .kind = CLI_CHOICE,
     .value_name = FT_CSV_TABLE_NAMES,
     .help = "the rows of a CSV file (default: fragments)"},
    {0},
};

const cli_command cli_command_export = {
    .name = "export",
    .section = CLI_INSPECT,
    .summary = "write a web page, a Perfetto or OTF2 trace, CSV or folded stacks",
    .description = "The page is one file that needs no network. For a fragmented program it also "
                   "plots scaling and tuning, which takes as long as tune does. Folded stacks, for "
                   "flame graph viewers, hold the microseconds outside MPI, or those of the "
                   "waiting that each stack caused.",
    .example = "fragtune export run.db --to html -o run.html",
    .operands = {"PROFILE"},
    .options = OPTIONS,
    .run = run,
};

#include <stdio.h>

#include "cli/command.h"
#include "cli/merging.h"
#include "cli/print.h"
#include "common/json/values.h"
#include "common/units.h"

static int run(const cli_arguments *arguments)
{
    const char *output = cli_text(arguments, "output", "run.db");
    ft_error error;
    ft_merge_result merged;
    if (cli_merge(arguments->operands[0], output, &merged, &error) != 0) {
        return cli_fail(&error);
    }
    if (cli_wants_json(arguments)) {
        return cli_print_json(FT_JSON_OBJECT({"profile", ft_json_text(output)},
                                             {"ranks", ft_json_count(merged.ranks)},
                                             {"events", ft_json_count(merged.events)},
                                             {"elapsed_s", ft_json_number(merged.elapsed_s)},
                                             {"complete", ft_json_bool(merged.complete)}));
    }
    cli_note("wrote %s: %u rank%s, %s events, %s%s", output, merged.ranks,
             merged.ranks == 1 ? "" : "s", ft_format_count(merged.events).text,
             ft_format_duration(merged.elapsed_s).text, merged.complete ? "" : ", incomplete");
    return CLI_SUCCESS;
}

static const cli_option options[] = {
    {.name = "output",
     .letter = 'o',
     .kind = CLI_OUTPUT,
     .value_name = "FILE",
     .help = "the profile to write (default: run.db)"},
    CLI_FORMAT_OPTION,
    {0},
};

const cli_command cli_command_merge = {
    .name = "merge",
    .section = CLI_RECORD,
    .summary = "make a profile from the collector's traces",
    .description = "For a job that ran with LD_PRELOAD=libfragtune-collector.so and "
                   "FRAGTUNE_TRACE_DIR, or whose `record` was killed. Of several launches in "
                   "TRACE_DIR it takes the one that record merged, or else the last; name a "
                   "subfolder for another. The traces stay.",
    .example = "fragtune merge run.db.traces -o run.db",
    .operands = {"TRACE_DIR"},
    .options = options,
    .run = run,
};

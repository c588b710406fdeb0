#include "cli/help.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "cli/markup.h"
#include "common/settings.h"

enum {
    WIDTH = 80,
    HELP_COLUMN = 28
};

#define CLI_COMMAND(name) extern const cli_command cli_command_##name;
#include "commands.def"
#undef CLI_COMMAND

const cli_command *const cli_commands[] = {
#define CLI_COMMAND(name) &cli_command_##name,
#include "commands.def"
#undef CLI_COMMAND
    NULL,
};

static const char *const SECTIONS[] = {
    [CLI_RECORD] = "Make a profile",
    [CLI_INSPECT] = "See the imbalance",
    [CLI_TUNE] = "Win it back",
    [CLI_BATCH] = "Plan the batch run",
};

static const char CONVENTIONS[] =
    "Results go to stdout, and progress, warnings and errors to stderr. In JSON, times are "
    "seconds, "
    "ratios are fractions, and a figure that could not be measured is null. The exit status is 0, "
    "1 "
    "for a failure and 2 for bad usage; record and run return the program's own. A failed command "
    "leaves an existing output file as it was.";

static const char UNITS[] =
    "A time is seconds, or has a unit: 50us, 10min, 1h30min, 01:30:00. A size is bytes, or has "
    "one: "
    "400kB, 64GB, 2GiB. A bandwidth needs one: 1Gbit/s, 12GB/s. Wherever an example says mpirun, "
    "mpiexec and srun work too.";

static const char SETTINGS[] =
    "Later wins: the default, the program's options, the file that " FT_CONFIG_VARIABLE
    " names, the environment. Rank 0 reads them for all ranks. The file holds KEY=value lines "
    "with # comments, so a shell can source it. It may hold 1 MiB. `tune` states the file's format "
    "in "
    "FRAGTUNE_CONFIG_VERSION; a newer one than fragtune knows is refused.";

typedef struct help_line {
    char text[512];
} help_line;

FT_PRINTF(2, 3)
static void append(help_line *line, const char *format, ...)
{
    size_t length = strlen(line->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line->text + length, sizeof line->text - length, format, arguments);
    va_end(arguments);
}

void cli_print_overview(void)
{
    puts("fragtune finds where load imbalance costs an MPI program time, and wins it back.\n\n"
         "  fragtune record -o run.db -- mpirun -np 4 ./app\n"
         "  fragtune report run.db");
    for (size_t section = 0; section < FT_COUNT_OF(SECTIONS); section++) {
        printf("\n%s:\n", SECTIONS[section]);
        for (const cli_command *const *command = cli_commands; *command; command++) {
            if ((*command)->section == section) {
                printf("  %-11s %s\n", (*command)->name, (*command)->summary);
            }
        }
    }
    puts("\nMore: fragtune help COMMAND, fragtune help settings, fragtune --version");
}

static help_line usage_of(const cli_command *command)
{
    static const char *const PROGRAM_USES[] = {
        [CLI_NO_PROGRAM] = "",
        [CLI_OPTIONAL_PROGRAM] = " [-- COMMAND...]",
        [CLI_REQUIRED_PROGRAM] = " -- COMMAND...",
    };
    help_line usage = {""};
    append(&usage, "fragtune %s", command->name);
    for (size_t i = 0; i < CLI_MOST_OPERANDS && command->operands[i]; i++) {
        append(&usage, " %s", command->operands[i]);
    }
    append(&usage, "%s", command->last_operand_repeats ? "..." : "");
    bool has_more = false;
    for (const cli_option *option = command->options; option && option->name; option++) {
        if (!option->required) {
            has_more = true;
        } else if (option->letter) {
            append(&usage, " -%c %s", option->letter, option->value_name);
        } else {
            append(&usage, " --%s %s", option->name, option->value_name);
        }
    }
    append(&usage, "%s%s", has_more ? " [OPTION...]" : "", PROGRAM_USES[command->program]);
    return usage;
}

static void describe_option(const cli_markup *markup, const cli_option *option)
{
    help_line term = {""};
    if (option->letter) {
        append(&term, "-%c, ", option->letter);
    }
    append(&term, "--%s", option->name);
    if (option->kind != CLI_FLAG) {
        append(&term, " %s%s", option->value_name, option->repeats ? "..." : "");
    }
    markup->term(term.text, option->help);
}

static void describe_command(const cli_markup *markup, const cli_command *command)
{
    help_line title = {""};
    append(&title, "%s: %s", command->name, command->summary);
    markup->heading(title.text);
    markup->command_line("Usage", usage_of(command).text);
    if (command->description) {
        markup->paragraph(command->description);
    }
    if (command->options) {
        markup->begin_terms("Option");
    }
    for (const cli_option *option = command->options; option && option->name; option++) {
        describe_option(markup, option);
    }
    markup->command_line("Example", command->example);
}

static void describe_settings(const cli_markup *markup)
{
    markup->heading("The runtime's settings");
    markup->paragraph(SETTINGS);
    markup->begin_terms("Setting");
    ft_settings defaults = ft_settings_default();
    for (ft_setting_id id = 0; id < FT_SETTING_COUNT; id++) {
        const ft_setting *setting = &ft_setting_table[id];
        help_line meaning = {""};
        append(&meaning, "%s", setting->help);
        for (size_t i = 0; setting->choices && setting->choices[i]; i++) {
            append(&meaning, "%s%s", i ? ", " : ": ", setting->choices[i]);
        }
        append(&meaning, " (default: %s)", ft_settings_text(&defaults, id).text);
        markup->term(setting->key, meaning.text);
    }
}

static void describe_all(const cli_markup *markup)
{
    markup->paragraph(CONVENTIONS);
    markup->paragraph(UNITS);
    describe_settings(markup);
    for (size_t section = 0; section < FT_COUNT_OF(SECTIONS); section++) {
        for (const cli_command *const *command = cli_commands; *command; command++) {
            if ((*command)->section == section) {
                describe_command(markup, *command);
            }
        }
    }
}

void cli_print_command_help(const cli_command *command)
{
    describe_command(&cli_terminal_markup, command);
}

void cli_print_settings_help(void)
{
    describe_settings(&cli_terminal_markup);
}

void cli_print_manual_page(void)
{
    puts(
        ".TH FRAGTUNE 1 \"\" \"fragtune " FRAGTUNE_VERSION "\"\n.nh\n.ad l\n"
        ".SH NAME\nfragtune \\- find and win back the time that load imbalance costs MPI programs\n"
        ".SH SYNOPSIS\n.B fragtune\nCOMMAND [OPTION...]\n.SH DESCRIPTION");
    describe_all(&cli_roff_markup);
}

void cli_print_reference(void)
{
    puts("# Settings and commands\n\n<!-- Made by: fragtune help reference >docs/reference.md -->");
    describe_all(&cli_markdown_markup);
}

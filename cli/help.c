#include "cli/help.h"

#include <stdio.h>
#include <string.h>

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

/* Prints words from `column` on, and starts further lines at `indent`. */
static void print_wrapped(const char *text, int column, int indent)
{
    bool line_is_empty = true;
    while (*text) {
        int length = (int)strcspn(text, " \n");
        if (!line_is_empty && column + 1 + length > WIDTH) {
            column = printf("\n%*s", indent, "") - 1;
            line_is_empty = true;
        }
        column += printf("%s%.*s", line_is_empty ? "" : " ", length, text);
        line_is_empty = false;
        text += length + (int)strspn(text + length, " \n");
    }
    putchar('\n');
}

/* Ends an entry whose term has taken `column` characters. */
static void print_definition(int column, const char *help)
{
    if (column + 2 > HELP_COLUMN) {
        putchar('\n');
        column = 0;
    }
    printf("%*s", HELP_COLUMN - column, "");
    print_wrapped(help, HELP_COLUMN, HELP_COLUMN);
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

static void print_usage(const cli_command *command)
{
    static const char *const PROGRAM_USES[] = {
        [CLI_NO_PROGRAM] = "",
        [CLI_OPTIONAL_PROGRAM] = " [-- COMMAND...]",
        [CLI_REQUIRED_PROGRAM] = " -- COMMAND...",
    };
    printf("fragtune %s", command->name);
    for (size_t i = 0; i < CLI_MOST_OPERANDS && command->operands[i]; i++) {
        printf(" %s", command->operands[i]);
    }
    for (const cli_option *option = command->options; option && option->name; option++) {
        if (option->required && option->letter) {
            printf(" -%c %s", option->letter, option->value_name);
        } else if (option->required) {
            printf(" --%s %s", option->name, option->value_name);
        }
    }
    printf("%s%s\n", command->options ? " [OPTION...]" : "", PROGRAM_USES[command->program]);
}

void cli_print_command_help(const cli_command *command)
{
    printf("fragtune %s: %s\n\nUsage: ", command->name, command->summary);
    print_usage(command);
    if (command->description) {
        putchar('\n');
        print_wrapped(command->description, 0, 0);
    }
    if (command->options) {
        puts("\nOptions:");
    }
    for (const cli_option *option = command->options; option && option->name; option++) {
        int column = option->letter ? printf("  -%c, ", option->letter) : printf("  ");
        column += printf("--%s", option->name);
        if (option->kind != CLI_FLAG) {
            column += printf(" %s%s", option->value_name, option->repeats ? "..." : "");
        }
        print_definition(column, option->help);
    }
    printf("\nExample:\n  %s\n", command->example);
}

void cli_print_settings_help(void)
{
    print_wrapped("The runtime's settings. Later wins: the default, the program's options, the "
                  "file of KEY=value lines that " FT_CONFIG_VARIABLE " names, the environment.",
                  0, 0);
    putchar('\n');
    ft_settings defaults = ft_settings_default();
    for (ft_setting_id id = 0; id < FT_SETTING_COUNT; id++) {
        const ft_setting *setting = &ft_setting_table[id];
        ft_error help;
        ft_error_set(&help, "%s", setting->help);
        for (size_t i = 0; setting->choices && setting->choices[i]; i++) {
            ft_error_set(&help, "%s%s%s", help.message, i ? ", " : ": ", setting->choices[i]);
        }
        ft_error_set(&help, "%s (default: %s)", help.message, ft_settings_text(&defaults, id).text);
        print_definition(printf("  %s", setting->key), help.message);
    }
}

/* Writes the bash completion from the commands' tables. Where it offers nothing,
 * bash offers files. */
#include <stdio.h>

#include "cli/help.h"
#include "common/settings.h"

static const char HEAD[] =
    "# bash completion for fragtune\n"
    "_fragtune() {\n"
    "    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} words=\n"
    "    local command=${COMP_WORDS[1]}\n"
    "    ((COMP_CWORD > 1)) || command=help\n"
    "    [[ \" ${COMP_WORDS[*]:0:COMP_CWORD} \" != *' -- '* ]] || command=\n"
    "    case $command:$previous:$current in\n";

static const char FOOT[] =
    "    esac\n"
    "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$current\" || true)\n"
    "}\n"
    "complete -o default -F _fragtune fragtune\n";

static void print_cases(const cli_command *command)
{
    for (const cli_option *option = command->options; option && option->name; option++) {
        if (option->kind == CLI_CHOICE) {
            printf("    %s:--%s:*) words='", command->name, option->name);
            for (const char *letter = option->value_name; *letter; letter++) {
                putchar(*letter == '|' ? ' ' : *letter);
            }
            puts("' ;;");
        }
    }
    printf("    %s:*:-*) words='--help", command->name);
    for (const cli_option *option = command->options; option && option->name; option++) {
        printf(" --%s", option->name);
    }
    puts("' ;;");
}

void cli_print_completion(void)
{
    printf("%s    help:*) words='help", HEAD);
    for (const cli_command *const *command = cli_commands; *command; command++) {
        printf(" %s", (*command)->name);
    }
    fputs("' ;;\n    *:--set:*) compopt -o nospace 2>/dev/null; words='", stdout);
    for (ft_setting_id id = 0; id < FT_SETTING_COUNT; id++) {
        printf(" %s=", ft_setting_table[id].key);
    }
    puts("' ;;");
    for (const cli_command *const *command = cli_commands; *command; command++) {
        print_cases(*command);
    }
    fputs(FOOT, stdout);
}

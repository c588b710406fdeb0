/* The fragtune command: finds the subcommand, parses its words and runs it. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "cli/help.h"
#include "cli/parse.h"
#include "cli/print.h"
#include "common/output_file.h"
#include "common/suggestion.h"

static void die_cleanly(int number)
{
    ft_output_abandon_all();
    raise(number);
}

/* An interrupted command leaves no temporary file. Signals that were ignored stay so. */
static void handle_interrupts(void)
{
    static const int FATAL[] = {SIGINT, SIGTERM, SIGHUP, SIGXFSZ};
    for (size_t i = 0; i < FT_COUNT_OF(FATAL); i++) {
        struct sigaction action;
        if (sigaction(FATAL[i], NULL, &action) == 0 && action.sa_handler == SIG_DFL) {
            action = (struct sigaction){.sa_handler = die_cleanly, .sa_flags = (int)SA_RESETHAND};
            sigaction(FATAL[i], &action, NULL);
        }
    }
}

/* Prints the usage error itself when there is no such command. */
static const cli_command *find_command(const char *name)
{
    ft_suggestion suggestion = {.word = name};
    for (const cli_command *const *command = cli_commands; *command; command++) {
        if (strcmp(name, (*command)->name) == 0) {
            return *command;
        }
        ft_suggestion_offer(&suggestion, (*command)->name);
    }
    if (suggestion.nearest) {
        cli_usage_error("there is no command '%s'; did you mean %s?", name, suggestion.nearest);
    } else {
        cli_usage_error("there is no command '%s'; 'fragtune help' lists them", name);
    }
    return NULL;
}

static int help(const char *topic)
{
    static const struct {
        const char *name;
        void (*print)(void);
    } TOPICS[] = {
        {"", cli_print_overview},
        {"settings", cli_print_settings_help},
        {"man", cli_print_manual_page},
        {"reference", cli_print_reference},
        {"completion", cli_print_completion},
    };
    for (size_t i = 0; i < FT_COUNT_OF(TOPICS); i++) {
        if (strcmp(topic, TOPICS[i].name) == 0) {
            TOPICS[i].print();
            return CLI_SUCCESS;
        }
    }
    const cli_command *command = find_command(topic);
    if (!command) {
        return CLI_USAGE;
    }
    cli_print_command_help(command);
    return CLI_SUCCESS;
}

static bool is_help_flag(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static bool asks_for_help(char **words)
{
    for (; *words && strcmp(*words, "--") != 0; words++) {
        if (is_help_flag(*words)) {
            return true;
        }
    }
    return false;
}

static int run_command(const cli_command *command, char **words)
{
    ft_error error;
    cli_arguments arguments;
    int status = CLI_SUCCESS;
    if (cli_parse(command, words, &arguments, &error) != 0) {
        status = asks_for_help(words) ? help(command->name) : cli_usage_error("%s", error.message);
    } else if (cli_check_outputs(&arguments, &error) != 0) {
        status = cli_fail(&error);
    } else {
        status = command->run(&arguments);
    }
    free((void *)arguments.operands);
    ft_array_free(&arguments.values);
    return status;
}

static int dispatch(char **words)
{
    if (!words[0]) {
        return cli_usage_error("a command is needed; 'fragtune help' lists them");
    }
    if (strcmp(words[0], "help") == 0 || is_help_flag(words[0])) {
        return help(words[1] ? words[1] : "");
    }
    if (strcmp(words[0], "--version") == 0 || strcmp(words[0], "version") == 0) {
        puts("fragtune " FRAGTUNE_VERSION);
        return CLI_SUCCESS;
    }
    const cli_command *command = find_command(words[0]);
    return command ? run_command(command, words) : CLI_USAGE;
}

int main(int argc, char **argv)
{
    handle_interrupts();
    int status = dispatch(argv + (argc > 0));
    errno = EIO;
    if (fflush(stdout) != 0 || ferror(stdout)) {
        cli_note("cannot write the output: %s", strerror(errno));
        return status == CLI_SUCCESS ? CLI_FAILURE : status;
    }
    return status;
}

#include "cli/parse.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "common/output_file.h"
#include "common/text.h"
#include "common/units.h"

static int parse_choice(const cli_option *option, const char *text, double *number, ft_error *error)
{
    enum {
        MOST_CHOICES = 16
    };
    char words[256];
    const char *choices[MOST_CHOICES + 1] = {0};
    snprintf(words, sizeof words, "%s", option->value_name);
    char *rest = words;
    for (size_t i = 0; rest && i < MOST_CHOICES; i++) {
        choices[i] = strsep(&rest, "|");
    }
    size_t index = 0;
    int status = ft_text_choose(text, choices, &index, error);
    *number = (double)index;
    return status;
}

static int parse_whole(const char *text, int64_t least, int64_t most, double *number,
                       ft_error *error)
{
    int64_t whole = 0;
    int status = ft_parse_integer(text, least, most, &whole, error);
    *number = (double)whole;
    return status;
}

static int parse_value(cli_value *value, ft_error *error)
{
    const char *text = value->text;
    double *number = &value->number;
    switch (value->option->kind) {
    case CLI_CHOICE:
        return parse_choice(value->option, text, number, error);
    case CLI_COUNT:
        return parse_whole(text, 1, INT32_MAX, number, error);
    case CLI_INTEGER:
        return parse_whole(text, 0, INT64_C(1) << 53, number, error);
    case CLI_NUMBER:
        if (ft_parse_number(text, number, error) != 0) {
            return -1;
        }
        return *number >= 0 ? 0 : ft_fail(error, "'%s' is negative", text);
    case CLI_FRACTION:
        return ft_parse_fraction(text, number, error);
    case CLI_DURATION:
        return ft_parse_duration(text, number, error);
    case CLI_BYTES:
        return ft_parse_bytes(text, number, error);
    case CLI_BANDWIDTH:
        return ft_parse_bandwidth(text, number, error);
    case CLI_FLAG:
        return 0;
    default:
        return *text ? 0 : ft_fail(error, "the value is empty");
    }
}

/* Finds "--name", "--name=VALUE", "-l" or "-lVALUE", and points `*attached` at any VALUE. */
static const cli_option *find_option(const cli_command *command, const char *word,
                                     const char **attached, ft_error *error)
{
    bool is_long = word[1] == '-';
    const char *typed = word + 1 + is_long;
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(typed, "="), typed);
    ft_suggestion suggestion = {.word = name};
    for (const cli_option *option = command->options; option && option->name; option++) {
        if (is_long && strcmp(name, option->name) == 0) {
            *attached = typed[strlen(name)] == '=' ? typed + strlen(name) + 1 : NULL;
            return option;
        }
        ft_suggestion_offer(&suggestion, option->name);
    }
    /* "-output" is a long option that lost a dash, not -o with the value "utput". */
    bool lost_dash = suggestion.nearest && suggestion.distance == 0;
    for (const cli_option *option = command->options; option && option->name; option++) {
        if (!is_long && !lost_dash && option->letter == *typed) {
            *attached = typed[1] ? typed + 1 + (typed[1] == '=') : NULL;
            return option;
        }
    }
    if (suggestion.nearest) {
        ft_error_set(error, "%s has no option %s; did you mean --%s?", command->name, word,
                     suggestion.nearest);
    } else {
        ft_error_set(error, "%s has no option %s; see 'fragtune help %s'", command->name, word,
                     command->name);
    }
    return NULL;
}

/* Reads the option at `**words`, and leaves `*words` at the last word that it took. */
static int take_option(cli_arguments *arguments, char ***words, ft_error *error)
{
    cli_value value = {0};
    const cli_option *option = find_option(arguments->command, **words, &value.text, error);
    if (!option) {
        return -1;
    }
    value.option = option;
    if (option->kind == CLI_FLAG) {
        if (value.text) {
            return ft_fail(error, "--%s takes no value", option->name);
        }
        value.text = "";
    } else if (!value.text) {
        const char *next = (*words)[1];
        if (!next || strncmp(next, "--", 2) == 0) {
            return ft_fail(error, "--%s needs a value: %s", option->name, option->value_name);
        }
        value.text = *++*words;
    }
    if (!option->repeats && cli_given(arguments, option->name)) {
        return ft_fail(error, "--%s is given twice", option->name);
    }
    if (parse_value(&value, error) != 0) {
        return ft_fail_within(error, "--%s", option->name);
    }
    return ft_array_push(&arguments->values, value) == 0 ? 0 : ft_fail_memory(error);
}

static int check_complete(const cli_arguments *arguments, ft_error *error)
{
    const cli_command *command = arguments->command;
    for (size_t i = 0; i < CLI_MOST_OPERANDS; i++) {
        if (command->operands[i] && !arguments->operands[i]) {
            return ft_fail(error, "%s needs %s, as in: %s", command->name, command->operands[i],
                           command->example);
        }
    }
    for (const cli_option *option = command->options; option && option->name; option++) {
        if (option->required && !cli_given(arguments, option->name)) {
            return ft_fail(error, "%s needs --%s %s, as in: %s", command->name, option->name,
                           option->value_name, command->example);
        }
    }
    if (command->program == CLI_REQUIRED_PROGRAM && !arguments->program) {
        return ft_fail(error, "%s needs a command after --, as in: %s", command->name,
                       command->example);
    }
    return 0;
}

int cli_parse(const cli_command *command, char **words, cli_arguments *arguments, ft_error *error)
{
    *arguments = (cli_arguments){.command = command};
    size_t operand_count = 0;
    bool options_ended = false;
    for (; *words; words++) {
        const char *word = *words;
        bool wants_operand = operand_count < CLI_MOST_OPERANDS && command->operands[operand_count];
        if (!options_ended && strcmp(word, "--") == 0) {
            options_ended = true;
        } else if (!options_ended && word[0] == '-' && word[1]) {
            if (take_option(arguments, &words, error) != 0) {
                return -1;
            }
        } else if (wants_operand && !(options_ended && command->program != CLI_NO_PROGRAM)) {
            arguments->operands[operand_count++] = word;
        } else if (command->program == CLI_REQUIRED_PROGRAM ||
                   (options_ended && command->program == CLI_OPTIONAL_PROGRAM)) {
            arguments->program = words;
            break;
        } else {
            return ft_fail(error, "%s did not expect '%s'; see 'fragtune help %s'", command->name,
                           word, command->name);
        }
    }
    return check_complete(arguments, error);
}

static bool is_same_file(const char *path, const char *other_path)
{
    struct stat file;
    struct stat other;
    return other_path && stat(path, &file) == 0 && stat(other_path, &other) == 0 &&
           S_ISREG(file.st_mode) && file.st_dev == other.st_dev && file.st_ino == other.st_ino;
}

int cli_check_not_input(const cli_arguments *arguments, const char *name, ft_error *error)
{
    const char *path = cli_text(arguments, name, "");
    for (size_t operand = 0; operand < CLI_MOST_OPERANDS; operand++) {
        if (is_same_file(path, arguments->operands[operand])) {
            return ft_fail(error, "%s is both the input and the output; choose another --%s", path,
                           name);
        }
    }
    return 0;
}

int cli_check_outputs(const cli_arguments *arguments, ft_error *error)
{
    for (size_t i = 0; i < arguments->values.count; i++) {
        const cli_value *value = &arguments->values.items[i];
        if (value->option->kind == CLI_OUTPUT &&
            (cli_check_not_input(arguments, value->option->name, error) != 0 ||
             ft_output_check(value->text, error) != 0)) {
            return -1;
        }
    }
    return 0;
}

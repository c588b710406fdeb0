#include "cli/parse.h"

#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "common/output_file.h"
#include "common/suggestion.h"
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

/* Abbreviations are refused, since a later option could make them ambiguous. So is "-output", which
 * is a long option that lost a dash, and not -o with the value "utput". */
static int check_spelling(const cli_command *command, const char *word, bool is_known,
                          ft_error *error)
{
    bool is_long = word[1] == '-';
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word + 1 + is_long, "="), word + 1 + is_long);
    ft_suggestion suggestion = {.word = name};
    for (const cli_option *option = command->options; option && option->name; option++) {
        ft_suggestion_offer(&suggestion, option->name);
    }
    if (is_known && is_long == (suggestion.nearest && suggestion.distance == 0)) {
        return 0;
    }
    return suggestion.nearest ? ft_fail(error, "%s has no option %s; did you mean --%s?",
                                        command->name, word, suggestion.nearest)
                              : ft_fail(error, "%s has no option %s; see 'fragtune help %s'",
                                        command->name, word, command->name);
}

static int option_code(const cli_command *command, const cli_option *option)
{
    return option->letter ? option->letter : UCHAR_MAX + 1 + (int)(option - command->options);
}

/* Takes what getopt_long returned for `word`. */
static int take_option(cli_arguments *arguments, const char *word, int code, ft_error *error)
{
    const cli_command *command = arguments->command;
    bool is_faulty = code == '?' || code == ':';
    const cli_option *option = command->options;
    while (option && option->name && option_code(command, option) != (is_faulty ? optopt : code)) {
        option++;
    }
    if (check_spelling(command, word, option && option->name, error) != 0 || !option) {
        return -1;
    }
    if (code == '?') {
        return ft_fail(error, "--%s takes no value", option->name);
    }
    cli_value value = {.option = option, .text = optarg ? optarg : ""};
    value.text += value.text == word + 2 && word[2] == '='; /* as in -o=FILE */
    if (code == ':' || (strncmp(value.text, "--", 2) == 0 && !strchr(word, '='))) {
        return ft_fail(error, "--%s needs a value: %s", option->name, option->value_name);
    }
    if (!option->repeats && cli_given(arguments, option->name)) {
        return ft_fail(error, "--%s is given twice", option->name);
    }
    if (parse_value(&value, error) != 0) {
        return ft_fail_within(error, "--%s", option->name);
    }
    return ft_array_push(&arguments->values, value) == 0 ? 0 : ft_fail_memory(error);
}

/* `word` is no option. It is the next operand, or the first word of the user's command. */
static int take_word(cli_arguments *arguments, char **word, bool options_ended, ft_error *error)
{
    const cli_command *command = arguments->command;
    size_t count = arguments->operand_count;
    bool may_start_program = command->program == CLI_REQUIRED_PROGRAM;
    for (char **later = word; command->last_operand_repeats && *later; later++) {
        may_start_program &= strcmp(*later, "--") != 0;
    }
    bool wants_operand = (count < CLI_MOST_OPERANDS && command->operands[count]) ||
                         (command->last_operand_repeats && !may_start_program);
    if (options_ended ? command->program != CLI_NO_PROGRAM : may_start_program && !wants_operand) {
        arguments->program = word;
    } else if (wants_operand) {
        arguments->operands[arguments->operand_count++] = *word;
    } else {
        return ft_fail(error, "%s did not expect '%s'; see 'fragtune help %s'", command->name,
                       *word, command->name);
    }
    return 0;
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
    enum {
        MOST_OPTIONS = 64,
        NO_OPTION = 1
    };
    struct option names[MOST_OPTIONS + 1] = {{0}};
    char letters[2 * MOST_OPTIONS + 3] = "-:"; /* keep the order of the words, and print nothing */
    for (size_t i = 0; command->options && i < MOST_OPTIONS && command->options[i].name; i++) {
        const cli_option *option = &command->options[i];
        bool has_value = option->kind != CLI_FLAG;
        names[i] = (struct option){option->name, has_value, NULL, option_code(command, option)};
        strncat(letters, (char[]){option->letter, ':'}, has_value ? 2 : 1);
    }
    int count = 0;
    while (words[count]) {
        count++;
    }
    *arguments = (cli_arguments){
        .command = command,
        .operands = (const char **)calloc((size_t)count + CLI_MOST_OPERANDS, sizeof(char *)),
    };
    int status = arguments->operands ? 0 : ft_fail_memory(error);
    for (int code = 0; status == 0 && code != -1 && !arguments->program;) {
        char **word = words + optind;
        code = getopt_long(count, words, letters, names, NULL);
        if (code != -1) {
            status = code == NO_OPTION ? take_word(arguments, word, false, error)
                                       : take_option(arguments, *word, code, error);
        }
    }
    for (char **word = words + optind; status == 0 && *word && !arguments->program; word++) {
        status = take_word(arguments, word, true, error);
    }
    return status == 0 ? check_complete(arguments, error) : -1;
}

static bool is_same_file(const char *path, const char *other_path)
{
    struct stat file;
    struct stat other;
    return stat(path, &file) == 0 && stat(other_path, &other) == 0 && S_ISREG(file.st_mode) &&
           file.st_dev == other.st_dev && file.st_ino == other.st_ino;
}

int cli_check_not_input(const cli_arguments *arguments, const char *name, ft_error *error)
{
    const char *path = cli_text(arguments, name, "");
    for (size_t operand = 0; operand < arguments->operand_count; operand++) {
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

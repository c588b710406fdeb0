/*
 * What a subcommand declares and receives. The frame parses the command line by the option table,
 * refuses bad usage, and derives the help, the manual page and the shell completion from it.
 */
#ifndef FRAGTUNE_CLI_COMMAND_H
#define FRAGTUNE_CLI_COMMAND_H

#include <stdbool.h>
#include <stdint.h>

#include "common/array.h"
#include "common/error.h"

enum {
    CLI_SUCCESS = 0,
    CLI_FAILURE = 1,
    CLI_USAGE = 2
};

/* How a value is read; see common/units.h. No number may be negative. */
typedef enum cli_value_kind {
    CLI_FLAG, /* takes no value */
    CLI_TEXT,
    CLI_PATH,
    CLI_OUTPUT,  /* a file to write: checked before the work starts, and never the operand */
    CLI_CHOICE,  /* one of value_name's words, which '|' separates; its number is the index */
    CLI_COUNT,   /* a whole number from 1 to INT32_MAX */
    CLI_INTEGER, /* a whole number from 0 to 2^53 */
    CLI_NUMBER,
    CLI_FRACTION,
    CLI_DURATION,
    CLI_BYTES,
    CLI_BANDWIDTH,
} cli_value_kind;

typedef struct cli_option {
    const char *name;       /* without dashes */
    const char *value_name; /* "FILE", "N", "text|json" */
    const char *help;       /* a lower-case phrase that names the default */
    cli_value_kind kind;
    char letter; /* the short form, or 0 */
    bool required;
    bool repeats;
} cli_option;

#define CLI_FORMAT_OPTION                                                \
    {                                                                    \
        .name = "format", .kind = CLI_CHOICE, .value_name = "text|json", \
        .help = "how to print the result (default: text)"                \
    }

/* The two options that cli_read_settings applies. */
#define CLI_CONFIG_OPTION                                         \
    {                                                             \
        .name = "config", .kind = CLI_PATH, .value_name = "FILE", \
        .help = "a settings file, such as tuned.conf"             \
    }
#define CLI_SET_OPTION                                                               \
    {                                                                                \
        .name = "set", .kind = CLI_TEXT, .value_name = "KEY=VALUE", .repeats = true, \
        .help = "one setting, which wins over any file"                              \
    }

enum {
    CLI_MOST_OPERANDS = 2
};

typedef struct cli_value {
    const cli_option *option;
    const char *text;
    double number;
} cli_value;

typedef struct cli_arguments {
    const struct cli_command *command;
    const char **operands; /* ends with NULL */
    size_t operand_count;
    char **program; /* the words after "--", ending with NULL; itself NULL when there are none */
    FT_ARRAY(cli_value) values;
} cli_arguments;

/* Where the overview lists a command. */
typedef enum cli_section {
    CLI_RECORD,
    CLI_INSPECT,
    CLI_TUNE,
    CLI_BATCH
} cli_section;

typedef enum cli_program_use {
    CLI_NO_PROGRAM,
    CLI_OPTIONAL_PROGRAM,
    CLI_REQUIRED_PROGRAM,
} cli_program_use;

typedef struct cli_command {
    const char *name;
    cli_section section;
    const char *summary;                     /* a lower-case phrase of at most 66 characters */
    const char *description;                 /* sentences, which the help wraps; may be NULL */
    const char *example;                     /* one whole command line */
    const char *operands[CLI_MOST_OPERANDS]; /* their names; each one is required */
    bool last_operand_repeats;
    cli_program_use program;
    const cli_option *options;                  /* ends with {0}; may be NULL */
    int (*run)(const cli_arguments *arguments); /* returns the exit status */
} cli_command;

bool cli_given(const cli_arguments *arguments, const char *name);

/* The option's text, or `fallback` when it was not given. */
const char *cli_text(const cli_arguments *arguments, const char *name, const char *fallback);

/* The index-th text of an option that repeats; NULL past the last. */
const char *cli_text_at(const cli_arguments *arguments, const char *name, size_t index);

/* The option's value in seconds, bytes or bytes a second, or a choice's index. */
double cli_number(const cli_arguments *arguments, const char *name, double fallback);
int64_t cli_integer(const cli_arguments *arguments, const char *name, int64_t fallback);

bool cli_wants_json(const cli_arguments *arguments);

/* Applies --config and then each --set. Returns an exit status, having printed any error. */
struct ft_settings;
int cli_read_settings(const cli_arguments *arguments, struct ft_settings *settings);

#endif

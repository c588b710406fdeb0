#include "cli/print.h"

#include <stdarg.h>
#include <stdio.h>

#include "cli/command.h"
#include "common/text.h"

FT_PRINTF(1, 0)
static void print_line(const char *format, va_list arguments)
{
    char line[2 * sizeof(ft_error)];
    vsnprintf(line, sizeof line, format, arguments);
    fprintf(stderr, "fragtune: %s\n", ft_text_sanitize(line, sizeof line, line));
}

void cli_note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line(format, arguments);
    va_end(arguments);
}

int cli_usage_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line(format, arguments);
    va_end(arguments);
    return CLI_USAGE;
}

int cli_fail(const ft_error *error)
{
    cli_note("%s", error->message);
    return CLI_FAILURE;
}

static void print_warning(void *context, const char *message)
{
    (void)context;
    cli_note("warning: %s", message);
}

const ft_warnings cli_warnings = {.emit = print_warning};

int cli_print_json(json_t *value)
{
    if (!value) {
        cli_note("out of memory");
        return CLI_FAILURE;
    }
    /* Escaping all but ASCII keeps control codes in a program's names away from the terminal. */
    int status =
        json_dumpf(value, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
    json_decref(value);
    putchar('\n');
    if (status != 0 && !ferror(stdout)) {
        cli_note("cannot encode the result as JSON");
    }
    return status == 0 ? CLI_SUCCESS : CLI_FAILURE;
}

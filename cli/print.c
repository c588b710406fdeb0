#include "cli/print.h"

#include <stdarg.h>
#include <stdio.h>

#include "cli/command.h"
#include "common/units.h"
#include "common/utf8.h"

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

int cli_print_json(json_object *value)
{
    ft_error error;
    if ((value ? ft_json_write(stdout, value, &error) : ft_fail_memory(&error)) != 0) {
        return cli_fail(&error);
    }
    putchar('\n');
    return CLI_SUCCESS;
}

void cli_warn_of_coverage(const char *profile, double coverage)
{
    if (coverage < 1) {
        ft_warn(&cli_warnings, "%s holds %s of its run in detail, so these are estimates", profile,
                ft_format_percent(coverage).text);
    }
}

/* Looks values up in a parsed command line. */
#include <string.h>

#include "cli/command.h"
#include "cli/print.h"
#include "common/settings.h"

static const cli_value *find(const cli_arguments *arguments, const char *name, size_t index)
{
    for (size_t i = 0; i < arguments->values.count; i++) {
        const cli_value *value = &arguments->values.items[i];
        if (strcmp(value->option->name, name) == 0 && index-- == 0) {
            return value;
        }
    }
    return NULL;
}

bool cli_given(const cli_arguments *arguments, const char *name)
{
    return find(arguments, name, 0) != NULL;
}

const char *cli_text(const cli_arguments *arguments, const char *name, const char *fallback)
{
    const cli_value *value = find(arguments, name, 0);
    return value ? value->text : fallback;
}

const char *cli_text_at(const cli_arguments *arguments, const char *name, size_t index)
{
    const cli_value *value = find(arguments, name, index);
    return value ? value->text : NULL;
}

double cli_number(const cli_arguments *arguments, const char *name, double fallback)
{
    const cli_value *value = find(arguments, name, 0);
    return value ? value->number : fallback;
}

int64_t cli_integer(const cli_arguments *arguments, const char *name, int64_t fallback)
{
    const cli_value *value = find(arguments, name, 0);
    return value ? (int64_t)value->number : fallback;
}

bool cli_wants_json(const cli_arguments *arguments)
{
    return cli_integer(arguments, "format", 0) == 1;
}

int cli_read_settings(const cli_arguments *arguments, ft_settings *settings)
{
    ft_error error;
    const char *path = cli_text(arguments, "config", NULL);
    if (path && ft_settings_read(settings, path, &error) != 0) {
        return cli_fail(&error);
    }
    for (size_t i = 0; cli_text_at(arguments, "set", i); i++) {
        if (ft_settings_assign(settings, cli_text_at(arguments, "set", i), &error) != 0) {
            return cli_usage_error("--set: %s", error.message);
        }
    }
    return CLI_SUCCESS;
}

#include "launch/run_variables.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/settings.h"

static const char *variable(const char *key)
{
    const char *value = getenv(key);
    return value && *value ? value : NULL;
}

/* Adds a setting under its proper name and in plain spelling, if the file or environment has it. */
static int add_setting(ft_assignments *variables, ft_settings settings, ft_setting_id id,
                       bool in_file, const ft_warnings *warnings, ft_error *error)
{
    const char *key = ft_setting_table[id].key;
    const char *overriding = variable(key);
    ft_formatted from_file = ft_settings_text(&settings, id);
    if (overriding && ft_settings_set(&settings, key, overriding, error) != 0) {
        return ft_fail_within(error, "in the environment");
    }
    ft_formatted value = ft_settings_text(&settings, id);
    if (in_file && strcmp(value.text, from_file.text) != 0) {
        ft_warn(warnings, "%s=%s in the environment wins over the file's %s", key, value.text,
                from_file.text);
    }
    if ((in_file || overriding) && ft_assignments_add(variables, key, value.text) != 0) {
        return ft_fail_memory(error);
    }
    return 0;
}

static int add_other(ft_assignments *variables, const ft_assignment *line,
                     const ft_warnings *warnings, ft_error *error)
{
    const char *nearest = ft_setting_suggest(line->key).nearest;
    if (nearest) {
        ft_warn(warnings,
                "%s is no setting of fragtune's and goes to the program; did you mean %s?",
                line->key, nearest);
    }
    const char *value = variable(line->key);
    if (value && strcmp(value, line->value) != 0) {
        ft_warn(warnings, "%s=%s in the environment wins over the file's %s", line->key, value,
                line->value);
    }
    if (ft_assignments_add(variables, line->key, value ? value : line->value) != 0) {
        return ft_fail_memory(error);
    }
    return 0;
}

static int add_all(ft_assignments *variables, const ft_assignments *lines, const char *path,
                   const ft_warnings *warnings, ft_error *error)
{
    ft_settings settings = ft_settings_default();
    bool in_file[FT_SETTING_COUNT] = {false};
    int status = ft_settings_apply(&settings, lines, path, error);
    for (size_t i = 0; status == 0 && i < lines->count; i++) {
        ft_setting_id id = ft_setting_find(lines->items[i].key);
        if (id < FT_SETTING_COUNT) {
            in_file[id] = true;
        } else if (strcasecmp(lines->items[i].key, FT_CONFIG_VERSION_KEY) != 0) {
            status = add_other(variables, &lines->items[i], warnings, error);
        }
    }
    for (ft_setting_id id = 0; status == 0 && id < FT_SETTING_COUNT; id++) {
        status = add_setting(variables, settings, id, in_file[id], warnings, error);
    }
    /* The values stand in for any file, which another host may not have. */
    if (status == 0 && variable(FT_CONFIG_VARIABLE) &&
        ft_assignments_add(variables, FT_CONFIG_VARIABLE, "") != 0) {
        return ft_fail_memory(error);
    }
    return status;
}

int ft_run_variables(ft_assignments *variables, const char *path, const ft_warnings *warnings,
                     ft_error *error)
{
    path = path ? path : variable(FT_CONFIG_VARIABLE);
    ft_assignments lines = {0};
    int status = path ? ft_assignments_read(&lines, path, error) : 0;
    if (status == 0 && path && lines.count == 0) {
        ft_warn(warnings, "%s sets nothing, so the defaults apply", path);
    }
    if (status == 0) {
        status = add_all(variables, &lines, path, warnings, error);
    }
    ft_assignments_free(&lines);
    return status;
}

#include "common/json/values.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/text.h"

json_t *ft_json_number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *ft_json_text(const char *text)
{
    if (!text) {
        return json_null();
    }
    json_t *value = json_string(text);
    if (value) {
        return value;
    }
    char *safe = strdup(text);
    value = safe ? json_string(ft_text_sanitize(safe, strlen(safe) + 1, safe)) : NULL;
    free(safe);
    return value;
}

json_t *ft_json_settings(const ft_settings *settings)
{
    json_t *object = json_object();
    for (ft_setting_id id = 0; id < FT_SETTING_COUNT; id++) {
        const char *key = ft_setting_table[id].key;
        if (ft_setting_table[id].choices) {
            ft_json_set(&object, key, json_string(ft_settings_text(settings, id).text));
        } else if (id == FT_SETTING_WORKERS) {
            ft_json_set(&object, key, json_integer(settings->workers));
        } else if (id != FT_SETTING_QUIET) {
            ft_json_set(&object, key, ft_json_number(ft_settings_value(settings, id)));
        }
    }
    return object;
}

void ft_json_append(json_t **array, json_t *item)
{
    if (json_array_append_new(*array, item) != 0) {
        json_decref(*array);
        *array = NULL;
    }
}

void ft_json_set(json_t **object, const char *key, json_t *value)
{
    json_t *safe_key = ft_json_text(key);
    if (json_object_set_new(*object, json_string_value(safe_key), value) != 0) {
        json_decref(*object);
        *object = NULL;
    }
    json_decref(safe_key);
}

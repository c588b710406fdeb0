#include "common/json/values.h"

#include <math.h>

#include "common/utf8.h"

static _Thread_local bool ran_out_of_memory;

static json_object *checked(json_object *value)
{
    ran_out_of_memory |= !value;
    return value;
}

json_object *ft_json_number(double value)
{
    return isfinite(value) ? checked(json_object_new_double(value)) : NULL;
}

json_object *ft_json_text(const char *text)
{
    return text ? checked(json_object_new_string(text)) : NULL;
}

json_object *ft_json_integer(int64_t value)
{
    return checked(json_object_new_int64(value));
}

json_object *ft_json_count(uint64_t value)
{
    return checked(json_object_new_uint64(value));
}

json_object *ft_json_bool(bool value)
{
    return checked(json_object_new_boolean(value));
}

json_object *ft_json_settings(const ft_settings *settings)
{
    ft_parameters in_force = ft_settings_in_force(settings);
    json_object *values[FT_SETTING_QUIET] = {
        [FT_SETTING_THRESHOLD] = ft_json_number(in_force.threshold_s),
        [FT_SETTING_RATIO] = ft_json_number(in_force.ratio),
        [FT_SETTING_BALANCER] = ft_json_text(ft_balancer_name(settings->balancer)),
        [FT_SETTING_PLAN] = ft_json_text(ft_plan_name(settings->plan)),
        [FT_SETTING_WORKERS] = ft_json_integer(settings->workers),
        [FT_SETTING_MAP_BATCH] =
            settings->batch_items > 0 ? ft_json_integer(settings->batch_items) : NULL};
    json_object *object = ft_json_object(NULL);
    json_object *auto_keys = ft_json_array();
    for (ft_setting_id id = 0; id < FT_SETTING_QUIET; id++) {
        ft_json_set(object, ft_setting_table[id].key, values[id]);
        if (ft_settings_is_auto(settings, id)) {
            ft_json_append(auto_keys, ft_json_text(ft_setting_table[id].key));
        }
    }
    ft_json_set(object, "auto", auto_keys);
    return object;
}

json_object *ft_json_array(void)
{
    return checked(json_object_new_array());
}

void ft_json_append(json_object *array, json_object *item)
{
    if (!array || json_object_array_add(array, item) != 0) {
        ran_out_of_memory = true;
        json_object_put(item);
    }
}

json_object *ft_json_object(const ft_json_member *members)
{
    json_object *object = checked(json_object_new_object());
    for (; members && members->key; members++) {
        ft_json_set(object, members->key, members->value);
    }
    return object;
}

void ft_json_set(json_object *object, const char *key, json_object *value)
{
    if (!object || json_object_object_add(object, key, value) != 0) {
        ran_out_of_memory = true;
        json_object_put(value);
    }
}

/* Escaping all but ASCII keeps control codes in a program's names away from the terminal. */
static void write_ascii(FILE *stream, const char *text)
{
    while (*text) {
        uint32_t code = ft_text_next(&text);
        if (code < 0x80 || code == FT_REPLACEMENT_CHARACTER) {
            fputc_unlocked(code < 0x80 ? (int)code : '?', stream);
        } else if (code < 0x10000) {
            fprintf(stream, "\\u%04X", code);
        } else {
            fprintf(stream, "\\u%04X\\u%04X", 0xd7c0 + (code >> 10), 0xdc00 + (code & 0x3ff));
        }
    }
}

int ft_json_write(FILE *stream, json_object *value, ft_error *error)
{
    int style = JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;
    bool is_whole = !ran_out_of_memory &&
                    json_c_set_serialization_double_format("%.15g", JSON_C_OPTION_GLOBAL) == 0;
    const char *text = is_whole ? json_object_to_json_string_ext(value, style) : NULL;
    int status = text ? 0 : ft_fail_memory(error);
    write_ascii(stream, text ? text : "");
    json_object_put(value);
    ran_out_of_memory = false;
    return status;
}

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
    json_object *object = ft_json_object(NULL);
    for (ft_setting_id id = 0; id < FT_SETTING_COUNT; id++) {
        const char *key = ft_setting_table[id].key;
        if (ft_setting_table[id].choices) {
            ft_json_set(object, key, ft_json_text(ft_settings_text(settings, id).text));
        } else if (id == FT_SETTING_WORKERS) {
            ft_json_set(object, key, ft_json_integer(settings->workers));
        } else if (id != FT_SETTING_QUIET) {
            ft_json_set(object, key, ft_json_number(ft_settings_value(settings, id)));
        }
    }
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

/*
 * Builds and writes JSON results with json-c. It is a module apart so that a user's job needs no
 * json-c.
 *
 * NULL is JSON's null, so a failed allocation cannot be a result here. As with a stream's error
 * flag, it is remembered, and ft_json_write reports it. Containers own what they are given.
 */
#ifndef FRAGTUNE_COMMON_JSON_VALUES_H
#define FRAGTUNE_COMMON_JSON_VALUES_H

#include <json-c/json.h>
#include <stdio.h>

#include "common/settings.h"

json_object *ft_json_number(double value);   /* null for NaN and the infinities */
json_object *ft_json_text(const char *text); /* null for NULL */
json_object *ft_json_integer(int64_t value);
json_object *ft_json_count(uint64_t value);
json_object *ft_json_bool(bool value);

/* The settings by key. A parameter is the number that was in force, and "auto" lists the keys that
 * set themselves. */
json_object *ft_json_settings(const ft_settings *settings);

json_object *ft_json_array(void);
void ft_json_append(json_object *array, json_object *item);

typedef struct ft_json_member {
    const char *key;
    json_object *value;
} ft_json_member;

/* The members end with a NULL key. NULL gives an empty object. */
json_object *ft_json_object(const ft_json_member *members);
#define FT_JSON_OBJECT(...) ft_json_object((const ft_json_member[]){__VA_ARGS__, {0}})
void ft_json_set(json_object *object, const char *key, json_object *value);

/*
 * Writes the value in ASCII, indented and with no line end, and releases it. Bytes that are not
 * UTF-8 become '?'. A failed write is left for the stream's owner to find.
 */
int ft_json_write(FILE *stream, json_object *value, ft_error *error);

#endif

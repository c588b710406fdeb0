/* JSON values for what Jansson refuses. It is a module apart so that a user's job needs no Jansson.
 */
#ifndef FRAGTUNE_COMMON_JSON_VALUES_H
#define FRAGTUNE_COMMON_JSON_VALUES_H

#include <jansson.h>

#include "common/settings.h"

/* Each returns a new reference, or NULL when out of memory, which json_pack's "o" passes on. */

/* null for NaN and the infinities. */
json_t *ft_json_number(double value);

/* null for NULL; bytes that are not UTF-8 become '?'. */
json_t *ft_json_text(const char *text);

/* An object of the settings by key, with numbers as numbers. */
json_t *ft_json_settings(const ft_settings *settings);

/* Appends `item`, taking its reference. On failure, releases `*array` and sets it to NULL. */
void ft_json_append(json_t **array, json_t *item);

/* The same for a member of an object. */
void ft_json_set(json_t **object, const char *key, json_t *value);

#endif

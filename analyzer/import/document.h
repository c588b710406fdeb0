/*
 * JSON documents from other tools: bounded reading, and checked access to their members.
 *
 * Keys match in any letter case, null counts as absent, and a number may be written as a string.
 * Messages name the key; the caller puts the file and the object in front.
 */
#ifndef FRAGTUNE_ANALYZER_IMPORT_DOCUMENT_H
#define FRAGTUNE_ANALYZER_IMPORT_DOCUMENT_H

#include <json-c/json.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/error.h"

/* A parsed value takes 100 to 800 bytes, so the size of a file alone does not bound the memory. */
enum {
    FT_DOCUMENT_MOST_VALUES = 50000000
};

/* Reads a plain or compressed file. Release the document even on failure.
 * Messages name the path. */
int ft_document_read(const char *path, json_object **document, ft_error *error);

/* The same for text in memory, which ends with a NUL. */
int ft_document_parse(const char *text, const char *name, json_object **document, ft_error *error);

/* NULL if the member is absent, or if `object` is NULL or no object. */
json_object *ft_document_member(const json_object *object, const char *key);

/* NULL unless the member is a string that is not empty. */
const char *ft_document_text(const json_object *object, const char *key);

/* NULL unless the value is a string. */
const char *ft_document_string(const json_object *value);

/* Anything but a list counts as an empty one, and an item past the end is NULL. */
size_t ft_document_length(const json_object *list);
json_object *ft_document_item(const json_object *list, size_t index);

/* An absent list is NULL. */
int ft_document_list(const json_object *object, const char *key, json_object **list,
                     ft_error *error);

/* A number from 0 to `most`, which must be there. */
int ft_document_amount(const json_object *object, const char *key, double most, double *amount,
                       ft_error *error);

/* A whole number from 0 to `most`. `value` may be NULL, which fails; `name` is for the message. */
int ft_document_whole(const json_object *value, const char *name, uint64_t most, uint64_t *whole,
                      ft_error *error);

/* Leaves `*flag` as it is if the member is absent. */
int ft_document_flag(const json_object *object, const char *key, bool *flag, ft_error *error);

#endif

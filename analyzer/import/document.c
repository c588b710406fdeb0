#include "analyzer/import/document.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "analyzer/import/compressed.h"
#include "common/bounds.h"
#include "common/text.h"
#include "common/units.h"

static size_t count_characters(const char *text, const char *wanted)
{
    size_t count = 0;
    for (; (text = strpbrk(text, wanted)); text++) {
        count++;
    }
    return count;
}

static int refuse_syntax(json_tokener *parser, const char *text, const char *name, ft_error *error)
{
    enum json_tokener_error fault = json_tokener_get_error(parser);
    if (fault == json_tokener_error_depth) {
        return ft_fail(error, "%s is nested deeper than the limit of %d levels", name,
                       FT_MAX_NESTING);
    }
    const char *rest = text + strnlen(text, json_tokener_get_parse_end(parser));
    const char *advice = fault == json_tokener_error_parse_utf8_string ? "; save the file as UTF-8"
                         : *rest                                       ? ""
                                                                       : "; the file is cut short";
    return ft_fail(error, "%s:%zu: not valid JSON: %s%s", name,
                   1 + count_characters(text, "\n") - count_characters(rest, "\n"),
                   json_tokener_error_desc(fault), advice);
}

static size_t count_words(const char *text, const char *word)
{
    size_t count = 0;
    for (; (text = strcasestr(text, word)); text++) {
        count++;
    }
    return count;
}

/* json-c silently keeps the last of two members with one key, and clamps an integer to 64 bits.
 * Both show when the document is written out again. */
static int check_losses(json_object *document, const char *text, const char *name, ft_error *error)
{
    const char *kept = json_object_to_json_string_ext(document, JSON_C_TO_STRING_PLAIN);
    if (!kept) {
        return ft_fail_memory(error);
    }
    if (count_words(text, "\\u0000") > count_words(text, "\\\\u0000")) {
        return ft_fail(error, "%s has a string with a NUL character", name);
    }
    if (count_characters(kept, ":") + count_words(kept, "\\u003a") <
        count_characters(text, ":") + count_words(text, "\\u003a")) {
        return ft_fail(error, "%s has an object with a duplicate key", name);
    }
    if (count_words(kept, "18446744073709551615") > count_words(text, "18446744073709551615")) {
        return ft_fail(error, "%s has an integer that does not fit in 64 bits", name);
    }
    return 0;
}

int ft_document_parse(const char *text, const char *name, json_object **document, ft_error *error)
{
    *document = NULL;
    if (text[strspn(text, " \t\n")] == '\0') {
        return ft_fail(error, "%s is empty", name);
    }
    if (count_characters(text, ",[{") > FT_DOCUMENT_MOST_VALUES) {
        return ft_fail(error, "%s holds more than the limit of %s JSON values", name,
                       ft_format_count(FT_DOCUMENT_MOST_VALUES).text);
    }
    json_tokener *parser = json_tokener_new_ex(FT_MAX_NESTING + 1);
    if (!parser) {
        return ft_fail_memory(error);
    }
    json_tokener_set_flags(parser, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
    *document = json_tokener_parse_ex(parser, text, -1);
    int status = json_tokener_get_error(parser) == json_tokener_success
                     ? check_losses(*document, text, name, error)
                     : refuse_syntax(parser, text, name, error);
    json_tokener_free(parser);
    return status;
}

int ft_document_read(const char *path, json_object **document, ft_error *error)
{
    *document = NULL;
    ft_text_file file;
    if (ft_compressed_text_read(&file, path, FT_MAX_INPUT_BYTES, error) != 0) {
        return -1;
    }
    int status = ft_document_parse(file.text, path, document, error);
    ft_text_file_free(&file);
    return status;
}

json_object *ft_document_member(const json_object *object, const char *key)
{
    json_object *value = NULL;
    if (!json_object_is_type(object, json_type_object) ||
        json_object_object_get_ex(object, key, &value)) {
        return value;
    }
    json_object_iter member;
    json_object_object_foreachC (object, member) {
        if (strcasecmp(member.key, key) == 0) {
            return member.val;
        }
    }
    return NULL;
}

const char *ft_document_string(const json_object *value)
{
    bool is_string = json_object_is_type(value, json_type_string);
    return is_string ? json_object_get_string((json_object *)value) : NULL;
}

size_t ft_document_length(const json_object *list)
{
    return json_object_is_type(list, json_type_array) ? json_object_array_length(list) : 0;
}

json_object *ft_document_item(const json_object *list, size_t index)
{
    return index < ft_document_length(list) ? json_object_array_get_idx(list, index) : NULL;
}

const char *ft_document_text(const json_object *object, const char *key)
{
    const char *text = ft_document_string(ft_document_member(object, key));
    return text && *text ? text : NULL;
}

int ft_document_list(const json_object *object, const char *key, json_object **list,
                     ft_error *error)
{
    *list = ft_document_member(object, key);
    if (*list && !json_object_is_type(*list, json_type_array)) {
        return ft_fail(error, "\"%s\" must be a list", key);
    }
    return 0;
}

static int read_number(const json_object *value, const char *name, double *number, ft_error *error)
{
    if (!value) {
        return ft_fail(error, "\"%s\" is missing", name);
    }
    if (json_object_is_type(value, json_type_int) || json_object_is_type(value, json_type_double)) {
        *number = json_object_get_double(value);
        return 0;
    }
    if (!json_object_is_type(value, json_type_string)) {
        return ft_fail(error, "\"%s\" must be a number", name);
    }
    if (ft_parse_number(ft_document_string(value), number, error) != 0) {
        return ft_fail_within(error, "\"%s\"", name);
    }
    return 0;
}

int ft_document_amount(const json_object *object, const char *key, double most, double *amount,
                       ft_error *error)
{
    if (read_number(ft_document_member(object, key), key, amount, error) != 0) {
        return -1;
    }
    if (!(*amount >= 0 && *amount <= most)) {
        return ft_fail(error, "\"%s\" is %g, but must lie between 0 and %g", key, *amount, most);
    }
    return 0;
}

/* Reads the forms that keep all 64 bits, which a double would not. */
static bool read_exactly(const json_object *value, uint64_t *whole)
{
    const char *text = ft_document_string(value);
    if (text && *text && text[strspn(text, "0123456789")] == '\0') {
        errno = 0;
        *whole = strtoull(text, NULL, 10);
        return errno == 0;
    }
    *whole = json_object_get_uint64(value);
    return json_object_is_type(value, json_type_int) && json_object_get_int64(value) >= 0;
}

int ft_document_whole(const json_object *value, const char *name, uint64_t most, uint64_t *whole,
                      ft_error *error)
{
    if (read_exactly(value, whole) && *whole <= most) {
        return 0;
    }
    double number = 0;
    if (read_number(value, name, &number, error) != 0) {
        return -1;
    }
    if (number < 0 || number > fmin((double)most, 0x1p53) || number != floor(number)) {
        return ft_fail(error, "\"%s\" is %.17g, but must be a whole number from 0 to %" PRIu64,
                       name, number, most);
    }
    *whole = (uint64_t)number;
    return 0;
}

int ft_document_flag(const json_object *object, const char *key, bool *flag, ft_error *error)
{
    const json_object *value = ft_document_member(object, key);
    const char *text = ft_document_string(value);
    if (json_object_is_type(value, json_type_boolean) ||
        (text && ft_text_is_one_of(text, "true false"))) {
        *flag = text ? ft_text_is_one_of(text, "true") : json_object_get_boolean(value);
    } else if (value) {
        return ft_fail(error, "\"%s\" must be true or false", key);
    }
    return 0;
}

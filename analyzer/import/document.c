#include "analyzer/import/document.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "analyzer/import/compressed.h"
#include "common/array.h"
#include "common/bounds.h"
#include "common/text.h"
#include "common/units.h"

static const char DIGITS[] = "0123456789";

/* The length of the string, number or single character that the text starts with. */
static size_t token_length(const char *text)
{
    if (*text != '"') {
        return strchr(DIGITS, *text) || *text == '-' ? strspn(text, "0123456789+-.eE") : 1;
    }
    size_t length = 1;
    while (text[length] && text[length] != '"') {
        length += text[length] == '\\' && text[length + 1] ? 2 : 1;
    }
    return length + (text[length] == '"');
}

static int check_bounds(const char *text, const char *name, ft_error *error)
{
    long depth = 0;
    long values = 0;
    for (; *text; text += *text == '"' ? token_length(text) : 1) {
        bool opens = *text == '{' || *text == '[';
        depth += opens - (*text == '}' || *text == ']');
        values += opens || *text == ',';
        if (depth > FT_MAX_NESTING) {
            return ft_fail(error, "%s is nested deeper than the limit of %d levels", name,
                           FT_MAX_NESTING);
        }
        if (values > FT_DOCUMENT_MOST_VALUES) {
            return ft_fail(error, "%s holds more than the limit of %s JSON values", name,
                           ft_format_count(FT_DOCUMENT_MOST_VALUES).text);
        }
    }
    return 0;
}

/* Jansson's integers are signed, and ids use all 64 bits, so this copy has those in quotes. */
static char *quote_long_integers(const char *text)
{
    enum {
        LONG_DIGITS = 19
    };
    char *copy = malloc(strlen(text) + strlen(text) / LONG_DIGITS * 2 + 1);
    if (!copy) {
        return NULL;
    }
    char *end = copy;
    for (size_t length = 0; *text; text += length) {
        length = token_length(text);
        size_t quotes = length >= LONG_DIGITS && strspn(text, DIGITS) == length;
        end = mempcpy(mempcpy(mempcpy(end, "\"", quotes), text, length), "\"", quotes);
    }
    *end = '\0';
    return copy;
}

static int refuse_syntax(const json_error_t *fault, const char *name, ft_error *error)
{
    const char *advice = "";
    if (json_error_code(fault) == json_error_premature_end_of_input) {
        advice = "; the file is cut short";
    } else if (json_error_code(fault) == json_error_invalid_utf8) {
        advice = "; save the file as UTF-8";
    }
    return ft_fail(error, "%s:%d: not valid JSON: %s%s", name, fault->line, fault->text, advice);
}

int ft_document_parse(const char *text, const char *name, json_t **document, ft_error *error)
{
    *document = NULL;
    if (text[strspn(text, " \t\n")] == '\0') {
        return ft_fail(error, "%s is empty", name);
    }
    if (check_bounds(text, name, error) != 0) {
        return -1;
    }
    json_error_t fault;
    *document = json_loads(text, JSON_REJECT_DUPLICATES, &fault);
    if (!*document && json_error_code(&fault) == json_error_numeric_overflow) {
        char *quoted = quote_long_integers(text);
        if (!quoted) {
            return ft_fail_memory(error);
        }
        *document = json_loads(quoted, JSON_REJECT_DUPLICATES, &fault);
        free(quoted);
    }
    return *document ? 0 : refuse_syntax(&fault, name, error);
}

int ft_document_read(const char *path, json_t **document, ft_error *error)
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

json_t *ft_document_member(const json_t *object, const char *key)
{
    json_t *value = json_object_get(object, key);
    json_t *members = (json_t *)object; /* Jansson has no iterator for a constant object */
    for (void *at = value ? NULL : json_object_iter(members); at && !value;
         at = json_object_iter_next(members, at)) {
        if (strcasecmp(json_object_iter_key(at), key) == 0) {
            value = json_object_iter_value(at);
        }
    }
    return json_is_null(value) ? NULL : value;
}

const char *ft_document_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(ft_document_member(object, key));
    return text && *text ? text : NULL;
}

int ft_document_list(const json_t *object, const char *key, json_t **list, ft_error *error)
{
    *list = ft_document_member(object, key);
    if (*list && !json_is_array(*list)) {
        return ft_fail(error, "\"%s\" must be a list", key);
    }
    return 0;
}

static int read_number(const json_t *value, const char *name, double *number, ft_error *error)
{
    if (!value) {
        return ft_fail(error, "\"%s\" is missing", name);
    }
    if (json_is_number(value)) {
        *number = json_number_value(value);
        return 0;
    }
    if (!json_is_string(value)) {
        return ft_fail(error, "\"%s\" must be a number", name);
    }
    if (ft_parse_number(json_string_value(value), number, error) != 0) {
        return ft_fail_within(error, "\"%s\"", name);
    }
    return 0;
}

int ft_document_amount(const json_t *object, const char *key, double most, double *amount,
                       ft_error *error)
{
    if (read_number(ft_document_member(object, key), key, amount, error) != 0) {
        return -1;
    }
    if (*amount < 0 || *amount > most) {
        return ft_fail(error, "\"%s\" is %g, but must lie between 0 and %g", key, *amount, most);
    }
    return 0;
}

/* Reads the forms that keep all 64 bits, which a double would not. */
static bool read_exactly(const json_t *value, uint64_t *whole)
{
    const char *text = json_string_value(value);
    if (text && *text && text[strspn(text, DIGITS)] == '\0') {
        errno = 0;
        *whole = strtoull(text, NULL, 10);
        return errno == 0;
    }
    *whole = (uint64_t)json_integer_value(value);
    return json_is_integer(value) && json_integer_value(value) >= 0;
}

int ft_document_whole(const json_t *value, const char *name, uint64_t most, uint64_t *whole,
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

int ft_document_flag(const json_t *object, const char *key, bool *flag, ft_error *error)
{
    const json_t *value = ft_document_member(object, key);
    const char *text = json_string_value(value);
    if (json_is_boolean(value) || (text && ft_text_is_one_of(text, "true false"))) {
        *flag = text ? ft_text_is_one_of(text, "true") : json_is_true(value);
    } else if (value) {
        return ft_fail(error, "\"%s\" must be true or false", key);
    }
    return 0;
}

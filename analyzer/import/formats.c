#include "analyzer/import/formats.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static int read_scaled(const json_object *object, const char *key, double scale, double most,
                       double *amount, ft_error *error)
{
    if (ft_document_amount(object, key, most, amount, error) != 0) {
        return -1;
    }
    *amount *= scale;
    if (*amount > most) {
        return ft_fail(error, "\"%s\" scales to %g, past the limit of %g; use a smaller scale", key,
                       *amount, most);
    }
    return 0;
}

int ft_import_seconds(const ft_import *import, const json_object *object, const char *key,
                      double *duration_s, ft_error *error)
{
    return read_scaled(object, key, import->time_scale, FT_IMPORT_MOST_SECONDS, duration_s, error);
}

int ft_import_size(const ft_import *import, const json_object *object, const char *key,
                   double *bytes, ft_error *error)
{
    return read_scaled(object, key, import->size_scale, FT_IMPORT_MOST_BYTES, bytes, error);
}

int ft_import_add_caveat(ft_import *import, ft_error *error, const char *format, ...)
{
    char text[sizeof(ft_error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    char *copy = strdup(text);
    if (!copy || ft_array_push(&import->caveats, copy) != 0) {
        free(copy);
        return ft_fail_memory(error);
    }
    return 0;
}

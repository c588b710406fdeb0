#include "common/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Builds the text aside, since the arguments and the suffix may point into the old message. */
FT_PRINTF(3, 0)
static void compose(ft_error *error, const char *suffix, const char *format, va_list arguments)
{
    ft_error composed = {{0}};
    vsnprintf(composed.message, sizeof composed.message, format, arguments);
    if (suffix) {
        size_t length = strlen(composed.message);
        if (snprintf(composed.message + length, sizeof composed.message - length, ": %s", suffix) <
            0) {
            composed.message[length] = '\0';
        }
    }
    *error = composed;
}

void ft_error_set(ft_error *error, const char *format, ...)
{
    if (!error) {
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    compose(error, NULL, format, arguments);
    va_end(arguments);
}

void ft_error_set_errno(ft_error *error, const char *format, ...)
{
    if (!error) {
        return;
    }
    char buffer[128];
    const char *cause = strerror_r(errno, buffer, sizeof buffer);
    va_list arguments;
    va_start(arguments, format);
    compose(error, cause, format, arguments);
    va_end(arguments);
}

void ft_error_prefix(ft_error *error, const char *format, ...)
{
    if (!error) {
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    compose(error, error->message, format, arguments);
    va_end(arguments);
}

void ft_warn(const ft_warnings *warnings, const char *format, ...)
{
    if (!warnings || !warnings->emit) {
        return;
    }
    ft_error warning;
    va_list arguments;
    va_start(arguments, format);
    compose(&warning, NULL, format, arguments);
    va_end(arguments);
    warnings->emit(warnings->context, warning.message);
}

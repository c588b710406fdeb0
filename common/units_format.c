#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/units.h"

FT_PRINTF(1, 2)
static ft_formatted formatted(const char *format, ...)
{
    ft_formatted result = {{0}};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

/* Three significant digits, in the first of the units (each 1000 of the last) where they fit. */
static ft_formatted scaled(double value, const char *const *units, size_t unit_count)
{
    if (!isfinite(value)) {
        return formatted("n/a");
    }
    size_t unit = 0;
    while (fabs(value) >= 999.5 && unit + 1 < unit_count) {
        value /= 1000;
        unit++;
    }
    int decimals = unit == 0 ? 0 : (fabs(value) < 99.95) + (fabs(value) < 9.995);
    return formatted("%.*f %s", decimals, value, units[unit]);
}

ft_formatted ft_format_duration(double duration_s)
{
    static const char *const UNITS[] = {"ns", "us", "ms", "s"};
    if (duration_s == 0) {
        return formatted("0 s");
    }
    if (!isfinite(duration_s) || fabs(duration_s) < 599.5) {
        return scaled(duration_s * 1e9, UNITS, FT_COUNT_OF(UNITS));
    }
    const char *sign = duration_s < 0 ? "-" : "";
    double seconds = round(fabs(duration_s));
    double minutes = round(seconds / 60);
    double hours = round(seconds / 3600);
    if (seconds < 3600) {
        return formatted("%s%.0fm%02.0fs", sign, floor(seconds / 60), fmod(seconds, 60));
    }
    if (hours < 48) {
        return formatted("%s%.0fh%02.0fm", sign, floor(minutes / 60), fmod(minutes, 60));
    }
    return formatted("%s%.6gd%02.0fh", sign, floor(hours / 24), fmod(hours, 24));
}

ft_formatted ft_format_bytes(double bytes)
{
    static const char *const UNITS[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
    return scaled(bytes, UNITS, FT_COUNT_OF(UNITS));
}

ft_formatted ft_format_bandwidth(double bytes_per_s)
{
    static const char *const UNITS[] = {"bit/s", "kbit/s", "Mbit/s", "Gbit/s", "Tbit/s"};
    return scaled(bytes_per_s * 8, UNITS, FT_COUNT_OF(UNITS));
}

ft_formatted ft_format_percent(double fraction)
{
    return isfinite(fraction) ? formatted("%.1f%%", fraction * 100) : formatted("n/a");
}

ft_formatted ft_format_count(uint64_t count)
{
    ft_formatted digits = formatted("%" PRIu64, count);
    ft_formatted result = {{0}};
    size_t digit_count = strlen(digits.text);
    size_t length = 0;
    for (size_t i = 0; i < digit_count; i++) {
        if (i > 0 && (digit_count - i) % 3 == 0) {
            result.text[length++] = ',';
        }
        result.text[length++] = digits.text[i];
    }
    return result;
}

ft_formatted ft_format_number(double value)
{
    if (!isfinite(value)) {
        return formatted("n/a");
    }
    ft_formatted result = {{0}};
    for (int digits = 15; digits <= 17; digits++) {
        result = formatted("%.*g", digits, value);
        if (strtod(result.text, NULL) == value) {
            break;
        }
    }
    char *locale_comma = strchr(result.text, ',');
    if (locale_comma) {
        *locale_comma = '.';
    }
    return result;
}

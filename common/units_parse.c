#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/array.h"
#include "common/text.h"
#include "common/units.h"

enum {
    LONGEST_NUMBER = 400,
    LONGEST_UNIT = 16
};

static const char DIGITS[] = "0123456789";

static const struct {
    const char *spellings;
    double duration_s;
} TIME_UNITS[] = {
    {"ns nsec", 1e-9},
    {"us usec \xc2\xb5s \xce\xbcs", 1e-6},
    {"ms msec", 1e-3},
    {"s sec secs second seconds", 1},
    {"m min mins minute minutes", 60},
    {"h hr hrs hour hours", 3600},
    {"d day days", 86400},
};

static const char *skip_space(const char *text)
{
    while (isspace((unsigned char)*text)) {
        text++;
    }
    return text;
}

/* The length of the decimal number at the start of the text; 0 when there is none. */
static size_t number_length(const char *text)
{
    size_t length = *text == '+' || *text == '-';
    size_t digits = strspn(text + length, DIGITS);
    length += digits;
    if (text[length] == '.' || (text[length] == ',' && isdigit((unsigned char)text[length + 1]))) {
        size_t decimals = strspn(text + length + 1, DIGITS);
        digits += decimals;
        length += 1 + decimals;
    }
    if (digits == 0) {
        return 0;
    }
    if (text[length] == 'e' || text[length] == 'E') {
        size_t sign = text[length + 1] == '+' || text[length + 1] == '-';
        size_t exponent = strspn(text + length + 1 + sign, DIGITS);
        length += exponent ? 1 + sign + exponent : 0;
    }
    return length;
}

static bool may_separate_thousands(const char *number, const char *comma)
{
    const char *first = number + (*number == '+' || *number == '-');
    return comma > first && comma - first <= 3 && *first != '0' && strspn(comma + 1, DIGITS) == 3;
}

/* Reads the number at `*cursor` and steps over it and the space after. `text` is for messages. */
static int take_number(const char *text, const char **cursor, double *value, ft_error *error)
{
    const char *start = skip_space(*cursor);
    size_t length = number_length(start);
    if (length == 0 || length >= LONGEST_NUMBER) {
        return ft_fail(error, "'%.60s' is not a number", text);
    }
    char number[LONGEST_NUMBER];
    memcpy(number, start, length);
    number[length] = '\0';
    char *comma = strchr(number, ',');
    if (comma && may_separate_thousands(number, comma)) {
        return ft_fail(error,
                       "the comma in '%.60s' may mark decimals or thousands; write a decimal point "
                       "or no separator",
                       text);
    }
    if (comma) {
        *comma = '.';
    }
    /* The program that hosts the runtime may have set a locale with another decimal mark. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain) {
        return ft_fail_memory(error);
    }
    *value = strtod_l(number, NULL, plain) + 0.0; /* the sum turns -0 into 0 */
    freelocale(plain);
    *cursor = skip_space(start + length);
    return isfinite(*value) ? 0 : ft_fail(error, "'%.60s' is too large", text);
}

static int take_quantity(const char *text, const char **cursor, double *value, ft_error *error)
{
    if (take_number(text, cursor, value, error) != 0) {
        return -1;
    }
    return *value >= 0 ? 0 : ft_fail(error, "'%.60s' is negative", text);
}

/* Copies the word at `*cursor`, up to a digit or space. One too long for any unit becomes "?". */
static void take_unit(const char **cursor, char unit[LONGEST_UNIT])
{
    size_t length = strcspn(*cursor, "0123456789 \t\r\n");
    bool fits = length < LONGEST_UNIT;
    memcpy(unit, fits ? *cursor : "?", fits ? length : 1);
    unit[fits ? length : 1] = '\0';
    *cursor = skip_space(*cursor + length);
}

static int store(const char *text, double value, double *result, ft_error *error)
{
    if (!isfinite(value)) {
        return ft_fail(error, "'%.60s' is too large", text);
    }
    *result = value;
    return 0;
}

int ft_parse_integer(const char *text, int64_t least, int64_t most, int64_t *value, ft_error *error)
{
    char *end = NULL;
    errno = 0;
    int64_t parsed = strtoll(text, &end, 10);
    if (end == text || *skip_space(end) != '\0') {
        return ft_fail(error, "'%.60s' is not a whole number", text);
    }
    if (errno == ERANGE || parsed < least || parsed > most) {
        return ft_fail(error, "'%.60s' must lie between %" PRId64 " and %" PRId64, text, least,
                       most);
    }
    *value = parsed;
    return 0;
}

int ft_parse_number(const char *text, double *value, ft_error *error)
{
    const char *cursor = text;
    double number = 0;
    if (take_number(text, &cursor, &number, error) != 0) {
        return -1;
    }
    return *cursor ? ft_fail(error, "'%.60s' is not a number", text)
                   : store(text, number, value, error);
}

int ft_parse_fraction(const char *text, double *fraction, ft_error *error)
{
    const char *cursor = text;
    double number = 0;
    if (take_quantity(text, &cursor, &number, error) != 0) {
        return -1;
    }
    bool percent = *cursor == '%';
    if (*skip_space(cursor + percent) != '\0') {
        return ft_fail(error, "'%.60s' is not a fraction such as 0.05 or 5%%", text);
    }
    return store(text, percent ? number / 100 : number, fraction, error);
}

/* [D-]HH:MM:SS. Two fields alone are refused: people mean both HH:MM and MM:SS by them. */
static int parse_clock_time(const char *text, double *duration_s, ft_error *error)
{
    static const struct {
        char ends_with;
        double duration_s;
    } FIELDS[] = {{'-', 86400}, {':', 3600}, {':', 60}, {'\0', 1}};
    const char *cursor = skip_space(text);
    double total_s = 0;
    for (size_t i = strchr(cursor, '-') ? 0 : 1; i < FT_COUNT_OF(FIELDS); i++) {
        double value = 0;
        bool below_hours = FIELDS[i].duration_s < 3600;
        if (!isdigit((unsigned char)*cursor) || take_number(text, &cursor, &value, NULL) != 0 ||
            *cursor != FIELDS[i].ends_with || (below_hours && value >= 60)) {
            return ft_fail(error, "'%.60s' is not a time; write HH:MM:SS, D-HH:MM:SS or 90min",
                           text);
        }
        cursor += *cursor != '\0';
        total_s += value * FIELDS[i].duration_s;
    }
    return store(text, total_s, duration_s, error);
}

/* Seconds in the unit; 0 when it is none. */
static double time_unit_s(const char *unit)
{
    for (size_t i = 0; i < FT_COUNT_OF(TIME_UNITS); i++) {
        if (ft_text_is_one_of(unit, TIME_UNITS[i].spellings)) {
            return TIME_UNITS[i].duration_s;
        }
    }
    return 0;
}

int ft_parse_duration(const char *text, double *duration_s, ft_error *error)
{
    if (strchr(text, ':')) {
        return parse_clock_time(text, duration_s, error);
    }
    const char *cursor = text;
    double total_s = 0;
    double previous_unit_s = INFINITY;
    do {
        double value = 0;
        char unit[LONGEST_UNIT];
        if (take_quantity(text, &cursor, &value, error) != 0) {
            return -1;
        }
        take_unit(&cursor, unit);
        bool bare = !*unit && !*cursor && isinf(previous_unit_s);
        double unit_s = bare ? 1 : time_unit_s(unit);
        if (unit_s == 0 || unit_s >= previous_unit_s) {
            return ft_fail(
                error, "'%.60s' is not a time; the units are ns, us, ms, s, min, h and d", text);
        }
        /* Dividing by a whole number keeps "50us" the same double as 50e-6. */
        total_s += unit_s < 1 ? value / round(1 / unit_s) : value * unit_s;
        previous_unit_s = unit_s;
    } while (*cursor);
    return store(text, total_s, duration_s, error);
}

/* Steps over a prefix such as "k", "M" or "Gi" and returns its factor. */
static double take_prefix(const char **unit)
{
    static const char PREFIXES[] = "kmgtp";
    const char *prefix = **unit ? strchr(PREFIXES, tolower((unsigned char)**unit)) : NULL;
    if (!prefix) {
        return 1;
    }
    bool binary = tolower((unsigned char)(*unit)[1]) == 'i';
    *unit += binary ? 2 : 1;
    return pow(binary ? 1024 : 1000, (double)(prefix - PREFIXES + 1));
}

int ft_parse_bytes(const char *text, double *bytes, ft_error *error)
{
    const char *cursor = text;
    double value = 0;
    char word[LONGEST_UNIT];
    if (take_quantity(text, &cursor, &value, error) != 0) {
        return -1;
    }
    take_unit(&cursor, word);
    const char *unit = word;
    double factor = take_prefix(&unit);
    if (*cursor || (*unit && !ft_text_is_one_of(unit, "b byte bytes"))) {
        return ft_fail(
            error, "'%.60s' is not a size; the units are B, kB, MB, GB, TB and KiB to TiB", text);
    }
    return store(text, value * factor, bytes, error);
}

/* Bytes a second in a unit without its prefix; 0 when it is none. Case tells b from B. */
static double rate_unit_bytes_per_s(const char *unit)
{
    if (ft_text_is_one_of(unit, "bit/s bits/s bit/sec bit")) {
        return 0.125;
    }
    if (ft_text_is_one_of(unit, "byte/s bytes/s byte/sec")) {
        return 1;
    }
    if (ft_text_is_one_of(unit, "b/s b/sec bps")) {
        return *unit == 'B' ? 1 : 0.125;
    }
    return 0;
}

/* Where a word is all in one case, its b tells nothing. But by "gbps" people do mean bits. */
static bool is_unclear_rate(const char *word, const char *unit)
{
    bool has_lower = false;
    bool has_upper = false;
    for (; *word; word++) {
        has_lower |= islower((unsigned char)*word) != 0;
        has_upper |= isupper((unsigned char)*word) != 0;
    }
    return ft_text_is_one_of(unit, "b/s b/sec bps") &&
           (!has_lower || (!has_upper && strcmp(unit, "bps") != 0));
}

int ft_parse_bandwidth(const char *text, double *bytes_per_s, ft_error *error)
{
    const char *cursor = text;
    double value = 0;
    char word[LONGEST_UNIT];
    if (take_quantity(text, &cursor, &value, error) != 0) {
        return -1;
    }
    take_unit(&cursor, word);
    const char *unit = word;
    double factor = take_prefix(&unit);
    if (is_unclear_rate(word, unit)) {
        return ft_fail(error, "'%.60s' may mean bits or bytes; write a unit such as Gbit/s or GB/s",
                       text);
    }
    factor *= rate_unit_bytes_per_s(unit);
    if (*cursor || factor == 0) {
        return ft_fail(error, "'%.60s' is not a bandwidth; write a unit such as Gbit/s or MB/s",
                       text);
    }
    if (!isnormal(value * factor)) {
        return ft_fail(error, "the bandwidth '%.60s' must be above zero and finite", text);
    }
    return store(text, value * factor, bytes_per_s, error);
}

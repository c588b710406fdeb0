#include "tuner/search/space.h"

#include <math.h>
#include <string.h>

#include "common/settings.h"
#include "common/text.h"
#include "common/units.h"

static const double LARGEST_BOUND = 1e15;
static const char DIGITS[] = "0123456789";

static void free_parameter(ft_parameter *parameter)
{
    for (size_t i = 0; i < parameter->values.count; i++) {
        free(parameter->values.items[i]);
    }
    ft_array_free(&parameter->values);
    free(parameter->name);
}

/* Two dots next to a number make a range, and those of a path such as "../a" do not. */
static bool is_range(const char *text)
{
    return strstr(text, "..") && !strchr(text, '/') && strpbrk(text, DIGITS);
}

/* JOBS_DIFFERENCE_RATIO=0..1 means more than its two ends. */
static bool is_real_setting(const char *name)
{
    ft_settings settings = ft_settings_default();
    return ft_settings_set(&settings, name, "0.5", NULL) == 0;
}

static int parse_range(ft_parameter *parameter, char *text, ft_error *error)
{
    char *scale = strchr(text, ':');
    if (scale) {
        *scale++ = '\0';
        parameter->logarithmic = true;
    }
    if ((scale && !ft_text_is_one_of(ft_text_trim(scale), "log")) || strstr(text, "...") ||
        strchr(text, ',')) {
        return ft_fail(error, "a range is LOW..HIGH or LOW..HIGH:log, with decimal points");
    }
    char *high = strstr(text, "..");
    *high = '\0';
    high += 2;
    bool is_real = strpbrk(text, ".eE") || strpbrk(high, ".eE") || is_real_setting(parameter->name);
    parameter->kind = is_real ? FT_PARAMETER_REAL : FT_PARAMETER_INTEGER;
    if (ft_parse_number(text, &parameter->low, error) != 0 ||
        ft_parse_number(high, &parameter->high, error) != 0) {
        return -1;
    }
    if (parameter->low >= parameter->high) {
        return ft_fail(error, "the low end must come first, and be below the high end");
    }
    if (parameter->low < -LARGEST_BOUND || parameter->high > LARGEST_BOUND) {
        return ft_fail(error, "the ends must lie between %g and %g", -LARGEST_BOUND, LARGEST_BOUND);
    }
    if (parameter->logarithmic && parameter->low <= 0) {
        return ft_fail(error, "a logarithmic range must start above 0");
    }
    return 0;
}

/* Takes off the brackets or quotes in which other tools write lists and their values. */
static char *unwrap(char *text, const char *openers, const char *closers)
{
    text = ft_text_trim(text);
    size_t length = strlen(text);
    const char *opener = length > 1 ? strchr(openers, text[0]) : NULL;
    if (!opener || strchr(text + 1, closers[opener - openers]) != text + length - 1) {
        return text;
    }
    text[length - 1] = '\0';
    return ft_text_trim(text + 1);
}

/* Cuts the next value out of a list in place; `*rest` becomes NULL after the last. */
static char *next_value(char **rest)
{
    char *value = *rest;
    char *from = value;
    char *to = value;
    for (; *from && *from != ','; from++) {
        from += from[0] == '\\' && from[1] == ',';
        *to++ = *from;
    }
    *rest = *from ? from + 1 : NULL;
    *to = '\0';
    return unwrap(value, "'\"", "'\"");
}

/* Whether the text has several numbers, and nothing else but these marks. */
static bool is_numbers_between(const char *text, const char *marks)
{
    size_t count = 0;
    for (char *end = NULL; *(text += strspn(text, marks)); text = end, count++) {
        (void)strtod(text, &end);
        if (end == text || (*end && !strchr(marks, *end))) {
            return false;
        }
    }
    return count > 1;
}

static bool is_balanced(const char *text)
{
    for (const char *pair = "[](){}"; *pair; pair += 2) {
        if (!strchr(text, pair[0]) != !strchr(text, pair[1])) {
            return false;
        }
    }
    return !strchr("'\"", text[0]) || strchr(text + 1, text[0]);
}

/* Such a text would pass for one value, or for values with a stray mark,
 * and runs would be spent. */
static int refuse_other_notation(const char *text, ft_error *error)
{
    static const char *const RANGE_CALLS[] = {"range(", "linspace(", "logspace(", "seq(",
                                              "seq ",   "uniform(",  "randint("};
    size_t digits = strspn(text, "0123456789.");
    bool is_lone = !strchr(text, ',');
    bool is_other = digits > 0 && text[digits] && is_lone &&
                    (strchr("-:~", text[digits]) || strstr(text, " - ") ||
                     strcasestr(text, " to ") || strstr(text, "\xe2\x80"));
    for (size_t i = 0; i < FT_COUNT_OF(RANGE_CALLS); i++) {
        is_other = is_other || strstr(text, RANGE_CALLS[i]);
    }
    if (is_other || (is_lone && is_numbers_between(text, " \t;|"))) {
        return ft_fail(error, "write a range as LOW..HIGH, and a list with commas");
    }
    return 0;
}

static int parse_list(ft_parameter *parameter, char *text, ft_error *error)
{
    if (refuse_other_notation(text, error) != 0) {
        return -1;
    }
    while (text) {
        const char *value = next_value(&text);
        if (!*value || strpbrk(value, "\r\n")) {
            return ft_fail(error, "a value is empty or holds a line break");
        }
        if (!is_balanced(value)) {
            return ft_fail(error, "%s has a stray bracket or quote; a comma within a value is \\,",
                           value);
        }
        for (size_t i = 0; i < parameter->values.count; i++) {
            if (strcmp(parameter->values.items[i], value) == 0) {
                return ft_fail(error, "'%s' is listed twice; a comma within a value is \\,", value);
            }
        }
        char *copy = strdup(value);
        if (!copy || ft_array_push(&parameter->values, copy) != 0) {
            free(copy);
            return ft_fail_memory(error);
        }
    }
    return 0;
}

static double real_value(const ft_parameter *parameter, double value)
{
    /* No run can tell apart values that are closer, and round ones read better. */
    double step = pow(10, floor(log10(parameter->high - parameter->low)) - 2);
    if (parameter->logarithmic) {
        step = fmin(step, pow(10, floor(log10(value)) - 2));
    }
    return round(value / step) * step;
}

static double number_at(const ft_parameter *parameter, double position)
{
    if (position <= 0 || position >= 1) {
        return position <= 0 ? parameter->low : parameter->high;
    }
    double span = parameter->high - parameter->low;
    double value = parameter->logarithmic
                       ? exp(log(parameter->low) * (1 - position) + log(parameter->high) * position)
                       : parameter->low + position * span;
    if (parameter->kind == FT_PARAMETER_REAL) {
        value = real_value(parameter, value);
    } else {
        value = parameter->logarithmic ? round(value) : floor(value + position);
    }
    return fmin(fmax(value, parameter->low), parameter->high);
}

static const char *value_at(const ft_parameter *parameter, double position, ft_formatted *buffer)
{
    if (parameter->kind == FT_PARAMETER_LIST) {
        size_t count = parameter->values.count;
        return parameter->values.items[FT_MIN((size_t)(position * (double)count), count - 1)];
    }
    /* Adding zero turns -0 into 0. */
    snprintf(buffer->text, sizeof buffer->text,
             parameter->kind == FT_PARAMETER_REAL ? "%.15g" : "%.0f",
             number_at(parameter, position) + 0.0);
    return buffer->text;
}

/* A value that `fragtune run` would refuse in the result is refused before any run is paid for. */
static int check_as_setting(const ft_parameter *parameter, ft_error *error)
{
    size_t count = parameter->kind == FT_PARAMETER_LIST ? parameter->values.count : 2;
    for (size_t i = 0; i < count; i++) {
        ft_formatted buffer;
        const char *value = parameter->kind == FT_PARAMETER_LIST
                                ? parameter->values.items[i]
                                : value_at(parameter, (double)i, &buffer);
        ft_assignment line = {.key = parameter->name, .value = (char *)value};
        const ft_assignments lines = {.items = &line, .count = 1};
        ft_settings settings = ft_settings_default();
        if (ft_settings_apply(&settings, &lines, "", NULL) != 0) {
            ft_settings_set(&settings, line.key, value, error);
            return -1;
        }
    }
    if (parameter->kind == FT_PARAMETER_REAL &&
        ft_setting_find(parameter->name) < FT_SETTING_COUNT && !is_real_setting(parameter->name)) {
        return ft_fail(error, "%s takes no fractions", parameter->name);
    }
    return 0;
}

static int parse(ft_parameter *parameter, char *text, ft_error *error)
{
    char *name = ft_text_trim(strsep(&text, "="));
    if (!text || !ft_is_variable_name(name)) {
        return ft_fail(error, "write a variable's name and its values: N=1..64, X=0.0..1.0, "
                              "SIZE=1024..65536:log or MODE=a,b,c");
    }
    ft_setting_id setting = ft_setting_find(name);
    parameter->name = strdup(setting < FT_SETTING_COUNT ? ft_setting_table[setting].key : name);
    if (!parameter->name) {
        return ft_fail_memory(error);
    }
    text = unwrap(text, "'\"", "'\"");
    bool is_bracketed = *text && strchr("[({", *text);
    text = unwrap(text, "[({", "])}");
    /* NumPy and MATLAB part a list by spaces or semicolons. Without brackets, that may be one
     * value. */
    if (is_bracketed && is_numbers_between(text, " ;")) {
        for (char *at = text; (at = strpbrk(at, " ;")); at += strspn(at, " ;")) {
            *at++ = ',';
        }
    }
    if ((is_range(text) ? parse_range : parse_list)(parameter, text, error) != 0) {
        return -1;
    }
    return check_as_setting(parameter, error);
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const ft_parameter *)left)->name, ((const ft_parameter *)right)->name);
}

int ft_space_add(ft_space *space, const char *specification, ft_error *error)
{
    if (space->count == FT_SPACE_MOST_PARAMETERS) {
        return ft_fail(error, "a search takes at most %d parameters", FT_SPACE_MOST_PARAMETERS);
    }
    ft_parameter parameter = {0};
    char *text = strdup(specification);
    int status = text ? parse(&parameter, text, error) : ft_fail_memory(error);
    free(text);
    for (size_t i = 0; status == 0 && i < space->count; i++) {
        if (compare_names(&parameter, &space->parameters[i]) == 0) {
            status = ft_fail(error, "%s is given twice", parameter.name);
        }
    }
    if (status != 0) {
        free_parameter(&parameter);
        return -1;
    }
    space->parameters[space->count++] = parameter;
    ft_sort(space->parameters, space->count, sizeof parameter, compare_names);
    return 0;
}

double ft_space_size(const ft_space *space)
{
    double size = 1;
    for (size_t i = 0; i < space->count; i++) {
        const ft_parameter *parameter = &space->parameters[i];
        if (parameter->kind == FT_PARAMETER_REAL) {
            return INFINITY;
        }
        size *= parameter->kind == FT_PARAMETER_LIST ? (double)parameter->values.count
                                                     : parameter->high - parameter->low + 1;
    }
    return size;
}

int ft_space_point(const ft_space *space, const double *position, ft_assignments *point)
{
    for (size_t i = 0; i < space->count; i++) {
        const ft_parameter *parameter = &space->parameters[i];
        ft_formatted buffer;
        if (ft_assignments_add(point, parameter->name, value_at(parameter, position[i], &buffer)) !=
            0) {
            return -1;
        }
    }
    return 0;
}

void ft_space_write(FILE *stream, const ft_space *space)
{
    for (size_t i = 0; i < space->count; i++) {
        const ft_parameter *parameter = &space->parameters[i];
        fprintf(stream, "%s%s=", i ? " " : "", parameter->name);
        for (size_t value = 0; value < parameter->values.count; value++) {
            fputs(value ? " | " : "", stream);
            ft_text_write_shell_word(stream, parameter->values.items[value]);
        }
        if (parameter->kind != FT_PARAMETER_LIST) {
            fprintf(stream, "%s..%s%s%s", ft_format_number(parameter->low).text,
                    ft_format_number(parameter->high).text, parameter->logarithmic ? ":log" : "",
                    parameter->kind == FT_PARAMETER_REAL ? " (real)" : "");
        }
    }
}

char *ft_point_text(const ft_assignments *point)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    if (!stream) {
        return NULL;
    }
    for (size_t i = 0; i < point->count; i++) {
        fprintf(stream, "%s%s=", i ? " " : "", point->items[i].key);
        ft_text_write_shell_word(stream, point->items[i].value);
    }
    if (fclose(stream) != 0) {
        free(text);
        return NULL;
    }
    return text;
}

void ft_space_free(ft_space *space)
{
    for (size_t i = 0; i < space->count; i++) {
        free_parameter(&space->parameters[i]);
    }
    *space = (ft_space){0};
}

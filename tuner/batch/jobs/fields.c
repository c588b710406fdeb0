#include "tuner/batch/jobs/fields.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "common/text.h"
#include "common/units.h"
#include "tuner/batch/jobs/job_list.h"

enum {
    LONGEST_VALUE = 64
};

static const char DIGITS[] = "0123456789";

bool ft_is_date(const char *text)
{
    return strspn(text, DIGITS) == 4 && text[4] == '-' && strspn(text + 5, DIGITS) == 2 &&
           text[7] == '-';
}

/* Reads what may follow the time of day: nothing, or the clock's offset from UTC. */
static bool read_zone(const char *text, long *offset_s)
{
    text += strspn(text, " ");
    if (!*text || ft_text_is_one_of(text, "UTC GMT")) {
        return true;
    }
    struct tm zone = {0};
    const char *end = strptime(text, "%z", &zone);
    *offset_s = zone.tm_gmtoff;
    return end && !*end;
}

int ft_parse_date(const char *text, int64_t *time_us, ft_error *error)
{
    /* SLURM_TIME_FORMAT allows any form. These leave no doubt which number is the month. */
    static const char *const FORMS[] = {
        "%Y-%m-%dT%T",    "%Y-%m-%d %T",    "%Y-%m-%dT%R",     "%Y-%m-%d %R",
        "%Y-%m-%d-%T",    "%Y-%m-%d_%T",    "%Y/%m/%d %T",     "%Y/%m/%d %R",
        "%Y/%m/%d-%T",    "%Y%m%dT%H%M%S",  "%d %b %Y %T",     "%b %d %Y %T",
        "%a %b %d %T %Y", "%a %d %b %Y %T", "%a, %d %b %Y %T", "%Y-%m-%d"};
    for (size_t i = 0; i < FT_COUNT_OF(FORMS); i++) {
        struct tm date = {0};
        long offset_s = 0;
        const char *end = strptime(text, FORMS[i], &date);
        bool has_time = i + 1 < FT_COUNT_OF(FORMS);
        if (!end || (has_time ? !read_zone(end, &offset_s) : *end)) {
            continue;
        }
        /* timegm moves a day that the month lacks into the next month. */
        int day = date.tm_mday;
        double time_s = (double)(timegm(&date) - offset_s);
        if (date.tm_mday == day && ft_job_microseconds(time_s, time_us, NULL) == 0) {
            return 0;
        }
    }
    return ft_fail(error, "'%.60s' is not a date such as 2024-05-17T09:30:00", text);
}

int ft_parse_slurm_duration(const char *text, int64_t *time_us, ft_error *error)
{
    /* "Partition+" is what a table of the default width leaves of Partition_Limit. */
    if (!*text ||
        ft_text_is_one_of(text, "UNLIMITED INFINITE INVALID Partition_Limit Partition+")) {
        *time_us = 0;
        return 0;
    }
    const char *colon = strchr(text, ':');
    bool lacks_hours = colon && !strchr(colon + 1, ':') && !strchr(text, '-');
    char whole[LONGEST_VALUE];
    int length = snprintf(whole, sizeof whole, "%s%s", lacks_hours ? "0:" : "", text);
    double time_s = 0;
    if (!colon || length >= LONGEST_VALUE || ft_parse_duration(whole, &time_s, NULL) != 0) {
        return ft_fail(error, "'%.60s' is not a time of the form [D-][HH:]MM:SS", text);
    }
    return ft_job_microseconds(time_s, time_us, error);
}

int ft_parse_slurm_count(const char *text, int *count, ft_error *error)
{
    size_t length = strlen(text);
    int suffix = length ? toupper((unsigned char)text[length - 1]) : 0;
    if (length > 1 && strchr("KMGTP", suffix) && strncmp(text, "0.", 2) == 0) {
        return ft_fail(error, "sacct's --units has rounded the count to '%.60s'; leave it out",
                       text);
    }
    double factor = suffix == 'K' ? 1024 : suffix == 'M' ? 1024 * 1024 : 1;
    char number[LONGEST_VALUE] = "0";
    if (length > 0 && length < sizeof number) {
        snprintf(number, sizeof number, "%.*s", (int)length - (factor > 1), text);
    }
    double value = 0;
    if (length >= sizeof number || ft_parse_number(number, &value, NULL) != 0 || value < 0 ||
        value * factor > FT_MAX_PROCS || (factor == 1 && value != floor(value))) {
        return ft_fail(error, "'%.60s' is not a count between 0 and %d", text, FT_MAX_PROCS);
    }
    *count = (int)lround(value * factor);
    return 0;
}

int ft_parse_count_range(const char *text, int limit, int *least, int *most, ft_error *error)
{
    const char *dots = strstr(text, "..");
    size_t length = dots ? (size_t)(dots - text) : strlen(text);
    char first[LONGEST_VALUE];
    snprintf(first, sizeof first, "%.*s", (int)FT_MIN(length, sizeof first), text);
    int64_t low = 0;
    int64_t high = 0;
    if (length >= sizeof first || ft_parse_integer(first, 1, limit, &low, NULL) != 0 ||
        ft_parse_integer(dots ? dots + 2 : first, low, limit, &high, NULL) != 0) {
        return ft_fail(error,
                       "'%.60s' is not a count or a rising range such as 4..16, from 1 to %d", text,
                       limit);
    }
    *least = (int)low;
    *most = (int)high;
    return 0;
}

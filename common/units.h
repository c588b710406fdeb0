/*
 * Numbers and quantities as people type and read them, whatever the locale.
 *
 * Parsers take the whole text, ignore white space around it and before the unit, and refuse NaN,
 * infinities and negative quantities. A decimal comma is accepted unless it could be a thousands
 * separator ("1,500"). Their messages quote the text; the caller prefixes the file, line or flag.
 */
#ifndef FRAGTUNE_COMMON_UNITS_H
#define FRAGTUNE_COMMON_UNITS_H

#include <stdint.h>

#include "common/error.h"

int ft_parse_integer(const char *text, int64_t least, int64_t most, int64_t *value,
                     ft_error *error);

/* Any finite number, negative ones included. */
int ft_parse_number(const char *text, double *value, ft_error *error);

/* "0.05" or "5%". */
int ft_parse_fraction(const char *text, double *fraction, ft_error *error);

/* Seconds when bare; "50us", "10min", "1h30min", "2 days", "HH:MM:SS" and "D-HH:MM:SS". */
int ft_parse_duration(const char *text, double *duration_s, ft_error *error);

/* Bytes when bare; kB, MB, GB, TB, PB are powers of 1000, and KiB, MiB... powers of 1024. */
int ft_parse_bytes(const char *text, double *bytes, ft_error *error);

/* Positive, and with a unit that tells bits from bytes: "1Gbit/s", "100Mbps", "12GB/s". */
int ft_parse_bandwidth(const char *text, double *bytes_per_s, ft_error *error);

/* A short ASCII text returned by value: printf("%s", ft_format_duration(0.002).text). */
typedef struct ft_formatted {
    char text[40];
} ft_formatted;

/* The formatters give "n/a" for NaN. */
ft_formatted ft_format_duration(double duration_s);   /* "2.00 ms", "1.25 s", "3h05m" */
ft_formatted ft_format_bytes(double bytes);           /* "30.1 MB" */
ft_formatted ft_format_bandwidth(double bytes_per_s); /* "1.00 Gbit/s" */
ft_formatted ft_format_percent(double fraction);      /* "66.7%" */
ft_formatted ft_format_count(uint64_t count);         /* "1,017" */
ft_formatted ft_format_number(double value); /* the shortest text that reads back exactly */

#endif

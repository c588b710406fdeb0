/* A quantity that parses is finite, is not negative, and reads back from its printed form. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/units.h"
#include "tests/fuzz/fuzz.h"

static int (*const PARSERS[])(const char *, double *, ft_error *) = {
    ft_parse_fraction, ft_parse_duration, ft_parse_bytes, ft_parse_bandwidth};

static void check(double value)
{
    double read = 0;
    if (!isfinite(value) || value < 0 ||
        ft_parse_number(ft_format_number(value).text, &read, NULL) != 0 || read != value ||
        !*ft_format_duration(value).text || !*ft_format_bytes(value).text) {
        abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    for (size_t i = 0; text && i < FT_COUNT_OF(PARSERS); i++) {
        ft_error error;
        double value = 0;
        if (PARSERS[i](text, &value, &error) == 0) {
            check(value);
        }
    }
    free(text);
    return 0;
}

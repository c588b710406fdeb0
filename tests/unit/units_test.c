#include <math.h>

#include "common/random.h"
#include "common/units.h"
#include "tests/support/normal.h"
#include "tests/support/unit.h"

typedef int (*parser)(const char *text, double *value, ft_error *error);

static void reads_what_people_type(void)
{
    static const struct {
        parser parse;
        const char *text;
        double value;
    } CASES[] = {
        {ft_parse_number, " -1.5e3 ", -1500},
        {ft_parse_number, "0,125", 0.125},
        {ft_parse_number, "2,5", 2.5},
        {ft_parse_number, ".5", 0.5},
        {ft_parse_fraction, "5 %", 0.05},
        {ft_parse_duration, "7", 7},
        {ft_parse_duration, "50us", 50e-6},
        {ft_parse_duration, "50 \xc2\xb5s", 50e-6},
        {ft_parse_duration, "1h30min", 5400},
        {ft_parse_duration, "2 Days", 172800},
        {ft_parse_duration, "01:02:03", 3723},
        {ft_parse_duration, "1-00:00:01.5", 86401.5},
        {ft_parse_bytes, "64GB", 64e9},
        {ft_parse_bytes, "1.5 KiB", 1536},
        {ft_parse_bytes, "12", 12},
        {ft_parse_bandwidth, "1Gbit/s", 125e6},
        {ft_parse_bandwidth, "100 Mbps", 12.5e6},
        {ft_parse_bandwidth, "8gbps", 1e9},
        {ft_parse_bandwidth, "8Gb/s", 1e9},
        {ft_parse_bandwidth, "8GB/s", 8e9},
    };
    for (size_t i = 0; i < FT_COUNT_OF(CASES); i++) {
        ft_error error;
        double value = NAN;
        REQUIRE_OK(CASES[i].parse(CASES[i].text, &value, &error), &error);
        CHECK_NEAR(value, CASES[i].value, 0);
    }
}

static void refuses_what_is_wrong_or_ambiguous(void)
{
    static const struct {
        parser parse;
        const char *text;
        const char *cause;
    } CASES[] = {
        {ft_parse_number, "", "not a number"},
        {ft_parse_number, "nan", "not a number"},
        {ft_parse_number, "0x10", "not a number"},
        {ft_parse_number, "1 2", "not a number"},
        {ft_parse_number, "1e999", "too large"},
        {ft_parse_number, "1,500", "decimals or thousands"},
        {ft_parse_duration, "-1s", "negative"},
        {ft_parse_duration, "10 parsecs", "not a time"},
        {ft_parse_duration, "1h30", "not a time"},
        {ft_parse_duration, "5s5s", "not a time"},
        {ft_parse_duration, "10:30", "HH:MM:SS"},
        {ft_parse_duration, "00:61:00", "HH:MM:SS"},
        {ft_parse_duration, "1e308d", "too large"},
        {ft_parse_bytes, "3 Gbit/s", "not a size"},
        {ft_parse_bandwidth, "1000", "not a bandwidth"},
        {ft_parse_bandwidth, "1GB", "not a bandwidth"},
        {ft_parse_bandwidth, "1gb/s", "bits or bytes"},
        {ft_parse_bandwidth, "1gib/s", "bits or bytes"},
        {ft_parse_bandwidth, "10GBPS", "bits or bytes"},
        {ft_parse_bandwidth, "0Gbit/s", "above zero"},
    };
    for (size_t i = 0; i < FT_COUNT_OF(CASES); i++) {
        ft_error error = {{0}};
        double value = 0;
        CU_ASSERT_EQUAL(CASES[i].parse(CASES[i].text, &value, &error), -1);
        CHECK_CONTAINS(error.message, CASES[i].cause);
    }
}

static void bounds_whole_numbers(void)
{
    ft_error error;
    int64_t value = 0;
    REQUIRE_OK(ft_parse_integer(" 010 ", 1, 10, &value, &error), &error);
    CU_ASSERT_EQUAL(value, 10);
    CU_ASSERT_EQUAL(ft_parse_integer("11", 1, 10, &value, &error), -1);
    CU_ASSERT_EQUAL(ft_parse_integer("1.5", 1, 10, &value, &error), -1);
    CU_ASSERT_EQUAL(ft_parse_integer("99999999999999999999", 0, INT64_MAX, &value, &error), -1);
}

static void formats_for_reading(void)
{
    CHECK_TEXT(ft_format_duration(0.002).text, "2.00 ms");
    CHECK_TEXT(ft_format_duration(0.99999).text, "1.00 s");
    CHECK_TEXT(ft_format_duration(60.43).text, "60.4 s");
    CHECK_TEXT(ft_format_duration(3599.7).text, "1h00m");
    CHECK_TEXT(ft_format_duration(-754).text, "-12m34s");
    CHECK_TEXT(ft_format_duration(354002).text, "4d02h");
    CHECK_TEXT(ft_format_duration(NAN).text, "n/a");
    CHECK_TEXT(ft_format_bytes(30074840).text, "30.1 MB");
    CHECK_TEXT(ft_format_bandwidth(125e6).text, "1.00 Gbit/s");
    CHECK_TEXT(ft_format_count(1234567).text, "1,234,567");
    CHECK_TEXT(ft_format_number(0.1).text, "0.1");
}

static void numbers_read_back_exactly(void)
{
    ft_random random = {1};
    for (int i = 0; i < 2000; i++) {
        double value = ldexp(ft_random_normal(&random), (int)ft_random_below(&random, 200) - 100);
        double read = 0;
        CU_ASSERT_EQUAL(ft_parse_number(ft_format_number(value).text, &read, NULL), 0);
        CHECK_NEAR(read, value, 0);
    }
}

UNIT_MAIN(UNIT_CASE(reads_what_people_type), UNIT_CASE(refuses_what_is_wrong_or_ambiguous),
          UNIT_CASE(bounds_whole_numbers), UNIT_CASE(formats_for_reading),
          UNIT_CASE(numbers_read_back_exactly))

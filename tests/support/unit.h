/*
 * The frame of a CUnit test program:
 *
 *     static void sums_loads(void) { CU_ASSERT_EQUAL(...); }
 *     UNIT_MAIN(UNIT_CASE(sums_loads), ...)
 *
 * The cases run in an empty scratch folder, which is removed afterwards. An argument selects the
 * cases whose names contain it.
 */
#ifndef FRAGTUNE_TESTS_SUPPORT_UNIT_H
#define FRAGTUNE_TESTS_SUPPORT_UNIT_H

#include <CUnit/Basic.h>
#include <stdbool.h>
#include <stdlib.h>

#include "common/array.h"
#include "common/error.h"

typedef struct unit_case {
    const char *name;
    void (*run)(void);
} unit_case;

int unit_run(int argc, char **argv, const unit_case *cases, size_t count);

#define UNIT_CASE(function) ((unit_case){#function, function})
#define UNIT_MAIN(...)                                          \
    int main(int argc, char **argv)                             \
    {                                                           \
        const unit_case cases[] = {__VA_ARGS__};                \
        return unit_run(argc, argv, cases, FT_COUNT_OF(cases)); \
    }

/* Ends the case unless the condition holds; unlike CUnit's own, static analysis sees that. */
#define REQUIRE(condition)                                                                \
    ((condition) ? (void)CU_assertImplementation(true, __LINE__, "", __FILE__, "", false) \
                 : unit_stop(#condition, __FILE__, __LINE__))

/* Ends the case, showing the message, unless the call returns 0. */
#define REQUIRE_OK(call, error) \
    ((call) == 0 ? (void)0 : unit_stop((error)->message, __FILE__, __LINE__))

/* These show both values when they fail. */
#define CHECK_NEAR(actual, expected, tolerance) \
    unit_check_near(actual, expected, tolerance, #actual, __FILE__, __LINE__)
#define CHECK_TEXT(actual, expected) unit_check_text(actual, expected, true, __FILE__, __LINE__)
#define CHECK_CONTAINS(actual, part) unit_check_text(actual, part, false, __FILE__, __LINE__)

_Noreturn void unit_stop(const char *why, const char *file, unsigned line);
void unit_check_near(double actual, double expected, double tolerance, const char *what,
                     const char *file, unsigned line);
void unit_check_text(const char *actual, const char *expected, bool whole, const char *file,
                     unsigned line);

/* Creates or replaces a file, or ends the case. */
void unit_write_file(const char *path, const char *text);

/* A path under ../shared/data, good until the next call; NULL, with a message, if it is absent. */
const char *unit_shared_data(const char *relative_path);

#endif

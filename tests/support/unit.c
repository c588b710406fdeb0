#include "tests/support/unit.h"

#include <ftw.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void unit_stop(const char *why, const char *file, unsigned line)
{
    CU_assertImplementation(false, line, why, file, "", true);
    abort();
}

void unit_check_near(double actual, double expected, double tolerance, const char *what,
                     const char *file, unsigned line)
{
    ft_error message;
    ft_error_set(&message, "%s is %.12g, not %.12g within %g", what, actual, expected, tolerance);
    CU_assertImplementation(fabs(actual - expected) <= tolerance, line, message.message, file, "",
                            false);
}

void unit_check_text(const char *actual, const char *expected, bool whole, const char *file,
                     unsigned line)
{
    bool matches = actual && (whole ? strcmp(actual, expected) == 0 : !!strstr(actual, expected));
    ft_error message;
    ft_error_set(&message, "\"%s\" %s \"%s\"", actual ? actual : "(null)",
                 whole ? "is not" : "lacks", expected);
    CU_assertImplementation(matches, line, message.message, file, "", false);
}

void unit_write_file(const char *path, const char *text)
{
    FILE *stream = fopen(path, "we");
    REQUIRE(stream);
    bool written = fputs(text, stream) >= 0;
    REQUIRE(fclose(stream) == 0 && written);
}

const char *unit_shared_data(const char *relative_path)
{
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/../shared/data/%s", SOURCE_DIR, relative_path);
    if (access(path, R_OK) != 0) {
        printf("skipped: %s is absent\n", path);
        return NULL;
    }
    return path;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status;
    (void)kind;
    (void)walk;
    return remove(path);
}

static bool run_cases(const char *program, const char *filter, const unit_case *cases, size_t count)
{
    if (CU_initialize_registry() != CUE_SUCCESS) {
        return false;
    }
    CU_pSuite suite = CU_add_suite(program, NULL, NULL);
    bool passed = suite != NULL;
    for (size_t i = 0; passed && i < count; i++) {
        if (strstr(cases[i].name, filter)) {
            passed = CU_add_test(suite, cases[i].name, cases[i].run) != NULL;
        }
    }
    CU_basic_set_mode(CU_BRM_VERBOSE);
    passed = passed && CU_basic_run_tests() == CUE_SUCCESS && CU_get_number_of_tests_run() > 0 &&
             CU_get_number_of_failures() == 0;
    CU_cleanup_registry();
    return passed;
}

int unit_run(int argc, char **argv, const unit_case *cases, size_t count)
{
    enum {
        OPEN_FOLDERS = 16
    };
    const char *parent = getenv("TMPDIR");
    char scratch[PATH_MAX];
    snprintf(scratch, sizeof scratch, "%s/fragtune-test.XXXXXX", parent ? parent : "/tmp");
    if (!mkdtemp(scratch) || chdir(scratch) != 0) {
        perror(scratch);
        return EXIT_FAILURE;
    }
    bool passed = run_cases(basename(argv[0]), argc > 1 ? argv[1] : "", cases, count);
    nftw(scratch, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

#include <glob.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/bounds.h"
#include "common/output_file.h"
#include "common/text_file.h"
#include "tests/support/unit.h"

/* The file holds the text, and no temporary file is left beside it. */
static void check_only_content(const char *path, const char *expected)
{
    ft_error error;
    ft_text_file file;
    REQUIRE_OK(ft_text_file_read(&file, path, FT_MAX_SETTINGS_BYTES, &error), &error);
    CHECK_TEXT(file.text, expected);
    ft_text_file_free(&file);
    glob_t leftovers;
    CU_ASSERT_EQUAL(glob("*.tmp", 0, NULL, &leftovers), GLOB_NOMATCH);
    globfree(&leftovers);
}

static ft_output_file start_replacing(const char *path)
{
    ft_error error;
    ft_output_file output;
    unit_write_file(path, "old");
    REQUIRE_OK(ft_output_open(&output, path, &error), &error);
    fputs("new text", output.stream);
    return output;
}

static void discarding_keeps_the_old_file(void)
{
    ft_output_file output = start_replacing("kept");
    ft_output_discard(&output);
    check_only_content("kept", "old");
}

static void a_failed_write_keeps_the_old_file(void)
{
    ft_output_file output = start_replacing("full");
    struct rlimit limit;
    REQUIRE(getrlimit(RLIMIT_FSIZE, &limit) == 0 && signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    REQUIRE(setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, limit.rlim_max}) == 0);
    ft_error error;
    int status = ft_output_commit(&output, &error);
    REQUIRE(setrlimit(RLIMIT_FSIZE, &limit) == 0);
    REQUIRE(status == -1);
    CHECK_CONTAINS(error.message, "full: File too large");
    check_only_content("full", "old");
}

static void committing_follows_links_and_keeps_permissions(void)
{
    unit_write_file("target", "");
    REQUIRE(chmod("target", 0600) == 0 && symlink("target", "link") == 0);
    ft_error error;
    ft_output_file output = start_replacing("link");
    REQUIRE_OK(ft_output_commit(&output, &error), &error);
    check_only_content("target", "new text");
    struct stat status;
    REQUIRE(stat("target", &status) == 0);
    CU_ASSERT_EQUAL(status.st_mode & 0777, 0600);
}

static void refuses_folders_and_missing_ones(void)
{
    ft_error error;
    REQUIRE(ft_output_check(".", &error) == -1);
    CHECK_CONTAINS(error.message, "not a folder");
    REQUIRE(ft_output_check("absent/run.db", &error) == -1);
    CHECK_TEXT(error.message, "cannot write absent/run.db: No such file or directory");
}

UNIT_MAIN(UNIT_CASE(discarding_keeps_the_old_file), UNIT_CASE(a_failed_write_keeps_the_old_file),
          UNIT_CASE(committing_follows_links_and_keeps_permissions),
          UNIT_CASE(refuses_folders_and_missing_ones))

#include <string.h>

#include "common/settings.h"
#include "common/utf8.h"
#include "tests/support/text_input.h"
#include "tests/support/unit.h"

static void reads_files_as_people_save_them(void)
{
    static const char *const FILES[] = {
        "JOBS_LEFT_THRESHOLD=0.25\nFRAGTUNE_PLAN=classic\n",
        "\xef\xbb\xbfJOBS_LEFT_THRESHOLD=0.25\r\n\r\nFRAGTUNE_PLAN=classic",
        "# tuned\rexport JOBS_LEFT_THRESHOLD = \"0.25\"  # seconds\rFRAGTUNE_PLAN='classic';\r",
        "jobs_left_threshold=0,25\n\tFragtune_Plan=CLASSIC \n",
        "JOBS_LEFT_THRESHOLD=9\nJOBS_LEFT_THRESHOLD=250 ms\nFRAGTUNE_PLAN=classic\nOTHER=8M",
    };
    for (size_t i = 0; i < FT_COUNT_OF(FILES); i++) {
        ft_error error;
        ft_settings settings = ft_settings_default();
        unit_write_file("tuned.conf", FILES[i]);
        REQUIRE_OK(ft_settings_read(&settings, "tuned.conf", &error), &error);
        CHECK_NEAR(settings.threshold_s, 0.25, 0);
        CHECK_NEAR(settings.ratio, FT_AUTO, 0);
        CU_ASSERT_EQUAL(settings.plan, FT_PLAN_CLASSIC);
    }
}

static void reads_utf16(void)
{
    static const char BYTES[] = "\xff\xfe"
                                "A\0=\0\xe9\0\r\0\n\0";
    ft_error error;
    ft_text_file file;
    REQUIRE_OK(decode_text(&file, "a.conf", BYTES, sizeof BYTES - 1, &error), &error);
    CHECK_TEXT(file.text, "A=\xc3\xa9\n");
    ft_text_file_free(&file);
    CU_ASSERT_EQUAL(decode_text(&file, "a.db", "SQLite\0\0", 8, &error), -1);
    CHECK_TEXT(error.message, "a.db is not a text file");
}

static void names_the_line_and_the_cause(void)
{
    static const char *const CASES[][2] = {
        {"\n\nJOBS_DIFFERENCE_RATIO=5",
         "tuned.conf:3: JOBS_DIFFERENCE_RATIO is 5, but must lie between 0 and 1"},
        {"JOBS_LEFT_THRESHOLD=-1", "JOBS_LEFT_THRESHOLD is -1, but must be"},
        {"JOBS_LEFT_THRESHOLD=nan", "tuned.conf:1: JOBS_LEFT_THRESHOLD: 'nan' is not a number"},
        {"JOBS_LEFT_THRESHOLD=atuo", "did you mean auto?"},
        {"FRAGTUNE_WORKERS=auto", "is not a number"},
        {"FRAGTUNE_MAP_BATCH=0", "must lie between 1 and"},
        {"FRAGTUNE_CONFIG_VERSION=3", "tuned.conf:1: the file is of version 3"},
        {"FRAGTUNE_CONFIG_VERSION=two", "which is no version"},
        {"JOBS_LEFT_THRESHOLD=", "is not a number"},
        {"JOBS_LEFT_TRESHOLD=1", "did you mean JOBS_LEFT_THRESHOLD?"},
        {"JOB_DIFFERENCE_RATIO=1", "did you mean JOBS_DIFFERENCE_RATIO?"},
        {"FRAGTUNE_NONSENSE=1", "there is no setting FRAGTUNE_NONSENSE"},
        {"FRAGTUNE_BALANCER=centrl", "is not central, decentral or none; did you mean central?"},
        {"FRAGTUNE_WORKERS=1.5", "not a whole number"},
        {"FRAGTUNE_WORKERS=0", "must lie between 1 and"},
        {"JOBS_LEFT_THRESHOLD 1", "is not KEY=value"},
        {"FRAGTUNE_PLAN=\"classic", "never closed"},
        {"FRAGTUNE_WORKERS=$CORES", "not expanded"},
        {"DATA=~/input", "'~' is not expanded"},
        {"export OTHER=1 FRAGTUNE_PLAN=classic", "'FRAGTUNE_PLAN=classic' needs a line of its own"},
        {"OTHER=1;FRAGTUNE_PLAN = classic", "needs a line of its own"},
    };
    for (size_t i = 0; i < FT_COUNT_OF(CASES); i++) {
        ft_error error = {{0}};
        ft_settings settings = ft_settings_default();
        unit_write_file("tuned.conf", CASES[i][0]);
        CU_ASSERT_EQUAL(ft_settings_read(&settings, "tuned.conf", &error), -1);
        CHECK_CONTAINS(error.message, CASES[i][1]);
    }
}

static void environment_wins_over_file_over_options(void)
{
    ft_error error;
    ft_settings settings = ft_settings_default();
    settings.workers = 2;
    settings.threshold_s = 2;
    unit_write_file("tuned.conf", "JOBS_LEFT_THRESHOLD=3\nJOBS_DIFFERENCE_RATIO=0.3\n");
    REQUIRE(setenv(FT_CONFIG_VARIABLE, "tuned.conf", 1) == 0);
    REQUIRE(setenv("JOBS_DIFFERENCE_RATIO", "0.4", 1) == 0);
    REQUIRE_OK(ft_settings_read_environment(&settings, &error), &error);
    CU_ASSERT_EQUAL(settings.workers, 2);
    CHECK_NEAR(settings.threshold_s, 3, 0);
    CHECK_NEAR(settings.ratio, 0.4, 0);
}

static void auto_is_written_and_read_like_a_number(void)
{
    ft_settings written = ft_settings_default();
    written.ratio = 0.25;
    written.batch_items = 16;
    FILE *stream = fopen("tuned.conf", "we");
    REQUIRE(stream);
    ft_settings_write_version(stream);
    for (ft_setting_id id = 0; id < FT_SETTING_COUNT; id++) {
        ft_settings_write(stream, &written, id);
    }
    REQUIRE(fclose(stream) == 0);

    ft_error error;
    ft_settings settings = ft_settings_study();
    REQUIRE_OK(ft_settings_read(&settings, "tuned.conf", &error), &error);
    REQUIRE_OK(ft_settings_check(&settings, &error), &error);
    CU_ASSERT(ft_settings_is_auto(&settings, FT_SETTING_THRESHOLD));
    CU_ASSERT_EQUAL(settings.batch_items, 16);
    settings.learned = (ft_parameters){0.002, 0.1};
    CHECK_NEAR(ft_settings_in_force(&settings).threshold_s, 0.002, 0);
    CHECK_NEAR(ft_settings_in_force(&settings).ratio, 0.25, 0);
    REQUIRE_OK(ft_settings_assign(&settings, "fragtune_map_batch=AUTO", &error), &error);
    CU_ASSERT_EQUAL(settings.batch_items, 0);
}

static void written_values_read_back(void)
{
    static const char *const VALUES[] = {"",    "plain", "a b", "it's", "$HOME `id`",
                                         "#1;", "a B=1", "~",   "\\\""};
    for (size_t i = 0; i < FT_COUNT_OF(VALUES); i++) {
        FILE *stream = fopen("values.conf", "we");
        REQUIRE(stream);
        ft_assignment_write(stream, "KEY", VALUES[i]);
        REQUIRE(fclose(stream) == 0);
        ft_error error;
        ft_assignments list = {0};
        REQUIRE_OK(ft_assignments_read(&list, "values.conf", &error), &error);
        CHECK_TEXT(ft_assignments_find(&list, "KEY"), VALUES[i]);
        ft_assignments_free(&list);
    }
}

static void outside_text_is_made_safe(void)
{
    char safe[16];
    CHECK_TEXT(ft_text_sanitize(safe, sizeof safe, "a\x1b[2J\xc2\x9b\xff\xc3\xa9\n"),
               "a?[2J??\xc3\xa9?");
    CHECK_TEXT(ft_text_sanitize(safe, 3, "a\xc3\xa9"), "a");
}

UNIT_MAIN(UNIT_CASE(reads_files_as_people_save_them), UNIT_CASE(reads_utf16),
          UNIT_CASE(names_the_line_and_the_cause),
          UNIT_CASE(environment_wins_over_file_over_options),
          UNIT_CASE(auto_is_written_and_read_like_a_number), UNIT_CASE(written_values_read_back),
          UNIT_CASE(outside_text_is_made_safe))

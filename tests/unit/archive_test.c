#include "runtime/core/archive.h"

#include "common/random.h"
#include "tests/support/unit.h"

enum {
    ROWS = 5,
    COLUMNS = 300,
    FIRST_COLUMN = 16300 /* so that a row spans two lines */
};

static ft_key key_at(int row, int column, bool is_transposed)
{
    ft_key key = {.name = 7, .index_count = 2};
    key.index[is_transposed] = row - 2;
    key.index[!is_transposed] = FIRST_COLUMN + column;
    return key;
}

static bool is_third(const void *context, const ft_key *key)
{
    (void)context;
    return (key->index[0] + key->index[1]) % 3 == 0;
}

static void it_gives_back_just_what_was_added(void)
{
    for (uint64_t seed = 0; seed < 40; seed++) {
        ft_random random = {seed};
        bool is_transposed = seed % 2;
        ft_fact_applies *applies = seed % 4 < 2 ? is_third : NULL;
        ft_archive archive = {0};
        int32_t values[ROWS][COLUMNS] = {{0}};
        const ft_key ends[] = {key_at(0, 0, is_transposed), key_at(seed % 5 > 1 ? 1
                                                                   : seed % 5   ? 99
                                                                                : 900,
                                                                   99, is_transposed)};
        REQUIRE(ft_archive_choose_axis(&archive, &ends[0], &ends[1]));
        for (uint64_t count = 100 * seed; count > 0; count--) {
            int row = (int)ft_random_below(&random, ROWS);
            int column = (int)ft_random_below(&random, COLUMNS);
            ft_key key = key_at(row, column, is_transposed);
            if (!applies || applies(NULL, &key)) {
                values[row][column] = 1 + column / 70;
                REQUIRE(ft_archive_add(&archive, &key, FT_FACT_PUBLISHED, values[row][column],
                                       applies, NULL));
            }
        }
        int wrong = 0;
        for (int i = 0; i < ROWS * COLUMNS; i++) {
            ft_key key = key_at(i / COLUMNS, i % COLUMNS, is_transposed);
            const int32_t *found = ft_archive_find(&archive, &key, FT_FACT_PUBLISHED);
            wrong += (!applies || applies(NULL, &key)) &&
                     (found ? *found : 0) != values[i / COLUMNS][i % COLUMNS];
            wrong += ft_archive_find(&archive, &key, FT_FACT_SPENT) != NULL;
        }
        CU_ASSERT_EQUAL(wrong, 0);
        ft_archive_clear(&archive);
    }
}

static void a_long_series_takes_few_lines_in_either_order(void)
{
    for (int is_transposed = 0; is_transposed < 2; is_transposed++) {
        ft_archive archive = {0};
        const ft_key ends[] = {key_at(0, 0, is_transposed), key_at(1, 99, is_transposed)};
        REQUIRE(ft_archive_choose_axis(&archive, &ends[0], &ends[1]));
        bool is_added = true;
        for (int i = 0; i < 200000; i++) {
            ft_key key = key_at(i % 2, i / 2, is_transposed);
            is_added &= ft_archive_add(&archive, &key, FT_FACT_SPENT, 0, NULL, NULL);
        }
        CU_ASSERT(is_added && archive.lines.count <= 16);
        ft_archive_clear(&archive);
    }
}

static void indices_that_keep_step_share_a_line(void)
{
    ft_archive archive = {0};
    const ft_key ends[] = {key_at(0, 1, false), key_at(99, 100, false)};
    REQUIRE(ft_archive_choose_axis(&archive, &ends[0], &ends[1]));
    int wrong = 0;
    for (int i = 0; i < 100000; i++) {
        ft_key key = key_at(i, i + 1, false);
        ft_key beside = key_at(i, i, false);
        wrong += !ft_archive_add(&archive, &key, FT_FACT_SPENT, 0, NULL, NULL) ||
                 !ft_archive_find(&archive, &key, FT_FACT_SPENT) ||
                 ft_archive_find(&archive, &beside, FT_FACT_SPENT);
    }
    CU_ASSERT(wrong == 0 && archive.lines.count <= 8);
    ft_archive_clear(&archive);
}

UNIT_MAIN(UNIT_CASE(it_gives_back_just_what_was_added),
          UNIT_CASE(indices_that_keep_step_share_a_line),
          UNIT_CASE(a_long_series_takes_few_lines_in_either_order))

/* Tables whose pages we write ourselves, read back and checked by SQLite. */
#include "analyzer/profile/bulk_load.h"
#include "common/random.h"
#include "tests/support/unit.h"
#include "tests/unit/synthetic_run.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <unistd.h>

enum {
    COLUMNS = 20,
    KEY_COLUMNS = 4
};

/* Values of every length and sign. Some rows are all long ones, which makes the tree deep. */
static void make_row(ft_random *random, int64_t index, ft_cell *cells)
{
    bool is_long = index % 3 != 0;
    const int64_t key[KEY_COLUMNS] = {index / 1000, index / 100 % 10, index / 2 * 1000003,
                                      index % 2};
    for (size_t column = 0; column < COLUMNS; column++) {
        int64_t bits = (int64_t)ft_random_below(random, UINT64_MAX);
        int64_t value = is_long ? bits : bits >> ft_random_below(random, 64);
        cells[column] = ft_cell_integer(column < KEY_COLUMNS ? key[column] : value);
    }
    cells[COLUMNS - 1] = ft_cell_if(index % 5 != 0, cells[COLUMNS - 1]);
}

static void check_rows(int64_t rows)
{
    sqlite3 *database = NULL;
    sqlite3_stmt *statement = NULL;
    REQUIRE(sqlite3_open("run.db", &database) == SQLITE_OK);
    REQUIRE(sqlite3_prepare_v2(database, "SELECT * FROM timeline", -1, &statement, NULL) ==
            SQLITE_OK);
    ft_random random = {1};
    int64_t index = 0;
    int wrong = 0;
    for (; sqlite3_step(statement) == SQLITE_ROW; index++) {
        ft_cell cells[COLUMNS];
        make_row(&random, index, cells);
        for (int column = 0; column < COLUMNS; column++) {
            bool is_null = sqlite3_column_type(statement, column) == SQLITE_NULL;
            wrong += is_null != (cells[column].type == FT_CELL_NULL) ||
                     sqlite3_column_int64(statement, column) != cells[column].integer;
        }
    }
    CU_ASSERT(index == rows && wrong == 0);
    sqlite3_finalize(statement);
    sqlite3_close(database);
}

static ft_writer *write_rows(int64_t rows)
{
    ft_error error;
    ft_writer *writer = NULL;
    REQUIRE_OK(ft_writer_open("run.db", &writer, &error), &error);
    ft_table *timeline = ft_writer_sorted_table(writer, "timeline", KEY_COLUMNS);
    ft_random random = {1};
    for (int64_t index = 0; index < rows; index++) {
        ft_cell cells[COLUMNS];
        make_row(&random, index, cells);
        ft_table_add_cells(timeline, cells, COLUMNS);
        /* SQLite takes pages of its own in between. */
        ft_table_add(ft_writer_table(writer, "critical_path"), ft_cell_integer(index), cells[4]);
    }
    return writer;
}

/* The counts lie around the end of the first leaf and of the first interior page, and far past. */
static void sqlite_reads_back_what_was_written(void)
{
    static const int64_t counts[] = {0,  1,   30,  31,   32,   33,   34,
                                     35, 960, 990, 1020, 1050, 1080, 50000};
    for (size_t index = 0; index < FT_COUNT_OF(counts); index++) {
        ft_error error;
        REQUIRE_OK(ft_writer_commit(write_rows(counts[index]), &error), &error);
        CHECK_NEAR(synthetic_query("SELECT integrity_check = 'ok' FROM pragma_integrity_check"), 1,
                   0);
        CHECK_NEAR(synthetic_query("SELECT count(*) FROM critical_path"), (double)counts[index], 0);
        check_rows(counts[index]);
    }
    CHECK_NEAR(synthetic_query("SELECT count(*) FROM timeline WHERE rank = 31 AND thread = 4"), 100,
               0);
}

static void a_row_out_of_order_is_refused(void)
{
    ft_error error;
    ft_cell cells[COLUMNS];
    ft_writer *writer = write_rows(10);
    make_row(&(ft_random){1}, 9, cells);
    ft_table_add_cells(ft_writer_table(writer, "timeline"), cells, COLUMNS);
    REQUIRE(ft_writer_commit(writer, &error) != 0);
    CHECK_CONTAINS(error.message, "cannot write the profile");
}

/* The file is made to end just short of 1 GiB, with a hole. */
static void the_page_for_locks_is_passed_over(void)
{
    enum {
        PAGES = (1 << 30) / FT_BULK_PAGE_BYTES - 10,
        PAGE_COUNT_AT = 28,
        ROWS = 2000
    };
    ft_error error;
    REQUIRE_OK(ft_writer_commit(write_rows(0), &error), &error);
    double root_page =
        synthetic_query("SELECT rootpage FROM sqlite_master WHERE name = 'timeline'");
    const unsigned char page_count[] = {0, PAGES >> 16, PAGES >> 8 & 0xff, PAGES & 0xff};
    int file = open("run.db", O_RDWR | O_CLOEXEC);
    ft_bulk_load *load = ft_bulk_create(file, (uint32_t)root_page, KEY_COLUMNS);
    REQUIRE(load &&
            pwrite(file, page_count, sizeof page_count, PAGE_COUNT_AT) == sizeof page_count);
    ft_random random = {1};
    for (int64_t index = 0; index < ROWS; index++) {
        ft_cell cells[COLUMNS];
        make_row(&random, index, cells);
        REQUIRE(ft_bulk_add(load, cells, COLUMNS) && !ft_bulk_is_full(load));
    }
    CU_ASSERT_EQUAL(ft_bulk_write(load, true), 0);
    ft_bulk_destroy(load);
    close(file);
    check_rows(ROWS);
}

UNIT_MAIN(UNIT_CASE(sqlite_reads_back_what_was_written), UNIT_CASE(a_row_out_of_order_is_refused),
          UNIT_CASE(the_page_for_locks_is_passed_over))

#include "analyzer/profile/writer.h"

#include "analyzer/profile/bulk_load.h"
#include "common/output_file.h"
#include "common/text.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <string.h>
#include <unistd.h>

/* One statement for many rows takes half the time. Older SQLites allow 999 parameters. */
enum {
    BATCH_ROWS = 32,
    MOST_COLUMNS = FT_BULK_MOST_COLUMNS
};

struct ft_table {
    ft_writer *writer;
    const char *name;
    sqlite3_stmt *one_row;
    sqlite3_stmt *batch;
    size_t columns;
    size_t pending_rows;
    ft_cell pending[BATCH_ROWS * MOST_COLUMNS];
    ft_cell bound[BATCH_ROWS * MOST_COLUMNS]; /* the batch's parameters, which start as NULL */
};

struct ft_writer {
    ft_output_file output;
    sqlite3 *database;
    int status;
    int failure;      /* the errno behind the status, if that is known */
    ft_table *tables; /* in the schema's order */
    const ft_table *sorted_table;
    ft_bulk_load *load; /* of that table */
    int file;           /* for the load */
};

static void execute(ft_writer *writer, const char *sql)
{
    if (writer->status == SQLITE_OK) {
        writer->status = sqlite3_exec(writer->database, sql, NULL, NULL, NULL);
    }
}

static void prepare_insert(ft_table *table, size_t rows, sqlite3_stmt **statement)
{
    ft_writer *writer = table->writer;
    sqlite3_str *text = sqlite3_str_new(NULL);
    /* OR FAIL spares the journal that would undo a half-done statement. */
    sqlite3_str_appendf(text, "INSERT OR FAIL INTO %s VALUES (?", table->name);
    for (size_t cell = 1; cell < rows * table->columns; cell++) {
        sqlite3_str_appendall(text, cell % table->columns == 0 ? "),(?" : ",?");
    }
    sqlite3_str_appendall(text, ")");
    char *sql = sqlite3_str_finish(text);
    writer->status =
        sql ? sqlite3_prepare_v2(writer->database, sql, -1, statement, NULL) : SQLITE_NOMEM;
    sqlite3_free(sql);
}

static int bind_cell(sqlite3_stmt *statement, int parameter, const ft_cell *cell)
{
    switch (cell->type) {
    case FT_CELL_INTEGER:
        return sqlite3_bind_int64(statement, parameter, cell->integer);
    case FT_CELL_REAL:
        return sqlite3_bind_double(statement, parameter, cell->real);
    case FT_CELL_TEXT:
        return sqlite3_bind_text(statement, parameter, cell->text, -1, SQLITE_STATIC);
    default:
        return sqlite3_bind_null(statement, parameter);
    }
}

static void insert(ft_table *table, const ft_cell *cells, size_t rows)
{
    ft_writer *writer = table->writer;
    sqlite3_stmt **statement = rows == 1 ? &table->one_row : &table->batch;
    if (writer->status == SQLITE_OK && !*statement) {
        prepare_insert(table, rows, statement);
    }
    for (size_t cell = 0; cell < rows * table->columns && writer->status == SQLITE_OK; cell++) {
        /* Most columns repeat, and a parameter keeps its value. */
        ft_cell *bound = rows == 1 ? NULL : &table->bound[cell];
        if (!bound || bound->type != cells[cell].type || bound->integer != cells[cell].integer) {
            writer->status = bind_cell(*statement, (int)cell + 1, &cells[cell]);
        }
        if (bound) {
            *bound = cells[cell];
        }
    }
    if (writer->status == SQLITE_OK) {
        sqlite3_step(*statement);
        writer->status = sqlite3_reset(*statement);
    }
}

static void flush(ft_table *table)
{
    for (size_t row = 0; row < table->pending_rows; row++) {
        insert(table, &table->pending[row * table->columns], 1);
    }
    table->pending_rows = 0;
}

static void note_failure(ft_writer *writer, int failure)
{
    writer->failure = failure;
    writer->status = failure == 0 ? SQLITE_OK : SQLITE_IOERR;
}

static void write_sorted_rows(ft_writer *writer, bool is_last)
{
    execute(writer, "COMMIT");
    if (writer->status == SQLITE_OK) {
        note_failure(writer, ft_bulk_write(writer->load, is_last));
    }
    execute(writer, "BEGIN");
}

static void add_sorted_row(ft_writer *writer, const ft_cell *cells, size_t count)
{
    if (writer->status != SQLITE_OK) {
        return;
    }
    if (!ft_bulk_add(writer->load, cells, count)) {
        writer->status = SQLITE_CONSTRAINT;
    } else if (ft_bulk_is_full(writer->load)) {
        write_sorted_rows(writer, false);
    }
}

void ft_table_add_cells(ft_table *table, const ft_cell *cells, size_t count)
{
    assert(count <= MOST_COLUMNS);
    if (table == table->writer->sorted_table) {
        add_sorted_row(table->writer, cells, count);
        return;
    }
    table->columns = count;
    for (size_t column = 0; column < count; column++) {
        if (cells[column].type == FT_CELL_TEXT) { /* it may not outlive this call */
            flush(table);
            insert(table, cells, 1);
            return;
        }
    }
    memcpy(&table->pending[table->pending_rows * count], cells, count * sizeof *cells);
    if (++table->pending_rows == BATCH_ROWS) {
        insert(table, table->pending, BATCH_ROWS);
        table->pending_rows = 0;
    }
}

ft_table *ft_writer_table(ft_writer *writer, const char *name)
{
    size_t index = 0;
    while (strcmp(writer->tables[index].name, name) != 0) {
        index++;
        assert(index < ft_schema_table_count);
    }
    return &writer->tables[index];
}

static uint32_t find_root_page(ft_writer *writer, const char *name)
{
    sqlite3_stmt *statement = NULL;
    sqlite3_prepare_v2(writer->database, "SELECT rootpage FROM sqlite_master WHERE name = ?1", -1,
                       &statement, NULL);
    bool is_found = statement &&
                    sqlite3_bind_text(statement, 1, name, -1, SQLITE_STATIC) == SQLITE_OK &&
                    sqlite3_step(statement) == SQLITE_ROW;
    uint32_t root_page = is_found ? (uint32_t)sqlite3_column_int64(statement, 0) : 0;
    sqlite3_finalize(statement);
    return root_page;
}

ft_table *ft_writer_sorted_table(ft_writer *writer, const char *name, size_t key_columns)
{
    assert(!writer->sorted_table);
    ft_table *table = ft_writer_table(writer, name);
    writer->sorted_table = table;
    if (writer->status == SQLITE_OK) {
        writer->file = open(writer->output.temporary_path, O_RDWR | O_CLOEXEC);
        note_failure(writer, writer->file < 0 ? errno : 0);
    }
    if (writer->status == SQLITE_OK) {
        uint32_t root_page = find_root_page(writer, name);
        writer->load = root_page != 0 ? ft_bulk_create(writer->file, root_page, key_columns) : NULL;
        writer->status = writer->load ? SQLITE_OK : SQLITE_NOMEM;
    }
    return table;
}

/* Nobody else sees the temporary file, and a failure discards it: it needs no lock or journal. */
static void create_tables(ft_writer *writer)
{
    const char *file = writer->output.temporary_path;
    char *path = ft_text_format("%s%s", file[0] == '/' ? "" : "./", file); /* never a URI */
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX;
    writer->status =
        path ? sqlite3_open_v2(path, &writer->database, flags, "unix-none") : SQLITE_NOMEM;
    free(path);
    char settings[256];
    sqlite3_snprintf(
        sizeof settings, settings,
        "PRAGMA page_size = %d; PRAGMA auto_vacuum = NONE; PRAGMA locking_mode = NORMAL;"
        " PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN;"
        " PRAGMA application_id = %d; PRAGMA user_version = %d",
        FT_BULK_PAGE_BYTES, FT_PROFILE_APPLICATION_ID, FT_PROFILE_VERSION);
    execute(writer, settings);
    for (size_t index = 0; index < ft_schema_table_count; index++) {
        writer->tables[index].writer = writer;
        writer->tables[index].name = ft_schema_tables[index].name;
        execute(writer, ft_schema_tables[index].sql);
    }
    execute(writer, ft_schema_views);
}

int ft_writer_open(const char *path, ft_writer **writer, ft_error *error)
{
    ft_writer *opened = calloc(1, sizeof *opened);
    if (!opened) {
        return ft_fail_memory(error);
    }
    opened->file = -1;
    opened->tables = calloc(ft_schema_table_count, sizeof *opened->tables);
    int result =
        opened->tables ? ft_output_open(&opened->output, path, error) : ft_fail_memory(error);
    if (result == 0 && !opened->output.temporary_path) {
        result =
            ft_fail(error, "%s: a profile must be a regular file, not a pipe or a device", path);
    }
    if (result != 0) {
        ft_writer_discard(opened);
        return -1;
    }
    create_tables(opened);
    *writer = opened;
    return 0;
}

static void disconnect(ft_writer *writer)
{
    for (size_t index = 0; writer->tables && index < ft_schema_table_count; index++) {
        sqlite3_finalize(writer->tables[index].one_row);
        sqlite3_finalize(writer->tables[index].batch);
    }
    free(writer->tables);
    writer->tables = NULL;
    sqlite3_close(writer->database);
    writer->database = NULL;
    ft_bulk_destroy(writer->load);
    writer->load = NULL;
    /* A network file system may tell only now that the disk is full. */
    if (writer->file >= 0 && close(writer->file) != 0 && writer->status == SQLITE_OK) {
        note_failure(writer, errno);
    }
    writer->file = -1;
}

int ft_writer_commit(ft_writer *writer, ft_error *error)
{
    for (size_t index = 0; index < ft_schema_table_count; index++) {
        flush(&writer->tables[index]);
    }
    if (writer->load) {
        write_sorted_rows(writer, true);
    }
    execute(writer, ft_schema_indexes);
    execute(writer, "COMMIT");
    disconnect(writer);
    int result = writer->status == SQLITE_OK
                     ? ft_output_commit(&writer->output, error)
                     : ft_fail(error, "%s: cannot write the profile: %s", writer->output.path,
                               writer->failure != 0 ? strerror(writer->failure)
                                                    : sqlite3_errstr(writer->status));
    ft_writer_discard(writer);
    return result;
}

void ft_writer_discard(ft_writer *writer)
{
    disconnect(writer);
    ft_output_discard(&writer->output);
    free(writer);
}

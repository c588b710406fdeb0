/* Inserting rows takes longer than making them, so SQLite gets a thread of its own. The caller
 * fills a batch for each table, and queues it when it is full. */
#include "analyzer/profile/writer.h"

#include "common/output_file.h"
#include "common/text.h"

#include <assert.h>
#include <pthread.h>
#include <sqlite3.h>
#include <stdatomic.h>
#include <string.h>

enum {
    /* One statement for many rows takes half the time. Older SQLites allow 999 parameters. */
    STATEMENT_ROWS = 32,
    MOST_COLUMNS = 999 / STATEMENT_ROWS,
    BATCH_ROWS = 32 * STATEMENT_ROWS,
    BATCH_BYTES = 1 << 18,
    QUEUE_LENGTH = 16,
    /* Large pages are written faster, but even an empty table takes one. */
    LEAST_ROWS_FOR_LARGE_PAGES = 1000000,
};

typedef struct {
    ft_table *table;
    FT_ARRAY(ft_cell) cells; /* the `integer` of a text is its offset in `bytes` */
    FT_ARRAY(char) bytes;
} row_batch;

struct ft_table {
    ft_writer *writer;
    const char *name;
    size_t columns;
    row_batch filling;
    sqlite3_stmt *one_row;
    sqlite3_stmt *many_rows;
};

struct ft_writer {
    ft_output_file output;
    sqlite3 *database;
    atomic_int status;
    int system_error; /* the errno behind the status, or 0 */
    ft_table *tables; /* in the schema's order */

    pthread_t thread;
    bool has_thread;
    pthread_mutex_t lock; /* of what follows */
    pthread_cond_t changed;
    row_batch queue[QUEUE_LENGTH]; /* a ring; an inserted batch stays, for its storage */
    size_t queued;
    size_t inserted;
    bool is_closing;
};

static bool check(ft_writer *writer, int status)
{
    if (status != SQLITE_OK && writer->status == SQLITE_OK) {
        writer->system_error = status == SQLITE_IOERR ? sqlite3_system_errno(writer->database) : 0;
        writer->status = status;
    }
    return writer->status == SQLITE_OK;
}

static void execute(ft_writer *writer, const char *sql)
{
    if (writer->status == SQLITE_OK) {
        check(writer, sqlite3_exec(writer->database, sql, NULL, NULL, NULL));
    }
}

static int prepare_insert(const ft_table *table, size_t rows, sqlite3_stmt **statement)
{
    sqlite3_str *text = sqlite3_str_new(NULL);
    /* OR FAIL spares the journal that would undo a half-done statement. */
    sqlite3_str_appendf(text, "INSERT OR FAIL INTO %s VALUES ", table->name);
    for (size_t row = 0; row < rows; row++) {
        for (size_t column = 0; column < table->columns; column++) {
            sqlite3_str_appendall(text, column > 0 ? ",?" : row > 0 ? "),(?" : "(?");
        }
    }
    sqlite3_str_appendall(text, ")");
    char *sql = sqlite3_str_finish(text);
    int status =
        sql ? sqlite3_prepare_v2(table->writer->database, sql, -1, statement, NULL) : SQLITE_NOMEM;
    sqlite3_free(sql);
    return status;
}

static int bind_cell(sqlite3_stmt *statement, int parameter, const ft_cell *cell, const char *bytes)
{
    switch (cell->type) {
    case FT_CELL_INTEGER:
        return sqlite3_bind_int64(statement, parameter, cell->integer);
    case FT_CELL_REAL:
        return sqlite3_bind_double(statement, parameter, cell->real);
    case FT_CELL_TEXT:
        return sqlite3_bind_text(statement, parameter, bytes + cell->integer, (int)cell->size,
                                 SQLITE_STATIC);
    case FT_CELL_BLOB:
        return sqlite3_bind_blob(statement, parameter, bytes + cell->integer, (int)cell->size,
                                 SQLITE_STATIC);
    default:
        return sqlite3_bind_null(statement, parameter);
    }
}

/* Most columns repeat, and a parameter keeps its value. `bound` is NULL or has those values. */
static int insert_rows(const row_batch *batch, const ft_cell *cells, const ft_cell *bound,
                       size_t rows)
{
    ft_table *table = batch->table;
    sqlite3_stmt **statement = rows == 1 ? &table->one_row : &table->many_rows;
    int status = *statement ? SQLITE_OK : prepare_insert(table, rows, statement);
    for (size_t cell = 0; cell < rows * table->columns && status == SQLITE_OK; cell++) {
        if (!bound || bound[cell].integer != cells[cell].integer ||
            bound[cell].type != cells[cell].type) {
            status = bind_cell(*statement, (int)cell + 1, &cells[cell], batch->bytes.items);
        }
    }
    if (status != SQLITE_OK) {
        return status;
    }
    status = sqlite3_step(*statement);
    check(table->writer, status == SQLITE_DONE ? SQLITE_OK : status);
    return sqlite3_reset(*statement);
}

static void insert_batch(ft_writer *writer, row_batch *batch)
{
    size_t columns = batch->table->columns;
    for (size_t done = 0; done < batch->cells.count && writer->status == SQLITE_OK;) {
        size_t rows = batch->cells.count - done >= STATEMENT_ROWS * columns ? STATEMENT_ROWS : 1;
        const ft_cell *cells = &batch->cells.items[done];
        const ft_cell *bound = rows > 1 && done > 0 ? cells - rows * columns : NULL;
        check(writer, insert_rows(batch, cells, bound, rows));
        done += rows * columns;
    }
    batch->cells.count = batch->bytes.count = 0;
}

static void *insert_queued_batches(void *context)
{
    ft_writer *writer = context;
    pthread_mutex_lock(&writer->lock);
    while (!writer->is_closing || writer->inserted < writer->queued) {
        if (writer->inserted == writer->queued) {
            pthread_cond_wait(&writer->changed, &writer->lock);
            continue;
        }
        pthread_mutex_unlock(&writer->lock);
        insert_batch(writer, &writer->queue[writer->inserted % QUEUE_LENGTH]);
        pthread_mutex_lock(&writer->lock);
        /* Waking the caller for every free place would cost as much as a few hundred rows. */
        if (writer->queued - ++writer->inserted == QUEUE_LENGTH / 2) {
            pthread_cond_signal(&writer->changed);
        }
    }
    pthread_mutex_unlock(&writer->lock);
    return NULL;
}

static void hand_over(ft_table *table)
{
    ft_writer *writer = table->writer;
    table->filling.table = table;
    if (!writer->has_thread) {
        insert_batch(writer, &table->filling);
        return;
    }
    pthread_mutex_lock(&writer->lock);
    while (writer->queued - writer->inserted == QUEUE_LENGTH) {
        pthread_cond_wait(&writer->changed, &writer->lock);
    }
    row_batch *place = &writer->queue[writer->queued++ % QUEUE_LENGTH];
    row_batch empty = *place;
    *place = table->filling;
    table->filling = empty;
    pthread_cond_signal(&writer->changed);
    pthread_mutex_unlock(&writer->lock);
}

/* Each takes a byte more than its size, so that no two have the same offset. */
static bool keep_bytes(row_batch *batch, ft_cell *cell)
{
    size_t size = cell->type == FT_CELL_BLOB ? cell->size : strlen(cell->text);
    if (size > INT32_MAX || ft_array_reserve(&batch->bytes, batch->bytes.count + size + 1) != 0) {
        return false;
    }
    memcpy(batch->bytes.items + batch->bytes.count, cell->text, size);
    cell->size = (uint32_t)size;
    cell->integer = (int64_t)batch->bytes.count;
    batch->bytes.count += size + 1;
    return true;
}

void ft_table_add_cells(ft_table *table, const ft_cell *cells, size_t count)
{
    assert(count <= MOST_COLUMNS && (table->columns == 0 || table->columns == count));
    row_batch *batch = &table->filling;
    if (table->columns == 0) {
        table->columns = count;
    }
    bool has_room = ft_array_reserve(&batch->cells, batch->cells.count + count) == 0;
    for (size_t column = 0; column < count && has_room; column++) {
        ft_cell *cell = &batch->cells.items[batch->cells.count + column];
        *cell = cells[column];
        has_room = cell->type < FT_CELL_TEXT || keep_bytes(batch, cell);
    }
    if (!has_room) {
        table->writer->status = SQLITE_NOMEM;
        return;
    }
    batch->cells.count += count;
    if (batch->cells.count == BATCH_ROWS * count || batch->bytes.count >= BATCH_BYTES) {
        hand_over(table);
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

/* Nobody else sees the temporary file, and a failure discards it: it needs no lock or journal. */
static void create_tables(ft_writer *writer, int page_bytes)
{
    const char *file = writer->output.temporary_path;
    char *path = ft_text_format("%s%s", file[0] == '/' ? "" : "./", file); /* never a URI */
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX;
    writer->status =
        path ? sqlite3_open_v2(path, &writer->database, flags, "unix-none") : SQLITE_NOMEM;
    free(path);
    char settings[256];
    sqlite3_snprintf(sizeof settings, settings,
                     "PRAGMA page_size = %d; PRAGMA auto_vacuum = NONE;"
                     " PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN;"
                     " PRAGMA application_id = %d; PRAGMA user_version = %d",
                     page_bytes, FT_PROFILE_APPLICATION_ID, FT_PROFILE_VERSION);
    execute(writer, settings);
    for (size_t index = 0; index < ft_schema_table_count; index++) {
        writer->tables[index].writer = writer;
        writer->tables[index].name = ft_schema_tables[index].name;
        execute(writer, ft_schema_tables[index].sql);
    }
    execute(writer, ft_schema_views);
}

int ft_writer_open(const char *path, size_t rows, ft_writer **writer, ft_error *error)
{
    ft_writer *opened = malloc(sizeof *opened);
    if (!opened) {
        return ft_fail_memory(error);
    }
    *opened = (ft_writer){.tables = calloc(ft_schema_table_count, sizeof *opened->tables),
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .changed = PTHREAD_COND_INITIALIZER};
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
    create_tables(opened, rows < LEAST_ROWS_FOR_LARGE_PAGES ? 4096 : 32768);
    opened->has_thread = pthread_create(&opened->thread, NULL, insert_queued_batches, opened) == 0;
    *writer = opened;
    return 0;
}

static void finish_queue(ft_writer *writer)
{
    if (writer->has_thread) {
        pthread_mutex_lock(&writer->lock);
        writer->is_closing = true;
        pthread_cond_signal(&writer->changed);
        pthread_mutex_unlock(&writer->lock);
        pthread_join(writer->thread, NULL);
        writer->has_thread = false;
    }
}

static void free_batch(row_batch *batch)
{
    ft_array_free(&batch->cells);
    ft_array_free(&batch->bytes);
}

static void disconnect(ft_writer *writer)
{
    finish_queue(writer);
    for (size_t index = 0; writer->tables && index < ft_schema_table_count; index++) {
        sqlite3_finalize(writer->tables[index].one_row);
        sqlite3_finalize(writer->tables[index].many_rows);
        free_batch(&writer->tables[index].filling);
    }
    for (size_t index = 0; index < QUEUE_LENGTH; index++) {
        free_batch(&writer->queue[index]);
    }
    free(writer->tables);
    writer->tables = NULL;
    sqlite3_close(writer->database);
    writer->database = NULL;
}

const char *ft_writer_flush(ft_writer *writer)
{
    finish_queue(writer);
    for (size_t index = 0; index < ft_schema_table_count; index++) {
        hand_over(&writer->tables[index]);
    }
    execute(writer, "COMMIT; BEGIN");
    return writer->status == SQLITE_OK ? writer->output.temporary_path : NULL;
}

int ft_writer_commit(ft_writer *writer, ft_error *error)
{
    ft_writer_flush(writer);
    execute(writer, ft_schema_indexes);
    execute(writer, "COMMIT");
    disconnect(writer);
    int result = writer->status == SQLITE_OK
                     ? ft_output_commit(&writer->output, error)
                     : ft_fail(error, "%s: cannot write the profile: %s", writer->output.path,
                               writer->system_error != 0 ? strerror(writer->system_error)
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

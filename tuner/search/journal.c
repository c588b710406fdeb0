#include "tuner/search/journal.h"

#include <inttypes.h>
#include <math.h>
#include <sqlite3.h>
#include <string.h>
#include <unistd.h>

#include "common/bounds.h"
#include "common/hash.h"
#include "common/text.h"
#include "common/utf8.h"
#include "launch/launch.h"
#include "launch/programs.h"

static const char SCHEMA[] =
    "CREATE TABLE searches (\n"
    "  id INTEGER PRIMARY KEY,\n"
    "  identity TEXT NOT NULL UNIQUE -- its command, folder, space, baseline and programs\n"
    ");\n"
    "CREATE TABLE runs ( -- in the order of running\n"
    "  search INTEGER NOT NULL,\n"
    "  stage TEXT NOT NULL,    -- baseline, trial, or a round of confirmation\n"
    "  settings TEXT NOT NULL, -- empty for the baseline\n"
    "  outcome TEXT NOT NULL,  -- ok, failed or overlong\n"
    "  elapsed_s REAL NOT NULL,\n"
    "  summary TEXT NOT NULL,\n"
    "  ended_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,\n"
    "  UNIQUE (search, stage, settings)\n"
    ");\n";

enum {
    LOCK_WAIT_MS = 10000
};

static int fail(const ft_journal *journal, ft_error *error)
{
    if (sqlite3_errcode(journal->database) == SQLITE_BUSY) {
        return ft_fail(error, "%s is locked; if no other search is using it, remove %s.lock",
                       journal->path, journal->path);
    }
    return ft_fail(error, "cannot keep trials in %s: %s; choose another file with --trials",
                   journal->path, sqlite3_errmsg(journal->database));
}

/* ?1 is the search, and the texts, which end with NULL, follow it. Returns NULL on failure. */
static sqlite3_stmt *prepare(const ft_journal *journal, const char *sql, const char *const *texts)
{
    sqlite3_stmt *statement = NULL;
    int result = sqlite3_prepare_v2(journal->database, sql, -1, &statement, NULL);
    if (result == SQLITE_OK && sqlite3_bind_parameter_count(statement) > 0) {
        result = sqlite3_bind_int64(statement, 1, journal->search);
    }
    for (int i = 0; result == SQLITE_OK && texts && texts[i]; i++) {
        result = sqlite3_bind_text(statement, i + 2, texts[i], -1, SQLITE_STATIC);
    }
    if (result != SQLITE_OK) {
        sqlite3_finalize(statement);
        return NULL;
    }
    return statement;
}

/* Runs a statement and releases it. `integer`, unless NULL, gets its first value. */
static int execute(const ft_journal *journal, sqlite3_stmt *statement, int64_t *integer,
                   ft_error *error)
{
    int result = statement ? sqlite3_step(statement) : SQLITE_ERROR;
    int status = result == (integer ? SQLITE_ROW : SQLITE_DONE) ? 0 : fail(journal, error);
    if (status == 0 && integer) {
        *integer = sqlite3_column_int64(statement, 0);
    }
    sqlite3_finalize(statement);
    return status;
}

static int query(const ft_journal *journal, const char *sql, int64_t *integer, ft_error *error)
{
    return execute(journal, prepare(journal, sql, NULL), integer, error);
}

/* From version 1. */
static int upgrade(const ft_journal *journal, ft_error *error)
{
    const char *sql =
        "ALTER TABLE runs ADD COLUMN cost REAL NOT NULL DEFAULT 0; PRAGMA user_version = 2";
    return sqlite3_exec(journal->database, sql, NULL, NULL, NULL) == SQLITE_OK
               ? 0
               : fail(journal, error);
}

static int create_tables(const ft_journal *journal, ft_error *error)
{
    char *sql = ft_text_format("%sPRAGMA application_id = %d", SCHEMA, FT_JOURNAL_APPLICATION_ID);
    if (!sql) {
        return ft_fail_memory(error);
    }
    int result = sqlite3_exec(journal->database, sql, NULL, NULL, NULL);
    free(sql);
    return result == SQLITE_OK ? upgrade(journal, error) : fail(journal, error);
}

static int check_format(const ft_journal *journal, ft_error *error)
{
    int64_t application = 0;
    int64_t version = 0;
    int64_t tables = 0;
    if (query(journal, "PRAGMA application_id", &application, error) != 0 ||
        query(journal, "PRAGMA user_version", &version, error) != 0 ||
        query(journal, "SELECT count(*) FROM sqlite_master", &tables, error) != 0) {
        return -1;
    }
    if (application == 0 && tables == 0) {
        return create_tables(journal, error);
    }
    if (application != FT_JOURNAL_APPLICATION_ID) {
        return ft_fail(error, "%s is not a file of trials; choose another with --trials",
                       journal->path);
    }
    if (version < 1 || version > FT_JOURNAL_VERSION) {
        return ft_fail(error,
                       "%s has format %" PRId64 ", and this fragtune reads format %d; use a newer "
                       "fragtune, or choose another file with --trials",
                       journal->path, version, FT_JOURNAL_VERSION);
    }
    return version < FT_JOURNAL_VERSION ? upgrade(journal, error) : 0;
}

/* The times of a program say nothing about its next build. */
static uint64_t hash_programs(char *const *command)
{
    uint64_t hash = 0;
    for (char *const *word = command; *word; word++) {
        char *path = ft_find_program(*word);
        char *bytes = NULL;
        size_t size = 0;
        if (path && ft_read_file(path, FT_MAX_INPUT_BYTES, &bytes, &size, NULL) == 0) {
            hash = ft_hash_combine(hash, ft_hash_bytes(bytes, size));
        }
        free(bytes);
        free(path);
    }
    return hash;
}

static char *describe(const ft_search_identity *identity)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    if (!stream) {
        return NULL;
    }
    fputs("command:", stream);
    for (char *const *word = identity->command; *word; word++) {
        fputc(' ', stream);
        ft_text_write_shell_word(stream, *word);
    }
    char *folder = get_current_dir_name();
    fprintf(stream, "\nfolder: %s\nprograms: %016" PRIx64 "\nspace: ", folder ? folder : "",
            hash_programs(identity->command));
    free(folder);
    ft_space_write(stream, identity->space);
    fputs("\nbaseline:\n", stream);
    for (size_t i = 0; i < identity->baseline->count; i++) {
        const ft_assignment *variable = &identity->baseline->items[i];
        ft_assignment_write(stream, variable->key, variable->value);
    }
    const ft_goal *goal = identity->goal;
    if (goal->kind != FT_GOAL_TIME || goal->check) {
        fprintf(stream, "minimize: %s\ncheck: %s\n",
                goal->kind == FT_GOAL_TIME ? "time" : goal->text, goal->check ? goal->check : "");
    }
    if (fclose(stream) != 0) {
        free(text);
        return NULL;
    }
    return text;
}

static int find_search(ft_journal *journal, const char *description, ft_error *error)
{
    const char *const texts[] = {description, NULL};
    const char *add = "INSERT OR IGNORE INTO searches (identity) VALUES (?2)";
    const char *find = "SELECT id FROM searches WHERE identity = ?2";
    if (query(journal, "BEGIN IMMEDIATE", NULL, error) != 0 || check_format(journal, error) != 0 ||
        execute(journal, prepare(journal, add, texts), NULL, error) != 0 ||
        execute(journal, prepare(journal, find, texts), &journal->search, error) != 0 ||
        query(journal, "SELECT count(*) FROM runs WHERE search = ?1", &journal->stored_runs,
              error) != 0 ||
        query(journal, "SELECT count(*) FROM runs WHERE search != ?1", &journal->other_runs,
              error) != 0) {
        return -1;
    }
    return query(journal, "COMMIT", NULL, error);
}

static int open_database(ft_journal *journal, ft_error *error)
{
    /* SQLite gives names such as "file:x" and ":memory:" a meaning of their own. */
    char *plain = ft_text_format("%s%s", journal->path[0] == '/' ? "" : "./", journal->path);
    if (!plain) {
        return ft_fail_memory(error);
    }
    /* It locks by making a folder, as some cluster file systems fail every other kind of lock. */
    int result = sqlite3_open_v2(plain, &journal->database,
                                 SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, "unix-dotfile");
    free(plain);
    if (result != SQLITE_OK) {
        return fail(journal, error);
    }
    sqlite3_busy_timeout(journal->database, LOCK_WAIT_MS);
    sqlite3_db_config(journal->database, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
#ifdef SQLITE_DBCONFIG_ENABLE_VIEW /* from SQLite 3.30 */
    sqlite3_db_config(journal->database, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
#endif
    if (sqlite3_db_readonly(journal->database, "main") != 0) {
        return ft_fail(error, "%s is read-only; choose another file with --trials", journal->path);
    }
    return 0;
}

int ft_journal_open(ft_journal *journal, const char *path, const ft_search_identity *identity,
                    ft_error *error)
{
    *journal = (ft_journal){.path = path};
    if (open_database(journal, error) != 0) {
        return -1;
    }
    char *description = describe(identity);
    int status = description ? find_search(journal, description, error) : ft_fail_memory(error);
    free(description);
    return status;
}

int ft_journal_clear(ft_journal *journal, ft_error *error)
{
    journal->stored_runs = 0;
    return query(journal, "DELETE FROM runs WHERE search = ?1", NULL, error);
}

static bool read_run(sqlite3_stmt *row, ft_measurement *measurement)
{
    const char *outcome = (const char *)sqlite3_column_text(row, 0);
    const char *summary = (const char *)sqlite3_column_text(row, 2);
    *measurement = (ft_measurement){.elapsed_s = sqlite3_column_double(row, 1),
                                    .cost = sqlite3_column_double(row, 3)};
    if (!outcome || !summary || !isfinite(measurement->elapsed_s + measurement->cost) ||
        measurement->elapsed_s <= 0) {
        return false;
    }
    ft_text_sanitize(measurement->summary, sizeof measurement->summary, summary);
    for (; measurement->outcome < FT_OUTCOME_COUNT; measurement->outcome++) {
        if (strcmp(outcome, ft_outcome_names[measurement->outcome]) == 0) {
            return true;
        }
    }
    return false;
}

int ft_journal_find(ft_journal *journal, const char *stage, const char *settings,
                    ft_measurement *measurement, bool *found, ft_error *error)
{
    sqlite3_stmt *statement = prepare(journal,
                                      "SELECT outcome, elapsed_s, summary, cost FROM runs "
                                      "WHERE search = ?1 AND stage = ?2 AND settings = ?3",
                                      (const char *[]){stage, settings, NULL});
    int result = statement ? sqlite3_step(statement) : SQLITE_ERROR;
    *found = result == SQLITE_ROW;
    int status = *found || result == SQLITE_DONE ? 0 : fail(journal, error);
    if (*found && !read_run(statement, measurement)) {
        status =
            ft_fail(error, "%s holds a corrupt run; start again with --restart", journal->path);
    }
    sqlite3_finalize(statement);
    return status;
}

int ft_journal_store(ft_journal *journal, const char *stage, const char *settings,
                     const ft_measurement *measurement, ft_error *error)
{
    const char *const texts[] = {stage, settings, ft_outcome_names[measurement->outcome],
                                 measurement->summary, NULL};
    sqlite3_stmt *statement = prepare(
        journal,
        "INSERT OR REPLACE INTO runs (search, stage, settings, outcome, summary, elapsed_s, cost) "
        "VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)",
        texts);
    if (statement) {
        /* Were this to fail, the column's constraint would report it. */
        sqlite3_bind_double(statement, 6, measurement->elapsed_s);
        sqlite3_bind_double(statement, 7, measurement->cost);
    }
    return execute(journal, statement, NULL, error);
}

void ft_journal_close(ft_journal *journal)
{
    sqlite3_close(journal->database);
    journal->database = NULL;
}

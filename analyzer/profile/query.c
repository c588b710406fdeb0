#include "analyzer/profile/connection.h"

#include <math.h>
#include <string.h>

int ft_profile_fail_corrupt(const ft_profile *profile, const char *cause, ft_error *error)
{
    return ft_fail(error, "%s: the profile is corrupt (%s); merge, import or record it again",
                   profile->path, cause);
}

ft_query ft_query_begin(const ft_profile *profile, const char *sql)
{
    ft_query query = {.profile = profile, .bad_column = -1};
    query.status = sqlite3_prepare_v2(profile->database, sql, -1, &query.statement, NULL);
    return query;
}

bool ft_query_ok(const ft_query *query)
{
    return query->status == SQLITE_OK;
}

void ft_query_bind(ft_query *query, int parameter, int64_t value)
{
    if (ft_query_ok(query)) {
        sqlite3_reset(query->statement);
        query->status = sqlite3_bind_int64(query->statement, parameter, value);
    }
}

bool ft_query_next(ft_query *query)
{
    if (!ft_query_ok(query)) {
        return false;
    }
    int status = sqlite3_step(query->statement);
    if (status != SQLITE_ROW && status != SQLITE_DONE) {
        query->status = status;
    }
    return status == SQLITE_ROW;
}

static int explain(const ft_query *query, ft_error *error)
{
    const ft_profile *profile = query->profile;
    if (query->bad_column >= 0) {
        const char *column = sqlite3_column_name(query->statement, query->bad_column);
        ft_error cause;
        ft_error_set(&cause, "an impossible value of %s", column ? column : "a column");
        return ft_profile_fail_corrupt(profile, cause.message, error);
    }
    switch (query->status) {
    case SQLITE_NOMEM:
        return ft_fail(error, "%s: out of memory while reading it", profile->path);
    case SQLITE_IOERR:
    case SQLITE_CANTOPEN:
    case SQLITE_FULL:
        return ft_fail(error, "%s: cannot read it: %s", profile->path,
                       sqlite3_errstr(query->status));
    case SQLITE_ERROR:
        return ft_profile_fail_corrupt(profile, sqlite3_errmsg(profile->database), error);
    default:
        return ft_profile_fail_corrupt(profile, sqlite3_errstr(query->status), error);
    }
}

int ft_query_end(ft_query *query, ft_error *error)
{
    int result = ft_query_ok(query) ? 0 : explain(query, error);
    sqlite3_finalize(query->statement);
    query->statement = NULL;
    return result;
}

void ft_query_reject(ft_query *query, int column)
{
    if (ft_query_ok(query)) {
        query->status = SQLITE_MISMATCH;
        query->bad_column = column;
    }
}

void ft_query_out_of_memory(ft_query *query)
{
    if (ft_query_ok(query)) {
        query->status = SQLITE_NOMEM;
    }
}

bool ft_query_is_null(ft_query *query, int column)
{
    return sqlite3_column_type(query->statement, column) == SQLITE_NULL;
}

static int64_t check_integer(ft_query *query, int column, sqlite3_value *value, int64_t least,
                             int64_t most)
{
    if (sqlite3_value_type(value) == SQLITE_INTEGER) {
        int64_t number = sqlite3_value_int64(value);
        if (number >= least && number <= most) {
            return number;
        }
    }
    ft_query_reject(query, column);
    return 0;
}

/* Fetching the value once halves the cost of a scan. It is safe on a connection without a mutex. */
int64_t ft_query_integer(ft_query *query, int column, int64_t least, int64_t most)
{
    return check_integer(query, column, sqlite3_column_value(query->statement, column), least,
                         most);
}

int64_t ft_query_time(ft_query *query, int column)
{
    return ft_query_integer(query, column, 0, FT_PROFILE_MAX_NS);
}

uint64_t ft_query_count(ft_query *query, int column)
{
    return (uint64_t)ft_query_integer(query, column, 0, INT64_MAX);
}

uint64_t ft_query_bits(ft_query *query, int column)
{
    return (uint64_t)ft_query_integer(query, column, INT64_MIN, INT64_MAX);
}

uint32_t ft_query_index(ft_query *query, int column, uint32_t count)
{
    return (uint32_t)ft_query_integer(query, column, 0, (int64_t)count - 1);
}

uint32_t ft_query_optional_index(ft_query *query, int column, uint32_t count)
{
    sqlite3_value *value = sqlite3_column_value(query->statement, column);
    if (sqlite3_value_type(value) == SQLITE_NULL) {
        return FT_NONE;
    }
    return (uint32_t)check_integer(query, column, value, 0, (int64_t)count - 1);
}

bool ft_query_flag(ft_query *query, int column)
{
    return ft_query_integer(query, column, 0, 1) != 0;
}

double ft_query_real(ft_query *query, int column)
{
    int type = sqlite3_column_type(query->statement, column);
    if (type == SQLITE_FLOAT || type == SQLITE_INTEGER) {
        double value = sqlite3_column_double(query->statement, column);
        if (isfinite(value) && value >= 0) {
            return value;
        }
    }
    ft_query_reject(query, column);
    return 0;
}

const char *ft_query_text(ft_query *query, int column)
{
    const char *text = (const char *)sqlite3_column_text(query->statement, column);
    return text ? text : "";
}

const uint8_t *ft_query_blob(ft_query *query, int column, size_t *size)
{
    sqlite3_value *value = sqlite3_column_value(query->statement, column);
    const uint8_t *bytes = sqlite3_value_blob(value);
    *size = bytes ? (size_t)sqlite3_value_bytes(value) : 0;
    return bytes;
}

char *ft_query_copy(ft_query *query, int column)
{
    char *copy = strdup(ft_query_text(query, column));
    if (!copy) {
        ft_query_out_of_memory(query);
    }
    return copy;
}

uint32_t ft_query_word(ft_query *query, int column, const char *const *words, uint32_t count)
{
    const char *text = ft_query_text(query, column);
    for (uint32_t index = 0; index < count; index++) {
        if (strcmp(text, words[index]) == 0) {
            return index;
        }
    }
    ft_query_reject(query, column);
    return 0;
}

int ft_query_tables(const ft_profile *profile, const ft_query_table *tables, size_t count,
                    void *context, ft_error *error)
{
    for (size_t index = 0; index < count; index++) {
        ft_query query = ft_query_begin(profile, tables[index].sql);
        while (ft_query_next(&query)) {
            tables[index].read(&query, context);
        }
        if (ft_query_end(&query, error) != 0) {
            return -1;
        }
    }
    return 0;
}

#include "analyzer/profile/connection.h"

#include "common/array.h"
#include "common/bounds.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* SQLite's file header. */
    HEADER_BYTES = 100,
    USER_VERSION_AT = 60,
    APPLICATION_ID_AT = 68,
    /* A file up to this size is checked page by page. A larger one would take too long to open,
     * and its damage is found by the query that meets it. */
    FULL_CHECK_BYTES = 16 << 20,
    MOST_TEXT_BYTES = 1 << 20,
    MOST_COUNTERS = 256,
    MOST_BINS = 1 << 20,
};

static uint32_t big_endian(const unsigned char *bytes)
{
    return (uint32_t)bytes[0] << 24 | (uint32_t)bytes[1] << 16 | (uint32_t)bytes[2] << 8 | bytes[3];
}

/* Looks at the bytes, so that SQLite never parses a foreign file. */
static int check_header(ft_profile *profile, const char *file, ft_error *error)
{
    static const char magic[] = "SQLite format 3";
    unsigned char header[HEADER_BYTES] = {0};
    int descriptor = open(file, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return ft_fail_errno(error, "%s: cannot open it", profile->path);
    }
    ssize_t length = read(descriptor, header, sizeof header);
    close(descriptor);
    if (length < 0) {
        return ft_fail_errno(error, "%s: cannot read it", profile->path);
    }
    bool is_database = memcmp(header, magic, sizeof magic) == 0;
    if (is_database && length < HEADER_BYTES) {
        return ft_profile_fail_corrupt(profile, "it is cut short", error);
    }
    if (!is_database || big_endian(header + APPLICATION_ID_AT) != FT_PROFILE_APPLICATION_ID) {
        const char *what = is_database ? "it is another program's database, " : "";
        return ft_fail(error,
                       "%s: %snot a fragtune profile; make one with `fragtune record` or "
                       "`fragtune import`",
                       profile->path, length == 0 ? "it is empty, " : what);
    }
    uint32_t version = big_endian(header + USER_VERSION_AT);
    if (version > FT_PROFILE_VERSION) {
        return ft_fail(error,
                       "%s: the profile has format %u, but this fragtune reads up to format %d; "
                       "use a newer fragtune",
                       profile->path, version, FT_PROFILE_VERSION);
    }
    profile->run.version = version;
    return version == 0 ? ft_profile_fail_corrupt(profile, "it has no format number", error) : 0;
}

/* A profile is only ever replaced whole. Opening it as immutable takes no lock, which network file
 * systems may refuse, and ignores any journal that lies beside it. */
static char *immutable_uri(const char *file)
{
    sqlite3_str *uri = sqlite3_str_new(NULL);
    sqlite3_str_appendall(uri, "file:");
    for (const char *letter = file; *letter; letter++) {
        sqlite3_str_appendf(uri, "%%%02x", (unsigned char)*letter);
    }
    sqlite3_str_appendall(uri, "?immutable=1");
    return sqlite3_str_finish(uri);
}

static int connect_safely(ft_profile *profile, const char *file, ft_error *error)
{
    char *uri = immutable_uri(file);
    if (!uri) {
        return ft_fail_memory(error);
    }
    int flags = SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX;
    int status = sqlite3_open_v2(uri, &profile->database, flags, NULL);
    sqlite3_free(uri);
    if (status != SQLITE_OK) {
        return ft_fail(error, "%s: cannot open it: %s", profile->path, sqlite3_errstr(status));
    }
    sqlite3 *database = profile->database;
    sqlite3_db_config(database, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(database, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
#if SQLITE_VERSION_NUMBER >= 3031000 /* before that, check_table alone keeps these out */
    sqlite3_db_config(database, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(database, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_drop_modules(database, NULL);
#endif
    sqlite3_limit(database, SQLITE_LIMIT_LENGTH, MOST_TEXT_BYTES);
    status = sqlite3_exec(database, "PRAGMA cell_size_check = ON; PRAGMA cache_size = -16000", NULL,
                          NULL, NULL);
    return status == SQLITE_OK ? 0
                               : ft_profile_fail_corrupt(profile, sqlite3_errstr(status), error);
}

static bool has_table(const ft_profile *profile, const ft_schema_table *table)
{
    return table->since <= profile->run.version ||
           (table->since == FT_ANY_VERSION_MAY_LACK &&
            sqlite3_table_column_metadata(profile->database, "main", table->name, NULL, NULL, NULL,
                                          NULL, NULL, NULL) == SQLITE_OK);
}

/* An older profile reads as if it had the newer tables, empty. */
static int stand_in_for(const ft_profile *profile, const ft_schema_table *table, ft_error *error)
{
    char *sql = sqlite3_mprintf("CREATE TEMP%s", table->sql + strlen("CREATE"));
    int status = sql ? sqlite3_exec(profile->database, sql, NULL, NULL, NULL) : SQLITE_NOMEM;
    sqlite3_free(sql);
    return status == SQLITE_OK
               ? 0
               : ft_fail(error, "%s: %s", ft_profile_path(profile), sqlite3_errstr(status));
}

/* A view, a virtual table or a generated column would run the file's own expressions. */
static int check_table(const ft_profile *profile, const char *table, ft_error *error)
{
    enum {
        HIDDEN_COLUMN = 6
    };
    char sql[160];
    sqlite3_snprintf(sizeof sql, sql,
                     "SELECT 1 FROM sqlite_master WHERE name = %Q AND sql LIKE 'CREATE TABLE %%'",
                     table);
    ft_query query = ft_query_begin(profile, sql);
    bool is_plain = ft_query_next(&query);
    if (ft_query_end(&query, error) != 0) {
        return -1;
    }
    sqlite3_snprintf(sizeof sql, sql, "PRAGMA table_xinfo(%s)", is_plain ? table : "sqlite_master");
    query = ft_query_begin(profile, sql);
    while (is_plain && ft_query_next(&query)) {
        is_plain = ft_query_bits(&query, HIDDEN_COLUMN) == 0;
    }
    if (ft_query_end(&query, error) != 0) {
        return -1;
    }
    sqlite3_snprintf(sizeof sql, sql, "the table %s is missing or altered", table);
    return is_plain ? 0 : ft_profile_fail_corrupt(profile, sql, error);
}

static int check_pages(const ft_profile *profile, ft_error *error)
{
    ft_query query = ft_query_begin(profile, "PRAGMA quick_check(1)");
    bool is_sound = ft_query_next(&query) && strcmp(ft_query_text(&query, 0), "ok") == 0;
    if (ft_query_end(&query, error) != 0) {
        return -1;
    }
    return is_sound ? 0 : ft_profile_fail_corrupt(profile, "its pages are damaged", error);
}

/* A row takes several bytes, so the file's size bounds what readers allocate by these counts. */
static int read_sizes(ft_profile *profile, int64_t file_bytes, ft_error *error)
{
    ft_profile_run *run = &profile->run;
    const struct {
        const char *table;
        uint32_t *count;
        int64_t most;
    } sizes[] = {
        {"sites", &run->sites, INT32_MAX},         {"groups", &run->groups, INT32_MAX},
        {"phases", &run->phases, INT32_MAX},       {"fragments", &run->fragments, INT32_MAX},
        {"data", &run->data, INT32_MAX},           {"counters", &run->counters, MOST_COUNTERS},
        {"functions", &run->functions, INT32_MAX}, {"frames", &run->frames, INT32_MAX},
    };
    for (size_t index = 0; index < FT_COUNT_OF(sizes); index++) {
        char sql[128];
        sqlite3_snprintf(sizeof sql, sql, "SELECT coalesce(max(id) + 1, 0) AS \"%s.id\" FROM %s",
                         sizes[index].table, sizes[index].table);
        ft_query query = ft_query_begin(profile, sql);
        if (ft_query_next(&query)) {
            int64_t most = FT_MIN(sizes[index].most, file_bytes / 8);
            *sizes[index].count = (uint32_t)ft_query_integer(&query, 0, 0, most);
        }
        if (ft_query_end(&query, error) != 0) {
            return -1;
        }
    }
    return 0;
}

static int64_t optional_time(ft_query *query, int column)
{
    return ft_query_is_null(query, column) ? -1 : ft_query_time(query, column);
}

static double optional_real(ft_query *query, int column)
{
    return ft_query_is_null(query, column) ? 0 : ft_query_real(query, column);
}

static int read_run(ft_profile *profile, ft_error *error)
{
    ft_query query = ft_query_begin(
        profile, "SELECT kind, source, ranks, workers, helper, complete, elapsed_ns,"
                 " summarized_from_ns, critical_path_ns, latency_s, bandwidth_bytes_per_s, bin_ns,"
                 " bins, (SELECT count(*) FROM ranks) AS ranks,"
                 " EXISTS (SELECT * FROM block_steps),"
                 " (SELECT total(end_ns - start_ns) FROM stretches) AS stretches,"
                 " EXISTS (SELECT * FROM stretches WHERE end_ns >= elapsed_ns),"
                 " EXISTS (SELECT * FROM call_streams),"
                 " (SELECT max(elapsed_ns) FROM command) AS command FROM run");
    bool found = ft_query_next(&query);
    if (found) {
        profile->source = ft_query_copy(&query, 1);
        profile->run = (ft_profile_run){
            .version = profile->run.version,
            .kind = ft_query_word(&query, 0, ft_program_kind_names, FT_PROGRAM_KINDS),
            .source = profile->source,
            .ranks = (uint32_t)ft_query_integer(&query, 2, 1, FT_MAX_RANKS),
            .workers = (uint32_t)ft_query_integer(&query, 3, 1, FT_MAX_WORKERS),
            .helper = ft_query_flag(&query, 4),
            .complete = ft_query_flag(&query, 5),
            .elapsed_ns = ft_query_time(&query, 6),
            .summarized_from_ns = optional_time(&query, 7),
            .critical_path_ns = optional_time(&query, 8),
            .latency_s = optional_real(&query, 9),
            .bandwidth_bytes_per_s = optional_real(&query, 10),
            .bin_ns = ft_query_integer(&query, 11, 1, FT_PROFILE_MAX_NS),
            .bins = (uint32_t)ft_query_integer(&query, 12, 1, MOST_BINS),
        };
        profile->run.has_graph = profile->run.critical_path_ns >= 0;
        profile->run.has_blocks = ft_query_flag(&query, 14);
        profile->run.has_calls = ft_query_flag(&query, 17);
        profile->run.outside_ns = FT_MAX(optional_time(&query, 18) - profile->run.elapsed_ns, 0);
        const double detailed_ns =
            FT_MAX(ft_query_real(&query, 15), (double)profile->run.summarized_from_ns);
        const bool has_gaps = profile->run.summarized_from_ns >= 0 && profile->run.elapsed_ns > 0;
        profile->run.coverage =
            has_gaps ? FT_MIN(detailed_ns / (double)profile->run.elapsed_ns, 1) : 1;
        profile->run.ends_in_gap = has_gaps && !ft_query_flag(&query, 16);
        ft_query_integer(&query, 13, profile->run.ranks, profile->run.ranks);
    }
    if (ft_query_end(&query, error) != 0) {
        return -1;
    }
    return found ? 0 : ft_profile_fail_corrupt(profile, "it describes no run", error);
}

static int open_file(ft_profile *profile, const char *file, ft_error *error)
{
    struct stat status;
    if (stat(file, &status) != 0) {
        return ft_fail_errno(error, "%s: cannot open it", profile->path);
    }
    if (!S_ISREG(status.st_mode)) {
        return ft_fail(error, "%s: a profile must be a regular file, not a pipe or a device",
                       profile->path);
    }
    if (check_header(profile, file, error) != 0 || connect_safely(profile, file, error) != 0) {
        return -1;
    }
    for (size_t index = 0; index < ft_schema_table_count; index++) {
        const ft_schema_table *table = &ft_schema_tables[index];
        if ((has_table(profile, table) ? check_table(profile, table->name, error)
                                       : stand_in_for(profile, table, error)) != 0) {
            return -1;
        }
    }
    if (status.st_size <= FULL_CHECK_BYTES && check_pages(profile, error) != 0) {
        return -1;
    }
    return read_run(profile, error) != 0 ? -1 : read_sizes(profile, status.st_size, error);
}

int ft_profile_open_as(const char *file, const char *name, ft_profile **profile, ft_error *error)
{
    *profile = NULL;
    ft_profile *opened = calloc(1, sizeof *opened);
    if (!opened) {
        return ft_fail_memory(error);
    }
    opened->path = strdup(name);
    if ((opened->path ? open_file(opened, file, error) : ft_fail_memory(error)) != 0) {
        ft_profile_close(opened);
        return -1;
    }
    *profile = opened;
    return 0;
}

int ft_profile_open(const char *path, ft_profile **profile, ft_error *error)
{
    return ft_profile_open_as(path, path, profile, error);
}

void ft_profile_mark_stale(ft_profile *profile)
{
    profile->run.is_stale = true;
}

void ft_profile_close(ft_profile *profile)
{
    if (profile) {
        sqlite3_close_v2(profile->database);
        free(profile->path);
        free(profile->source);
        free(profile);
    }
}

const char *ft_profile_path(const ft_profile *profile)
{
    return profile->path;
}

const ft_profile_run *ft_profile_describe(const ft_profile *profile)
{
    return &profile->run;
}

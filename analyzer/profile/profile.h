/* An open profile, and checked queries on it. A profile is untrusted input: it is opened
 * read-only, nothing in it is executed, and every value that a query hands out has been checked
 * for its type and range. The tables are in schema.c. One thread at a time may use a profile. */
#ifndef FRAGTUNE_ANALYZER_PROFILE_PROFILE_H
#define FRAGTUNE_ANALYZER_PROFILE_PROFILE_H

#include "analyzer/profile/schema.h"
#include "common/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* No time in a profile is later than this (36 years), so a few of them add up without overflow. */
#define FT_PROFILE_MAX_NS (INT64_C(1) << 60)

/* An index that refers to nothing; NULL in the profile. */
#define FT_NONE UINT32_MAX

typedef struct ft_profile ft_profile;

/* The `run` table, and the sizes of the tables that others refer to by index. */
typedef struct {
    uint32_t version; /* of the format */
    ft_program_kind kind;
    const char *source;
    uint32_t ranks; /* at least 1 */
    uint32_t workers;
    bool helper;
    bool complete;
    bool has_graph;  /* it can be replayed */
    bool has_blocks; /* so can its steps on <fragtune/blocks.h> */
    bool has_calls;  /* so can its MPI calls */
    bool is_stale;   /* PATH.traces holds a later run, which was never merged */
    int64_t elapsed_ns;
    int64_t outside_ns;         /* what the command took before and after that; 0 if unknown */
    int64_t summarized_from_ns; /* when the first gap began, or -1 */
    double coverage;            /* the share of the run that is held in detail */
    bool ends_in_gap;
    int64_t critical_path_ns; /* -1 without a graph */
    double latency_s;         /* 0 if not measured */
    double bandwidth_bytes_per_s;
    int64_t bin_ns; /* at least 1 */
    uint32_t bins;
    uint32_t sites;
    uint32_t groups;
    uint32_t phases;
    uint32_t fragments; /* rows of `fragments`: none in a plain program */
    uint32_t data;
    uint32_t counters;
    uint32_t functions;
    uint32_t frames;
} ft_profile_run;

/* Missing, foreign, corrupt and newer files are refused. Commands use ft_open_run of
 * analyzer/merge/open.h, which takes traces too. */
int ft_profile_open(const char *path, ft_profile **profile, ft_error *error);
/* The same for a file that messages call by another name. */
int ft_profile_open_as(const char *file, const char *name, ft_profile **profile, ft_error *error);
void ft_profile_mark_stale(ft_profile *profile);
void ft_profile_close(ft_profile *profile); /* accepts NULL */

const char *ft_profile_path(const ft_profile *profile); /* as given */
const ft_profile_run *ft_profile_describe(const ft_profile *profile);

/* Fails with the line for a profile whose content is wrong. */
int ft_profile_fail_corrupt(const ft_profile *profile, const char *cause, ft_error *error);

/* A query keeps its first failure, gives no more rows after it, and reports it at the end:
 *
 *     ft_query query = ft_query_begin(profile, "SELECT rank, useful_ns FROM rank_totals");
 *     while (ft_query_next(&query)) {
 *         uint32_t rank = ft_query_index(&query, 0, run->ranks);
 *         int64_t useful_ns = ft_query_time(&query, 1);
 *         if (ft_query_ok(&query)) { ... }
 *     }
 *     return ft_query_end(&query, error);
 *
 * A value that fails its check reads as 0 or "". Only `profile` is public. */
typedef struct {
    const ft_profile *profile;
    struct sqlite3_stmt *statement;
    int status;
    int bad_column;
} ft_query;

ft_query ft_query_begin(const ft_profile *profile, const char *sql);

/* Selects the threshold and the ratio that `auto` stood for last, if the run had any. */
#define FT_LEARNED_SQL "SELECT threshold_s, ratio FROM parameters ORDER BY id DESC LIMIT 1"
/* Sets ?1, ?2 and so on. It rewinds the query, which can so be run many times. */
void ft_query_bind(ft_query *query, int parameter, int64_t value);
bool ft_query_next(ft_query *query);
bool ft_query_ok(const ft_query *query);
int ft_query_end(ft_query *query, ft_error *error);

/* Columns count from 0. */
bool ft_query_is_null(ft_query *query, int column);
int64_t ft_query_integer(ft_query *query, int column, int64_t least, int64_t most);
int64_t ft_query_time(ft_query *query, int column);                   /* 0..FT_PROFILE_MAX_NS */
uint64_t ft_query_count(ft_query *query, int column);                 /* not negative */
uint64_t ft_query_bits(ft_query *query, int column);                  /* any 64 bits: an id */
uint32_t ft_query_index(ft_query *query, int column, uint32_t count); /* below count */
uint32_t ft_query_optional_index(ft_query *query, int column, uint32_t count); /* or FT_NONE */
bool ft_query_flag(ft_query *query, int column);
double ft_query_real(ft_query *query, int column); /* finite and not negative */
/* "" for NULL; valid until the next row. It may hold anything: see common/utf8.h. */
const char *ft_query_text(ft_query *query, int column);
/* No bytes for NULL; valid until the next row. */
const uint8_t *ft_query_blob(ft_query *query, int column, size_t *size);
char *ft_query_copy(ft_query *query, int column); /* the caller frees it; NULL on failure */
/* The position of the column's text among `count` words. */
uint32_t ft_query_word(ft_query *query, int column, const char *const *words, uint32_t count);

/* Ends the rows because a column failed a check of the caller's, or the caller lacks memory. */
void ft_query_reject(ft_query *query, int column);
void ft_query_out_of_memory(ft_query *query);

typedef struct {
    const char *sql;
    void (*read)(ft_query *row, void *context);
} ft_query_table;

/* Hands each row of each query in turn to its reader, until one fails. */
int ft_query_tables(const ft_profile *profile, const ft_query_table *tables, size_t count,
                    void *context, ft_error *error);

#endif

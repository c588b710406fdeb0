/* Writes the rows of a new profile, which appears at its path whole or not at all. A writer keeps
 * its first failure, ignores rows after it, and reports it on closing. One thread at a time may use
 * it. */
#ifndef FRAGTUNE_ANALYZER_PROFILE_WRITER_H
#define FRAGTUNE_ANALYZER_PROFILE_WRITER_H

#include "analyzer/profile/profile.h"
#include "common/array.h"

typedef struct ft_writer ft_writer;
typedef struct ft_table ft_table;

typedef enum {
    FT_CELL_NULL,
    FT_CELL_INTEGER,
    FT_CELL_REAL,
    FT_CELL_TEXT,
    FT_CELL_BLOB
} ft_cell_type;

typedef struct {
    ft_cell_type type;
    uint32_t size; /* of a blob; the writer sets that of a text */
    union {
        int64_t integer;
        double real;
        const char *text;
    };
} ft_cell;

static inline ft_cell ft_cell_integer(int64_t value)
{
    return (ft_cell){FT_CELL_INTEGER, .integer = value};
}

/* A count or a size, which readers expect not to be negative. */
static inline ft_cell ft_cell_count(uint64_t value)
{
    return ft_cell_integer((int64_t)FT_MIN(value, (uint64_t)INT64_MAX));
}

static inline ft_cell ft_cell_real(double value)
{
    return (ft_cell){FT_CELL_REAL, .real = value};
}

static inline ft_cell ft_cell_text(const char *text)
{
    return (ft_cell){text ? FT_CELL_TEXT : FT_CELL_NULL, .text = text};
}

static inline ft_cell ft_cell_blob(const void *bytes, uint32_t size)
{
    return (ft_cell){FT_CELL_BLOB, size, .text = bytes};
}

/* The cell, or NULL unless `is_known`. */
static inline ft_cell ft_cell_if(bool is_known, ft_cell cell)
{
    return is_known ? cell : (ft_cell){FT_CELL_NULL, .integer = 0};
}

static inline ft_cell ft_cell_index(uint32_t index)
{
    return ft_cell_if(index != FT_NONE, ft_cell_integer(index));
}

/* Creates the empty tables under a temporary name. `rows` is roughly how many will come. */
int ft_writer_open(const char *path, size_t rows, ft_writer **writer, ft_error *error);

/* `name` is one of the schema's. The table belongs to the writer. */
ft_table *ft_writer_table(ft_writer *writer, const char *name);

/* Appends a row, given as one cell per column. It copies texts. */
#define ft_table_add(table, ...)                        \
    ft_table_add_cells(table, (ft_cell[]){__VA_ARGS__}, \
                       sizeof((ft_cell[]){__VA_ARGS__}) / sizeof(ft_cell))
void ft_table_add_cells(ft_table *table, const ft_cell *cells, size_t count);

/* Writes out the rows so far. Gives the file, which can be read until the next row; NULL on
 * failure. */
const char *ft_writer_flush(ft_writer *writer);

/* Both free the writer. The first puts the profile in place. */
int ft_writer_commit(ft_writer *writer, ft_error *error);
void ft_writer_discard(ft_writer *writer);

#endif

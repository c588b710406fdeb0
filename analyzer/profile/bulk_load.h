/* Fills an empty WITHOUT ROWID table of integers by writing its B-tree's pages straight into the
 * database file, as SQLite's "Database File Format" lays them out. An INSERT of a timeline's row
 * takes longer than all the rest of a merge; this takes a tenth of that.
 *
 * To SQLite, the loader is another writer of the file. So the functions that write must be called
 * between its transactions, and the file must have no journal and no auto-vacuum. */
#ifndef FRAGTUNE_ANALYZER_PROFILE_BULK_LOAD_H
#define FRAGTUNE_ANALYZER_PROFILE_BULK_LOAD_H

#include "analyzer/profile/writer.h"

enum {
    FT_BULK_PAGE_BYTES = 4096, /* the database's page size must be this */
    FT_BULK_MOST_COLUMNS = 30
};

typedef struct ft_bulk_load ft_bulk_load;

/* The table's primary key must be its first `key_columns`. NULL when out of memory. */
ft_bulk_load *ft_bulk_create(int file, uint32_t root_page, size_t key_columns);
void ft_bulk_destroy(ft_bulk_load *load); /* accepts NULL */

/* Takes a row of integers and NULLs. False if its key is not above the last one. */
bool ft_bulk_add(ft_bulk_load *load, const ft_cell *cells, size_t count);

/* Whether ft_bulk_write is due before the next row. */
bool ft_bulk_is_full(const ft_bulk_load *load);

/* Appends the rows so far to the file. `is_last` completes the table. Gives 0 or an errno. */
int ft_bulk_write(ft_bulk_load *load, bool is_last);

#endif

/*
 * The runs of searches, in an SQLite file. Each run is stored as it ends, under the search that it
 * belongs to, so a file can hold many searches and none takes another's runs for its own.
 */
#ifndef FRAGTUNE_TUNER_SEARCH_JOURNAL_H
#define FRAGTUNE_TUNER_SEARCH_JOURNAL_H

#include <stdint.h>

#include "tuner/search/measure.h"
#include "tuner/search/space.h"

enum {
    FT_JOURNAL_APPLICATION_ID = 0x46524753, /* "FRGS" */
    FT_JOURNAL_VERSION = 2,
};

/* A search resumes only if these are equal, with its folder and the programs in its command. */
typedef struct ft_search_identity {
    char *const *command;
    const ft_space *space;
    const ft_assignments *baseline;
    const ft_goal *goal;
} ft_search_identity;

typedef struct ft_journal {
    struct sqlite3 *database;
    const char *path; /* the caller's */
    int64_t search;
    int64_t stored_runs; /* when it was opened: of this search, and of others */
    int64_t other_runs;
} ft_journal;

/* Creates the file if need be, and refuses a foreign or newer one. Close it even on failure. */
int ft_journal_open(ft_journal *journal, const char *path, const ft_search_identity *identity,
                    ft_error *error);

/* Drops this search's runs. */
int ft_journal_clear(ft_journal *journal, ft_error *error);

/* A run is known by its stage in the search, and its settings. */
int ft_journal_find(ft_journal *journal, const char *stage, const char *settings,
                    ft_measurement *measurement, bool *found, ft_error *error);
int ft_journal_store(ft_journal *journal, const char *stage, const char *settings,
                     const ft_measurement *measurement, ft_error *error);

void ft_journal_close(ft_journal *journal);

#endif

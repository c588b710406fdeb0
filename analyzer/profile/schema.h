/* The tables of a profile. schema.c holds their SQL, with a comment on every column, and
 * docs/profile-format.md describes them for users. A version only adds tables and columns to the
 * one before it. */
#ifndef FRAGTUNE_ANALYZER_PROFILE_SCHEMA_H
#define FRAGTUNE_ANALYZER_PROFILE_SCHEMA_H

#include <stddef.h>

enum {
    FT_PROFILE_APPLICATION_ID = 0x46524754, /* "FRGT" */
    FT_PROFILE_VERSION = 2,
    FT_ANY_VERSION_MAY_LACK = 1000, /* as a table's `since` */
};

typedef struct {
    unsigned since; /* the first version that always has it */
    const char *name;
    const char *sql;
} ft_schema_table;

extern const ft_schema_table ft_schema_tables[];
extern const size_t ft_schema_table_count;

/* Views for users' own SQL. fragtune never reads them. */
extern const char ft_schema_views[];

/* Created after the rows are in, which is faster than keeping them up to date. */
extern const char ft_schema_indexes[];

/* What a fragment is in this profile; `run.kind`. */
typedef enum {
    FT_PROGRAM_PLAIN,     /* the computation between two MPI calls */
    FT_PROGRAM_ANNOTATED, /* a named region */
    FT_PROGRAM_RUNTIME,   /* a computation fragment of the runtime */
    FT_PROGRAM_IMPORTED,  /* a task from another tool's file; its start time is made up */
    FT_PROGRAM_KINDS,
} ft_program_kind;

/* `groups.kind` */
typedef enum {
    FT_GROUP_BETWEEN_CALLS,
    FT_GROUP_REGION,
    FT_GROUP_KERNEL,
    FT_GROUP_KINDS,
} ft_group_kind;

/* The kind of the groups that a program's fragments are in. */
static inline ft_group_kind ft_fragment_kind(ft_program_kind program)
{
    if (program == FT_PROGRAM_PLAIN) {
        return FT_GROUP_BETWEEN_CALLS;
    }
    return program == FT_PROGRAM_ANNOTATED ? FT_GROUP_REGION : FT_GROUP_KERNEL;
}

/* `timeline.wait_kind` and `causes.wait_kind` */
typedef enum {
    FT_WAIT_LATE_SENDER,
    FT_WAIT_LATE_RECEIVER,
    FT_WAIT_COLLECTIVE,
    FT_WAIT_IDLE,  /* a worker of the runtime had no fragment to run */
    FT_WAIT_OTHER, /* for no known partner: fruitless polls, or a call that never returned */
    FT_WAIT_KINDS,
} ft_wait_kind;

/* `fixes.kind` */
typedef enum {
    FT_FIX_BALANCE,
    FT_FIX_SPEEDUP,
    FT_FIX_NETWORK,
    FT_FIX_KINDS
} ft_fix_kind;

/* `transfers.kind` is the runtime's ft_transfer_kind, or 0 for a one-sided get. */
enum {
    FT_TRANSFER_KINDS = 5
};

/* The words for these values: in the profile where a column is text, and in JSON. */
extern const char *const ft_program_kind_names[FT_PROGRAM_KINDS];
extern const char *const ft_group_kind_names[FT_GROUP_KINDS];
extern const char *const ft_wait_kind_names[FT_WAIT_KINDS];
extern const char *const ft_fix_kind_names[FT_FIX_KINDS];
extern const char *const ft_transfer_kind_names[FT_TRANSFER_KINDS];

#endif

/* The inside of an open profile, shared by profile.c and query.c only. */
#ifndef FRAGTUNE_ANALYZER_PROFILE_CONNECTION_H
#define FRAGTUNE_ANALYZER_PROFILE_CONNECTION_H

#include "analyzer/profile/profile.h"

#include <sqlite3.h>

struct ft_profile {
    sqlite3 *database;
    char *path;
    char *source;
    ft_profile_run run;
};

#endif

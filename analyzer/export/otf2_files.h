/*
 * The files of an OTF2 archive: NAME.otf2, NAME.def and the folder NAME. They are written in a
 * scratch folder and moved into place together, so a failure leaves an older archive as it was.
 */
#ifndef FRAGTUNE_ANALYZER_EXPORT_OTF2_FILES_H
#define FRAGTUNE_ANALYZER_EXPORT_OTF2_FILES_H

#include <stdbool.h>

#include "common/error.h"

typedef struct ft_otf2_files {
    char *folder;
    char *name;
    char *scratch; /* inside `folder`: write the archive here */
    bool made_folder;
} ft_otf2_files;

/* Refuses a path at which anything but an archive would be replaced. Close it even on failure. */
int ft_otf2_files_open(ft_otf2_files *files, const char *path, ft_error *error);
int ft_otf2_files_commit(ft_otf2_files *files, ft_error *error);
void ft_otf2_files_close(ft_otf2_files *files);

#endif

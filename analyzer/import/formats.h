/* The reader of each format, and what they share. A reader adds to a graph without finishing it. */
#ifndef FRAGTUNE_ANALYZER_IMPORT_FORMATS_H
#define FRAGTUNE_ANALYZER_IMPORT_FORMATS_H

#include "analyzer/import/document.h"
#include "analyzer/import/import.h"

bool ft_wfformat_matches(const json_object *document);
int ft_wfformat_read(ft_import *import, const json_object *document, ft_error *error);

bool ft_vt_matches(const json_object *document);

/* Their messages name the file. */
int ft_vt_read_folder(ft_import *import, const char *folder, ft_error *error);
int ft_vt_read_document(ft_import *import, const json_object *document, const char *path,
                        ft_error *error);

/* A member that must be there, scaled. */
int ft_import_seconds(const ft_import *import, const json_object *object, const char *key,
                      double *duration_s, ft_error *error);
int ft_import_size(const ft_import *import, const json_object *object, const char *key,
                   double *bytes, ft_error *error);

int ft_import_add_caveat(ft_import *import, ft_error *error, const char *format, ...)
    FT_PRINTF(3, 4);

#endif

/* Works out how a table of `sacct` is laid out: its titles, and its separator or widths. */
#ifndef FRAGTUNE_TUNER_BATCH_JOBS_SACCT_LAYOUT_H
#define FRAGTUNE_TUNER_BATCH_JOBS_SACCT_LAYOUT_H

#include "tuner/batch/jobs/sacct_table.h"

/* From the header, and from the file's next line if that is the dashed one. */
int ft_sacct_layout_from_header(ft_sacct_table *table, char *header, ft_text_file *file,
                                ft_error *error);

/* For --noheader: from the list that sacct's -o was given, which is cut in place, and the rows. */
int ft_sacct_layout_from_rows(ft_sacct_table *table, char *columns, ft_text_file rows,
                              const ft_warnings *warnings, ft_error *error);

#endif

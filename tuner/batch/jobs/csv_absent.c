/* Takes the place of csv.c in a build without libcsv, to say why a CSV list is refused. */
#include <string.h>

#include "tuner/batch/jobs/formats.h"

/* A list with other titles gets the general refusal, which asks for these. */
bool ft_csv_is_header(const char *line)
{
    return strcasestr(line, "id") && strcasestr(line, "procs") && strpbrk(line, ",;\t|");
}

int ft_csv_parse(ft_job_list *list, ft_text_file *file, const ft_warnings *warnings,
                 ft_error *error)
{
    (void)file, (void)warnings;
    return ft_fail(error,
                   "%s looks like CSV, but this fragtune was built without libcsv; build it with "
                   "that library, or give an SWF log or sacct output",
                   list->name);
}

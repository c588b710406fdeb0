/* Knows a header of `sacct` when it sees one. */
#include <stdio.h>
#include <string.h>

#include "common/array.h"
#include "common/text.h"
#include "tuner/batch/jobs/formats.h"
#include "tuner/batch/jobs/sacct_table.h"

/* A usable header has three of these, so one has a separator on both sides. */
static const char *const LANDMARKS[] = {
    "JobID",     "JobIDRaw", "Elapsed",   "ElapsedRaw", "Start",  "End",        "NCPUS",
    "AllocCPUS", "ReqCPUS",  "AllocTRES", "ReqTRES",    "NNodes", "AllocNodes", "ReqNodes"};

/* --delimiter takes any text. It is the longest that stands both before and after a title. */
void ft_sacct_find_separator(const char *header, char separator[FT_SACCT_SEPARATOR_SIZE])
{
    char found[FT_SACCT_SEPARATOR_SIZE] = "";
    for (size_t i = 0; i < FT_COUNT_OF(LANDMARKS) && !*found; i++) {
        const char *title = strstr(header, LANDMARKS[i]);
        for (size_t length = 1; title && length < sizeof found && title >= header + length;
             length++) {
            if (strncmp(title - length, title + strlen(LANDMARKS[i]), length) == 0) {
                memcpy(found, title - length, length);
            }
        }
    }
    /* Spaces and quotes around it belong to the cells. */
    const char *start = found + strspn(found, " \"");
    size_t length = strcspn(start, " \"");
    if (length == 0 && (start = strpbrk(header, "|;,\t"))) {
        length = 1;
    }
    snprintf(separator, FT_SACCT_SEPARATOR_SIZE, "%.*s", (int)length, start ? start : "");
}

bool ft_sacct_is_header(const char *line)
{
    char words[FT_SACCT_LONGEST_HEADER];
    char separator[FT_SACCT_SEPARATOR_SIZE];
    snprintf(words, sizeof words, "%s", line);
    ft_sacct_find_separator(words, separator);
    for (char *at = words; *separator && (at = strstr(at, separator));) {
        memset(at, ' ', strlen(separator));
    }
    bool has_id = false;
    bool has_another = false;
    char *rest = words;
    for (const char *word = NULL; (word = strsep(&rest, " \t|;,\""));) {
        /* These mark a CSV list, and the command line that people paste above its output. */
        if (ft_text_is_one_of(word, "procs processors ranks cpus sacct sacct:")) {
            return false;
        }
        has_id |= ft_text_is_one_of(word, "JobID JobIDRaw");
        has_another |= ft_text_is_one_of(word, "JobName State Elapsed ElapsedRaw Start Submit "
                                               "NCPUS AllocCPUS NNodes");
    }
    return has_id && has_another;
}

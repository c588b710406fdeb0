#include "tuner/batch/jobs/read.h"

#include <string.h>

#include "analyzer/import/compressed.h"
#include "common/bounds.h"
#include "tuner/batch/jobs/formats.h"
#include "tuner/batch/jobs/length.h"
#include "tuner/batch/jobs/sacct_header.h"

enum {
    LONGEST_TELLING_LINE = 16384,
    MOST_LEADING_LINES = 10000,
    A_FEW_ROWS = 10
};

static const struct {
    bool (*gives_away)(const char *line);
    int (*parse)(ft_job_list *, ft_text_file *, const ft_warnings *, ft_error *);
} FORMATS[] = {
    [FT_JOBS_SWF] = {ft_swf_is_record, ft_swf_parse},
    [FT_JOBS_SACCT_JSON] = {ft_sacct_json_is_start, ft_sacct_json_parse},
    [FT_JOBS_SACCT] = {ft_sacct_is_header, ft_sacct_parse},
    [FT_JOBS_CSV] = {ft_csv_is_header, ft_csv_parse},
};

static int refuse_format(const char *name, const char *text, ft_error *error)
{
    if (strncmp(text, "%YAML", 5) == 0 || strncmp(text, "---\n", 4) == 0 ||
        strncmp(text, "meta:", 5) == 0 || strncmp(text, "jobs:", 5) == 0) {
        return ft_fail(error, "%s looks like YAML; run sacct with --json or -P instead", name);
    }
    return ft_fail(error,
                   "%s is not a job list; give an SWF log, sacct output with its header or "
                   "--columns, or CSV under the header id,procs,time",
                   name);
}

static int detect_format(const char *name, const char *text, ft_job_format *format, ft_error *error)
{
    const char *start = text;
    bool empty = true;
    bool found = false;
    for (int number = 0; *text && number < MOST_LEADING_LINES; number++) {
        char line[LONGEST_TELLING_LINE];
        size_t length = strcspn(text, "\n");
        size_t kept = FT_MIN(length, sizeof line - 1);
        memcpy(line, text, kept);
        line[kept] = '\0';
        text += length + (text[length] != '\0');
        if (strncmp(line, "; ", 2) == 0 || line[strspn(line, "; \t")] == '\0' ||
            ft_sacct_is_command(line)) {
            continue;
        }
        empty = false;
        /* A comment is free text that may well look like a header, so a later line overrules
         * it. But a table with an empty first column starts with a semicolon too. */
        bool may_be_comment = line[strspn(line, " \t")] == ';' || *line == '#';
        for (size_t i = 0; i < FT_COUNT_OF(FORMATS) && !(found && may_be_comment); i++) {
            if (FORMATS[i].gives_away(line)) {
                *format = (ft_job_format)i;
                found = true;
                if (!may_be_comment) {
                    return 0;
                }
            }
        }
    }
    if (found) {
        return 0;
    }
    return empty ? ft_fail(error, "%s holds no jobs", name) : refuse_format(name, start, error);
}

/* A few bad rows are damage. Many mean that the file is not what it was taken for. */
static int judge_rows(const ft_job_list *list, const ft_warnings *warnings, ft_error *error)
{
    size_t bad = list->dropped[FT_JOB_UNREADABLE];
    size_t rows = bad + list->jobs.count;
    if (bad > list->jobs.count || bad > FT_MAX(A_FEW_ROWS, rows / 10)) {
        return ft_fail(error, "%s (%zu of %zu rows cannot be read, too many to drop)",
                       list->first_unreadable.message, bad, rows);
    }
    if (bad > 0) {
        ft_warn(warnings, "%s; dropped %zu row%s that cannot be read%s",
                list->first_unreadable.message, bad, bad == 1 ? "" : "s",
                bad == 1 ? "" : ", of which this is the first");
    }
    if (list->running > 0) {
        ft_warn(warnings, "%s: the time so far stands for the run time of %zu running job%s",
                list->name, list->running, list->running == 1 ? "" : "s");
    }
    return 0;
}

static int parse(ft_job_list *list, const char *name, ft_text_file *file, const char *columns,
                 const ft_warnings *warnings, ft_error *error)
{
    list->name = strdup(name);
    if (!list->name) {
        return ft_fail_memory(error);
    }
    int status = columns ? ft_sacct_parse_headless(list, file, columns, warnings, error)
                         : FORMATS[list->format].parse(list, file, warnings, error);
    return status == 0 ? judge_rows(list, warnings, error) : -1;
}

int ft_job_list_read(ft_job_list *list, const char *path, const char *columns,
                     const ft_warnings *warnings, ft_error *error)
{
    ft_text_file file;
    *list = (ft_job_list){.format = FT_JOBS_SACCT};
    if (ft_job_file_check_length(path, error) != 0 ||
        ft_compressed_text_read(&file, path, FT_MAX_INPUT_BYTES, error) != 0) {
        return -1;
    }
    bool failed = ft_job_text_check_length(&file, path, error) != 0 ||
                  (!columns && detect_format(path, file.text, &list->format, error) != 0) ||
                  parse(list, path, &file, columns, warnings, error) != 0;
    ft_text_file_free(&file);
    return failed ? -1 : 0;
}

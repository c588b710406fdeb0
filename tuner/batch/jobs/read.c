#include "tuner/batch/jobs/read.h"

#include <string.h>

#include "analyzer/import/compressed.h"
#include "common/bounds.h"
#include "tuner/batch/jobs/formats.h"

enum {
    LONGEST_TELLING_LINE = 16384,
    MOST_LEADING_LINES = 10000
};

static const struct {
    bool (*gives_away)(const char *line);
    int (*parse)(ft_job_list *, ft_text_file *, const ft_warnings *, ft_error *);
} FORMATS[] = {
    [FT_JOBS_SWF] = {ft_swf_is_record, ft_swf_parse},
    [FT_JOBS_SACCT] = {ft_sacct_is_header, ft_sacct_parse},
    [FT_JOBS_CSV] = {ft_csv_is_header, ft_csv_parse},
};

static int detect_format(const char *name, const char *text, ft_job_format *format, ft_error *error)
{
    bool empty = true;
    for (int number = 0; *text && number < MOST_LEADING_LINES; number++) {
        char line[LONGEST_TELLING_LINE];
        size_t length = strcspn(text, "\n");
        size_t kept = FT_MIN(length, sizeof line - 1);
        memcpy(line, text, kept);
        line[kept] = '\0';
        text += length + (text[length] != '\0');
        /* An SWF header is free text, which may well mention an id and a time. */
        if (strncmp(line, "; ", 2) == 0 || line[strspn(line, "; \t")] == '\0') {
            continue;
        }
        empty = false;
        for (size_t i = 0; i < FT_COUNT_OF(FORMATS); i++) {
            if (FORMATS[i].gives_away(line)) {
                *format = (ft_job_format)i;
                return 0;
            }
        }
    }
    if (empty) {
        return ft_fail(error, "%s holds no jobs", name);
    }
    return ft_fail(error,
                   "%s is not a job list; give an SWF log, sacct output with its header, or CSV "
                   "under the header id,procs,time",
                   name);
}

int ft_job_list_parse(ft_job_list *list, ft_job_format format, const char *name, ft_text_file *file,
                      const ft_warnings *warnings, ft_error *error)
{
    *list = (ft_job_list){.format = format, .name = strdup(name)};
    return list->name ? FORMATS[format].parse(list, file, warnings, error) : ft_fail_memory(error);
}

int ft_job_list_read(ft_job_list *list, const char *path, const ft_warnings *warnings,
                     ft_error *error)
{
    ft_text_file file;
    *list = (ft_job_list){0};
    if (ft_compressed_text_read(&file, path, FT_MAX_INPUT_BYTES, error) != 0) {
        return -1;
    }
    int status = detect_format(path, file.text, &list->format, error);
    if (status == 0) {
        status = ft_job_list_parse(list, list->format, path, &file, warnings, error);
    }
    ft_text_file_free(&file);
    return status;
}

/* The Standard Workload Format: `;` comments, then 18 numbers a job, with -1 for a missing one. */
#include <string.h>
#include <strings.h>

#include "common/text.h"
#include "common/units.h"
#include "tuner/batch/jobs/formats.h"

/* Positions from 0. Nothing after the limit bears on a schedule. */
enum {
    JOB_NUMBER = 0,
    SUBMIT = 1,
    RUN_TIME = 3,
    ALLOCATED_PROCS = 4,
    REQUESTED_PROCS = 7,
    LIMIT = 8,
    FIELDS_READ = 9
};

static const char SPACE[] = " \t";

bool ft_swf_is_record(const char *line)
{
    int fields = 0;
    for (line += strspn(line, SPACE); *line && fields < FIELDS_READ; line += strspn(line, SPACE)) {
        size_t length = strspn(line, "0123456789.-+eE");
        if (length == 0 || !strchr(SPACE, line[length])) {
            break;
        }
        line += length;
        fields++;
    }
    /* Four are enough, so that the parser gets to name a bad field among the rest. */
    return fields >= 4;
}

/* MaxProcs gives the machine's size; MaxNodes does on machines with one processor a node. */
static void read_comment(ft_job_list *list, char *comment)
{
    char *colon = strchr(comment, ':');
    int64_t procs = 0;
    if (!colon || ft_parse_integer(colon + 1, 1, FT_MAX_PROCS, &procs, NULL) != 0) {
        return;
    }
    *colon = '\0';
    const char *key = ft_text_trim(comment);
    if (strcasecmp(key, "MaxProcs") == 0 ||
        (strcasecmp(key, "MaxNodes") == 0 && list->stated_procs == 0)) {
        list->stated_procs = (int)procs;
    }
}

static int read_time(char *const *fields, int position, int64_t *time_us, ft_error *error)
{
    double time_s = 0;
    if (ft_parse_number(fields[position], &time_s, error) != 0 ||
        ft_job_microseconds(time_s == -1 ? 0 : time_s, time_us, error) != 0) {
        return ft_fail_within(error, "field %d", position + 1);
    }
    return 0;
}

static int read_integer(char *const *fields, int position, int64_t most, int64_t *value,
                        ft_error *error)
{
    if (ft_parse_integer(fields[position], -1, most, value, error) != 0) {
        return ft_fail_within(error, "field %d", position + 1);
    }
    return 0;
}

static int read_job(ft_job_list *list, char *const *fields, size_t line, ft_error *error)
{
    ft_job job = {.id = fields[JOB_NUMBER], .line = line};
    int64_t allocated = 0;
    int64_t requested = 0;
    if (read_integer(fields, JOB_NUMBER, INT64_MAX, &job.number[0], error) != 0 ||
        read_time(fields, SUBMIT, &job.submit_us, error) != 0 ||
        read_time(fields, RUN_TIME, &job.shape.time_us, error) != 0 ||
        read_integer(fields, ALLOCATED_PROCS, FT_MAX_PROCS, &allocated, error) != 0 ||
        read_integer(fields, REQUESTED_PROCS, FT_MAX_PROCS, &requested, error) != 0 ||
        read_time(fields, LIMIT, &job.limit_us, error) != 0) {
        return -1;
    }
    /* The format lists jobs as they were submitted, so the one before dates a job without. */
    if (fields[SUBMIT][0] == '-' && list->jobs.count > 0) {
        job.submit_us = list->jobs.items[list->jobs.count - 1].submit_us;
    }
    job.shape.procs = (int)(allocated > 0 ? allocated : requested);
    return ft_job_list_add(list, job, error);
}

/* `width` is the number of fields in the first record. Another number means a damaged line. */
static int read_record(ft_job_list *list, char *text, size_t line, size_t *width, ft_error *error)
{
    char *fields[FIELDS_READ];
    char *rest = NULL;
    size_t count = 0;
    for (char *field = strtok_r(text, SPACE, &rest); field && *field != ';';
         field = strtok_r(NULL, SPACE, &rest)) {
        if (count < FIELDS_READ) {
            fields[count] = field;
        }
        count++;
    }
    if (count < FIELDS_READ || (*width && count != *width)) {
        return ft_fail(error, "the line has %zu fields, but a job in this SWF log has %zu", count,
                       *width ? *width : 18);
    }
    *width = count;
    return read_job(list, fields, line, error);
}

int ft_swf_parse(ft_job_list *list, ft_text_file *file, const ft_warnings *warnings,
                 ft_error *error)
{
    size_t width = 0;
    for (char *line = NULL; (line = ft_text_file_next_line(file));) {
        line = ft_text_trim(line);
        if (*line == ';' || *line == '#') {
            read_comment(list, line + 1);
        } else if (*line && width == 0 && !strchr("0123456789", *line)) {
            ft_warn(warnings, "%s:%zu: passed over '%.60s', which is no job", list->name,
                    file->line_number, line);
        } else if (*line && read_record(list, line, file->line_number, &width, error) != 0) {
            return ft_fail_within(error, "%s:%zu", list->name, file->line_number);
        }
    }
    return 0;
}

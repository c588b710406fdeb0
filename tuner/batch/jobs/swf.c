/* The Standard Workload Format: `;` comments, then 18 numbers a job, with -1 for a missing one. */
#include <math.h>
#include <string.h>
#include <strings.h>

#include "common/id_map.h"
#include "common/text.h"
#include "common/units.h"
#include "tuner/batch/jobs/formats.h"

/* Positions from 0. */
enum {
    JOB_NUMBER = 0,
    SUBMIT = 1,
    RUN_TIME = 3,
    ALLOCATED_PROCS = 4,
    REQUESTED_PROCS = 7,
    LIMIT = 8,
    STATUS = 10,
    PRECEDING_JOB = 16,
    LEAST_FIELDS = LIMIT + 1,
    ALL_FIELDS = 18,
};

enum {
    SAMPLED_LINES = 100
};

static const char SPACE[] = " \t";

typedef struct reader {
    ft_job_list *list;
    size_t width; /* the fields of a line; any other number means that it is damaged */
    int64_t last_submit_us;
    size_t followers;       /* jobs that name a preceding one */
    FT_ARRAY(ft_job) parts; /* the runs of jobs that were suspended in between */
} reader;

bool ft_swf_is_record(const char *line)
{
    int fields = 0;
    for (line += strspn(line, SPACE); *line && fields < LEAST_FIELDS; line += strspn(line, SPACE)) {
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

/* Not every writer keeps to 18 fields, so the commonest number among the first lines holds. */
static size_t usual_width(ft_text_file ahead)
{
    size_t lines[2 * ALL_FIELDS] = {0};
    size_t usual = ALL_FIELDS;
    const char *line = NULL;
    while (lines[usual] < SAMPLED_LINES && (line = ft_text_file_next_line(&ahead))) {
        size_t width = 0;
        for (const char *at = line; *(at += strspn(at, SPACE)) && *at != ';'; width++) {
            at += strcspn(at, SPACE);
        }
        if (width >= LEAST_FIELDS && width < FT_COUNT_OF(lines) && ft_swf_is_record(line) &&
            ++lines[width] + (width == ALL_FIELDS) > lines[usual]) {
            usual = width;
        }
    }
    return usual;
}

/* MaxProcs gives the machine's size; MaxNodes does on machines with one processor a node. The
 * sizes of partitions may follow in parentheses. */
static void read_comment(ft_job_list *list, char *comment)
{
    const char *key = ft_text_trim(strsep(&comment, ":"));
    int64_t procs = 0;
    if (comment && ft_parse_integer(strsep(&comment, "(;"), 1, FT_MAX_PROCS, &procs, NULL) == 0 &&
        (strcasecmp(key, "MaxProcs") == 0 ||
         (strcasecmp(key, "MaxNodes") == 0 && list->stated_procs == 0))) {
        list->stated_procs = (int)procs;
    }
}

/* Leaves `*time_us` as it is if the field is missing. */
static int read_time(char *const *fields, int position, int64_t *time_us, ft_error *error)
{
    double time_s = 0;
    if (ft_parse_number(fields[position], &time_s, error) != 0 ||
        (time_s != -1 && ft_job_microseconds(time_s, time_us, error) != 0)) {
        return ft_fail_within(error, "field %d", position + 1);
    }
    return 0;
}

/* Programs that write every field as a real number give 4.0 or 1e+05. */
static int read_integer(char *const *fields, int position, int64_t most, int64_t *value,
                        ft_error *error)
{
    double number = 0;
    if (ft_parse_integer(fields[position], -1, most, value, error) == 0) {
        return 0;
    }
    if (ft_parse_number(fields[position], &number, NULL) != 0 || number != floor(number) ||
        number < -1 || number > fmin((double)most, 0x1p53)) {
        return ft_fail_within(error, "field %d", position + 1);
    }
    *value = (int64_t)number;
    return 0;
}

/* For the fields that no schedule depends on, where anything but a number counts as missing. */
static double read_optional(char *const *fields, int position)
{
    return fields[position] && *fields[position] != '-' ? strtod(fields[position], NULL) : -1;
}

static int read_job(char *const *fields, ft_job *job, ft_error *error)
{
    int64_t allocated = 0;
    int64_t requested = 0;
    if (read_integer(fields, JOB_NUMBER, INT64_MAX, &job->number[0], error) != 0 ||
        read_time(fields, SUBMIT, &job->submit_us, error) != 0 ||
        read_time(fields, RUN_TIME, &job->shape.time_us, error) != 0 ||
        read_integer(fields, ALLOCATED_PROCS, FT_MAX_PROCS, &allocated, error) != 0 ||
        read_integer(fields, REQUESTED_PROCS, FT_MAX_PROCS, &requested, error) != 0 ||
        read_time(fields, LIMIT, &job->limit_us, error) != 0) {
        return -1;
    }
    job->id = fields[JOB_NUMBER];
    job->shape.procs = (int)(allocated > 0 ? allocated : requested);
    return 0;
}

static int split(char *text, size_t width, char **fields, ft_error *error)
{
    char *rest = NULL;
    size_t count = 0;
    for (char *field = strtok_r(text, SPACE, &rest); field && *field != ';';
         field = strtok_r(NULL, SPACE, &rest)) {
        if (count < ALL_FIELDS) {
            fields[count] = field;
        }
        count++;
    }
    if (count < LEAST_FIELDS || count != width) {
        return ft_fail(error, "the line has %zu fields, but a job in this SWF log has %zu", count,
                       width);
    }
    return 0;
}

static int read_record(reader *self, char *text, size_t line, ft_error *error)
{
    char *fields[ALL_FIELDS] = {0};
    /* The format lists jobs as they were submitted, so the one before dates a job without. */
    ft_job job = {.line = line, .submit_us = self->last_submit_us};
    if (split(text, self->width, fields, error) != 0 || read_job(fields, &job, error) != 0) {
        ft_job_list_drop_row(self->list, line, error);
        return 0;
    }
    self->last_submit_us = job.submit_us;
    self->followers += read_optional(fields, PRECEDING_JOB) > 0;
    double status = read_optional(fields, STATUS);
    if (status >= 2 && status <= 4 && job.number[0] >= 0) {
        return ft_array_push(&self->parts, job) == 0 ? 0 : ft_fail_memory(error);
    }
    return ft_job_list_add(self->list, job, error);
}

/* A job's own line sums up its parts. Where the log has none, the parts add up to the job. */
static int join_parts(reader *self, ft_error *error)
{
    ft_job_list *list = self->list;
    size_t whole_jobs = list->jobs.count;
    ft_id_map by_number = {0};
    bool failed = false;
    for (size_t i = 0; !failed && self->parts.count > 0 && i < whole_jobs; i++) {
        failed = ft_id_map_put(&by_number, (uint64_t)FT_MAX(list->jobs.items[i].number[0], 0), i);
    }
    for (size_t i = 0; !failed && i < self->parts.count; i++) {
        ft_job part = self->parts.items[i];
        const uint64_t *index = ft_id_map_find(&by_number, (uint64_t)part.number[0]);
        if (!index) {
            failed = ft_id_map_put(&by_number, (uint64_t)part.number[0], list->jobs.count) != 0 ||
                     ft_job_list_add(list, part, NULL) != 0;
        } else if (*index >= whole_jobs) {
            ft_job *job = &list->jobs.items[*index];
            job->shape.time_us = FT_MIN(job->shape.time_us + part.shape.time_us,
                                        (int64_t)FT_MAX_JOB_TIME_S * FT_US_PER_S);
            job->shape.procs = FT_MAX(job->shape.procs, part.shape.procs);
            job->limit_us = FT_MAX(job->limit_us, part.limit_us);
        }
    }
    ft_id_map_free(&by_number);
    return failed ? ft_fail_memory(error) : 0;
}

int ft_swf_parse(ft_job_list *list, ft_text_file *file, const ft_warnings *warnings,
                 ft_error *error)
{
    reader self = {list, .width = usual_width(*file)};
    bool has_records = false;
    int status = 0;
    for (char *line = NULL; status == 0 && (line = ft_text_file_next_line(file));) {
        line = ft_text_trim(line);
        if (*line == ';' || *line == '#') {
            read_comment(list, line + 1);
        } else if (*line && !has_records && !strchr("0123456789", *line) &&
                   !ft_swf_is_record(line)) {
            ft_warn(warnings, "%s:%zu: passed over '%.60s', which is no job", list->name,
                    file->line_number, line);
        } else if (*line) {
            has_records = true;
            status = read_record(&self, line, file->line_number, error);
        }
    }
    status = status == 0 ? join_parts(&self, error) : -1;
    ft_array_free(&self.parts);
    if (self.followers > 0) {
        ft_warn(warnings,
                "%s: field 17 names a preceding job in %zu row%s; the schedule goes by submit "
                "times alone",
                list->name, self.followers, self.followers == 1 ? "" : "s");
    }
    return status == 0 ? 0 : ft_fail_within(error, "%s", list->name);
}

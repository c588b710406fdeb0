/* Slurm's accounting records, as `sacct` prints them with any choice and order of columns. */
#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "common/text.h"
#include "common/units.h"
#include "tuner/batch/jobs/fields.h"
#include "tuner/batch/jobs/formats.h"
#include "tuner/batch/jobs/sacct_layout.h"

#define ADVICE "use sacct -P -o JobID,Submit,Elapsed,Timelimit,NCPUS"

typedef enum field {
    ID,
    CPUS,
    REQUESTED_CPUS,
    TRES,
    NODES,
    ELAPSED,
    ELAPSED_SECONDS,
    LIMIT,
    LIMIT_MINUTES,
    SUBMIT,
    START,
    END,
    STATE,
    CLUSTER,
    ONLY_IN_JOBS,
    FIELD_COUNT
} field;

/* The titles that can give each field. Where a table has several, the first wins. */
static const char *const TITLES[FIELD_COUNT][5] = {
    [ID] = {"JobID", "JobIDRaw"},
    [CPUS] = {"AllocCPUS", "NCPUS"},
    [REQUESTED_CPUS] = {"ReqCPUS"},
    [TRES] = {"AllocTRES", "ReqTRES"},
    [NODES] = {"NNodes", "AllocNodes", "ReqNodes"},
    [ELAPSED] = {"Elapsed"},
    [ELAPSED_SECONDS] = {"ElapsedRaw"},
    [LIMIT] = {"Timelimit"},
    [LIMIT_MINUTES] = {"TimelimitRaw"},
    [SUBMIT] = {"Submit", "Eligible", "Start"},
    [START] = {"Start"},
    [END] = {"End"},
    [STATE] = {"State"},
    [CLUSTER] = {"Cluster"},
    [ONLY_IN_JOBS] = {"Partition", "User", "Timelimit", "TimelimitRaw"},
};

typedef struct reader {
    ft_sacct_table table;
    int columns[FIELD_COUNT]; /* -1 for a field that the table lacks */
    FT_ARRAY(char) scratch;
    const char *cluster; /* the first job's */
    bool has_steps;
    bool has_several_clusters;
    size_t repeats; /* rows with the id of an earlier one */
    size_t first_repeat_line;
} reader;

static bool has(const reader *self, field which)
{
    return self->columns[which] >= 0;
}

static const char *cell(const reader *self, field which)
{
    return has(self, which) ? self->table.cells[self->columns[which]] : "";
}

static int find_column(const ft_sacct_table *table, field which)
{
    for (size_t i = 0; i < FT_COUNT_OF(TITLES[which]) && TITLES[which][i]; i++) {
        for (size_t column = 0; column < table->column_count; column++) {
            if (strcasecmp(table->titles[column], TITLES[which][i]) == 0) {
                return (int)column;
            }
        }
    }
    return -1;
}

static int find_columns(reader *self, ft_error *error)
{
    for (field which = 0; which < FIELD_COUNT; which++) {
        self->columns[which] = find_column(&self->table, which);
    }
    const char *missing = NULL;
    if (!has(self, ID)) {
        missing = "JobID";
    } else if (!has(self, ELAPSED) && !has(self, ELAPSED_SECONDS) &&
               !(has(self, START) && has(self, END))) {
        missing = "Elapsed";
    } else if (!has(self, CPUS) && !has(self, REQUESTED_CPUS) && !has(self, TRES) &&
               !has(self, NODES)) {
        missing = "NCPUS";
    }
    return missing ? ft_fail(error, "the table has no %s column; " ADVICE, missing) : 0;
}

static bool is_cut_short(const char *text)
{
    return *text && text[strlen(text) - 1] == '+';
}

/* Puts the column's title in front of the message. */
static int blame(const reader *self, field which, ft_error *error)
{
    if (is_cut_short(cell(self, which))) {
        ft_error_set(error, "sacct cut '%.60s' short; " ADVICE, cell(self, which));
    }
    return ft_fail_within(error, "%s", self->table.titles[self->columns[which]]);
}

/* A number of units, as in the Raw columns and in dates under SLURM_TIME_FORMAT=%s. */
static int parse_raw(const char *text, double unit_s, int64_t *time_us, ft_error *error)
{
    int64_t count = 0;
    if (ft_parse_integer(text, 0, INT64_MAX, &count, error) != 0) {
        return -1;
    }
    return ft_job_microseconds((double)count * unit_s, time_us, error);
}

static int read_date(const reader *self, field which, int64_t *time_us, ft_error *error)
{
    const char *text = cell(self, which);
    *time_us = 0;
    if (!*text || ft_text_is_one_of(text, "None Unknown")) {
        return 0;
    }
    bool raw = !text[strspn(text, "0123456789")];
    int status = raw ? parse_raw(text, 1, time_us, error) : ft_parse_date(text, time_us, error);
    if (status != 0) {
        ft_error_set(error,
                     "'%.60s' leaves the date in doubt; run sacct with SLURM_TIME_FORMAT=standard",
                     text);
    }
    return status == 0 ? 0 : blame(self, which, error);
}

static int read_duration(const reader *self, field plain, field raw, double raw_unit_s,
                         int64_t *time_us, ft_error *error)
{
    field which = *cell(self, raw) ? raw : plain;
    const char *text = cell(self, which);
    /* A narrow table cuts the Raw off a title, but the plain columns always have colons. */
    bool lost_raw = !*self->table.separator && !text[strspn(text, "0123456789")];
    int status = (which == raw || lost_raw) && isdigit((unsigned char)*text)
                     ? parse_raw(text, raw_unit_s, time_us, error)
                     : ft_parse_slurm_duration(text, time_us, error);
    return status == 0 ? 0 : blame(self, which, error);
}

static int read_run_time(const reader *self, int64_t *time_us, ft_error *error)
{
    if (*cell(self, ELAPSED) || *cell(self, ELAPSED_SECONDS)) {
        return read_duration(self, ELAPSED, ELAPSED_SECONDS, 1, time_us, error);
    }
    int64_t start_us = 0;
    int64_t end_us = 0;
    if (read_date(self, START, &start_us, error) != 0 ||
        read_date(self, END, &end_us, error) != 0) {
        return -1;
    }
    *time_us = start_us && end_us ? end_us - start_us : 0;
    if (*time_us < 0) {
        return ft_fail(error, "the job ends before it starts, as when clocks go back; " ADVICE);
    }
    return 0;
}

/* The count after "cpu=" in a list such as "billing=4,cpu=4,mem=8G,node=1". */
static int parse_tres(const char *list, int *procs, ft_error *error)
{
    const char *inner = strstr(list, ",cpu=");
    inner = inner ? inner : strstr(list, ";cpu=");
    const char *value = strncmp(list, "cpu=", 4) == 0 ? list + 4 : inner ? inner + 5 : "";
    char count[32];
    snprintf(count, sizeof count, "%.*s", (int)FT_MIN(strcspn(value, ",;"), sizeof count), value);
    return !*count && is_cut_short(list) ? -1 : ft_parse_slurm_count(count, procs, error);
}

static bool counts_nodes(const reader *self)
{
    return !has(self, CPUS) && !has(self, REQUESTED_CPUS) && !has(self, TRES);
}

static int read_procs(const reader *self, int *procs, ft_error *error)
{
    field last = counts_nodes(self) ? NODES : TRES;
    for (field which = CPUS; which <= last && *procs == 0; which++) {
        int status = which == TRES ? parse_tres(cell(self, which), procs, error)
                                   : ft_parse_slurm_count(cell(self, which), procs, error);
        if (status != 0) {
            return blame(self, which, error);
        }
    }
    return 0;
}

/* An id is 12, 12_7 or 12_[1-99%5] in an array, or 12+1 in a heterogeneous job. */
static int read_id(const reader *self, ft_job *job, bool *is_step, ft_error *error)
{
    const char *id = cell(self, ID);
    if (!isdigit((unsigned char)*id)) {
        return ft_fail(error, "'%.60s' is not a job id", id);
    }
    *is_step = strchr(id, '.') != NULL;
    if (!*is_step && is_cut_short(id) && !strchr(id, '[')) {
        /* The part that tells a step from its job is gone, but steps leave some columns empty. */
        if (!has(self, ONLY_IN_JOBS)) {
            return blame(self, ID, error);
        }
        *is_step = !*cell(self, ONLY_IN_JOBS);
    }
    char *rest = NULL;
    job->id = id;
    job->number[0] = strtoll(id, &rest, 10);
    job->number[1] = *rest ? strtoll(rest + 1, NULL, 10) : 0;
    return 0;
}

/* A step yields a job without an id. */
static int read_cells(reader *self, char *line, size_t suspect, ft_job *job, ft_error *error)
{
    bool is_step = false;
    if (ft_sacct_table_split(&self->table, line, suspect, error) != 0 ||
        read_id(self, job, &is_step, error) != 0) {
        return -1;
    }
    if (is_step) {
        *job = (ft_job){0};
        return 0;
    }
    bool failed = read_date(self, SUBMIT, &job->submit_us, error) != 0 ||
                  read_run_time(self, &job->shape.time_us, error) != 0 ||
                  read_duration(self, LIMIT, LIMIT_MINUTES, 60, &job->limit_us, error) != 0 ||
                  read_procs(self, &job->shape.procs, error) != 0;
    return failed ? -1 : 0;
}

static bool is_same_job(const ft_job *left, const ft_job *right)
{
    return left->number[0] == right->number[0] && left->submit_us == right->submit_us &&
           left->limit_us == right->limit_us && left->shape.procs == right->shape.procs &&
           left->shape.time_us == right->shape.time_us;
}

/* Finds the column that holds the line's extra separators: the one with which the rest reads.
 * `copy` is room for a line. */
static int find_suspect(reader *self, const char *line, char *copy, size_t *suspect,
                        ft_error *error)
{
    const ft_sacct_table *table = &self->table;
    size_t readings = 0;
    ft_job known = {0};
    *suspect = ft_sacct_table_next_suspect(table, line, 0);
    for (size_t column = *suspect; column < table->column_count;
         column = ft_sacct_table_next_suspect(table, line, column + 1)) {
        ft_job job = {0};
        memcpy(copy, line, strlen(line) + 1);
        bool reads = read_cells(self, copy, column, &job, NULL) == 0;
        if (reads && readings++ > 0 && !is_same_job(&job, &known)) {
            return ft_fail(error, "an extra '%s' may belong to %s or to %s; " ADVICE,
                           table->separator, table->titles[*suspect], table->titles[column]);
        }
        if (reads) {
            known = job;
            *suspect = column;
        }
    }
    return 0;
}

static int read_row(reader *self, ft_job_list *list, char *line, size_t number, ft_error *error)
{
    ft_job job = {.line = number};
    size_t suspect = 0;
    if (ft_array_reserve(&self->scratch, strlen(line) + 1) != 0) {
        return ft_fail_memory(error);
    }
    if (find_suspect(self, line, self->scratch.items, &suspect, error) != 0 ||
        read_cells(self, line, suspect, &job, error) != 0) {
        ft_job_list_drop_row(list, number, error);
        return 0;
    }
    if (!job.id) {
        self->has_steps = true;
        return 0;
    }
    self->cluster = self->cluster ? self->cluster : cell(self, CLUSTER);
    self->has_several_clusters |= strcmp(self->cluster, cell(self, CLUSTER)) != 0;
    list->running += job.shape.time_us > 0 && strcasecmp(cell(self, STATE), "RUNNING") == 0;
    uint32_t index = 0;
    if (!is_cut_short(job.id) && ft_names_find(&list->ids, job.id, &index) &&
        self->repeats++ == 0) {
        self->first_repeat_line = number;
    }
    return ft_job_list_add(list, job, error);
}

static void warn_of_guesses(const reader *self, const char *name, const ft_warnings *warnings)
{
    if (counts_nodes(self)) {
        ft_warn(warnings, "%s has no NCPUS column, so each node counts as one processor", name);
    }
    if (self->columns[SUBMIT] == self->columns[START]) {
        ft_warn(warnings, "%s has no Submit column, so jobs count as submitted %s", name,
                has(self, START) ? "when they started" : "all at once");
    }
    if (self->repeats > 0) {
        ft_warn(warnings,
                "%s:%zu: a job id is repeated in %zu row%s; each counts as a job, which suits "
                "requeued jobs but not outputs that overlap",
                name, self->first_repeat_line, self->repeats, self->repeats == 1 ? "" : "s");
    }
    if (self->has_several_clusters) {
        ft_warn(warnings,
                "%s holds jobs of several clusters, which are scheduled as one machine; sacct -M "
                "picks one",
                name);
    }
}

static int read_rows(reader *self, ft_job_list *list, ft_text_file *file, ft_error *error)
{
    for (char *line = NULL; (line = ft_text_file_next_line(file));) {
        bool failed = false;
        size_t number = file->line_number;
        /* Outputs that were joined repeat their headers. A row has digits, and a header none. */
        if (!strpbrk(line, "0123456789") && ft_sacct_is_header(line)) {
            failed = ft_sacct_layout_from_header(&self->table, line, file, error) != 0 ||
                     find_columns(self, error) != 0;
        } else if (self->table.column_count > 0 && !ft_sacct_is_aside(&self->table, line)) {
            ft_sacct_table_gather(&self->table, line, file);
            failed = read_row(self, list, line, number, error) != 0;
        }
        if (failed) {
            return ft_fail_within(error, "%s:%zu", list->name, number);
        }
    }
    if (self->table.column_count == 0) {
        return ft_fail(error, "%s lacks sacct's header line; " ADVICE, list->name);
    }
    if (self->has_steps && list->jobs.count + ft_job_list_dropped(list) == 0) {
        return ft_fail(error, "%s holds only steps, with ids such as 12.0, and no jobs",
                       list->name);
    }
    return 0;
}

static int read_table(reader *self, ft_job_list *list, ft_text_file *file,
                      const ft_warnings *warnings, ft_error *error)
{
    int status = read_rows(self, list, file, error);
    ft_array_free(&self->scratch);
    if (status == 0) {
        warn_of_guesses(self, list->name, warnings);
        ft_job_list_rebase_dates(list);
    }
    return status;
}

int ft_sacct_parse(ft_job_list *list, ft_text_file *file, const ft_warnings *warnings,
                   ft_error *error)
{
    return read_table(&(reader){0}, list, file, warnings, error);
}

int ft_sacct_parse_headless(ft_job_list *list, ft_text_file *file, const char *columns,
                            const ft_warnings *warnings, ft_error *error)
{
    reader self = {0};
    char *titles = strdup(columns);
    if (!titles) {
        return ft_fail_memory(error);
    }
    bool failed = ft_sacct_layout_from_rows(&self.table, titles, *file, warnings, error) != 0 ||
                  find_columns(&self, error) != 0;
    int status = failed ? ft_fail_within(error, "%s", list->name)
                        : read_table(&self, list, file, warnings, error);
    free(titles);
    return status;
}

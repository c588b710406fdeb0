/* Job lists that people write or export from a spreadsheet: id,procs,time and optional columns. */
#include <math.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "common/bounds.h"
#include "common/suggestion.h"
#include "common/text.h"
#include "common/units.h"
#include "tuner/batch/jobs/csv_rows.h"
#include "tuner/batch/jobs/fields.h"
#include "tuner/batch/jobs/formats.h"

typedef enum field {
    ID,
    PROCS,
    TIME,
    SUBMIT,
    LIMIT,
    PROFILE,
    CONFIG,
    COMMAND,
    FIELD_COUNT
} field;

static const struct {
    const char *title;
    const char *other_titles;
} FIELDS[FIELD_COUNT] = {
    [ID] = {"id", "job jobid job_id"},
    [PROCS] = {"procs", "processors ranks cpus"},
    [TIME] = {"time", "time_s runtime run_time"},
    [SUBMIT] = {"submit", "submit_s submit_time"},
    [LIMIT] = {"limit", "limit_s timelimit time_limit"},
    [PROFILE] = {"profile", "db"},
    [CONFIG] = {"config", "settings"},
    [COMMAND] = {"command", "cmd"},
};

/* A spreadsheet saves a date that has lost its format as a number of days.
 * These are 2009 to 2050. */
enum {
    FIRST_DAY_NUMBER = 40000,
    LAST_DAY_NUMBER = 55000
};

static const char DIGITS[] = "0123456789";

typedef struct reader {
    ft_job_list *list;
    const ft_warnings *warnings;
    ft_csv_rows rows;
    char separator;
    int columns[FIELD_COUNT]; /* -1 for a field that the header lacks */
    size_t column_count;      /* up to the last one with a title */
    size_t line;              /* where the current row starts */
    bool has_dates;
    bool has_offsets;
    bool rules_out_day_numbers;
    bool has_named_jobs;
} reader;

static field find_field(const char *title)
{
    field which = 0;
    while (which < FIELD_COUNT && strcasecmp(title, FIELDS[which].title) != 0 &&
           !ft_text_is_one_of(title, FIELDS[which].other_titles)) {
        which++;
    }
    return which;
}

static size_t count_titles(const ft_csv_rows *rows)
{
    size_t count = 0;
    for (size_t i = 0; i < rows->cells.count; i++) {
        count += find_field(rows->cells.items[i]) < FIELD_COUNT;
    }
    return count;
}

/* The separator with which the line reads as a header; 0 if it is none. */
static char header_separator(const char *line)
{
    for (const char *separator = ",;\t|"; *separator; separator++) {
        ft_csv_rows rows;
        ft_csv_rows_open(&rows, *separator);
        bool found = ft_csv_rows_feed(&rows, line, NULL) == 0 && count_titles(&rows) >= 2;
        ft_csv_rows_close(&rows);
        if (found) {
            return *separator;
        }
    }
    return 0;
}

bool ft_csv_is_header(const char *line)
{
    return header_separator(line) != 0;
}

static const char *cell(const reader *self, field which)
{
    int column = self->columns[which];
    return column >= 0 && (size_t)column < self->rows.cells.count ? self->rows.cells.items[column]
                                                                  : "";
}

/* A title that is not ours is the user's own, unless it looks like one that the header lacks. */
static int check_other_title(const reader *self, const char *title, ft_error *error)
{
    ft_suggestion suggestion = {.word = title};
    for (field which = 0; which < FIELD_COUNT; which++) {
        if (self->columns[which] >= 0) {
            continue;
        }
        size_t length = strlen(FIELDS[which].title);
        if (which >= TIME && which <= LIMIT &&
            strncasecmp(title, FIELDS[which].title, length) == 0 &&
            strchr(" _([/", title[length])) {
            return ft_fail(
                error,
                "the column '%.60s' should be plain '%s', with any unit in its cells, as in 90min",
                title, FIELDS[which].title);
        }
        ft_suggestion_offer(&suggestion, FIELDS[which].title);
    }
    if (suggestion.nearest && strcasecmp(title, "comment") != 0) {
        ft_error_set(error, "there is no column '%.60s'", title);
        ft_suggestion_append(&suggestion, error);
        return -1;
    }
    return 0;
}

static int read_header(reader *self, ft_error *error)
{
    char *const *titles = self->rows.cells.items;
    memset(self->columns, -1, sizeof self->columns);
    for (size_t i = 0; i < self->rows.cells.count; i++) {
        field which = find_field(titles[i]);
        self->column_count = *titles[i] ? i + 1 : self->column_count;
        if (which < FIELD_COUNT && self->columns[which] >= 0) {
            return ft_fail(error, "two columns give the %s", FIELDS[which].title);
        }
        if (which < FIELD_COUNT) {
            self->columns[which] = (int)i;
        }
    }
    for (size_t i = 0; i < self->column_count; i++) {
        if (find_field(titles[i]) == FIELD_COUNT &&
            check_other_title(self, titles[i], error) != 0) {
            return -1;
        }
    }
    field last_needed = self->columns[PROFILE] >= 0 ? ID : TIME;
    for (field which = ID; which <= last_needed; which++) {
        if (self->columns[which] < 0) {
            return ft_fail(error, "the header has no column '%s'; a job list needs id,procs,time",
                           FIELDS[which].title);
        }
    }
    for (size_t i = 0; i < self->column_count; i++) {
        if (*titles[i] && find_field(titles[i]) == FIELD_COUNT) {
            ft_warn(self->warnings, "%s:%zu: passed over the column '%.60s'", self->list->name,
                    self->line, titles[i]);
        }
    }
    return 0;
}

/* Where semicolons separate cells, a comma marks decimals and "1.500" may well be 1500. */
static int check_point(const reader *self, const char *text, ft_error *error)
{
    size_t whole = strspn(text, DIGITS);
    if (self->separator == ';' && whole >= 1 && whole <= 3 && *text != '0' && text[whole] == '.' &&
        strspn(text + whole + 1, DIGITS) == 3) {
        return ft_fail(error,
                       "the point in '%.60s' may mark decimals or thousands; write no separator, "
                       "or one more decimal",
                       text);
    }
    return 0;
}

static int read_time(const reader *self, field which, int64_t *time_us, ft_error *error)
{
    const char *text = cell(self, which);
    double time_s = 0;
    if (*text &&
        (check_point(self, text, error) != 0 || ft_parse_duration(text, &time_s, error) != 0 ||
         ft_job_microseconds(time_s, time_us, error) != 0)) {
        return ft_fail_within(error, "%s", FIELDS[which].title);
    }
    return 0;
}

/* Also in forms that are refused, such as 5/3/2024, 03.05.2024 and 3 May 2024 09:30. */
static bool looks_like_date(const char *text)
{
    return ft_is_date(text) || strchr(text, '/') ||
           (strchr(text, '.') != strrchr(text, '.') && !strpbrk(text, "hms")) ||
           (strchr(text, ':') && strchr(text, ' '));
}

static int read_submit(reader *self, int64_t *time_us, ft_error *error)
{
    const char *text = cell(self, SUBMIT);
    bool is_date = looks_like_date(text);
    double days = 0;
    self->has_dates |= is_date;
    self->has_offsets |= *text && !is_date;
    self->rules_out_day_numbers |= *text && (ft_parse_number(text, &days, NULL) != 0 ||
                                             days < FIRST_DAY_NUMBER || days > LAST_DAY_NUMBER);
    if (self->has_dates && self->has_offsets) {
        return ft_fail(error, "submit: '%.60s' mixes dates with times from the start", text);
    }
    if (!is_date) {
        return read_time(self, SUBMIT, time_us, error);
    }
    return ft_parse_date(text, time_us, error) == 0 ? 0 : ft_fail_within(error, "submit");
}

static int read_fixed_shape(const reader *self, ft_job_shape *shape, ft_error *error)
{
    const char *text = cell(self, PROCS);
    double procs = 0;
    if (!*text || !*cell(self, TIME)) {
        return ft_fail(error, "job %.60s has no %s", cell(self, ID), *text ? "time" : "procs");
    }
    if (strstr(text, "..")) {
        return ft_fail(error, "procs: the range '%.60s' needs a profile in place of the time",
                       text);
    }
    if (check_point(self, text, error) != 0 || ft_parse_number(text, &procs, error) != 0) {
        return ft_fail_within(error, "procs");
    }
    if (procs < 0 || procs > FT_MAX_PROCS || procs != floor(procs)) {
        return ft_fail(error, "procs: '%.60s' is not a whole number from 1 to %d", text,
                       FT_MAX_PROCS);
    }
    shape->procs = (int)procs;
    return read_time(self, TIME, &shape->time_us, error);
}

/* A path in the list is relative to the list's folder. NULL when out of memory. */
static char *resolve(const reader *self, const char *path)
{
    const char *name = self->list->name;
    const char *slash = strrchr(name, '/');
    bool in_place = *path == '/' || !slash || strncmp(name, "/dev/", 5) == 0;
    return ft_text_format("%.*s%s", in_place ? 0 : (int)(slash + 1 - name), name, path);
}

static bool time_names_profile(const reader *self)
{
    const char *text = cell(self, TIME);
    const char *suffix = strrchr(text, '.');
    double time_s = 0;
    if (!*text || ft_parse_duration(text, &time_s, NULL) == 0) {
        return false;
    }
    char *path = resolve(self, text);
    bool exists = path && access(path, F_OK) == 0;
    free(path);
    return exists || (suffix && strcasecmp(suffix, ".db") == 0);
}

static int read_details(const reader *self, const char *profile, ft_job *job, ft_error *error)
{
    const char *command = cell(self, COMMAND);
    const char *config = cell(self, CONFIG);
    if (!*profile && !*command && !*config) {
        return 0;
    }
    ft_job_details *details = job->details = calloc(1, sizeof *details);
    if (!details) {
        return ft_fail_memory(error);
    }
    details->command = *command ? strdup(command) : NULL;
    details->profile = *profile ? resolve(self, profile) : NULL;
    details->config = *config ? resolve(self, config) : NULL;
    if ((*command && !details->command) || (*profile && !details->profile) ||
        (*config && !details->config)) {
        return ft_fail_memory(error);
    }
    if (*profile && *cell(self, PROCS) &&
        ft_parse_count_range(cell(self, PROCS), FT_MAX_RANKS, &details->least_procs,
                             &details->most_procs, error) != 0) {
        return ft_fail_within(error, "procs");
    }
    return 0;
}

static int check_cells(const reader *self, ft_error *error)
{
    for (size_t i = self->column_count; i < self->rows.cells.count; i++) {
        if (*self->rows.cells.items[i]) {
            return ft_fail(error,
                           "the row has more cells than the header's %zu; put quotes around a "
                           "cell that holds '%c'",
                           self->column_count, self->separator);
        }
    }
    for (field which = 0; which < FIELD_COUNT; which++) {
        if (strchr(cell(self, which), '\n')) {
            return ft_fail(error, "%s: the cell runs on into the next line; check its quotes",
                           FIELDS[which].title);
        }
    }
    const char *id = cell(self, ID);
    uint32_t index = 0;
    if (ft_names_find(&self->list->ids, id, &index)) {
        return ft_fail(error, "the id '%.60s' is already used on line %zu", id,
                       self->list->jobs.items[index].line);
    }
    if (ft_text_is_one_of(id, "total totals total: sum")) {
        return ft_fail(error, "the row '%s' looks like a sum of jobs; delete or rename it", id);
    }
    return *id ? 0 : ft_fail(error, "the row has no id");
}

static int read_job(reader *self, ft_error *error)
{
    ft_job job = {.id = cell(self, ID), .line = self->line};
    /* A time that the row states wins over a profile beside it. */
    const char *profile = time_names_profile(self) ? cell(self, TIME)
                          : *cell(self, TIME)      ? ""
                                                   : cell(self, PROFILE);
    if (check_cells(self, error) != 0 || read_submit(self, &job.submit_us, error) != 0 ||
        read_time(self, LIMIT, &job.limit_us, error) != 0 ||
        (!*profile && read_fixed_shape(self, &job.shape, error) != 0) ||
        read_details(self, profile, &job, error) != 0) {
        ft_job_details_free(job.details);
        return -1;
    }
    self->has_named_jobs |= ft_parse_integer(job.id, 0, INT64_MAX, &job.number[0], NULL) != 0;
    return ft_job_list_add(self->list, job, error);
}

/* An empty row, or the header again at the top of a page. */
static bool holds_no_job(const reader *self)
{
    bool empty = true;
    for (size_t i = 0; i < self->rows.cells.count; i++) {
        empty &= !*self->rows.cells.items[i];
    }
    return empty || (find_field(cell(self, ID)) == ID && find_field(cell(self, PROCS)) == PROCS);
}

/* "#7,4,60" is a job with an odd id, or one that someone set aside. So it earns a warning. */
static bool is_comment(const reader *self, const char *line)
{
    if (*line == '#' && line[1] != ' ' && strchr(line, self->separator)) {
        ft_warn(self->warnings, "%s:%zu: passed over a row that starts with #", self->list->name,
                self->line);
    }
    return *line == '#';
}

static int read_rows(reader *self, ft_text_file *file, ft_error *error)
{
    for (const char *line = NULL; (line = ft_text_file_next_line(file));) {
        self->line = self->rows.complete ? file->line_number : self->line;
        if (self->rows.complete && is_comment(self, line)) {
            continue;
        }
        if (ft_csv_rows_feed(&self->rows, line, error) != 0 ||
            (self->rows.complete && !holds_no_job(self) && read_job(self, error) != 0)) {
            return -1;
        }
    }
    return self->rows.complete ? 0 : ft_fail(error, "a quote is opened and never closed");
}

int ft_csv_parse(ft_job_list *list, ft_text_file *file, const ft_warnings *warnings,
                 ft_error *error)
{
    reader self = {.list = list, .warnings = warnings};
    const char *header = NULL;
    size_t commented_line = 0;
    while (!self.separator && (header = ft_text_file_next_line(file))) {
        if (*header != '#') {
            self.separator = header_separator(header);
        } else if (ft_csv_is_header(header + 1)) {
            commented_line = file->line_number;
        }
    }
    if (!header && commented_line > 0) {
        return ft_fail(error, "%s:%zu: the # makes this header a comment; remove it", list->name,
                       commented_line);
    }
    if (!header) {
        return ft_fail(error, "%s lacks the header id,procs,time", list->name);
    }
    self.line = file->line_number;
    ft_csv_rows_open(&self.rows, self.separator);
    bool failed = ft_csv_rows_feed(&self.rows, header, error) != 0 ||
                  read_header(&self, error) != 0 || read_rows(&self, file, error) != 0;
    ft_csv_rows_close(&self.rows);
    if (failed) {
        return ft_fail_within(error, "%s:%zu", list->name, self.line);
    }
    /* Names have no order of their own, so the file's order stands. */
    for (size_t i = 0; self.has_named_jobs && i < list->jobs.count; i++) {
        list->jobs.items[i].number[0] = 0;
    }
    if (self.has_offsets && !self.rules_out_day_numbers) {
        ft_warn(warnings,
                "%s: submit was read as seconds, but looks like a spreadsheet's day numbers; "
                "if it is, format the column as 2024-05-17 09:30",
                list->name);
    }
    if (self.has_dates) {
        ft_job_list_rebase_dates(list);
    }
    return 0;
}

/*
 * The output of `sacct --json`. Each job comes with thousands of values, so json-c gets one job at
 * a time, and this file only steps through the outer object and its list of jobs.
 */
#include <inttypes.h>
#include <string.h>

#include "analyzer/import/document.h"
#include "common/bounds.h"
#include "tuner/batch/jobs/formats.h"

/* Slurm's numbers for "no value" and "infinite" start here. */
static const uint64_t NO_VALUE = UINT32_MAX - 1;

typedef struct reader {
    ft_job_list *list;
    json_tokener *parser;
    const char *at;
    const char *end;
    size_t line;
} reader;

bool ft_sacct_json_is_start(const char *line)
{
    return line[strspn(line, " \t")] == '{';
}

/* A number is plain, or an object with "set" and "number". One that is not set gives NO_VALUE. */
static int read_number(const json_object *object, const char *key, uint64_t *number,
                       ft_error *error)
{
    const json_object *value = ft_document_member(object, key);
    bool is_set = true;
    if (json_object_is_type(value, json_type_object)) {
        if (ft_document_flag(value, "set", &is_set, error) != 0) {
            return -1;
        }
        value = ft_document_member(value, "number");
    }
    *number = NO_VALUE;
    return value && is_set ? ft_document_whole(value, key, UINT32_MAX, number, error) : 0;
}

static int read_time(const json_object *times, const char *key, double unit_s, int64_t *time_us,
                     ft_error *error)
{
    uint64_t units = 0;
    if (read_number(times, key, &units, error) != 0) {
        return -1;
    }
    return ft_job_microseconds(units < NO_VALUE ? (double)units * unit_s : 0, time_us, error);
}

static int read_procs(const json_object *entry, int *procs, ft_error *error)
{
    const json_object *held = ft_document_member(ft_document_member(entry, "tres"), "allocated");
    const json_object *value = ft_document_member(ft_document_member(entry, "required"), "CPUs");
    for (size_t i = 0; i < ft_document_length(held); i++) {
        const char *type = ft_document_text(ft_document_item(held, i), "type");
        if (type && strcmp(type, "cpu") == 0) {
            value = ft_document_member(ft_document_item(held, i), "count");
        }
    }
    uint64_t count = 0;
    int status = value ? ft_document_whole(value, "CPUs", FT_MAX_PROCS, &count, error) : 0;
    *procs = (int)count;
    return status;
}

/* Names the job as the tables do: 12, 12_7 in an array, or 12+1 in a heterogeneous job. */
static int read_id(const json_object *entry, ft_job *job, char *id, size_t size, ft_error *error)
{
    static const struct {
        const char *key;
        const char *index_key;
        char mark;
    } FAMILIES[] = {{"array", "task_id", '_'}, {"het", "job_offset", '+'}};
    uint64_t number = 0;
    if (ft_document_whole(ft_document_member(entry, "job_id"), "job_id", UINT32_MAX, &number,
                          error) != 0) {
        return -1;
    }
    job->number[0] = (int64_t)number;
    snprintf(id, size, "%" PRIu64, number);
    for (size_t i = 0; i < FT_COUNT_OF(FAMILIES); i++) {
        const json_object *family = ft_document_member(entry, FAMILIES[i].key);
        uint64_t index = 0;
        if (read_number(family, "job_id", &number, error) != 0 ||
            read_number(family, FAMILIES[i].index_key, &index, error) != 0) {
            return -1;
        }
        if (number > 0 && number < NO_VALUE && index < NO_VALUE) {
            job->number[0] = (int64_t)number;
            job->number[1] = (int64_t)index;
            snprintf(id, size, "%" PRIu64 "%c%" PRIu64, number, FAMILIES[i].mark, index);
        }
    }
    return 0;
}

/* The state is a word, or a list that starts with one. */
static bool is_running(const json_object *entry)
{
    const json_object *state = ft_document_member(ft_document_member(entry, "state"), "current");
    const char *word =
        ft_document_string(ft_document_length(state) > 0 ? ft_document_item(state, 0) : state);
    return word && strcmp(word, "RUNNING") == 0;
}

static int read_job(ft_job_list *list, const json_object *entry, size_t line, ft_error *error)
{
    char id[48];
    ft_job job = {.id = id, .line = line};
    const json_object *times = ft_document_member(entry, "time");
    if (read_id(entry, &job, id, sizeof id, error) != 0 ||
        read_time(times, "submission", 1, &job.submit_us, error) != 0 ||
        read_time(times, "elapsed", 1, &job.shape.time_us, error) != 0 ||
        read_time(times, "limit", 60, &job.limit_us, error) != 0 ||
        read_procs(entry, &job.shape.procs, error) != 0) {
        ft_job_list_drop_row(list, line, error);
        return 0;
    }
    list->running += job.shape.time_us > 0 && is_running(entry);
    return ft_job_list_add(list, job, error);
}

/* Steps over so many bytes, and the space after them. */
static void advance(reader *self, size_t length)
{
    for (length += strspn(self->at + length, " \t\n"); length > 0; length--) {
        self->line += *self->at++ == '\n';
    }
}

static bool take(reader *self, char mark)
{
    bool found = *self->at == mark;
    advance(self, found);
    return found;
}

static int expect(reader *self, char mark, ft_error *error)
{
    if (take(self, mark)) {
        return 0;
    }
    return *self->at ? ft_fail(error, "not the JSON of sacct --json: '%c' should come here", mark)
                     : ft_fail(error, "the file is cut short");
}

/* Release the value even on failure. */
static int take_value(reader *self, json_object **value, ft_error *error)
{
    json_tokener_reset(self->parser);
    *value = json_tokener_parse_ex(self->parser, self->at, (int)(self->end - self->at));
    enum json_tokener_error fault = json_tokener_get_error(self->parser);
    advance(self, json_tokener_get_parse_end(self->parser));
    if (fault == json_tokener_continue) {
        return ft_fail(error, "the file is cut short");
    }
    return fault == json_tokener_success
               ? 0
               : ft_fail(error, "not valid JSON: %s", json_tokener_error_desc(fault));
}

static int read_jobs(reader *self, ft_error *error)
{
    int status = expect(self, '[', error);
    for (bool more = *self->at != ']'; status == 0 && more; more = take(self, ',')) {
        size_t line = self->line;
        json_object *entry = NULL;
        status =
            take_value(self, &entry, error) == 0 ? read_job(self->list, entry, line, error) : -1;
        json_object_put(entry);
        if (status != 0) {
            return -1;
        }
    }
    return status == 0 ? expect(self, ']', error) : -1;
}

static int read_member(reader *self, ft_error *error)
{
    json_object *key = NULL;
    json_object *other = NULL;
    int status = take_value(self, &key, error) == 0 ? expect(self, ':', error) : -1;
    if (status == 0) {
        const char *name = ft_document_string(key);
        status = name && strcmp(name, "jobs") == 0 ? read_jobs(self, error)
                                                   : take_value(self, &other, error);
    }
    json_object_put(key);
    json_object_put(other);
    return status;
}

static int read_output(reader *self, ft_error *error)
{
    int status = expect(self, '{', error);
    for (bool more = *self->at != '}'; status == 0 && more; more = status == 0 && take(self, ',')) {
        status = read_member(self, error);
    }
    return status == 0 ? expect(self, '}', error) : -1;
}

/* Steps over sacct's messages, prompts and command lines. Returns whether there were any. */
static bool skip_to_output(reader *self)
{
    advance(self, 0);
    const char *start = self->at;
    while (*self->at && *self->at != '{') {
        advance(self, strcspn(self->at, "\n"));
    }
    return self->at > start;
}

int ft_sacct_json_parse(ft_job_list *list, ft_text_file *file, const ft_warnings *warnings,
                        ft_error *error)
{
    reader self = {list, json_tokener_new_ex(FT_MAX_NESTING), file->text, file->text + file->size,
                   1};
    if (!self.parser) {
        return ft_fail_memory(error);
    }
    skip_to_output(&self);
    int status = 0;
    /* Several outputs may have been joined. */
    while (status == 0 && *self.at) {
        status = read_output(&self, error);
        size_t line = self.line;
        if (status == 0 && skip_to_output(&self)) {
            ft_warn(warnings, "%s:%zu: the text after the JSON is left out", list->name, line);
        }
    }
    json_tokener_free(self.parser);
    ft_job_list_rebase_dates(list);
    return status == 0 ? 0 : ft_fail_within(error, "%s:%zu", list->name, self.line);
}

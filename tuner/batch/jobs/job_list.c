#include "tuner/batch/jobs/job_list.h"

#include <math.h>
#include <stdio.h>

#include "common/units.h"

/* Keeps every start and end inside 63 bits, even if the jobs run one after another. */
static const double MOST_TOTAL_S = 4e12;

const ft_job_flaw_name ft_job_flaw_names[FT_JOB_FLAWLESS] = {
    [FT_JOB_UNREADABLE] = {"unreadable", "that cannot be read"},
    [FT_JOB_NO_RUN_TIME] = {"no_run_time", "with no run time"},
    [FT_JOB_NO_PROCS] = {"no_procs", "with no processors"},
    [FT_JOB_TOO_LARGE] = {"too_large", "too large for the machine"},
};

int ft_job_microseconds(double time_s, int64_t *time_us, ft_error *error)
{
    if (!(time_s >= 0 && time_s <= FT_MAX_JOB_TIME_S)) {
        return ft_fail(error, "%g s is %s", time_s,
                       time_s < 0 ? "negative" : "past the limit of 1e10 s");
    }
    int64_t rounded = llround(time_s * (double)FT_US_PER_S);
    *time_us = rounded == 0 && time_s > 0 ? 1 : rounded;
    return 0;
}

int ft_job_list_add(ft_job_list *list, ft_job job, ft_error *error)
{
    uint32_t index = 0;
    if (list->jobs.count >= FT_MAX_JOBS) {
        ft_job_details_free(job.details);
        return ft_fail(error, "there are more jobs than the limit of %d", FT_MAX_JOBS);
    }
    if (ft_names_intern(&list->ids, job.id, &index) == 0) {
        job.id = list->ids.texts.items[index];
        if (ft_array_push(&list->jobs, job) == 0) {
            return 0;
        }
    }
    ft_job_details_free(job.details);
    return ft_fail_memory(error);
}

void ft_job_list_drop_row(ft_job_list *list, size_t line, const ft_error *cause)
{
    if (list->dropped[FT_JOB_UNREADABLE]++ == 0) {
        ft_error_set(&list->first_unreadable, "%s:%zu: %s", list->name, line,
                     cause ? cause->message : "the row cannot be read");
    }
}

size_t ft_job_list_dropped(const ft_job_list *list)
{
    size_t sum = 0;
    for (ft_job_flaw kind = 0; kind < FT_JOB_FLAWLESS; kind++) {
        sum += list->dropped[kind];
    }
    return sum;
}

void ft_job_list_rebase_dates(ft_job_list *list)
{
    int64_t earliest_us = INT64_MAX;
    for (size_t i = 0; i < list->jobs.count; i++) {
        if (list->jobs.items[i].submit_us > 0) {
            earliest_us = FT_MIN(earliest_us, list->jobs.items[i].submit_us);
        }
    }
    list->dated = earliest_us < INT64_MAX;
    list->origin_s = list->dated ? earliest_us / FT_US_PER_S : 0;
    for (size_t i = 0; i < list->jobs.count; i++) {
        ft_job *job = &list->jobs.items[i];
        job->submit_us = FT_MAX(job->submit_us - list->origin_s * FT_US_PER_S, 0);
    }
}

static ft_job_flaw find_flaw(const ft_job *job, int procs)
{
    if (job->shape.time_us <= 0) {
        return FT_JOB_NO_RUN_TIME;
    }
    if (job->shape.procs <= 0) {
        return FT_JOB_NO_PROCS;
    }
    return job->shape.procs > procs ? FT_JOB_TOO_LARGE : FT_JOB_FLAWLESS;
}

static void warn_of_flaw(const ft_job_list *list, int procs, ft_job_flaw kind,
                         const ft_warnings *warnings)
{
    const ft_job *first = NULL;
    size_t count = 0;
    for (size_t i = 0; i < list->jobs.count; i++) {
        if (find_flaw(&list->jobs.items[i], procs) == kind && count++ == 0) {
            first = &list->jobs.items[i];
        }
    }
    if (!first) {
        return;
    }
    char sizes[80] = "";
    if (kind == FT_JOB_TOO_LARGE) {
        snprintf(sizes, sizeof sizes, ", which needs %d processors of %d", first->shape.procs,
                 procs);
    }
    ft_warn(warnings, "%s:%zu: dropped %zu job%s %s; %s job %.60s%s", list->name, first->line,
            count, count == 1 ? "" : "s", ft_job_flaw_names[kind].text,
            count == 1 ? "it is" : "the first is", first->id, sizes);
}

/* In a log, many jobs overrun by a little. In a list,
 * the limit may be in other units than meant. */
static void warn_of_cuts(const ft_job_list *list, const ft_warnings *warnings)
{
    const ft_job *first = NULL;
    size_t count = 0;
    for (size_t i = 0; list->format == FT_JOBS_CSV && i < list->jobs.count; i++) {
        const ft_job *job = &list->jobs.items[i];
        if (job->limit_us > 0 && job->shape.time_us > job->limit_us && count++ == 0) {
            first = job;
        }
    }
    if (first) {
        ft_warn(
            warnings, "%s:%zu: job %.60s takes %s and is cut at its limit of %s (%zu such job%s)",
            list->name, first->line, first->id,
            ft_format_duration(ft_job_seconds(first->shape.time_us)).text,
            ft_format_duration(ft_job_seconds(first->limit_us)).text, count, count == 1 ? "" : "s");
    }
}

static int check_jobs(const ft_job_list *list, int procs, ft_error *error)
{
    double total_s = 0;
    size_t usable = 0;
    for (size_t i = 0; i < list->jobs.count; i++) {
        const ft_job *job = &list->jobs.items[i];
        ft_job_flaw kind = find_flaw(job, procs);
        if (kind == FT_JOB_TOO_LARGE && list->format == FT_JOBS_CSV) {
            return ft_fail(error,
                           "%s:%zu: job %.60s is too large: it needs %d processors, but the "
                           "machine has %d",
                           list->name, job->line, job->id, job->shape.procs, procs);
        }
        usable += kind == FT_JOB_FLAWLESS;
        total_s += ft_job_seconds(job->shape.time_us);
    }
    if (total_s > MOST_TOTAL_S) {
        return ft_fail(error, "%s: the run times add up to more than the limit of %g s", list->name,
                       MOST_TOTAL_S);
    }
    if (list->jobs.count == 0) {
        return ft_fail(error, "%s holds no jobs", list->name);
    }
    if (usable == 0) {
        const ft_job *first = &list->jobs.items[0];
        return ft_fail(error, "%s:%zu: no job can run on %d processors; job %.60s is one %s",
                       list->name, first->line, procs, first->id,
                       ft_job_flaw_names[find_flaw(first, procs)].text);
    }
    return 0;
}

static int by_submit_and_number(const void *left_item, const void *right_item)
{
    const ft_job *left = left_item;
    const ft_job *right = right_item;
    if (left->submit_us != right->submit_us) {
        return FT_COMPARE(left->submit_us, right->submit_us);
    }
    for (size_t i = 0; i < FT_COUNT_OF(left->number); i++) {
        if (left->number[i] != right->number[i]) {
            return FT_COMPARE(left->number[i], right->number[i]);
        }
    }
    return FT_COMPARE(left->line, right->line);
}

int ft_job_list_prepare(ft_job_list *list, int procs, const ft_warnings *warnings, ft_error *error)
{
    if (check_jobs(list, procs, error) != 0) {
        return -1;
    }
    for (ft_job_flaw kind = FT_JOB_NO_RUN_TIME; kind < FT_JOB_FLAWLESS; kind++) {
        warn_of_flaw(list, procs, kind, warnings);
    }
    warn_of_cuts(list, warnings);
    size_t kept = 0;
    for (size_t i = 0; i < list->jobs.count; i++) {
        ft_job job = list->jobs.items[i];
        ft_job_flaw kind = find_flaw(&job, procs);
        if (kind != FT_JOB_FLAWLESS) {
            list->dropped[kind]++;
            ft_job_details_free(job.details);
            continue;
        }
        if (job.limit_us > 0 && job.shape.time_us > job.limit_us) {
            job.shape.time_us = job.limit_us;
        }
        list->jobs.items[kept++] = job;
    }
    list->jobs.count = kept;
    ft_sort(list->jobs.items, kept, sizeof(ft_job), by_submit_and_number);
    return 0;
}

void ft_job_details_free(ft_job_details *details)
{
    if (details) {
        free(details->command);
        free(details->profile);
        free(details->config);
        ft_array_free(&details->shapes);
        ft_array_free(&details->highs);
        ft_assignments_free(&details->variables);
        free(details);
    }
}

void ft_job_list_free(ft_job_list *list)
{
    for (size_t i = 0; i < list->jobs.count; i++) {
        ft_job_details_free(list->jobs.items[i].details);
    }
    ft_array_free(&list->jobs);
    ft_names_free(&list->ids);
    free(list->name);
    *list = (ft_job_list){0};
}

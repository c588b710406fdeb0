/*
 * A list of batch jobs, from an SWF log, `sacct` output or a CSV file. Times are whole
 * microseconds, so that events at one instant compare as equal. The list owns all that its jobs
 * point to. A zeroed list is empty.
 */
#ifndef FRAGTUNE_TUNER_BATCH_JOBS_JOB_LIST_H
#define FRAGTUNE_TUNER_BATCH_JOBS_JOB_LIST_H

#include <stdbool.h>
#include <stdint.h>

#include "common/array.h"
#include "common/assignments.h"
#include "common/error.h"
#include "common/names.h"

enum {
    FT_MAX_JOBS = 10 * 1000 * 1000,
    FT_MAX_PROCS = 100 * 1000 * 1000,
};

/* The longest single time, and the latest submit: 317 years. */
#define FT_MAX_JOB_TIME_S 1e10
#define FT_US_PER_S INT64_C(1000000)

typedef enum ft_job_format {
    FT_JOBS_SWF,
    FT_JOBS_SACCT_JSON,
    FT_JOBS_SACCT,
    FT_JOBS_CSV,
} ft_job_format;

/* Why a row is left out of the schedule. */
typedef enum ft_job_flaw {
    FT_JOB_UNREADABLE,
    FT_JOB_NO_RUN_TIME,
    FT_JOB_NO_PROCS,
    FT_JOB_TOO_LARGE,
    FT_JOB_FLAWLESS
} ft_job_flaw;

typedef struct ft_job_flaw_name {
    const char *key;  /* in JSON */
    const char *text; /* follows "3 jobs" */
} ft_job_flaw_name;

extern const ft_job_flaw_name ft_job_flaw_names[FT_JOB_FLAWLESS];

/* One way to run a job. */
typedef struct ft_job_shape {
    int procs;
    int64_t time_us;
} ft_job_shape;

/* What only a CSV row can say. An absent text is NULL. */
typedef struct ft_job_details {
    char *command;
    char *profile; /* paths are usable from the current folder */
    char *config;
    int least_procs; /* for a profile; both are 0 when any count will do */
    int most_procs;
    /* ft_job_list_estimate works out the rest. */
    FT_ARRAY(ft_job_shape) shapes; /* what tile may choose from; empty without a profile */
    FT_ARRAY(ft_job_shape) highs;  /* the upper ends of the profile's predictions */
    int procs_per_rank;            /* 0 counts as 1 */
    ft_assignments variables;      /* the settings that the job runs with */
} ft_job_details;

typedef struct ft_job {
    const char *id;
    int64_t number[2]; /* job number and array index; they order equal submit times */
    size_t line;
    int64_t submit_us;
    int64_t limit_us; /* 0 when the job states none */
    ft_job_shape shape;
    ft_job_details *details; /* may be NULL */
} ft_job;

typedef struct ft_job_list {
    FT_ARRAY(ft_job) jobs;
    char *name; /* the file's, for messages */
    ft_job_format format;
    int stated_procs; /* the machine's size, if the file gives it */
    bool dated;       /* submit times were dates; time 0 is then `origin_s` after 1970 */
    int64_t origin_s;
    size_t running; /* jobs that had not ended when the log was written */
    size_t dropped[FT_JOB_FLAWLESS];
    ft_error first_unreadable; /* the place and the cause */
    ft_names ids;
} ft_job_list;

static inline double ft_job_seconds(int64_t time_us)
{
    return (double)time_us / (double)FT_US_PER_S;
}

/* Rounds to microseconds, but never a positive time to zero. Fails outside the limits. */
int ft_job_microseconds(double time_s, int64_t *time_us, ft_error *error);

/* Appends the job with a copy of its id. Takes `job.details` even on failure. */
int ft_job_list_add(ft_job_list *list, ft_job job, ft_error *error);

/* For readers of logs: counts a row that cannot be read, where `cause` says why. */
void ft_job_list_drop_row(ft_job_list *list, size_t line, const ft_error *cause);

/* The sum of `dropped`. */
size_t ft_job_list_dropped(const ft_job_list *list);

/* For readers that stored dates as times since 1970: makes the earliest one time 0. */
void ft_job_list_rebase_dates(ft_job_list *list);

/*
 * Readies the list for a machine: drops the jobs that cannot run and counts them in warnings, cuts
 * each job at its limit, and sorts by submit time and job number. A job that is too large is
 * dropped from a log, but is an error in a CSV list, where someone means to run it.
 */
int ft_job_list_prepare(ft_job_list *list, int procs, const ft_warnings *warnings, ft_error *error);

void ft_job_details_free(ft_job_details *details);
void ft_job_list_free(ft_job_list *list);

#endif

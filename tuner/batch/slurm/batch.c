#include "tuner/batch/slurm/batch.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/text.h"
#include "common/units.h"
#include "tuner/batch/schedule/processors.h"
#include "tuner/batch/slurm/script.h"

static const char SUBMIT_NAME[] = "submit.sh";

static const char SUBMIT_START[] =
    "# Run it from the folder in which the jobs should start. Its arguments go to each sbatch.\n"
    "set -eu\n"
    "here=$(dirname \"$0\")\n"
    "options=(\"$@\")\n"
    "ids=()\n"
    "\n"
    "# submit NUMBER SCRIPT DELAY_S NUMBER_TO_FOLLOW...\n"
    "submit() {\n"
    "    local number=$1 script=$2 delay_s=$3 after='' id other words=(--parsable)\n"
    "    shift 3\n"
    "    for other; do after+=:${ids[other]}; done\n"
    "    # afterany, since afterok would leave the rest pending for ever once one job fails.\n"
    "    [[ -z $after ]] || words+=(\"--dependency=afterany$after\")\n"
    "    ((delay_s == 0)) || words+=(\"--begin=now+$delay_s\")\n"
    "    if ! id=$(sbatch \"${words[@]}\" ${options[@]+\"${options[@]}\"} \"$here/$script\"); "
    "then\n"
    "        echo \"$script was refused.${ids[1]+ To withdraw the others: scancel ${ids[*]}}\" "
    ">&2\n"
    "        exit 1\n"
    "    fi\n"
    "    ids[number]=${id%%;*}\n"
    "    echo \"${ids[number]} $script\"\n"
    "}\n"
    "\n";

typedef struct file_name {
    char text[80];
} file_name;

typedef struct batch {
    const ft_schedule *schedule;
    double margin;
    ft_processor_ranges assignment;
    size_t *order;   /* the jobs by planned start */
    size_t *numbers; /* each job's place in that order, from 1 */
    int staging;     /* the open folder in which the files are written first */
} batch;

int ft_slurm_batch_check(const ft_job_list *list, ft_error *error)
{
    for (size_t i = 0; i < list->jobs.count; i++) {
        const ft_job *job = &list->jobs.items[i];
        if (!job->details || !job->details->command) {
            return ft_fail(error,
                           "%s:%zu: job %.60s has no command; scripts need a CSV list with a "
                           "command column",
                           list->name, job->line, job->id);
        }
    }
    if (list->jobs.count > FT_MOST_ASSIGNED_JOBS) {
        return ft_fail(error, "%s has more jobs than the limit of %d for scripts", list->name,
                       FT_MOST_ASSIGNED_JOBS);
    }
    return 0;
}

/* The files are the jobs' scripts in the planned order, and then submit.sh. */
static file_name name_of(const batch *self, size_t file)
{
    const ft_schedule_request *request = &self->schedule->request;
    file_name name;
    if (file == request->count) {
        memcpy(name.text, SUBMIT_NAME, sizeof SUBMIT_NAME);
        return name;
    }
    char id[48];
    ft_slurm_plain_name(id, sizeof id, request->jobs[self->order[file]].id);
    snprintf(name.text, sizeof name.text, "%03zu-%s.sbatch", file + 1, id);
    return name;
}

/* 0 if no profile gives one. */
static double upper_end_s(const ft_job_details *details, int procs)
{
    for (size_t i = 0; i < details->highs.count; i++) {
        if (details->highs.items[i].procs == procs) {
            return ft_job_seconds(details->highs.items[i].time_us);
        }
    }
    return 0;
}

static void write_job(FILE *stream, const batch *self, size_t index)
{
    const ft_job *job = &self->schedule->request.jobs[index];
    ft_job_shape shape = self->schedule->slots[index].shape;
    int procs_per_rank = FT_MAX(job->details->procs_per_rank, 1);
    const ft_slurm_script script = {
        .name = job->id,
        .tasks = shape.procs / procs_per_rank,
        .cpus_per_task = procs_per_rank,
        .expected_s = ft_job_seconds(shape.time_us),
        .high_s = upper_end_s(job->details, shape.procs),
        .basis = job->details->profile ? "by its profile" : "as the list says",
        .margin = self->margin,
        .stated_limit_s = ft_job_seconds(job->limit_us),
        .variables = &job->details->variables,
    };
    ft_slurm_write_script(stream, &script, job->details->command);
}

/* A job that ends just as this one starts, best one of those whose ranges it takes;
 * or FT_NO_JOB. */
static size_t find_trigger(const batch *self, const ft_processor_range *ranges, size_t count)
{
    const ft_slot *slots = self->schedule->slots;
    for (size_t i = 0; i < count + self->schedule->request.count; i++) {
        size_t other = i < count ? ranges[i].previous_job : i - count;
        if (other != FT_NO_JOB && ft_slot_end_us(&slots[other]) == slots[ranges->job].start_us) {
            return other;
        }
    }
    return FT_NO_JOB;
}

static void write_submission(FILE *stream, const batch *self, const ft_processor_range *ranges,
                             size_t count)
{
    const ft_job *jobs = self->schedule->request.jobs;
    size_t job = ranges->job;
    int64_t start_us = self->schedule->slots[job].start_us;
    /* A job may be planned later than its ranges come free, and must then wait for its moment. */
    size_t trigger = start_us > jobs[job].submit_us ? find_trigger(self, ranges, count) : FT_NO_JOB;
    int64_t delay_us = (trigger == FT_NO_JOB ? start_us : jobs[job].submit_us) - jobs[0].submit_us;
    fprintf(stream, "submit %zu %s %" PRId64, self->numbers[job],
            name_of(self, self->numbers[job] - 1).text, (delay_us + FT_US_PER_S - 1) / FT_US_PER_S);
    for (size_t i = 0; i <= count; i++) {
        size_t other = i < count ? ranges[i].previous_job : trigger;
        size_t first = 0;
        while (first < i && ranges[first].previous_job != other) {
            first++;
        }
        if (other != FT_NO_JOB && first == i) {
            fprintf(stream, " %zu", self->numbers[other]);
        }
    }
    fputc('\n', stream);
}

static void write_submit(FILE *stream, const batch *self)
{
    const ft_schedule *schedule = self->schedule;
    fprintf(stream, "#!/bin/bash\n# Submits a %s plan that takes %s on %d processors.\n%s",
            ft_policy_names[schedule->policy],
            ft_format_duration(schedule->metrics.makespan_s).text, schedule->request.procs,
            SUBMIT_START);
    const ft_processor_range *ranges = self->assignment.items;
    for (size_t first = 0, end = 0; first < self->assignment.count; first = end) {
        while (end < self->assignment.count && ranges[end].job == ranges[first].job) {
            end++;
        }
        write_submission(stream, self, &ranges[first], end - first);
    }
}

/* On failure, errno tells why. */
static int write_file(const batch *self, size_t file)
{
    bool is_job = file < self->schedule->request.count;
    int descriptor = openat(self->staging, name_of(self, file).text,
                            O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, is_job ? 0666 : 0777);
    FILE *stream = descriptor >= 0 ? fdopen(descriptor, "w") : NULL;
    if (!stream) {
        if (descriptor >= 0) {
            close(descriptor);
        }
        return -1;
    }
    if (is_job) {
        write_job(stream, self, self->order[file]);
    } else {
        write_submit(stream, self);
    }
    bool failed = ferror(stream);
    return fclose(stream) != 0 || failed ? -1 : 0;
}

/* submit.sh moves into place last, so that it never names a script that is not there. */
static int write_files(const batch *self, const char *folder, ft_error *error)
{
    size_t files = self->schedule->request.count + 1;
    int status = 0;
    for (size_t i = 0; status == 0 && i < 2 * files; i++) {
        file_name name = name_of(self, i % files);
        char above[sizeof name.text + 3];
        snprintf(above, sizeof above, "../%s", name.text);
        if (i < files ? write_file(self, i) != 0
                      : renameat(self->staging, name.text, self->staging, above) != 0) {
            status = ft_fail_errno(error, "cannot write %s/%s", folder, name.text);
        }
    }
    for (size_t i = 0; status != 0 && i < files; i++) {
        unlinkat(self->staging, name_of(self, i).text, 0);
    }
    return status;
}

static int write_folder(batch *self, const char *folder, ft_error *error)
{
    if (mkdir(folder, 0777) != 0 && errno != EEXIST) {
        return ft_fail_errno(error, "cannot create the folder %s", folder);
    }
    char *staging = ft_text_format("%s/.new-XXXXXX", folder);
    if (!staging) {
        return ft_fail_memory(error);
    }
    self->staging = mkdtemp(staging) ? open(staging, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    int status = self->staging < 0 ? ft_fail_errno(error, "cannot write into %s", folder)
                                   : write_files(self, folder, error);
    if (self->staging >= 0) {
        close(self->staging);
    }
    rmdir(staging);
    free(staging);
    return status;
}

int ft_slurm_batch_write(const char *folder, const ft_schedule *schedule, double margin,
                         ft_error *error)
{
    batch self = {schedule, margin, .order = calloc(schedule->request.count, sizeof(size_t)),
                  .numbers = calloc(schedule->request.count, sizeof(size_t))};
    int status = self.order && self.numbers
                     ? ft_processor_ranges_create(&self.assignment, schedule, error)
                     : ft_fail_memory(error);
    for (size_t i = 0, numbered = 0; status == 0 && i < self.assignment.count; i++) {
        size_t job = self.assignment.items[i].job;
        if (self.numbers[job] == 0) {
            self.order[numbered++] = job;
            self.numbers[job] = numbered;
        }
    }
    if (status == 0) {
        status = write_folder(&self, folder, error);
    }
    ft_array_free(&self.assignment);
    free(self.order);
    free(self.numbers);
    return status;
}

#include "tuner/batch/schedule/report.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <time.h>

#include "common/json/values.h"
#include "common/text_table.h"
#include "common/units.h"
#include "tuner/batch/schedule/draw.h"

static ft_formatted duration(int64_t time_us)
{
    return ft_format_duration(ft_job_seconds(time_us));
}

static ft_formatted date(const ft_job_list *list, int64_t time_us)
{
    ft_formatted result = {""};
    time_t time_s = list->origin_s + time_us / FT_US_PER_S;
    struct tm fields;
    if (gmtime_r(&time_s, &fields)) {
        strftime(result.text, sizeof result.text, "%Y-%m-%dT%H:%M:%S", &fields);
    }
    return result;
}

static void print_verdict(FILE *stream, const ft_schedule_report *report)
{
    const ft_schedule *soonest = &report->schedules[0];
    const ft_schedule *promptest = soonest;
    for (const ft_schedule *other = soonest; other < report->schedules + report->count; other++) {
        soonest = other->metrics.makespan_s < soonest->metrics.makespan_s ? other : soonest;
        promptest = other->metrics.mean_wait_s < promptest->metrics.mean_wait_s ? other : promptest;
    }
    size_t jobs = soonest->request.count;
    fprintf(stream, "%s job%s on %d processors: %s finishes %sin %s", ft_format_count(jobs).text,
            jobs == 1 ? "" : "s", soonest->request.procs, ft_policy_names[soonest->policy],
            report->count > 1 ? "soonest, " : "",
            ft_format_duration(soonest->metrics.makespan_s).text);
    if (report->count > 1) {
        fprintf(stream, ";\n%s has the least mean wait, %s", ft_policy_names[promptest->policy],
                ft_format_duration(promptest->metrics.mean_wait_s).text);
    }
    fputs(".\n", stream);
    const ft_schedule *last = &report->schedules[report->count - 1];
    if (last->metrics.makespan_s <= last->lower_bound_s) {
        fprintf(stream, "The tile plan is optimal: it meets the lower bound of %s.\n",
                ft_format_duration(last->lower_bound_s).text);
    } else if (!isnan(last->lower_bound_s)) {
        /* Rounded up, as it is a promise;
         * the small term keeps an exact 25% from becoming 25.01%. */
        double hundredths = 1e4 * (last->metrics.makespan_s / last->lower_bound_s - 1);
        fprintf(stream,
                "The tile plan is at most %g%% longer than the best, by the lower bound of %s.\n",
                fmax(1, ceil(hundredths - 1e-9)) / 100,
                ft_format_duration(last->lower_bound_s).text);
    }
}

static void print_dropped(FILE *stream, const ft_job_list *list)
{
    size_t left = ft_job_list_dropped(list);
    if (left > 0) {
        fprintf(stream, "Dropped %s job%s:", ft_format_count(left).text, left == 1 ? "" : "s");
    }
    for (ft_job_flaw kind = 0; kind < FT_JOB_FLAWLESS; kind++) {
        if (list->dropped[kind] > 0) {
            left -= list->dropped[kind];
            fprintf(stream, " %s %s%s", ft_format_count(list->dropped[kind]).text,
                    ft_job_flaw_names[kind].text, left > 0 ? "," : ".\n");
        }
    }
}

static void print_metrics(FILE *stream, const ft_schedule_report *report)
{
    ft_text_table table =
        ft_text_table_start("<policy|mean wait|worst wait|slowdown|utilization|makespan");
    for (size_t i = 0; i < report->count; i++) {
        const ft_schedule_metrics *metrics = &report->schedules[i].metrics;
        ft_text_table_cell(&table, "%s", ft_policy_names[report->schedules[i].policy]);
        ft_text_table_cell(&table, "%s", ft_format_duration(metrics->mean_wait_s).text);
        ft_text_table_cell(&table, "%s", ft_format_duration(metrics->worst_wait_s).text);
        ft_text_table_cell(&table, "%.3f", metrics->mean_bounded_slowdown);
        FT_TEXT_ROW(&table, ft_format_percent(metrics->utilization).text,
                    ft_format_duration(metrics->makespan_s).text);
    }
    fputc('\n', stream);
    ft_text_table_print(&table, stream);
}

static ft_formatted moment(const ft_job_list *list, int64_t time_us)
{
    return list->dated ? date(list, time_us) : duration(time_us);
}

static void print_new_job(FILE *stream, const ft_schedule_report *report)
{
    fprintf(stream, "\nA new job of %d processors for %s, submitted at %s, would start\n",
            report->new_job.procs, duration(report->new_job.time_us).text,
            moment(report->list, report->new_submit_us).text);
    for (size_t i = 0; i < report->count; i++) {
        int64_t wait_us = report->new_starts_us[i] - report->new_submit_us;
        fprintf(stream, "  under %-10s ", ft_policy_names[report->schedules[i].policy]);
        if (wait_us == 0) {
            fputs("at once\n", stream);
        } else {
            fprintf(stream, "at %s, after a wait of %s\n",
                    moment(report->list, report->new_starts_us[i]).text, duration(wait_us).text);
        }
    }
}

/* The id comes last, so that no width of its characters can upset the columns. */
static void print_jobs(FILE *stream, const ft_job_list *list, const ft_schedule *schedule)
{
    ft_text_table table = ft_text_table_start("|procs|start|end|wait|<job");
    for (size_t i = 0; i < schedule->request.count; i++) {
        const ft_job *job = &schedule->request.jobs[i];
        const ft_slot *slot = &schedule->slots[i];
        ft_text_table_cell(&table, "%c", ft_job_letter(i));
        ft_text_table_cell(&table, "%d", slot->shape.procs);
        FT_TEXT_ROW(&table, moment(list, slot->start_us).text,
                    moment(list, ft_slot_end_us(slot)).text,
                    duration(slot->start_us - job->submit_us).text, job->id);
    }
    fputc('\n', stream);
    ft_text_table_print(&table, stream);
}

int ft_schedule_report_print(FILE *stream, const ft_schedule_report *report, bool draw_all,
                             ft_error *error)
{
    print_verdict(stream, report);
    print_dropped(stream, report->list);
    print_metrics(stream, report);
    if (report->new_job.procs > 0) {
        print_new_job(stream, report);
    }
    if (report->count > 1 && !draw_all) {
        fputs("\nAdd --policy NAME for one plan in full, or --draw for pictures of all.\n", stream);
        return 0;
    }
    double span_s = ft_longest_makespan_s(report->schedules, report->count);
    for (size_t i = 0; i < report->count; i++) {
        fputc('\n', stream);
        if (ft_schedule_draw_text(stream, &report->schedules[i], span_s, error) != 0) {
            return -1;
        }
    }
    if (report->count == 1 && report->list->jobs.count <= FT_MOST_LETTERED_JOBS) {
        print_jobs(stream, report->list, &report->schedules[0]);
    }
    return 0;
}

static void add_policy(json_object *object, const ft_schedule_report *report, size_t index)
{
    const ft_schedule *schedule = &report->schedules[index];
    const struct {
        const char *key;
        double value;
    } figures[] = {
        {"mean_wait_s", schedule->metrics.mean_wait_s},
        {"worst_wait_s", schedule->metrics.worst_wait_s},
        {"mean_bounded_slowdown", schedule->metrics.mean_bounded_slowdown},
        {"utilization", schedule->metrics.utilization},
        {"makespan_s", schedule->metrics.makespan_s},
        {"lower_bound_s", schedule->lower_bound_s},
    };
    ft_json_set(object, "policy", ft_json_text(ft_policy_names[schedule->policy]));
    for (size_t i = 0; i < FT_COUNT_OF(figures); i++) {
        ft_json_set(object, figures[i].key, ft_json_number(figures[i].value));
    }
    if (report->new_job.procs > 0) {
        int64_t start_us = report->new_starts_us[index];
        ft_json_set(
            object, "new_job",
            FT_JSON_OBJECT(
                {"submit_s", ft_json_number(ft_job_seconds(report->new_submit_us))},
                {"start_s", ft_json_number(ft_job_seconds(start_us))},
                {"wait_s", ft_json_number(ft_job_seconds(start_us - report->new_submit_us))}));
    }
}

static json_object *summary_json(const ft_schedule_report *report)
{
    const ft_job_list *list = report->list;
    json_object *causes = ft_json_object(NULL);
    for (ft_job_flaw kind = 0; kind < FT_JOB_FLAWLESS; kind++) {
        ft_json_set(causes, ft_job_flaw_names[kind].key, ft_json_count(list->dropped[kind]));
    }
    json_object *result = FT_JSON_OBJECT(
        {"jobs", ft_json_count(list->jobs.count)},
        {"dropped", ft_json_count(ft_job_list_dropped(list))}, {"dropped_by_cause", causes},
        {"procs", ft_json_integer(report->schedules[0].request.procs)},
        {"origin", ft_json_text(list->dated ? date(list, 0).text : NULL)});
    if (report->count == 1) {
        add_policy(result, report, 0);
        return result;
    }
    json_object *policies = ft_json_array();
    for (size_t i = 0; i < report->count; i++) {
        json_object *policy = ft_json_object(NULL);
        add_policy(policy, report, i);
        ft_json_append(policies, policy);
    }
    ft_json_set(result, "policies", policies);
    return result;
}

static void write_seconds(FILE *stream, const char *key, int64_t time_us)
{
    fprintf(stream, ", \"%s\": %" PRId64, key, time_us / FT_US_PER_S);
    if (time_us % FT_US_PER_S != 0) {
        fprintf(stream, ".%06" PRId64, time_us % FT_US_PER_S);
    }
}

/* A tree of a large log's starts would take longer to build than the schedule, so they stream. */
static int write_starts(FILE *stream, const ft_schedule *schedule, ft_error *error)
{
    fputs("\n  \"starts\": [", stream);
    for (size_t i = 0; i < schedule->request.count; i++) {
        const ft_slot *slot = &schedule->slots[i];
        fputs(i == 0 ? "\n    {\"id\": " : ",\n    {\"id\": ", stream);
        if (ft_json_write(stream, ft_json_text(schedule->request.jobs[i].id), error) != 0) {
            return -1;
        }
        write_seconds(stream, "start_s", slot->start_us);
        write_seconds(stream, "end_s", ft_slot_end_us(slot));
        fprintf(stream, ", \"procs\": %d}", slot->shape.procs);
    }
    fputs("\n  ]", stream);
    return 0;
}

int ft_schedule_report_write_json(FILE *stream, const ft_schedule_report *report, ft_error *error)
{
    json_object *summary = summary_json(report);
    if (report->count > 1 || !summary) {
        int status = ft_json_write(stream, summary, error);
        fputc('\n', stream);
        return status;
    }
    fputc('{', stream);
    int status = write_starts(stream, &report->schedules[0], error);
    json_object_iter member;
    json_object_object_foreachC (summary, member) {
        fprintf(stream, ",\n  \"%s\": ", member.key);
        status |= ft_json_write(stream, json_object_get(member.val), error);
    }
    fputs("\n}\n", stream);
    json_object_put(summary);
    return status;
}

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "common/random.h"
#include "common/text_file.h"
#include "tests/support/unit.h"
#include "tests/unit/schedule_checker.h"
#include "tuner/batch/jobs/read.h"
#include "tuner/batch/schedule/processors.h"
#include "tuner/batch/schedule/tile_proof.h"

enum {
    MOST_JOBS = 40,
    HORIZON_S = 1000
};

/* Sanitized, the published instances take long and reach no code that others do not. */
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
static const bool TILES_PUBLISHED = true;
#else
static const bool TILES_PUBLISHED = false;
#endif

static ft_job job_of(int procs, int time_s, int submit_s, int limit_s)
{
    return (ft_job){.id = "job",
                    .shape = {procs, time_s * FT_US_PER_S},
                    .submit_us = submit_s * FT_US_PER_S,
                    .limit_us = limit_s * FT_US_PER_S};
}

/* Every schedule of these tests comes from here, and so passes the checker. */
static ft_schedule checked(ft_schedule_request request, ft_queue_policy policy)
{
    ft_schedule schedule;
    ft_error error;
    REQUIRE_OK(ft_schedule_create(&schedule, &request, policy, &error), &error);
    CHECK_TEXT(schedule_fault(&schedule), "");
    return schedule;
}

static int between(ft_random *random, int least, int most)
{
    return least + (int)ft_random_below(random, (uint64_t)(most - least) + 1);
}

static ft_schedule_request draw_jobs(ft_random *random, ft_job *jobs, int count, int most_gap_s)
{
    int procs = between(random, 1, 12);
    int submit_s = between(random, 0, 5);
    for (int i = 0; i < count; i++) {
        int width = between(random, 1, procs);
        int time_s = between(random, 1, 9);
        int slack_s = between(random, -3, 8);
        submit_s += between(random, 0, most_gap_s);
        jobs[i] = job_of(width, time_s, submit_s, slack_s < 0 ? 0 : time_s + slack_s);
    }
    return (ft_schedule_request){jobs, (size_t)count, procs, 1, 0.2};
}

static void checker_finds_each_fault(void)
{
    const ft_job jobs[] = {job_of(3, 10, 0, 0), job_of(2, 10, 5, 0)};
    ft_schedule schedule = checked((ft_schedule_request){jobs, 2, 4, 0, 0}, FT_POLICY_FIFO);
    schedule.lower_bound_s = 21;
    CHECK_CONTAINS(schedule_fault(&schedule), "lower bound");
    schedule.slots[1].start_us++;
    CHECK_CONTAINS(schedule_fault(&schedule), "stated makespan");
    schedule.slots[1].start_us -= 2;
    CHECK_CONTAINS(schedule_fault(&schedule), "more processors");
    schedule.slots[1].shape.procs = 1;
    CHECK_CONTAINS(schedule_fault(&schedule), "shape");
    schedule.slots[1].start_us = 0;
    CHECK_CONTAINS(schedule_fault(&schedule), "before");
    ft_schedule_free(&schedule);
}

/* Processors in use at a time, by real ends or by limits. A start of -1 is a job not started. */
static int busy_at(const ft_schedule_request *request, const int64_t *starts_us, int64_t time_us,
                   int64_t now_us)
{
    int busy = 0;
    for (size_t i = 0; i < request->count; i++) {
        const ft_job *job = &request->jobs[i];
        if (starts_us[i] >= 0 && starts_us[i] + job->shape.time_us > now_us &&
            starts_us[i] + FT_MAX(job->limit_us, job->shape.time_us) > time_us) {
            busy += job->shape.procs;
        }
    }
    return busy;
}

static int64_t reservation_us(const ft_schedule_request *request, const int64_t *starts_us,
                              size_t head, int64_t now_us)
{
    int64_t time_us = now_us;
    while (busy_at(request, starts_us, time_us, now_us) + request->jobs[head].shape.procs >
           request->procs) {
        time_us += FT_US_PER_S;
    }
    return time_us;
}

/* One pass, word for word as the policies are defined. */
static void plain_pass(const ft_schedule_request *request, ft_queue_policy policy,
                       int64_t *starts_us, int64_t now_us)
{
    size_t head = SIZE_MAX;
    for (size_t i = 0; i < request->count && request->jobs[i].submit_us <= now_us; i++) {
        if (starts_us[i] >= 0 || (head != SIZE_MAX && policy == FT_POLICY_FIFO)) {
            continue;
        }
        if (busy_at(request, starts_us, now_us, now_us) + request->jobs[i].shape.procs >
            request->procs) {
            head = FT_MIN(head, i);
            continue;
        }
        bool reserved = head != SIZE_MAX && policy == FT_POLICY_EASY;
        int64_t due_us = reserved ? reservation_us(request, starts_us, head, now_us) : 0;
        starts_us[i] = now_us;
        if (reserved && reservation_us(request, starts_us, head, now_us) > due_us) {
            starts_us[i] = -1;
        }
    }
}

static void queues_equal_a_plain_simulation(void)
{
    for (uint64_t seed = 0; seed < 300; seed++) {
        ft_random random = {seed};
        ft_job jobs[MOST_JOBS];
        ft_schedule_request request = draw_jobs(&random, jobs, between(&random, 1, MOST_JOBS), 2);
        ft_queue_policy policy = (ft_queue_policy)(seed % FT_POLICY_TILE);
        int64_t starts_us[MOST_JOBS];
        memset(starts_us, -1, sizeof starts_us);
        for (int64_t now_us = 0; now_us < HORIZON_S * FT_US_PER_S; now_us += FT_US_PER_S) {
            bool has_event = false;
            for (size_t i = 0; i < request.count; i++) {
                has_event |= jobs[i].submit_us == now_us ||
                             (starts_us[i] >= 0 && starts_us[i] + jobs[i].shape.time_us == now_us);
            }
            if (has_event) {
                plain_pass(&request, policy, starts_us, now_us);
            }
        }
        ft_schedule schedule = checked(request, policy);
        for (size_t i = 0; i < request.count; i++) {
            REQUIRE(schedule.slots[i].start_us == starts_us[i]);
        }
        ft_schedule_free(&schedule);
    }
}

/* Tries every order and shape, with each job at its earliest start. That includes an optimum. */
static int least_end_s(const ft_schedule_request *request, int *busy, unsigned placed, int end_s,
                       int best_s)
{
    if (placed + 1 == 1U << request->count || end_s >= best_s) {
        return FT_MIN(end_s, best_s);
    }
    for (size_t i = 0; i < request->count; i++) {
        const ft_job *job = &request->jobs[i];
        size_t shapes = job->details ? job->details->shapes.count : 1;
        for (size_t k = 0; k < shapes && !(placed >> i & 1); k++) {
            ft_job_shape shape = job->details ? job->details->shapes.items[k] : job->shape;
            int length_s = (int)(shape.time_us / FT_US_PER_S);
            int start_s = (int)(job->submit_us / FT_US_PER_S);
            for (int time_s = start_s; time_s < start_s + length_s; time_s++) {
                start_s = busy[time_s] + shape.procs > request->procs ? time_s + 1 : start_s;
            }
            for (int sign = 1; sign >= -1; sign -= 2) {
                for (int time_s = start_s; time_s < start_s + length_s; time_s++) {
                    busy[time_s] += sign * shape.procs;
                }
                if (sign > 0) {
                    best_s = least_end_s(request, busy, placed | 1U << i,
                                         FT_MAX(end_s, start_s + length_s), best_s);
                }
            }
        }
    }
    return best_s;
}

static void check_optimal(ft_schedule_request request)
{
    int busy[HORIZON_S] = {0};
    int end_s = least_end_s(&request, busy, 0, 0, HORIZON_S);
    ft_schedule schedule = checked(request, FT_POLICY_TILE);
    CHECK_NEAR(schedule.metrics.makespan_s + ft_job_seconds(request.jobs[0].submit_us), end_s, 0);
    CHECK_NEAR(schedule.lower_bound_s, schedule.metrics.makespan_s, 0);

    /* The proof must find as good a plan on its own, or it could vouch for a worse one. */
    ft_tiling tiling = ft_tiling_of(&request, schedule.slots);
    REQUIRE(ft_tile_prove(&tiling, INFINITY) == 0);
    CHECK_NEAR(ft_job_seconds(tiling.best_end_us), end_s, 0);
    CHECK_TEXT(schedule_fault(&schedule), "");
    ft_schedule_free(&schedule);
}

static void tile_equals_brute_force(void)
{
    for (uint64_t seed = 0; seed < 120; seed++) {
        ft_random random = {seed};
        ft_job jobs[7];
        check_optimal(draw_jobs(&random, jobs, between(&random, 1, 7), seed % 2 ? 2 : 0));
    }
}

static void tile_chooses_shapes_as_brute_force_does(void)
{
    for (uint64_t seed = 0; seed < 60; seed++) {
        ft_random random = {seed};
        ft_job jobs[4];
        ft_job_details details[4] = {{0}};
        ft_job_shape shapes[4][3];
        for (size_t i = 0; i < 4; i++) {
            int serial_s = between(&random, 0, 3);
            int parallel_s = between(&random, 4, 30);
            for (int k = 0; k < 3; k++) {
                shapes[i][k] = job_of(1 << k, serial_s + (parallel_s >> k), 0, 0).shape;
            }
            details[i].shapes.items = shapes[i];
            details[i].shapes.count = 3;
            jobs[i] = (ft_job){.shape = shapes[i][0], .details = &details[i]};
        }
        check_optimal((ft_schedule_request){jobs, 4, between(&random, 4, 9), seed, 1});
    }
}

static void tile_is_repeatable_and_never_behind_a_queue(void)
{
    for (uint64_t seed = 0; seed < 30; seed++) {
        ft_random random = {seed};
        ft_job jobs[MOST_JOBS];
        ft_schedule_request request = draw_jobs(&random, jobs, MOST_JOBS, (int)(seed % 3));
        request.effort = 0.003;
        ft_schedule tiled = checked(request, FT_POLICY_TILE);
        for (ft_queue_policy policy = 0; policy < FT_POLICY_COUNT; policy++) {
            ft_schedule other = checked(request, policy);
            CU_ASSERT(tiled.metrics.makespan_s <= other.metrics.makespan_s);
            for (size_t i = 0; policy == FT_POLICY_TILE && i < request.count; i++) {
                CU_ASSERT_EQUAL(other.slots[i].start_us, tiled.slots[i].start_us);
            }
            ft_schedule_free(&other);
        }
        ft_schedule_free(&tiled);
    }
}

/* Cuts a random job in two, or into a pinwheel of five. Returns the new number of jobs. */
static size_t cut_a_job(ft_random *random, ft_job *jobs, size_t count)
{
    ft_job *cut = &jobs[ft_random_below(random, count)];
    int procs = cut->shape.procs;
    int time_s = (int)(cut->shape.time_us / FT_US_PER_S);
    if (procs < 16 || time_s < 16) {
        return count;
    }
    int left = between(random, 1, procs / 2 - 1);
    int right = between(random, procs / 2, procs - 1);
    int low = between(random, 1, time_s / 2 - 1);
    int high = between(random, time_s / 2, time_s - 1);
    int kind = between(random, 0, 2);
    *cut = job_of(kind == 0 ? procs : right, kind == 1 ? time_s : low, 0, 0);
    if (kind < 2) {
        jobs[count] = job_of(kind == 0 ? procs : procs - right, time_s - (kind == 0) * low, 0, 0);
        return count + 1;
    }
    jobs[count++] = job_of(procs - right, high, 0, 0);
    jobs[count++] = job_of(procs - left, time_s - high, 0, 0);
    jobs[count++] = job_of(left, time_s - low, 0, 0);
    jobs[count++] = job_of(right - left, high - low, 0, 0);
    return count;
}

static void tile_puts_a_cut_rectangle_together_again(void)
{
    for (uint64_t seed = 0; seed < 6; seed++) {
        ft_random random = {seed};
        ft_job jobs[85] = {job_of(2048, 86400, 0, 0)};
        size_t count = 1;
        while (count < 80) {
            count = cut_a_job(&random, jobs, count);
        }
        ft_schedule schedule =
            checked((ft_schedule_request){jobs, count, 2048, 1, 1}, FT_POLICY_TILE);
        CHECK_NEAR(schedule.metrics.makespan_s, 86400, 0);
        ft_schedule_free(&schedule);
    }
}

/* Behind each head, narrow jobs that are too long alternate with short ones that are too wide, and
 * the only job that may pass is the last. A search that visits them all takes minutes. */
static void easy_finds_the_one_job_that_may_pass_a_long_queue(void)
{
    enum {
        COUNT = 400000
    };
    ft_job *jobs = calloc(COUNT, sizeof *jobs);
    REQUIRE(jobs);
    for (size_t i = 0; i < COUNT; i++) {
        jobs[i] = i % 2 ? job_of(2, 100, 0, 200 + (int)i) : job_of(4, 1, 0, 0);
    }
    jobs[COUNT - 1] = job_of(1, 50, 0, 0);
    ft_schedule schedule = checked((ft_schedule_request){jobs, COUNT, 4, 0, 0}, FT_POLICY_EASY);
    CHECK_NEAR(ft_job_seconds(schedule.slots[COUNT - 1].start_us), 1, 0);
    CHECK_NEAR(schedule.metrics.makespan_s, 101.0 * COUNT / 2 - 100, 0);
    ft_schedule_free(&schedule);
    free(jobs);
}

static void bound_sees_that_wide_jobs_cannot_share(void)
{
    const ft_job jobs[] = {job_of(6, 10, 0, 0), job_of(6, 10, 0, 0), job_of(6, 10, 0, 0)};
    ft_schedule schedule = checked((ft_schedule_request){jobs, 3, 10, 0, 0}, FT_POLICY_TILE);
    CHECK_NEAR(schedule.lower_bound_s, 30, 0);
    ft_schedule_free(&schedule);
}

static void processors_pass_only_from_jobs_that_have_ended(void)
{
    for (uint64_t seed = 0; seed < 100; seed++) {
        ft_random random = {seed};
        ft_job jobs[MOST_JOBS];
        ft_schedule schedule = checked(draw_jobs(&random, jobs, MOST_JOBS, 1), FT_POLICY_EASY);
        ft_processor_ranges assignment;
        ft_error error;
        REQUIRE_OK(ft_processor_ranges_create(&assignment, &schedule, &error), &error);
        size_t holders[12];
        int assigned[MOST_JOBS] = {0};
        memset(holders, -1, sizeof holders);
        for (size_t i = 0; i < assignment.count; i++) {
            ft_processor_range range = assignment.items[i];
            REQUIRE(range.first_proc + range.procs <= schedule.request.procs);
            REQUIRE(range.previous_job == FT_NO_JOB ||
                    ft_slot_end_us(&schedule.slots[range.previous_job]) <=
                        schedule.slots[range.job].start_us);
            for (int proc = range.first_proc; proc < range.first_proc + range.procs; proc++) {
                REQUIRE(holders[proc] == range.previous_job);
                holders[proc] = range.job;
                assigned[range.job]++;
            }
        }
        for (size_t i = 0; i < MOST_JOBS; i++) {
            CU_ASSERT_EQUAL(assigned[i], jobs[i].shape.procs);
        }
        ft_array_free(&assignment);
        ft_schedule_free(&schedule);
    }
}

static void tells_when_a_new_job_starts(void)
{
    /* Two of six processors are free until 100 s, when the second job takes all six. */
    const ft_job jobs[] = {job_of(4, 100, 0, 0), job_of(6, 50, 0, 0)};
    const int expected_s[2][FT_POLICY_COUNT] = {{150, 10, 10, 10}, {150, 10, 150, 150}};
    for (ft_queue_policy policy = 0; policy < FT_POLICY_COUNT; policy++) {
        ft_schedule schedule = checked((ft_schedule_request){jobs, 2, 6, 1, 1}, policy);
        for (int longer = 0; longer < 2; longer++) {
            int64_t start_us = 0;
            ft_error error;
            REQUIRE_OK(ft_schedule_start_of(&schedule, job_of(2, 90 + longer, 0, 0).shape,
                                            10 * FT_US_PER_S, &start_us, &error),
                       &error);
            CHECK_NEAR(ft_job_seconds(start_us), expected_s[longer][policy], 0);
        }
        ft_schedule_free(&schedule);
    }
}

static ft_schedule_request load(ft_job_list *list, const char *path, int procs)
{
    ft_error error;
    REQUIRE_OK(ft_job_list_read(list, path, NULL, NULL, &error), &error);
    REQUIRE_OK(ft_job_list_prepare(list, procs, NULL, &error), &error);
    return (ft_schedule_request){list->jobs.items, list->jobs.count, procs, 1, 1};
}

/* The figures were computed by an independent script. */
static void reproduces_archive_logs(void)
{
    static const struct {
        const char *path;
        int procs;
        size_t jobs;
        double figures[FT_POLICY_TILE][3];
    } LOGS[] = {
        {"swf/KTH-SP2-1996-2.swf.gz",
         100,
         28481,
         {{354002.316, 6818.585, 29381344},
          {5719.756, 71.151, 29363626},
          {6887.653, 92.788, 29363626}}},
        {"swf/NASA-iPSC-1993-3.1-cln.swf.gz",
         128,
         18066,
         {{8.081, 1.026, 7949022}, {4.067, 1.012, 7949022}, {4.067, 1.012, 7949022}}},
    };
    for (size_t i = 0; i < FT_COUNT_OF(LOGS) && unit_shared_data(LOGS[i].path); i++) {
        ft_job_list list;
        ft_schedule_request request = load(&list, unit_shared_data(LOGS[i].path), LOGS[i].procs);
        CU_ASSERT_EQUAL(request.count, LOGS[i].jobs);
        for (ft_queue_policy policy = 0; policy < FT_POLICY_TILE; policy++) {
            ft_schedule schedule = checked(request, policy);
            CHECK_NEAR(schedule.metrics.mean_wait_s, LOGS[i].figures[policy][0], 0.0005);
            CHECK_NEAR(schedule.metrics.mean_bounded_slowdown, LOGS[i].figures[policy][1], 0.0005);
            CHECK_NEAR(schedule.metrics.makespan_s, LOGS[i].figures[policy][2], 0);
            ft_schedule_free(&schedule);
        }
        ft_job_list_free(&list);
    }
}

static double gap_of(char *row)
{
    char path[100];
    snprintf(path, sizeof path, "tiling/%s.csv", strsep(&row, ","));
    REQUIRE(row);
    int procs = (int)strtol(row, &row, 10);
    double optimum_s = strtod(row + 1, NULL);
    ft_job_list list;
    ft_schedule schedule = checked(load(&list, unit_shared_data(path), procs), FT_POLICY_TILE);
    CU_ASSERT(schedule.lower_bound_s <= optimum_s);
    ft_schedule_free(&schedule);
    ft_job_list_free(&list);
    return schedule.metrics.makespan_s / optimum_s - 1;
}

static void tiles_published_instances_near_their_optima(void)
{
    const char *path = unit_shared_data("tiling-optima.csv");
    if (!path || !TILES_PUBLISHED) {
        return;
    }
    ft_text_file file;
    ft_error error;
    REQUIRE_OK(ft_text_file_read(&file, path, 1 << 20, &error), &error);
    double gaps[2] = {0};
    int counts[2] = {0};
    ft_text_file_next_line(&file);
    for (char *row = NULL; (row = ft_text_file_next_line(&file));) {
        int set = *row == 'C';
        counts[set]++;
        gaps[set] += gap_of(row);
    }
    ft_text_file_free(&file);
    CU_ASSERT(counts[0] == 13 && counts[1] == 21);
    CHECK_NEAR(gaps[0] / 13, 0, 0.004);
    CHECK_NEAR(gaps[1] / 21, 0, 0.004);
}

UNIT_MAIN(UNIT_CASE(checker_finds_each_fault), UNIT_CASE(queues_equal_a_plain_simulation),
          UNIT_CASE(tile_equals_brute_force), UNIT_CASE(tile_chooses_shapes_as_brute_force_does),
          UNIT_CASE(tile_is_repeatable_and_never_behind_a_queue),
          UNIT_CASE(tile_puts_a_cut_rectangle_together_again),
          UNIT_CASE(easy_finds_the_one_job_that_may_pass_a_long_queue),
          UNIT_CASE(bound_sees_that_wide_jobs_cannot_share),
          UNIT_CASE(processors_pass_only_from_jobs_that_have_ended),
          UNIT_CASE(tells_when_a_new_job_starts), UNIT_CASE(reproduces_archive_logs),
          UNIT_CASE(tiles_published_instances_near_their_optima))

/* What the job lists' targets share: whatever a reader accepts must also schedule. */
#ifndef FRAGTUNE_TESTS_FUZZ_JOB_LIST_H
#define FRAGTUNE_TESTS_FUZZ_JOB_LIST_H

#include <string.h>

#include "tests/fuzz/fuzz.h"
#include "tests/support/text_input.h"
#include "tuner/batch/jobs/formats.h"
#include "tuner/batch/schedule/schedule.h"

static inline void fuzz_job_list(ft_job_format format, const uint8_t *data, size_t size)
{
    enum {
        PROCS = 64
    };
    static int (*const PARSERS[])(ft_job_list *, ft_text_file *, const ft_warnings *,
                                  ft_error *) = {[FT_JOBS_SWF] = ft_swf_parse,
                                                 [FT_JOBS_SACCT_JSON] = ft_sacct_json_parse,
                                                 [FT_JOBS_SACCT] = ft_sacct_parse,
                                                 [FT_JOBS_CSV] = ft_csv_parse};
    ft_error error;
    ft_job_list list = {.format = format, .name = strdup("input")};
    ft_text_file file;
    if (decode_text(&file, "input", data, size, &error) == 0 && list.name &&
        PARSERS[format](&list, &file, NULL, &error) == 0 &&
        ft_job_list_prepare(&list, PROCS, NULL, &error) == 0) {
        const ft_schedule_request request = {list.jobs.items, list.jobs.count, PROCS, 1, 1e-5};
        ft_schedule schedule;
        if (ft_schedule_create(&schedule, &request, FT_POLICY_TILE, &error) != 0 ||
            !(schedule.metrics.mean_wait_s >= 0) ||
            !(schedule.metrics.makespan_s >= schedule.lower_bound_s)) {
            abort();
        }
        ft_schedule_free(&schedule);
    }
    ft_job_list_free(&list);
    ft_text_file_free(&file);
}

#endif

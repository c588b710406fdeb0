#include "collector/counters.h"

#include <stdlib.h>
#include <string.h>

#include "collector/output.h"
#include "collector/papi_events.h"
#include "collector/timer.h"

bool ft_counting;

static const int64_t LONG_COMPUTATION_NS = 100000;
static const int64_t SAMPLE_PERIOD_NS = 400000;
/* An older reading may serve as a computation's first, if the computation lasts this many times
 * the reading's age. */
static const int64_t LEAST_LENGTH_PER_SLACK = 20;
/* After a long computation, this many more from the same site are measured, since short and long
 * ones may alternate there. */
static const uint8_t READINGS_AFTER_LONG = 8;

/* The events that count, and the place of each among the header's counters. */
static char *events[FT_TRACE_MAX_COUNTERS];
static size_t positions[FT_TRACE_MAX_COUNTERS];
static size_t event_count;

static void add_counter(const char *name, ft_trace_header *header)
{
    static ft_error problems[FT_TRACE_MAX_COUNTERS];
    size_t position = header->counter_count++;
    header->counters[position] = (ft_trace_counter){name, problems[position].message};
    events[event_count] = ft_papi_spell(name);
    if (events[event_count] == NULL) {
        ft_error_set(&problems[position], "out of memory");
    } else if (ft_papi_try(events, event_count + 1, &problems[position]) == 0) {
        positions[event_count++] = position;
        return;
    }
    free(events[event_count]);
    if (header->rank == 0) {
        ft_output_warn("%s will show as n/a: %s", name, problems[position].message);
    }
}

void ft_counters_set_up(const char *list, ft_trace_header *header)
{
    static char names[FT_TRACE_MAX_TEXT + 1];
    strncpy(names, list, sizeof names - 1);
    char *rest = NULL;
    for (char *name = strtok_r(names, ", ", &rest); name != NULL;
         name = strtok_r(NULL, ", ", &rest)) {
        if (header->counter_count < FT_TRACE_MAX_COUNTERS) {
            add_counter(name, header);
        } else if (header->rank == 0) {
            ft_output_warn("%s is left out: at most %d counters are read", name,
                           FT_TRACE_MAX_COUNTERS);
        }
    }
    ft_counting = event_count > 0;
}

/* A reading is dated midway through the call that takes it. Returns the time after it. */
static int64_t take_reading(ft_counters *counters, int64_t now_ns)
{
    if (ft_papi_read(counters->event_set, counters->reading) != 0) {
        ft_counters_close(counters);
    }
    int64_t after_ns = ft_timer_ns();
    counters->reading_ns = now_ns + (after_ns - now_ns) / 2;
    return after_ns > now_ns ? after_ns : now_ns;
}

FT_RARE int64_t ft_counters_start(ft_counters *counters, uint32_t place, int64_t now_ns)
{
    if (counters->state == FT_COUNTERS_UNOPENED) {
        bool started = ft_papi_start(events, event_count, &counters->event_set, NULL) == 0;
        counters->state = started ? FT_COUNTERS_RUNNING : FT_COUNTERS_FAILED;
        now_ns = ft_timer_ns();
    }
    if (counters->state != FT_COUNTERS_RUNNING) {
        return now_ns;
    }
    counters->place = place % FT_COUNTER_PLACES;
    counters->read_at_start = counters->readings_left[counters->place] > 0 ||
                              now_ns - counters->reading_ns >= SAMPLE_PERIOD_NS;
    counters->start_ns = counters->read_at_start ? take_reading(counters, now_ns) : now_ns;
    return counters->start_ns;
}

void ft_counters_skip(ft_counters *counters)
{
    if (counters->readings_left[counters->place] > 0) {
        counters->readings_left[counters->place]--;
    }
    counters->start_ns = 0;
}

FT_RARE void ft_counters_stop(ft_counters *counters, int64_t now_ns)
{
    int64_t length_ns = now_ns - counters->start_ns;
    int64_t slack_ns = counters->start_ns - counters->reading_ns;
    counters->counted_ns = 0;
    if (counters->state != FT_COUNTERS_RUNNING || counters->start_ns == 0) {
        return;
    }
    ft_counters_skip(counters);
    bool is_long = length_ns >= LONG_COMPUTATION_NS;
    if (is_long) {
        counters->readings_left[counters->place] = READINGS_AFTER_LONG;
    }
    if (!counters->read_at_start && !(is_long && length_ns >= LEAST_LENGTH_PER_SLACK * slack_ns)) {
        return;
    }
    long long before[FT_TRACE_MAX_COUNTERS];
    memcpy(before, counters->reading, sizeof before);
    int64_t before_ns = counters->reading_ns;
    take_reading(counters, now_ns);
    for (size_t i = 0; i < event_count; i++) {
        long long count = counters->reading[i] - before[i];
        counters->counts[positions[i]] = count > 0 ? (uint64_t)count : 0;
    }
    if (counters->state == FT_COUNTERS_RUNNING && counters->reading_ns > before_ns) {
        counters->counted_ns = counters->reading_ns - before_ns;
    }
}

void ft_counters_close(ft_counters *counters)
{
    if (counters->state == FT_COUNTERS_RUNNING) {
        ft_papi_stop(counters->event_set);
    }
    counters->state = FT_COUNTERS_FAILED;
}

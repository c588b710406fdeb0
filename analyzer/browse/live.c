#include "analyzer/browse/live.h"

#include <math.h>
#include <string.h>

#include "common/bounds.h"
#include "common/clock.h"
#include "trace/folder.h"

#define SHORTEST_REST_NS (FT_NS_PER_S / 4)
#define LONGEST_REST_NS FT_NS_PER_S
#define REST_PER_RANK_NS (FT_NS_PER_S / 256)

/* A rank that is just starting has a trace but no state file, like one that has finished. */
#define START_UP_NS FT_NS_PER_S

/* Each round opens every rank's files, on a file system that the job and other users share. */
static void rest_after_round(ft_live *live)
{
    int64_t rest_ns = FT_MAX(REST_PER_RANK_NS * live->rank_count, SHORTEST_REST_NS);
    live->next_round_ns = ft_clock_ns() + FT_MIN(rest_ns, LONGEST_REST_NS);
}

static int adopt_launch(ft_live *live, const ft_trace_launch *launch, ft_error *error)
{
    ft_trace_reader *reader = NULL;
    live->settled = ft_realtime_ns() - launch->modified_ns > START_UP_NS;
    if (launch->path_count == 0) {
        return 0;
    }
    if (ft_trace_open(launch->paths[0], FT_TRACE_FOLLOW, &reader, error) != 0) {
        return live->settled ? -1 : 0;
    }
    uint32_t rank_count = FT_MIN(ft_trace_get_header(reader)->rank_count, FT_MAX_RANKS);
    ft_trace_close(reader);
    live->ranks = calloc(rank_count, sizeof *live->ranks);
    live->launch_folder = strdup(launch->folder);
    if (!live->ranks || !live->launch_folder) {
        return ft_fail_memory(error);
    }
    live->rank_count = rank_count;
    live->opened_ns = ft_clock_ns();
    return 0;
}

static int find_launch(ft_live *live, ft_error *error)
{
    ft_trace_launches launches;
    if (ft_trace_find_launches(live->folder, &launches, error) != 0) {
        return -1;
    }
    const ft_trace_launch *launch = ft_trace_choose_launch(&launches, NULL);
    int status = launch ? adopt_launch(live, launch, error) : 0;
    ft_trace_free_launches(&launches);
    return status;
}

int ft_live_open(ft_live *live, const char *folder, ft_error *error)
{
    *live = (ft_live){.folder = strdup(folder), .command = ""};
    if ((live->folder ? find_launch(live, error) : ft_fail_memory(error)) != 0) {
        ft_live_close(live);
        return -1;
    }
    return 0;
}

static bool is_running(const ft_live_rank *rank)
{
    return rank->state == FT_RANK_COMPUTING || rank->state == FT_RANK_IN_CALL ||
           rank->state == FT_RANK_IN_RUNTIME;
}

static void judge_job(ft_live *live, uint32_t running)
{
    if (running > 0) {
        live->state = FT_JOB_RUNNING;
        live->seen_running = true;
    } else if (live->seen_running || live->settled ||
               ft_clock_ns() - live->opened_ns > START_UP_NS) {
        live->state = FT_JOB_ENDED;
    }
}

static void take_census(ft_live *live)
{
    memset(live->ranks_by_state, 0, sizeof live->ranks_by_state);
    uint32_t running = 0;
    double shortest_call_s = INFINITY;
    for (uint32_t index = 0; index < live->rank_count; index++) {
        const ft_live_rank *rank = &live->ranks[index];
        live->ranks_by_state[rank->state]++;
        if (!is_running(rank)) {
            continue;
        }
        running++;
        int64_t alive_ns = ft_live_rank_realtime_ns(rank, rank->status.alive_ns);
        int64_t start_ns = ft_live_rank_realtime_ns(rank, rank->header->start_ns);
        live->command = rank->header->command;
        live->elapsed_s = FT_MAX(live->elapsed_s, ft_seconds(alive_ns - start_ns));
        live->newest_slot = FT_MAX(live->newest_slot, alive_ns / FT_HISTORY_SLOT_NS);
        shortest_call_s =
            fmin(shortest_call_s, rank->status.in_call ? ft_live_rank_spell_s(rank) : 0);
    }
    live->all_in_calls_s = running > 0 ? shortest_call_s : 0;
    judge_job(live, running);
}

static void look_at_ranks(ft_live *live, int64_t deadline_ns)
{
    while (live->looked < live->rank_count) {
        ft_live_rank_look(&live->ranks[live->looked], live->launch_folder, live->looked);
        if (++live->looked == live->rank_count) {
            take_census(live);
            live->read = 0;
            rest_after_round(live);
        }
        if (ft_clock_ns() >= deadline_ns) {
            return;
        }
    }
}

/* Takes the ranks in turn, until each has come to the end of its trace once in this round. */
static int read_traces(ft_live *live, int64_t deadline_ns, ft_error *error)
{
    while (live->read < live->rank_count && ft_clock_ns() < deadline_ns) {
        ft_live_rank *rank = &live->ranks[live->reading];
        if (!rank->was_read) {
            if (ft_live_rank_read(rank, &live->texts) != 0) {
                return ft_fail_memory(error);
            }
            live->read += rank->was_read;
        }
        live->reading = (live->reading + 1) % live->rank_count;
    }
    live->behind = false;
    for (uint32_t index = 0; index < live->rank_count; index++) {
        live->behind |= !live->ranks[index].caught_up;
    }
    return 0;
}

int ft_live_update(ft_live *live, int64_t deadline_ns, ft_error *error)
{
    if (live->looked == live->rank_count && ft_clock_ns() >= live->next_round_ns) {
        live->looked = 0;
        rest_after_round(live);
        if (!live->launch_folder && find_launch(live, error) != 0) {
            return -1;
        }
    }
    look_at_ranks(live, deadline_ns);
    if (!live->seen_running) {
        live->read = live->rank_count;
    } else if (live->looked == live->rank_count && read_traces(live, deadline_ns, error) != 0) {
        return -1;
    }
    live->busy = live->looked < live->rank_count || live->read < live->rank_count;
    return 0;
}

void ft_live_close(ft_live *live)
{
    for (uint32_t index = 0; index < live->rank_count; index++) {
        ft_live_rank_free(&live->ranks[index]);
    }
    free(live->ranks);
    free(live->launch_folder);
    free(live->folder);
    ft_names_free(&live->texts);
    *live = (ft_live){0};
}

static bool is_more_notable(const ft_live_rank *rank, const ft_live_rank *other)
{
    static const int INTEREST[FT_RANK_STATES] = {[FT_RANK_SILENT] = 4,
                                                 [FT_RANK_COMPUTING] = 3,
                                                 [FT_RANK_IN_RUNTIME] = 2,
                                                 [FT_RANK_IN_CALL] = 1};
    if (rank->state != other->state) {
        return INTEREST[rank->state] > INTEREST[other->state];
    }
    return is_running(rank) && ft_live_rank_spell_s(rank) > ft_live_rank_spell_s(other);
}

uint32_t ft_live_notable_rank(const ft_live *live, const ft_rank_rows *rows, uint32_t row)
{
    uint32_t first = ft_row_first_rank(rows, row);
    uint32_t notable = first;
    for (uint32_t index = first + 1; index < first + ft_row_rank_count(rows, row); index++) {
        if (is_more_notable(&live->ranks[index], &live->ranks[notable])) {
            notable = index;
        }
    }
    return notable;
}

static void add_use(ft_time_use *sum, ft_time_use use)
{
    sum->useful_ns += use.useful_ns;
    sum->seen_ns += use.seen_ns;
}

double ft_live_recent_share(const ft_live *live, const ft_rank_rows *rows, uint32_t row,
                            int64_t first_slot, int slots)
{
    ft_time_use sum = {0};
    const ft_live_rank *ranks = &live->ranks[ft_row_first_rank(rows, row)];
    for (uint32_t index = 0; index < ft_row_rank_count(rows, row); index++) {
        for (int64_t slot = first_slot; slot < first_slot + slots; slot++) {
            add_use(&sum, ft_live_rank_slot(&ranks[index], slot));
        }
    }
    return ft_useful_share(sum);
}

double ft_live_total_share(const ft_live *live, const ft_rank_rows *rows, uint32_t row)
{
    ft_time_use sum = {0};
    const ft_live_rank *ranks = &live->ranks[ft_row_first_rank(rows, row)];
    for (uint32_t index = 0; index < ft_row_rank_count(rows, row); index++) {
        add_use(&sum, ft_live_rank_total(&ranks[index]));
    }
    return ft_useful_share(sum);
}

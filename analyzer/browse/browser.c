#include "analyzer/browse/browser.h"

#include "common/clock.h"
#include "trace/events.h"

enum {
    MOST_ACTIVITY_BINS = 1 << 26,
    ROWS_BETWEEN_CLOCK_READS = 512
};

static void read_activity(ft_browser *browser, ft_query *query)
{
    const ft_profile_run *run = browser->run;
    size_t rank = ft_query_index(query, 0, run->ranks);
    size_t bin = ft_query_index(query, 1, run->bins);
    for (int activity = 0; activity < FT_ACTIVITIES && ft_query_ok(query); activity++) {
        browser->activity[rank * run->bins + bin].time_ns[activity] =
            (float)ft_query_time(query, 2 + activity);
    }
}

static void read_link(ft_browser *browser, ft_query *query)
{
    ft_path_link link = {.fragment = ft_query_index(query, 0, browser->run->fragments),
                         .rank = ft_query_index(query, 1, browser->run->ranks),
                         .thread = ft_query_index(query, 2, FT_NONE),
                         .start_ns = ft_query_time(query, 3),
                         .end_ns = ft_query_time(query, 4)};
    if (ft_array_push(&browser->critical_path, link) != 0) {
        ft_query_out_of_memory(query);
    }
}

static void read_transfer(ft_browser *browser, ft_query *query)
{
    const ft_profile_run *run = browser->run;
    uint32_t kind = ft_query_word(query, 0, ft_transfer_kind_names, FT_TRANSFER_KINDS);
    ft_logged_transfer transfer = {.is_migration = kind == FT_TRANSFER_MIGRATION,
                                   .from = ft_query_index(query, 1, run->ranks),
                                   .to = ft_query_index(query, 2, run->ranks),
                                   .sent_ns = ft_query_time(query, 3),
                                   .arrived_ns =
                                       ft_query_is_null(query, 4) ? -1 : ft_query_time(query, 4),
                                   .fragment = ft_query_optional_index(query, 5, run->fragments),
                                   .data = ft_query_optional_index(query, 6, run->data)};
    if (ft_array_push(&browser->transfers, transfer) != 0) {
        ft_query_out_of_memory(query);
    }
}

static void read_load(ft_browser *browser, ft_query *query)
{
    ft_logged_load load = {.time_ns = ft_query_time(query, 0),
                           .rank = ft_query_index(query, 1, browser->run->ranks),
                           .load_s = (float)FT_MIN(ft_query_real(query, 2), 1e30)};
    if (ft_array_push(&browser->loads, load) != 0) {
        ft_query_out_of_memory(query);
    }
}

static void read_parameters(ft_browser *browser, ft_query *query)
{
    ft_logged_parameters set = {ft_query_time(query, 0),
                                {ft_query_real(query, 1), ft_query_real(query, 2)},
                                ft_query_real(query, 3),
                                ft_query_real(query, 4)};
    if (ft_array_push(&browser->parameters, set) != 0) {
        ft_query_out_of_memory(query);
    }
}

static void read_block(ft_browser *browser, ft_query *query)
{
    ft_block_stay stay = {.id = (int64_t)ft_query_bits(query, 0),
                          .rank = ft_query_index(query, 1, browser->run->ranks),
                          .first_step = ft_query_count(query, 2),
                          .from_ns = ft_query_time(query, 3),
                          .to_ns = ft_query_time(query, 4)};
    size_t count = browser->block_stays.count;
    ft_block_stay last = count > 0 ? browser->block_stays.items[count - 1] : stay;
    bool is_same_block = last.id == stay.id && last.first_step < stay.first_step;
    stay.row = count > 0 ? last.row + !is_same_block : 0;
    if (is_same_block && last.rank == stay.rank) {
        browser->block_stays.items[count - 1].to_ns = stay.to_ns;
    } else if (ft_array_push(&browser->block_stays, stay) != 0) {
        ft_query_out_of_memory(query);
    }
}

static bool extends_last_refusal(ft_browser *browser, const ft_logged_decision *decision)
{
    if (decision->moved || browser->decisions.count == 0) {
        return false;
    }
    ft_logged_decision *last = &browser->decisions.items[browser->decisions.count - 1];
    if (last->moved || last->reason != decision->reason || last->rank != decision->rank) {
        return false;
    }
    last->count++;
    last->last_ns = decision->time_ns;
    return true;
}

static void read_decision(ft_browser *browser, ft_query *query)
{
    uint32_t ranks = browser->run->ranks;
    uint32_t reason = 0;
    if (ft_names_intern(&browser->reasons, ft_query_text(query, 0), &reason) != 0) {
        ft_query_out_of_memory(query);
        return;
    }
    ft_logged_decision decision = {.reason = browser->reasons.texts.items[reason],
                                   .count = 1,
                                   .time_ns = ft_query_time(query, 1),
                                   .rank = ft_query_index(query, 2, ranks),
                                   .moved = ft_query_flag(query, 3),
                                   .from = ft_query_optional_index(query, 4, ranks),
                                   .to = ft_query_optional_index(query, 5, ranks),
                                   .amount_s = ft_query_real(query, 6),
                                   .highest_s = ft_query_real(query, 7),
                                   .lowest_s = ft_query_real(query, 8),
                                   .total_s = ft_query_real(query, 9)};
    decision.last_ns = decision.time_ns;
    if (!extends_last_refusal(browser, &decision) &&
        ft_array_push(&browser->decisions, decision) != 0) {
        ft_query_out_of_memory(query);
    }
}

static const struct {
    const char *sql;
    void (*read_row)(ft_browser *browser, ft_query *query);
} TABLES[] = {
    {"SELECT rank, bin, useful_ns, wait_ns, transfer_ns, overhead_ns FROM activity", read_activity},
    {"SELECT id, rank, thread, start_ns, end_ns FROM critical_path"
     " CROSS JOIN fragments ON id = fragment ORDER BY position",
     read_link},
    {"SELECT reason, time_ns, rank, moved, from_rank, to_rank, amount_s, highest_s, lowest_s,"
     " total_s FROM decisions ORDER BY id",
     read_decision},
    {"SELECT time_ns, rank, load_s FROM load_reports ORDER BY id", read_load},
    {"SELECT time_ns, threshold_s, ratio, cost_s, win_s FROM parameters ORDER BY id",
     read_parameters},
    {"SELECT block, rank, step, start_ns, end_ns FROM blocks JOIN block_steps USING (block_set, "
     "step, rank) ORDER BY block_set, block, step",
     read_block},
    {"SELECT kind, from_rank, to_rank, sent_ns, arrived_ns, fragment, data FROM transfers"
     " ORDER BY id",
     read_transfer},
};

int ft_browser_init(ft_browser *browser, const ft_profile *profile, const ft_summary *summary,
                    ft_error *error)
{
    const ft_profile_run *run = ft_profile_describe(profile);
    *browser = (ft_browser){.profile = profile, .run = run, .summary = summary, .most_threads = 1};
    size_t bins = (size_t)run->ranks * run->bins;
    if (bins > MOST_ACTIVITY_BINS || run->bins > 2 * FT_PROFILE_MAX_NS / run->bin_ns) {
        return ft_fail(error, "%s: the profile is corrupt: its activity has too many bins",
                       ft_profile_path(profile));
    }
    browser->activity = calloc(bins + 1, sizeof *browser->activity);
    browser->groups_by_id = calloc((size_t)run->groups + 1, sizeof(const ft_summary_group *));
    if (!browser->activity || !browser->groups_by_id) {
        ft_browser_free(browser);
        return ft_fail_memory(error);
    }
    for (size_t i = 0; i < summary->group_count; i++) {
        browser->groups_by_id[summary->groups[i].id] = &summary->groups[i];
    }
    for (size_t rank = 0; rank < summary->rank_count; rank++) {
        browser->most_threads = FT_MAX(browser->most_threads, summary->ranks[rank].threads);
    }
    return 0;
}

int ft_browser_load(ft_browser *browser, int64_t deadline_ns, ft_error *error)
{
    while (browser->table < FT_COUNT_OF(TABLES)) {
        if (!browser->reading) {
            browser->query = ft_query_begin(browser->profile, TABLES[browser->table].sql);
            browser->reading = true;
        }
        for (size_t rows = 1; ft_query_next(&browser->query); rows++) {
            TABLES[browser->table].read_row(browser, &browser->query);
            if (rows % ROWS_BETWEEN_CLOCK_READS == 0 && ft_clock_ns() >= deadline_ns) {
                return 0;
            }
        }
        browser->reading = false;
        browser->table++;
        if (ft_query_end(&browser->query, error) != 0) {
            return -1;
        }
    }
    browser->loaded = true;
    return 0;
}

void ft_browser_free(ft_browser *browser)
{
    if (browser->reading) {
        ft_query_end(&browser->query, NULL);
    }
    free(browser->activity);
    free((void *)browser->groups_by_id);
    ft_array_free(&browser->transfers);
    ft_array_free(&browser->critical_path);
    ft_array_free(&browser->loads);
    ft_array_free(&browser->parameters);
    ft_array_free(&browser->block_stays);
    ft_array_free(&browser->decisions);
    ft_names_free(&browser->reasons);
    *browser = (ft_browser){0};
}

const ft_summary_group *ft_browser_group(const ft_browser *browser, uint32_t id)
{
    return id < browser->run->groups ? browser->groups_by_id[id] : NULL;
}

const ft_path_link *ft_path_neighbour(const ft_browser *browser, int64_t time_ns, bool forwards)
{
    size_t count = browser->critical_path.count;
    for (size_t i = 0; i < count; i++) {
        const ft_path_link *link = &browser->critical_path.items[forwards ? i : count - 1 - i];
        int64_t middle_ns = ft_path_link_middle_ns(link);
        if (forwards ? middle_ns > time_ns : middle_ns < time_ns) {
            return link;
        }
    }
    return NULL;
}

#include "analyzer/profile/tally.h"

enum {
    MOST_STEPS = 1 << 30
};

static void read_rank(ft_query *row, void *context)
{
    ft_tally *tally = context;
    ft_rank_total *rank = &tally->ranks[ft_query_index(row, 0, tally->rank_count)];
    rank->threads = (uint32_t)ft_query_integer(row, 1, 0, INT32_MAX);
    rank->timed_threads = (uint32_t)ft_query_integer(row, 3, 0, rank->threads);
    rank->width = (uint32_t)ft_query_integer(row, 2, 1, INT32_MAX);
    tally->traced_ranks += rank->threads > 0;
}

static const ft_profile_run *run_of(const ft_query *row)
{
    return ft_profile_describe(row->profile);
}

static void read_group_kind(ft_query *row, void *context)
{
    ft_tally *tally = context;
    tally->group_kinds[ft_query_index(row, 0, run_of(row)->groups)] =
        ft_query_word(row, 1, ft_group_kind_names, FT_GROUP_KINDS);
}

static void read_load(ft_query *row, void *context)
{
    static const char *const names[] = {"step", "phase"};
    ft_tally *tally = context;
    bool is_step = ft_query_word(row, 0, names, FT_COUNT_OF(names)) == 0;
    uint32_t most = is_step ? MOST_STEPS : run_of(row)->phases;
    ft_load load = {.first = ft_query_index(row, 1, most),
                    .start_ns = ft_query_time(row, 3),
                    .end_ns = ft_query_time(row, 4),
                    .work_ns = ft_query_count(row, 5),
                    .mean_ns = ft_query_real(row, 6),
                    .max_ns = ft_query_real(row, 7),
                    .heaviest_rank = ft_query_index(row, 8, tally->rank_count)};
    load.count = (uint32_t)ft_query_integer(row, 2, 1, most - load.first);
    tally->failed |= ft_array_push(is_step ? &tally->steps.loads : &tally->phases.loads, load) != 0;
}

static void read_stretch(ft_query *row, void *context)
{
    ft_tally *tally = context;
    tally->failed |= ft_array_push(&tally->stretches,
                                   (ft_detailed_span){ft_query_time(row, 0), ft_query_time(row, 1),
                                                      ft_query_real(row, 2)}) != 0;
}

static void read_gap_step(ft_query *row, void *context)
{
    ft_tally *tally = context;
    tally->failed |=
        ft_array_push(&tally->gap_steps,
                      (ft_gap_step){ft_query_index(row, 0, MOST_STEPS), ft_query_time(row, 1),
                                    ft_query_time(row, 2), ft_query_real(row, 3),
                                    ft_query_real(row, 4)}) != 0;
}

static void read_rank_total(ft_query *row, void *context)
{
    ft_tally *tally = context;
    ft_rank_total *total = &tally->ranks[ft_query_index(row, 0, tally->rank_count)];
    total->useful_ns = ft_query_count(row, 1);
    total->transfer_ns = ft_query_count(row, 2);
    total->overhead_ns = ft_query_count(row, 3);
    total->migrations = ft_query_count(row, 4);
    for (int kind = 0; kind < FT_WAIT_KINDS; kind++) {
        total->wait_ns[kind] = ft_query_count(row, 5 + kind);
    }
}

static void read_call_total(ft_query *row, void *tally)
{
    ft_tally_calls(tally, (ft_call_total){ft_query_index(row, 0, run_of(row)->ranks),
                                          ft_query_index(row, 1, run_of(row)->sites),
                                          ft_query_count(row, 2), ft_query_count(row, 3),
                                          ft_query_count(row, 4)});
}

static void read_group_total(ft_query *row, void *tally)
{
    ft_tally_group(tally, (ft_group_total){ft_query_index(row, 0, run_of(row)->groups),
                                           ft_query_index(row, 1, run_of(row)->ranks),
                                           ft_query_count(row, 2), ft_query_count(row, 3),
                                           ft_query_count(row, 4), ft_query_time(row, 5),
                                           ft_query_time(row, 6), ft_query_real(row, 7)});
}

static void read_cause(ft_query *row, void *tally)
{
    ft_tally_cause(tally, ft_query_index(row, 0, run_of(row)->ranks),
                   ft_query_optional_index(row, 1, run_of(row)->groups),
                   ft_query_index(row, 2, FT_WAIT_KINDS), ft_query_count(row, 3));
}

static void read_traffic(ft_query *row, void *tally)
{
    ft_tally_traffic(tally, ft_query_index(row, 0, run_of(row)->ranks),
                     ft_query_index(row, 1, run_of(row)->ranks), ft_query_count(row, 2),
                     ft_query_count(row, 3));
}

static int read_totals(const ft_profile *profile, ft_tally *tally, ft_error *error)
{
    static const ft_query_table tables[] = {
        {"SELECT rank, useful_ns, transfer_ns, overhead_ns, migrations, late_sender_ns,"
         " late_receiver_ns, collective_ns, idle_ns, other_wait_ns FROM rank_totals",
         read_rank_total},
        {"SELECT rank, site, calls, time_ns, sent_bytes FROM call_totals", read_call_total},
        {"SELECT group_id, rank, fragments, total_ns, self_ns, shortest_ns, longest_ns, squares_s2"
         " FROM group_totals",
         read_group_total},
        {"SELECT rank, group_id, wait_kind, wait_ns FROM causes", read_cause},
        {"SELECT from_rank, to_rank, messages, bytes FROM traffic", read_traffic},
    };
    return ft_query_tables(profile, tables, FT_COUNT_OF(tables), tally, error);
}

static ft_row row_of(ft_query *query, uint32_t rank, uint32_t thread)
{
    const ft_profile_run *run = run_of(query);
    uint32_t wait_kind = ft_query_optional_index(query, 10, FT_WAIT_KINDS);
    return (ft_row){.rank = rank,
                    .thread = thread,
                    .start_ns = ft_query_time(query, 0),
                    .useful_ns = ft_query_time(query, 1),
                    .wait_ns = ft_query_time(query, 2),
                    .transfer_ns = ft_query_time(query, 3),
                    .overhead_ns = ft_query_time(query, 4),
                    .group = ft_query_optional_index(query, 5, run->groups),
                    .step = ft_query_index(query, 6, MOST_STEPS),
                    .phase = ft_query_optional_index(query, 7, run->phases),
                    .site = ft_query_optional_index(query, 8, run->sites),
                    .calls = ft_query_count(query, 9),
                    .wait_kind = wait_kind == FT_NONE ? FT_WAIT_OTHER : wait_kind,
                    .cause_rank = ft_query_optional_index(query, 11, run->ranks),
                    .cause_group = ft_query_optional_index(query, 12, run->groups),
                    .sent_bytes = ft_query_count(query, 13),
                    .peer = ft_query_optional_index(query, 14, run->ranks)};
}

static int scan_thread(const ft_profile *profile, ft_tally *tally, uint32_t rank, uint32_t thread,
                       ft_error *error)
{
    ft_query query = ft_query_begin(
        profile, "SELECT start_ns, useful_ns, wait_ns, transfer_ns, overhead_ns, group_id, step,"
                 " phase, site, calls, wait_kind, cause_rank, cause_group, sent_bytes, peer"
                 " FROM timeline WHERE rank = ?1 AND thread = ?2 AND start_ns < ?4 AND start_ns >="
                 " coalesce((SELECT max(start_ns) FROM timeline"
                 "  WHERE rank = ?1 AND thread = ?2 AND start_ns < ?3), 0)"
                 " ORDER BY start_ns, ordinal");
    ft_query_bind(&query, 1, rank);
    ft_query_bind(&query, 2, thread);
    ft_query_bind(&query, 3, tally->from_ns);
    ft_query_bind(&query, 4, tally->to_ns);
    while (ft_query_next(&query)) {
        ft_row row = row_of(&query, rank, thread);
        if (ft_query_ok(&query)) {
            ft_tally_row(tally, &row);
        }
    }
    return ft_query_end(&query, error);
}

/* Seeks to each thread that has rows: a damaged profile may claim billions of threads. */
static int scan_timeline(const ft_profile *profile, ft_tally *tally, ft_error *error)
{
    int result = 0;
    ft_query next = ft_query_begin(profile, "SELECT thread FROM timeline WHERE rank = ?1"
                                            " AND thread >= ?2 ORDER BY thread LIMIT 1");
    for (uint32_t rank = 0; rank < tally->rank_count && result == 0; rank++) {
        for (uint32_t thread = 0; result == 0; thread++) {
            ft_query_bind(&next, 1, rank);
            ft_query_bind(&next, 2, thread);
            if (!ft_query_next(&next)) {
                break;
            }
            thread = (uint32_t)ft_query_integer(&next, 0, thread,
                                                (int64_t)tally->ranks[rank].threads - 1);
            result = ft_query_ok(&next) ? scan_thread(profile, tally, rank, thread, error) : 0;
        }
    }
    return ft_query_end(&next, result == 0 ? error : NULL) != 0 ? -1 : result;
}

static void read_fragment(ft_query *row, void *context)
{
    ft_tally *tally = context;
    uint32_t rank = ft_query_index(row, 1, tally->rank_count);
    ft_tally_fragment(tally, ft_query_index(row, 0, run_of(row)->groups), rank,
                      ft_query_time(row, 2));
    tally->ranks[rank].migrations += ft_query_count(row, 3);
}

/* The stored loads tell which steps the window touches. */
static void expect_window(ft_tally *tally, ft_series *series)
{
    uint32_t first = FT_NONE;
    uint32_t end = 0;
    for (size_t index = 0; index < series->loads.count; index++) {
        const ft_load *load = &series->loads.items[index];
        if (load->end_ns >= tally->from_ns && load->start_ns <= tally->to_ns) {
            first = FT_MIN(first, load->first);
            end = FT_MAX(end, load->first + load->count);
        }
    }
    series->loads.count = 0;
    ft_series_expect(tally, series, first, end);
}

static int scan_window(const ft_profile *profile, ft_tally *tally, ft_error *error)
{
    static const ft_query_table tables[] = {
        {"SELECT group_id, rank, duration_ns, migrations FROM fragments"
         " WHERE start_ns >= ?1 AND start_ns < ?2",
         read_fragment},
        {"SELECT from_rank, to_rank, 1, bytes FROM transfers WHERE sent_ns >= ?1 AND sent_ns < ?2",
         read_traffic},
    };
    for (size_t index = 0; index < FT_COUNT_OF(tables); index++) {
        ft_query query = ft_query_begin(profile, tables[index].sql);
        ft_query_bind(&query, 1, tally->from_ns);
        ft_query_bind(&query, 2, tally->to_ns);
        while (ft_query_next(&query)) {
            tables[index].read(&query, tally);
        }
        if (ft_query_end(&query, error) != 0) {
            return -1;
        }
    }
    expect_window(tally, &tally->steps);
    expect_window(tally, &tally->phases);
    int result = scan_timeline(profile, tally, error);
    ft_series_finish(tally, &tally->steps);
    ft_series_finish(tally, &tally->phases);
    return result;
}

int ft_tally_read(const ft_profile *profile, int64_t from_ns, int64_t to_ns, ft_tally *tally,
                  ft_error *error)
{
    static const ft_query_table tables[] = {
        {"SELECT rank, threads, width, timed_threads FROM ranks", read_rank},
        {"SELECT id, kind FROM groups", read_group_kind},
        {"SELECT start_ns, end_ns, weight FROM stretches UNION ALL SELECT 0, summarized_from_ns, "
         "1.0"
         " FROM run WHERE summarized_from_ns >= 0 AND NOT EXISTS (SELECT * FROM stretches) ORDER "
         "BY 1",
         read_stretch},
        {"SELECT step, start_ns, end_ns, hidden_ns, error_ns FROM gap_steps", read_gap_step},
        {"SELECT series, first, count, start_ns, end_ns, work_ns, mean_ns, max_ns, heaviest_rank"
         " FROM loads",
         read_load},
    };
    const ft_profile_run *run = ft_profile_describe(profile);
    if (ft_tally_init(tally, run->kind, run->ranks, run->groups, error) != 0 ||
        ft_query_tables(profile, tables, FT_COUNT_OF(tables), tally, error) != 0) {
        return -1;
    }
    tally->from_ns = from_ns;
    tally->to_ns = to_ns < run->elapsed_ns ? to_ns : INT64_MAX;
    bool is_whole = from_ns == 0 && to_ns >= run->elapsed_ns;
    if ((is_whole ? read_totals(profile, tally, error) : scan_window(profile, tally, error)) != 0) {
        return -1;
    }
    return tally->failed ? ft_fail_memory(error) : 0;
}

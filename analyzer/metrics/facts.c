/* Copies into a summary what the profile states outright. */
#include "analyzer/metrics/parts.h"

#include "common/clock.h"
#include "common/text.h"

#include <math.h>

/* Each of these lists has a handful of rows in a sound profile. */
enum {
    MOST_LISTED = 256
};

static void read_site(ft_query *row, void *context)
{
    ft_summary *summary = context;
    ft_query_integer(row, 0, (int64_t)summary->site_count, (int64_t)summary->site_count);
    if (ft_query_ok(row) && summary->site_count < ft_profile_describe(row->profile)->sites) {
        summary->sites[summary->site_count++] =
            (ft_summary_site){ft_query_copy(row, 1), ft_query_copy(row, 2), ft_query_copy(row, 3)};
    }
}

static void read_rank(ft_query *row, void *context)
{
    static const ft_summary_site nowhere = {"", "", ""};
    ft_summary *summary = context;
    uint32_t ranks = ft_profile_describe(row->profile)->ranks;
    ft_query_integer(row, 0, (int64_t)summary->rank_count,
                     FT_MIN((int64_t)summary->rank_count, ranks - 1));
    uint32_t site = ft_query_optional_index(row, 4, (uint32_t)summary->site_count);
    if (!ft_query_ok(row)) {
        return;
    }
    const ft_summary_site *last = site == FT_NONE ? &nowhere : &summary->sites[site];
    summary->ranks[summary->rank_count++] = (ft_summary_rank){
        .host = ft_query_copy(row, 1),
        .binding = ft_query_copy(row, 2),
        .finished = ft_query_flag(row, 3),
        .last_call = last->call,
        .last_function = last->function,
        .last_location = last->location,
        .in_call = ft_query_flag(row, 5),
        .last_peer = ft_query_optional_index(row, 6, ranks),
        .in_call_s = ft_seconds(ft_query_time(row, 7)),
        .last_seen_s = ft_seconds(ft_query_time(row, 8)),
    };
}

static void read_counter(ft_query *row, void *context)
{
    ft_summary *summary = context;
    if (summary->counter_count < ft_profile_describe(row->profile)->counters) {
        summary->counters[summary->counter_count++] =
            (ft_summary_counter){ft_query_copy(row, 0), ft_query_copy(row, 1)};
    }
}

static void read_setting(ft_query *row, void *context)
{
    ft_summary *summary = context;
    if (summary->setting_count < MOST_LISTED) {
        summary->settings[summary->setting_count++] =
            (ft_summary_setting){ft_query_copy(row, 0), ft_query_copy(row, 1)};
    }
}

static void read_learned(ft_query *row, void *context)
{
    ((ft_summary *)context)->learned =
        (ft_parameters){ft_query_real(row, 0), ft_query_real(row, 1)};
}

static void read_note(ft_query *row, void *context)
{
    ft_summary *summary = context;
    if (summary->note_count < MOST_LISTED) {
        summary->notes[summary->note_count++] = ft_query_copy(row, 0);
    }
}

static int read_decisions(const ft_summary_job *job)
{
    ft_summary *summary = job->summary;
    ft_query query = ft_query_begin(job->profile, "SELECT reason, moved, count(*) FROM decisions"
                                                  " WHERE +time_ns >= ?1 AND +time_ns < ?2"
                                                  " GROUP BY reason, moved ORDER BY 3 DESC, 1");
    ft_query_bind(&query, 1, job->tally->from_ns);
    ft_query_bind(&query, 2, job->tally->to_ns);
    while (summary->decision_count < MOST_LISTED && ft_query_next(&query)) {
        summary->decisions[summary->decision_count++] = (ft_summary_decision){
            ft_query_copy(&query, 0), ft_query_flag(&query, 1), ft_query_count(&query, 2)};
    }
    return ft_query_end(&query, job->error);
}

/* Takes over the text, which is NULL when out of memory. */
static int add_note(const ft_summary_job *job, char *text)
{
    ft_summary *summary = job->summary;
    if (!text) {
        return ft_fail_memory(job->error);
    }
    if (summary->note_count < MOST_LISTED) {
        summary->notes[summary->note_count++] = text;
    } else {
        free(text);
    }
    return 0;
}

/* Some sums have no times to be cut by. */
static int note_window(const ft_summary_job *job)
{
    ft_summary *summary = job->summary;
    const char *notes[] = {
        summary->has_graph ? "The critical path is that of the whole run." : NULL,
        summary->counter_count > 0
            ? "Counters are kept for the whole run only; leave out --from and --to to see them."
            : NULL,
        job->run->frames > 0
            ? "Culprits, fixes and the use of cores are kept for the whole run only."
            : NULL,
        ft_covers_sums(summary) ? "Calls, groups and traffic leave out the gaps in the window."
                                : NULL,
        summary->kind == FT_PROGRAM_IMPORTED
            ? "Imported messages have no times, so a window shows no traffic."
            : NULL,
    };
    for (size_t index = 0; summary->windowed && index < FT_COUNT_OF(notes); index++) {
        if (notes[index] && add_note(job, ft_text_format("%s", notes[index])) != 0) {
            return -1;
        }
    }
    return 0;
}

static int note_later_run(const ft_summary_job *job)
{
    const char *path = job->summary->path;
    return job->run->is_stale
               ? add_note(
                     job,
                     ft_text_format(
                         "This is not the latest run: %s.traces holds a later one, which is still "
                         "going or was killed. Give that folder in place of %s to see it.",
                         path, path))
               : 0;
}

int ft_summarize_facts(const ft_summary_job *job)
{
    static const ft_query_table tables[] = {
        {"SELECT id, call, function, location FROM sites ORDER BY id", read_site},
        {"SELECT rank, host, binding, finished, last_site, in_call, last_peer, in_call_ns,"
         " last_seen_ns FROM ranks ORDER BY rank",
         read_rank},
        {"SELECT name, unavailable FROM counters ORDER BY id", read_counter},
        {"SELECT key, value FROM settings", read_setting},
        {FT_LEARNED_SQL, read_learned},
        {"SELECT text FROM notes", read_note},
    };
    ft_summary *summary = job->summary;
    summary->learned = ft_settings_default().learned;
    summary->sites = calloc((size_t)job->run->sites + 1, sizeof *summary->sites);
    summary->ranks = calloc(job->run->ranks, sizeof *summary->ranks);
    summary->counters = calloc((size_t)job->run->counters + 1, sizeof *summary->counters);
    summary->settings = calloc(MOST_LISTED, sizeof *summary->settings);
    summary->decisions = calloc(MOST_LISTED, sizeof *summary->decisions);
    summary->notes = calloc(MOST_LISTED, sizeof *summary->notes);
    if (!summary->sites || !summary->ranks || !summary->counters || !summary->settings ||
        !summary->decisions || !summary->notes) {
        return ft_fail_memory(job->error);
    }
    if (note_later_run(job) != 0 ||
        ft_query_tables(job->profile, tables, FT_COUNT_OF(tables), summary, job->error) != 0 ||
        read_decisions(job) != 0) {
        return -1;
    }
    return note_window(job);
}

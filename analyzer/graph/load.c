#include "analyzer/graph/graph.h"

#include "analyzer/graph/gaps.h"
#include "analyzer/graph/load_blocks.h"
#include "analyzer/graph/reduce.h"
#include "common/array.h"

typedef struct {
    const ft_profile *profile;
    const ft_profile_run *run;
    ft_graph *graph;
    uint32_t *group_of; /* the graph's group for each of the profile's, or FT_NONE */
    /* For regions: whether this one, or one around it, went into the graph. */
    bool *is_covered;
    uint32_t finished_phases; /* the fragments and data of later ones come last, and are left out */
    ft_error *error;
} loader;

/* Adds one row to the graph, which can fail only for lack of memory. */
typedef int (*row_reader)(loader *load, ft_query *row);

static int read_rows(loader *load, const char *sql, row_reader read)
{
    ft_query query = ft_query_begin(load->profile, sql);
    while (ft_query_next(&query)) {
        if (read(load, &query) != 0) {
            ft_query_out_of_memory(&query);
        }
    }
    return ft_query_end(&query, load->error);
}

static double seconds(ft_query *row, int column)
{
    return (double)ft_query_time(row, column) / 1e9;
}

static uint32_t small_count(ft_query *row, int column)
{
    return (uint32_t)ft_query_integer(row, column, 0, UINT32_MAX);
}

/* Others refer to these rows by position, so their ids may have no gap. */
static void expect_id(ft_query *row, uint32_t id)
{
    ft_query_integer(row, 0, id, id);
}

static int read_group(loader *load, ft_query *row)
{
    uint32_t id = ft_query_index(row, 0, load->run->groups);
    uint32_t kind = ft_query_word(row, 1, ft_group_kind_names, FT_GROUP_KINDS);
    if (!ft_query_ok(row) || kind != ft_fragment_kind(load->run->kind)) {
        return 0;
    }
    return ft_graph_add_group(load->graph, ft_query_text(row, 2), &load->group_of[id], NULL);
}

static int read_phase(loader *load, ft_query *row)
{
    if (load->graph->phase_count == load->finished_phases) {
        return 0;
    }
    expect_id(row, load->graph->phase_count);
    ft_graph_phase phase = {.label = (int64_t)ft_query_bits(row, 1),
                            .is_map = ft_query_flag(row, 2),
                            .item_bytes = ft_query_count(row, 3),
                            .result_bytes = ft_query_count(row, 4)};
    return ft_graph_add_phase(load->graph, &phase, NULL, NULL);
}

static const char FRAGMENTS_SQL[] =
    "SELECT id, label, group_id, phase, rank, thread, start_ns, duration_ns, birth_rank,"
    " migrations, spawner, spawn_offset_ns, hint, pinned, priority, cost_hint, recurrence,"
    " argument_bytes, first_item, item_count, name,"
    " id IN (SELECT fragment FROM followers) FROM fragments ORDER BY id";

static ft_graph_fragment fragment_of(const loader *load, ft_query *row)
{
    const ft_profile_run *run = load->run;
    bool hinted = !ft_query_is_null(row, 12);
    return (ft_graph_fragment){
        .label = ft_query_bits(row, 1),
        .group = load->group_of[ft_query_index(row, 2, run->groups)],
        .phase = ft_query_index(row, 3, run->phases),
        .run_rank = ft_query_index(row, 4, run->ranks),
        .worker = small_count(row, 5) % run->workers,
        .start_s = seconds(row, 6),
        .duration_s = seconds(row, 7),
        .birth_rank = ft_query_index(row, 8, run->ranks),
        .migrations = small_count(row, 9),
        .spawner = ft_query_optional_index(row, 10, run->fragments),
        .spawn_offset_s = seconds(row, 11),
        .hinted = hinted,
        .hint = hinted ? (int64_t)ft_query_bits(row, 12) : 0,
        .pinned = ft_query_flag(row, 13),
        .follows = ft_query_flag(row, 21),
        .priority = (int32_t)ft_query_integer(row, 14, INT32_MIN, INT32_MAX),
        .cost_hint = ft_query_is_null(row, 15) ? 0 : ft_query_real(row, 15),
        .recurrence = ft_query_is_null(row, 16) ? 0 : ft_query_bits(row, 16),
        .argument_bytes = small_count(row, 17),
        .first_item = ft_query_count(row, 18),
        .item_count = small_count(row, 19),
    };
}

/* A runtime program's regions come after its fragments, and are passed over. */
static int read_fragment(loader *load, ft_query *row)
{
    ft_graph_fragment fragment = fragment_of(load, row);
    if (fragment.group == FT_NONE || fragment.phase >= load->finished_phases) {
        return 0;
    }
    expect_id(row, load->graph->fragment_count);
    if (!ft_query_is_null(row, 20) &&
        ft_graph_add_name(load->graph, ft_query_text(row, 20), &fragment.name, NULL) != 0) {
        return -1;
    }
    return ft_graph_add_fragment(load->graph, &fragment, NULL, NULL);
}

/* Regions are numbered as they begin, so the one around a region has been read before it. A
 * region that only holds others has no recurrence. */
static int read_region(loader *load, ft_query *row)
{
    uint32_t id = ft_query_index(row, 0, load->run->fragments);
    ft_graph_fragment region = fragment_of(load, row);
    if (region.spawner != FT_NONE && load->is_covered[region.spawner]) {
        load->is_covered[id] = true;
        return 0;
    }
    if (region.recurrence == 0 || region.phase >= load->finished_phases) {
        return 0;
    }
    load->is_covered[id] = true;
    region.spawner = FT_NONE;
    return ft_graph_add_fragment(load->graph, &region, NULL, NULL);
}

static int read_data(loader *load, ft_query *row)
{
    bool has_home = !ft_query_is_null(row, 8);
    ft_graph_data data = {.phase = ft_query_index(row, 1, load->run->phases),
                          .bytes = ft_query_count(row, 2),
                          .producer = ft_query_optional_index(row, 3, load->run->fragments),
                          .origin_rank = ft_query_index(row, 4, load->run->ranks),
                          .put_offset_s = seconds(row, 5),
                          .reads = small_count(row, 6),
                          .kept = ft_query_flag(row, 7),
                          .has_home = has_home,
                          .home_hint = has_home ? (int64_t)ft_query_bits(row, 8) : 0};
    if (data.phase >= load->finished_phases) {
        return 0;
    }
    if (load->graph->has_settings) {
        ft_key_parse(ft_query_text(row, 9), &data.key);
    }
    expect_id(row, load->graph->data_count);
    return ft_graph_add_data(load->graph, &data, NULL, NULL);
}

static int read_input(loader *load, ft_query *row)
{
    ft_graph *graph = load->graph;
    uint32_t fragment = ft_query_index(row, 0, load->run->fragments);
    if (fragment >= graph->fragment_count) {
        return 0;
    }
    return ft_graph_add_input(graph, fragment, ft_query_index(row, 1, graph->data_count), NULL);
}

static int read_transfer(loader *load, ft_query *row)
{
    ft_graph *graph = load->graph;
    ft_graph_transfer transfer = {
        .kind = ft_query_word(row, 0, ft_transfer_kind_names, FT_TRANSFER_KINDS),
        .from = ft_query_index(row, 1, graph->ranks),
        .to = ft_query_index(row, 2, graph->ranks),
        .bytes = ft_query_count(row, 3),
        .sent_s = seconds(row, 4),
        .arrived_s = ft_query_is_null(row, 5) ? -1 : seconds(row, 5),
        .fragment = ft_query_optional_index(row, 6, load->run->fragments),
        .data = ft_query_optional_index(row, 7, load->run->data)};
    transfer.fragment = transfer.fragment < graph->fragment_count ? transfer.fragment : FT_NONE;
    transfer.data = transfer.data < graph->data_count ? transfer.data : FT_NONE;
    return ft_graph_add_transfer(graph, &transfer, NULL);
}

static int read_stay(loader *load, ft_query *row)
{
    uint32_t phase = ft_query_index(row, 0, load->graph->phase_count);
    uint32_t rank = ft_query_index(row, 1, load->graph->ranks);
    *ft_graph_stay_of(load->graph, phase, rank) = (ft_graph_stay){.program_s = seconds(row, 2),
                                                                  .begin_s = seconds(row, 3),
                                                                  .wait_entry_s = seconds(row, 4),
                                                                  .end_s = seconds(row, 5)};
    return 0;
}

static int read_setting(loader *load, ft_query *row)
{
    ft_graph *graph = load->graph;
    const char *key = ft_query_text(row, 0);
    graph->has_settings = true;
    /* A later version may record more settings. */
    if (ft_setting_find(key) != FT_SETTING_COUNT &&
        ft_settings_set(&graph->settings, key, ft_query_text(row, 1), NULL) != 0) {
        ft_query_reject(row, 1);
    }
    return 0;
}

static int read_learned(loader *load, ft_query *row)
{
    load->graph->settings.learned = (ft_parameters){ft_query_real(row, 0), ft_query_real(row, 1)};
    return 0;
}

static int read_sizes(loader *load, ft_query *row)
{
    load->finished_phases = (uint32_t)ft_query_integer(row, 1, 0, load->run->phases);
    load->graph->hosts = small_count(row, 0);
    return 0;
}

static bool is_on_blocks(const ft_profile_run *run)
{
    return run->has_blocks && run->kind != FT_PROGRAM_RUNTIME;
}

static int read_graph(loader *load)
{
    bool is_annotated = load->run->kind == FT_PROGRAM_ANNOTATED;
    const struct {
        const char *sql;
        row_reader read;
    } tables[] = {
        {"SELECT key, value FROM settings", read_setting},
        {FT_LEARNED_SQL, read_learned},
        {"SELECT count(DISTINCT host), coalesce((SELECT max(phase) + 1 FROM team_phases),"
         " (SELECT max(phase) + 1 FROM phase_ranks), 0)"
         " AS phase FROM ranks",
         read_sizes},
        {"SELECT id, kind, name FROM groups ORDER BY id", read_group},
        {"SELECT id, label, is_map, item_bytes, result_bytes FROM phases ORDER BY id", read_phase},
        {FRAGMENTS_SQL, is_annotated ? read_region : read_fragment},
        {"SELECT id, phase, bytes, producer, origin_rank, put_offset_ns, reads, kept, home_hint,"
         " name FROM data ORDER BY id",
         read_data},
        {"SELECT fragment, data FROM inputs ORDER BY fragment, position", read_input},
        {"SELECT kind, from_rank, to_rank, bytes, sent_ns, arrived_ns, fragment, data"
         " FROM transfers WHERE kind != 'get' ORDER BY id",
         read_transfer},
    };
    const size_t tables_for_blocks = 3;
    bool has_blocks = is_on_blocks(load->run);
    for (size_t index = 0; index < (has_blocks ? tables_for_blocks : FT_COUNT_OF(tables));
         index++) {
        if (read_rows(load, tables[index].sql, tables[index].read) != 0) {
            return -1;
        }
    }
    if (has_blocks) {
        return ft_graph_load_blocks(load->profile, load->graph, load->error);
    }
    ft_error cause;
    if (ft_graph_finish(load->graph, &cause) != 0) {
        return ft_profile_fail_corrupt(load->profile, cause.message, load->error);
    }
    return read_rows(load,
                     "SELECT phase, rank, program_ns, begin_ns, wait_entry_ns, end_ns"
                     " FROM phase_ranks UNION ALL"
                     " SELECT phase, rank, program_ns, begin_ns, wait_entry_ns, end_ns"
                     " FROM team_phases",
                     read_stay);
}

static void describe_run(ft_graph *graph, const ft_profile_run *run)
{
    graph->kind = is_on_blocks(run) ? FT_PROGRAM_ANNOTATED : run->kind;
    graph->omits_blocks = run->has_blocks && !is_on_blocks(run);
    graph->workers = run->workers;
    graph->helper = run->helper;
    graph->complete = run->complete;
    graph->latency_s = run->latency_s;
    graph->bandwidth_bytes_per_s = run->bandwidth_bytes_per_s;
    graph->elapsed_s = (double)run->elapsed_ns / 1e9;
}

/* The profile gives all of a rank's time in a phase's regions. */
static void leave_out_regions(ft_graph *graph)
{
    for (uint32_t index = 0; index < graph->fragment_count; index++) {
        const ft_graph_fragment *region = &graph->fragments[index];
        ft_graph_stay *stay = ft_graph_stay_of(graph, region->phase, region->run_rank);
        stay->program_s = FT_MAX(0, stay->program_s - region->duration_s);
    }
}

static int load_graph(const ft_profile *profile, bool has_team, ft_graph *graph, ft_error *error)
{
    const ft_profile_run *run = ft_profile_describe(profile);
    ft_graph_init(graph, run->ranks);
    if (run->kind == FT_PROGRAM_PLAIN && !run->has_blocks) {
        return ft_fail(error,
                       "%s: a plain MPI program has no graph of fragments; `fragtune report` "
                       "diagnoses it, `fragtune predict` tries fixes and `fragtune search` tunes "
                       "its parameters, and with "
                       "<fragtune/annotate.h> or fragtune_map it can be rebalanced",
                       ft_profile_path(profile));
    }
    if (run->kind != FT_PROGRAM_ANNOTATED && !run->has_graph && !is_on_blocks(run) && !has_team) {
        return ft_fail(error, "%s: its graph was not recorded whole; `fragtune report` says why",
                       ft_profile_path(profile));
    }
    describe_run(graph, run);
    loader load = {.profile = profile, .run = run, .graph = graph, .error = error};
    load.group_of = malloc(((size_t)run->groups + 1) * sizeof *load.group_of);
    load.is_covered = calloc((size_t)run->fragments + 1, sizeof *load.is_covered);
    for (uint32_t group = 0; load.group_of && group <= run->groups; group++) {
        load.group_of[group] = FT_NONE;
    }
    int result = load.group_of && load.is_covered ? read_graph(&load) : ft_fail_memory(error);
    free(load.group_of);
    free(load.is_covered);
    if (result != 0) {
        ft_graph_free(graph);
        return -1;
    }
    if (run->kind == FT_PROGRAM_ANNOTATED && !run->has_blocks) {
        leave_out_regions(graph);
    }
    if (ft_graph_cover_gaps(profile, graph, error) != 0) {
        ft_graph_free(graph);
        return -1;
    }
    return 0;
}

int ft_graph_load(const ft_profile *profile, ft_graph *graph, ft_error *error)
{
    if (load_graph(profile, false, graph, error) != 0) {
        return -1;
    }
    if (graph->omits_ranks) {
        ft_graph_free(graph);
        return ft_fail(error,
                       "%s: its blocks live on subcommunicators, so they cannot move among all "
                       "ranks; `fragtune predict` and `fragtune tune` replay one runtime",
                       ft_profile_path(profile));
    }
    return 0;
}

int ft_graph_load_for_replay(const ft_profile *profile, ft_graph *graph, ft_error *error)
{
    const uint32_t ranks = ft_profile_describe(profile)->ranks;
    FT_ARRAY(uint32_t) team = {0};
    ft_query query =
        ft_query_begin(profile, "SELECT rank FROM team_phases WHERE phase = 0 ORDER BY place");
    while (ft_query_next(&query)) {
        const uint32_t rank = ft_query_index(&query, 0, ranks);
        if (ft_array_push(&team, rank) != 0) {
            ft_query_out_of_memory(&query);
        }
    }
    int status =
        ft_query_end(&query, error) == 0 ? load_graph(profile, team.count > 0, graph, error) : -1;
    if (status == 0 && ft_graph_reduce(graph, team.items, (uint32_t)team.count, error) != 0) {
        ft_graph_free(graph);
        status = -1;
    }
    ft_array_free(&team);
    return status;
}

#include "tuner/replay/study.h"

#include "analyzer/merge/open.h"
#include "common/array.h"
#include "common/statistics.h"

#include <sched.h>

/* A longer pause between two fragments is a wait, or the work of messages. */
#define LONGEST_GAP_S 5e-5
/* On shared cores the runtime's probe naps between its polls, and a latency up to this is only that
 * nap, which a replay adds by itself. */
#define LONGEST_PROBE_NAP_S 3e-4

enum {
    FEWEST_SAMPLES = 16,
    LARGE_TRANSFER_BYTES = 256 << 10
};

typedef struct {
    double start_s;
    double end_s;
} interval;

static int compare_intervals(const void *left, const void *right)
{
    return FT_COMPARE(((const interval *)left)->start_s, ((const interval *)right)->start_s);
}

/* The usual pause between fragments that one worker ran back to back. */
static int measure_fragment_cost(ft_study *study, ft_error *error)
{
    const ft_graph *graph = &study->graph;
    const ft_graph_fragment *sample = &graph->fragments[graph->fragment_count / 2];
    interval *runs = calloc(graph->fragment_count, sizeof *runs);
    double *gaps_s = calloc(graph->fragment_count, sizeof *gaps_s);
    size_t run_count = 0;
    size_t gap_count = 0;
    for (uint32_t i = 0; runs && gaps_s && i < graph->fragment_count; i++) {
        const ft_graph_fragment *run = &graph->fragments[i];
        if (run->run_rank == sample->run_rank && run->worker == sample->worker) {
            runs[run_count++] = (interval){run->start_s, run->start_s + run->duration_s};
        }
    }
    ft_sort(runs, run_count, sizeof *runs, compare_intervals);
    for (size_t i = 1; i < run_count; i++) {
        double gap_s = runs[i].start_s - runs[i - 1].end_s;
        if (gap_s < LONGEST_GAP_S) {
            gaps_s[gap_count++] = gap_s;
        }
    }
    if (gap_count >= FEWEST_SAMPLES) {
        ft_model_set(&study->model, FT_FIGURE_FRAGMENT_COST, ft_median(gaps_s, gap_count),
                     FT_SOURCE_RECORDING);
    }
    int status = runs && gaps_s ? 0 : ft_fail_memory(error);
    free(runs);
    free(gaps_s);
    return status;
}

/* Between ranks of one host, a large transfer's time is that of the copy. All but the fastest have
 * also waited for others. */
static int measure_copy_rate(ft_study *study, ft_error *error)
{
    const ft_graph *graph = &study->graph;
    if (ft_model_links(&study->model) != FT_LINKS_MEMORY || !graph->helper) {
        return 0;
    }
    double *rates = calloc((size_t)graph->transfer_count + 1, sizeof *rates);
    if (!rates) {
        return ft_fail_memory(error);
    }
    size_t count = 0;
    for (uint32_t i = 0; i < graph->transfer_count; i++) {
        const ft_graph_transfer *transfer = &graph->transfers[i];
        if (transfer->bytes >= LARGE_TRANSFER_BYTES && transfer->arrived_s > transfer->sent_s) {
            rates[count++] = (double)transfer->bytes / (transfer->arrived_s - transfer->sent_s);
        }
    }
    if (count >= FEWEST_SAMPLES) {
        ft_model_set(&study->model, FT_FIGURE_COPY_RATE, ft_quantile(rates, count, 0.9),
                     FT_SOURCE_RECORDING);
    }
    free(rates);
    return 0;
}

/* Adds a list such as "0-3,8" to the set. */
static void add_cores(const char *list, cpu_set_t *cores)
{
    for (char *end = NULL; *list; list = *end ? end + 1 : end) {
        unsigned long first = strtoul(list, &end, 10);
        unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : first;
        for (unsigned long core = first; core <= last && core < CPU_SETSIZE; core++) {
            CPU_SET(core, cores);
        }
    }
}

/* Finds whether the ranks of a run on one host had fewer cores than workers. */
static int count_shared_cores(const ft_profile *profile, ft_study *study, ft_error *error)
{
    cpu_set_t cores;
    CPU_ZERO(&cores);
    ft_query query = ft_query_begin(profile, "SELECT DISTINCT binding FROM ranks");
    while (ft_query_next(&query)) {
        add_cores(ft_query_text(&query, 0), &cores);
    }
    const ft_graph *graph = &study->graph;
    unsigned count = (unsigned)CPU_COUNT(&cores);
    bool is_crowded = graph->hosts == 1 && count < (uint64_t)graph->ranks * graph->workers;
    ft_model_set(&study->model, FT_FIGURE_SHARED_CORES, is_crowded ? count : 0,
                 FT_SOURCE_RECORDING);
    return ft_query_end(&query, error);
}

/* The runtime probes its link when it starts, so even a run that moved no data has the figures. */
static int calibrate(const ft_profile *profile, ft_study *study, ft_error *error)
{
    const ft_graph *graph = &study->graph;
    ft_model *model = &study->model;
    if (!graph->has_settings) {
        return 0;
    }
    if (count_shared_cores(profile, study, error) != 0) {
        return -1;
    }
    if (graph->bandwidth_bytes_per_s > 0) {
        if (model->values[FT_FIGURE_SHARED_CORES] == 0 || graph->latency_s > LONGEST_PROBE_NAP_S) {
            ft_model_set(model, FT_FIGURE_LATENCY, graph->latency_s, FT_SOURCE_RECORDING);
        }
        ft_model_set(model, FT_FIGURE_BANDWIDTH, graph->bandwidth_bytes_per_s, FT_SOURCE_RECORDING);
    }
    /* A lone rank has no use for a helper, whatever it could have had. */
    if (graph->ranks > 1) {
        ft_model_set(model, FT_FIGURE_HELPER, graph->helper, FT_SOURCE_RECORDING);
    }
    ft_query query = ft_query_begin(profile, "SELECT copy_bytes_per_s FROM machine");
    if (ft_query_next(&query)) {
        ft_model_set(model, FT_FIGURE_COPY_RATE, ft_query_real(&query, 0), FT_SOURCE_RECORDING);
    }
    ft_model_infer(model, graph->hosts);
    if (ft_query_end(&query, error) != 0 || measure_copy_rate(study, error) != 0) {
        return -1;
    }
    return graph->block_count > 0 ? 0 : measure_fragment_cost(study, error);
}

static int find_python(const ft_profile *profile, ft_study *study, ft_error *error)
{
    /* The command tells it if no stacks were sampled. */
    ft_query query = ft_query_begin(
        profile,
        "SELECT 1 FROM functions WHERE location GLOB '*.py' UNION ALL SELECT 1 FROM run"
        " WHERE '/' || substr(source, 1, instr(source || ' ', ' ')) GLOB '*/python[0-9. ]*'"
        " AND NOT EXISTS (SELECT * FROM functions)");
    study->is_python = ft_query_next(&query) && study->graph.kind == FT_PROGRAM_RUNTIME;
    return ft_query_end(&query, error);
}

static int check_graph(const ft_profile *profile, const ft_graph *graph, ft_error *error)
{
    const char *path = ft_profile_path(profile);
    if (!ft_profile_describe(profile)->has_graph && graph->block_count == 0 &&
        !graph->has_settings) {
        return ft_fail(error,
                       "%s has no fragment graph to replay, as its program does not run on "
                       "<fragtune/runtime.h>; `fragtune rebalance` shows what moving its regions "
                       "would win, and `fragtune search` tunes it by real runs",
                       path);
    }
    if (graph->fragment_count == 0) {
        return ft_fail(error, "%s holds no finished fragment to replay; record a longer run", path);
    }
    return 0;
}

int ft_study_load(const ft_profile *profile, ft_study *study, ft_error *error)
{
    *study = (ft_study){.model = ft_model_default()};
    if (ft_graph_load_for_replay(profile, &study->graph, error) != 0 ||
        check_graph(profile, &study->graph, error) != 0 || calibrate(profile, study, error) != 0 ||
        find_python(profile, study, error) != 0) {
        ft_study_free(study);
        return -1;
    }
    return 0;
}

int ft_study_open(const char *path, ft_study *study, ft_error *error)
{
    *study = (ft_study){0};
    ft_profile *profile = NULL;
    if (ft_open_run(path, &profile, error) != 0) {
        return -1;
    }
    int status = ft_study_load(profile, study, error);
    ft_profile_close(profile);
    return status;
}

void ft_study_free(ft_study *study)
{
    ft_graph_free(&study->graph);
    *study = (ft_study){0};
}

static double share_outside_blocks(const ft_graph *graph)
{
    double outside_s = 0;
    for (uint32_t phase = 0; graph->block_count > 0 && phase < graph->phase_count; phase++) {
        outside_s += ft_graph_stay_of(graph, phase, 0)->program_s;
    }
    return outside_s > 0 ? outside_s / (graph->elapsed_s - graph->tail_s - graph->stays[0].begin_s)
                         : 0;
}

size_t ft_study_assumptions(const ft_study *study, int ranks,
                            const char *assumptions[FT_STUDY_MAX_ASSUMPTIONS])
{
    const ft_graph *graph = &study->graph;
    bool has_items = false;
    bool has_hints = false;
    bool has_others = false;
    for (uint32_t i = 0; i < graph->fragment_count; i++) {
        const ft_graph_fragment *fragment = &graph->fragments[i];
        has_items |= fragment->item_count > 0;
        has_hints |= fragment->hinted;
        has_others |=
            fragment->item_count == 0 && !fragment->hinted && fragment->spawner == FT_NONE;
    }
    bool differs = (uint32_t)ranks != graph->ranks;
    bool is_crowded = ft_model_shared_cores(&study->model, (unsigned)ranks) > 0;
    const ft_source bandwidth_source = study->model.sources[FT_FIGURE_BANDWIDTH];
    const struct {
        bool holds;
        const char *text;
    } candidates[FT_STUDY_MAX_ASSUMPTIONS] = {
        {study->is_python,
         "The kernels run in Python: more workers gain nothing unless they release the GIL, which "
         "only the upper end of a time allows for."},
        {differs, "The total work is fixed, and each worker has a core as fast as the recorded."},
        {differs && has_items, "A map's items are spread over the ranks as unevenly as recorded."},
        {differs && has_hints, "Placement hints are taken modulo the rank count."},
        {differs && graph->block_count > 0,
         "Each recorded rank's blocks start in even runs of ids, on the ranks that stand for it."},
        {differs && has_others && graph->block_count == 0,
         "What rank r of P spawned starts on rank floor(r * ranks / P)."},
        {differs && graph->has_settings,
         "The program's time outside its waits is as recorded; on fewer ranks, the upper end of a "
         "time allows for its being divided work."},
        {bandwidth_source == FT_SOURCE_DEFAULT,
         "No network was measured; give --bandwidth or --calibration to describe one."},
        {(uint32_t)ranks > graph->ranks && bandwidth_source == FT_SOURCE_RECORDING &&
             ft_model_links(&study->model) == FT_LINKS_MEMORY,
         "All ranks share one host's memory; if they will not, give --bandwidth or --calibration."},
        {graph->hosts > 1 && graph->ranks > graph->hosts &&
             study->model.sources[FT_FIGURE_LINKS] == FT_SOURCE_INFERRED,
         "Each rank has a link of its own, though the recorded ranks shared their hosts' links."},
        {is_crowded,
         "Ranks queue for a few cores, which only the upper end of a time allows for; for a core "
         "each, give --shared-cores 0."},
        {graph->omits_blocks, "The program's blocks are not replayed: their time stays as it was "
                              "recorded, on any number of ranks."},
        {graph->omits_sets, "Of sets of blocks that ran at the same time, only the one with the "
                            "most work is replayed; the others count as the program's time."},
        {share_outside_blocks(graph) > 0.15,
         "Much of each step lies outside the replayed blocks, and stays as it was recorded: other "
         "sets, maps, the program's own code, or waiting between two exchanges."},
        {graph->coverage < 1,
         "Only a part of the run is held in detail; its phases stand for those in the gaps."},
        {graph->omits_ranks, "Of the program's runtimes, only the one that ended last is replayed; "
                             "rank counts are those of its communicator."},
        {graph->pools_groups,
         "There are too many groups to keep apart, so the rarest are weighed as one."},
        {!graph->complete, "The recording was cut short; only its finished phases are replayed."},
    };
    size_t count = 0;
    for (size_t i = 0; i < FT_COUNT_OF(candidates); i++) {
        if (candidates[i].holds) {
            assumptions[count++] = candidates[i].text;
        }
    }
    return count;
}

#include "analyzer/browse/heat_map.h"

#include "analyzer/browse/stretch.h"
#include "common/clock.h"

enum {
    /* With this many bins in a column, the two that straddle its edges hardly matter. */
    ENOUGH_BINS_PER_COLUMN = 8,
    /* A timeline this short is read whole in a moment, and shows the single fragments. */
    FEW_FRAGMENTS = 20000,
    ROWS_BETWEEN_CLOCK_READS = 64
};

/* Where the reading of the timeline stands. A lane is replaced only once it is whole. */
struct ft_heat_scan {
    ft_query query;
    bool bound; /* the query is on this rank and thread */
    uint32_t lane;
    uint32_t rank;
    uint32_t thread;
    ft_heat_cell cells[];
};

static uint32_t lane_count(const ft_heat_map *map)
{
    return map->rows.count * map->lanes_per_row;
}

static ft_heat_cell *lane_cells(ft_heat_map *map, uint32_t lane)
{
    return &map->cells[(size_t)lane * map->columns.count];
}

static void clear_cells(ft_heat_cell *cells, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        cells[i] = (ft_heat_cell){.group = FT_NONE};
    }
}

static void estimate_lane(ft_heat_map *map, uint32_t lane)
{
    const ft_profile_run *run = map->browser->run;
    const ft_time_columns bins = {.width_ns = run->bin_ns, .count = run->bins};
    uint32_t row = lane / map->lanes_per_row;
    uint32_t first_rank = ft_row_first_rank(&map->rows, row);
    uint32_t ranks = ft_row_rank_count(&map->rows, row);
    double cell_ns = (double)map->columns.width_ns * ranks;
    for (uint32_t column = 0; column < map->columns.count; column++) {
        int64_t from_ns = ft_column_start_ns(&map->columns, column);
        int64_t to_ns = from_ns + map->columns.width_ns;
        ft_column_range touched = ft_columns_touched(&bins, from_ns, to_ns);
        float *shares = lane_cells(map, lane)[column].shares;
        for (uint32_t bin = touched.first; bin < touched.end; bin++) {
            double part = (double)ft_column_overlap_ns(&bins, bin, from_ns, to_ns);
            float weight = (float)(part / (double)bins.width_ns / cell_ns);
            for (size_t rank = first_rank; rank < first_rank + ranks; rank++) {
                const float *time_ns = map->browser->activity[rank * bins.count + bin].time_ns;
                for (int activity = 0; activity < FT_ACTIVITIES; activity++) {
                    shares[activity] += time_ns[activity] * weight;
                }
            }
        }
    }
}

static void mark(ft_heat_map *map, uint32_t rank, uint32_t thread, int64_t from_ns, int64_t to_ns,
                 uint16_t marks)
{
    if (!ft_rank_rows_hold(&map->rows, rank)) {
        return;
    }
    uint32_t lane = ft_row_of_rank(&map->rows, rank) * map->lanes_per_row +
                    (thread < map->lanes_per_row ? thread : 0);
    ft_column_range touched =
        ft_columns_touched(&map->columns, from_ns, FT_MAX(to_ns, from_ns + 1));
    for (uint32_t column = touched.first; column < touched.end; column++) {
        lane_cells(map, lane)[column].marks |= marks;
    }
}

static void add_marks(ft_heat_map *map)
{
    const ft_browser *browser = map->browser;
    for (size_t i = 0; i < browser->critical_path.count; i++) {
        const ft_path_link *link = &browser->critical_path.items[i];
        mark(map, link->rank, link->thread, link->start_ns, link->end_ns, FT_MARK_CRITICAL);
    }
    for (size_t i = 0; i < browser->transfers.count; i++) {
        const ft_logged_transfer *transfer = &browser->transfers.items[i];
        if (transfer->is_migration) {
            mark(map, transfer->from, 0, transfer->sent_ns, 0, FT_MARK_DEPARTURE);
            mark(map, transfer->to, 0, transfer->arrived_ns, 0, FT_MARK_ARRIVAL);
        }
    }
}

static bool bins_suffice(const ft_heat_map *map)
{
    const ft_browser *browser = map->browser;
    return map->lanes_per_row == 1 && browser->summary->fragments > FEW_FRAGMENTS &&
           map->columns.width_ns / ENOUGH_BINS_PER_COLUMN >= browser->run->bin_ns;
}

static void start_lane(ft_heat_map *map, uint32_t lane)
{
    struct ft_heat_scan *scan = map->scan;
    scan->lane = lane;
    scan->rank = ft_row_first_rank(&map->rows, lane / map->lanes_per_row);
    scan->thread = lane % map->lanes_per_row;
    clear_cells(scan->cells, map->columns.count);
}

static int start_scan(ft_heat_map *map)
{
    map->scan = calloc(1, sizeof *map->scan + map->columns.count * sizeof(ft_heat_cell));
    if (!map->scan) {
        return -1;
    }
    map->scan->query = ft_query_begin(map->browser->profile,
                                      "SELECT start_ns, useful_ns, wait_ns, transfer_ns, "
                                      "overhead_ns, group_id FROM timeline" FT_TIMELINE_WINDOW);
    ft_query_bind(&map->scan->query, 3, map->columns.from_ns);
    ft_query_bind(&map->scan->query, 4, ft_columns_end_ns(&map->columns));
    start_lane(map, 0);
    return 0;
}

static int end_scan(ft_heat_map *map, ft_error *error)
{
    int status = map->scan ? ft_query_end(&map->scan->query, error) : 0;
    free(map->scan);
    map->scan = NULL;
    map->refined = true;
    return status;
}

int ft_heat_map_begin(ft_heat_map *map, const ft_browser *browser, ft_rank_rows rows,
                      ft_time_columns columns, uint32_t lanes_per_row, ft_error *error)
{
    *map = (ft_heat_map){
        .browser = browser, .rows = rows, .columns = columns, .lanes_per_row = lanes_per_row};
    size_t cell_count = (size_t)lane_count(map) * columns.count;
    map->refined = cell_count == 0 || bins_suffice(map);
    map->cells = calloc(cell_count + 1, sizeof *map->cells);
    if (!map->cells || (!map->refined && start_scan(map) != 0)) {
        ft_heat_map_free(map);
        return ft_fail_memory(error);
    }
    clear_cells(map->cells, cell_count);
    for (uint32_t lane = 0; lane < lane_count(map); lane++) {
        estimate_lane(map, lane);
    }
    add_marks(map);
    return 0;
}

static void note_computation(ft_heat_map *map, int64_t from_ns, int64_t to_ns, uint32_t group)
{
    ft_heat_cell *cells = map->scan->cells;
    ft_column_range touched = ft_columns_touched(&map->columns, from_ns, to_ns);
    for (uint32_t column = touched.first; column < touched.end; column++) {
        cells[column].group = group;
    }
    if (touched.first < touched.end && from_ns >= map->columns.from_ns &&
        cells[touched.first].starts < UINT16_MAX) {
        cells[touched.first].starts++;
    }
}

static void add_timeline_row(ft_heat_map *map)
{
    struct ft_heat_scan *scan = map->scan;
    const ft_summary_rank *rank = &map->browser->summary->ranks[scan->rank];
    uint32_t workers = map->lanes_per_row > 1 ? 1 : FT_MAX(rank->width, 1);
    uint32_t ranks = ft_row_rank_count(&map->rows, scan->lane / map->lanes_per_row);
    double cell_ns = (double)map->columns.width_ns * workers * ranks;
    bool one_thread = map->lanes_per_row > 1 || (ranks == 1 && rank->threads == 1);

    int64_t from_ns = ft_query_time(&scan->query, 0);
    for (int activity = 0; activity < FT_ACTIVITIES; activity++) {
        int64_t to_ns = from_ns + ft_query_time(&scan->query, 1 + activity);
        ft_column_range touched = ft_columns_touched(&map->columns, from_ns, to_ns);
        for (uint32_t column = touched.first; column < touched.end; column++) {
            int64_t part_ns = ft_column_overlap_ns(&map->columns, column, from_ns, to_ns);
            scan->cells[column].shares[activity] += (float)((double)part_ns / cell_ns);
        }
        if (activity == FT_ACTIVITY_USEFUL && one_thread) {
            uint32_t group = ft_query_optional_index(&scan->query, 5, map->browser->run->groups);
            note_computation(map, from_ns, to_ns, group);
        }
        from_ns = to_ns;
    }
}

/* A gap has no timeline, and there the estimate stays. */
static void commit_lane(ft_heat_map *map)
{
    ft_heat_cell *cells = lane_cells(map, map->scan->lane);
    for (uint32_t column = 0; column < map->columns.count; column++) {
        if (!ft_summary_has_detail(map->browser->summary,
                                   ft_seconds(ft_column_start_ns(&map->columns, column)),
                                   ft_seconds(ft_column_start_ns(&map->columns, column + 1)))) {
            continue;
        }
        uint16_t marks = cells[column].marks;
        cells[column] = map->scan->cells[column];
        cells[column].marks = marks;
    }
}

static void go_to_next_thread(ft_heat_map *map)
{
    struct ft_heat_scan *scan = map->scan;
    scan->bound = false;
    if (map->lanes_per_row == 1) {
        if (++scan->thread < map->browser->summary->ranks[scan->rank].threads) {
            return;
        }
        scan->thread = 0;
        if (++scan->rank < map->rows.end && ft_row_of_rank(&map->rows, scan->rank) == scan->lane) {
            return;
        }
    }
    commit_lane(map);
    start_lane(map, scan->lane + 1);
}

int ft_heat_map_refine(ft_heat_map *map, int64_t deadline_ns, ft_error *error)
{
    struct ft_heat_scan *scan = map->scan;
    if (!scan) {
        return 0;
    }
    for (size_t rows = 1; scan->lane < lane_count(map) && ft_query_ok(&scan->query); rows++) {
        if (!scan->bound) {
            ft_query_bind(&scan->query, 1, scan->rank);
            ft_query_bind(&scan->query, 2, scan->thread);
            scan->bound = true;
        }
        if (ft_query_next(&scan->query)) {
            add_timeline_row(map);
        } else {
            go_to_next_thread(map);
        }
        if (rows % ROWS_BETWEEN_CLOCK_READS == 0 && ft_clock_ns() >= deadline_ns) {
            return 0;
        }
    }
    return end_scan(map, error);
}

double ft_heat_map_progress(const ft_heat_map *map)
{
    return map->scan ? (double)map->scan->lane / lane_count(map) : 1;
}

void ft_heat_map_free(ft_heat_map *map)
{
    end_scan(map, NULL);
    free(map->cells);
    *map = (ft_heat_map){0};
}

#include "analyzer/browse/grid.h"

#include "common/array.h"

const char *const ft_activity_names[] = {"useful", "waiting", "transfer", "overhead"};

ft_rank_rows ft_rank_rows_from(uint32_t first, uint32_t fold, uint32_t most_rows, uint32_t ranks)
{
    uint64_t end = FT_MIN(first + (uint64_t)fold * most_rows, ranks);
    end = FT_MAX(end, first);
    return (ft_rank_rows){.first = first,
                          .end = (uint32_t)end,
                          .fold = fold,
                          .count = (uint32_t)((end - first + fold - 1) / fold)};
}

ft_rank_rows ft_rank_rows_fit(uint32_t ranks, uint32_t most_rows)
{
    most_rows = FT_MAX(most_rows, 1);
    uint32_t fold = 1;
    while ((uint64_t)fold * most_rows < ranks) {
        bool is_power_of_two = (fold & (fold - 1)) == 0;
        fold += fold == 1 ? 1 : fold / (is_power_of_two ? 2 : 3);
    }
    return ft_rank_rows_from(0, fold, most_rows, ranks);
}

uint32_t ft_row_rank_count(const ft_rank_rows *rows, uint32_t row)
{
    return FT_MIN(rows->fold, rows->end - ft_row_first_rank(rows, row));
}

ft_time_columns ft_time_columns_fit(int64_t from_ns, int64_t to_ns, uint32_t count)
{
    count = FT_MAX(count, 1);
    int64_t width_ns = (to_ns - from_ns + count - 1) / count;
    return (ft_time_columns){.from_ns = from_ns, .width_ns = FT_MAX(width_ns, 1), .count = count};
}

ft_column_range ft_columns_touched(const ft_time_columns *columns, int64_t from_ns, int64_t to_ns)
{
    from_ns = FT_MAX(from_ns, columns->from_ns);
    to_ns = FT_MIN(to_ns, ft_columns_end_ns(columns));
    if (from_ns >= to_ns) {
        return (ft_column_range){0, 0};
    }
    /* Most intervals lie in one column,
     * and a second division would take as long as all the rest. */
    uint32_t first = ft_column_of_time(columns, from_ns);
    bool is_within = to_ns <= ft_column_start_ns(columns, first + 1);
    return (ft_column_range){first,
                             (is_within ? first : ft_column_of_time(columns, to_ns - 1)) + 1};
}

int64_t ft_column_overlap_ns(const ft_time_columns *columns, uint32_t column, int64_t from_ns,
                             int64_t to_ns)
{
    int64_t start_ns = ft_column_start_ns(columns, column);
    return FT_MIN(to_ns, start_ns + columns->width_ns) - FT_MAX(from_ns, start_ns);
}

/* How ranks and time are laid on the rows and columns of a picture. */
#ifndef FRAGTUNE_ANALYZER_BROWSE_GRID_H
#define FRAGTUNE_ANALYZER_BROWSE_GRID_H

#include <stdbool.h>
#include <stdint.h>

/* Row i holds `fold` ranks from first + i * fold; the last row may hold fewer. */
typedef struct ft_rank_rows {
    uint32_t first;
    uint32_t end;  /* one past the last rank shown */
    uint32_t fold; /* at least 1 */
    uint32_t count;
} ft_rank_rows;

/* At most `most_rows` rows of a run's `ranks`, from `first` on. */
ft_rank_rows ft_rank_rows_from(uint32_t first, uint32_t fold, uint32_t most_rows, uint32_t ranks);

/* All ranks in at most `most_rows` rows, folded by the least of 1, 2, 3, 4, 6, 8, 12, 16 and so on
 * that makes them fit. */
ft_rank_rows ft_rank_rows_fit(uint32_t ranks, uint32_t most_rows);

static inline bool ft_rank_rows_hold(const ft_rank_rows *rows, uint32_t rank)
{
    return rank >= rows->first && rank < rows->end;
}

static inline uint32_t ft_row_of_rank(const ft_rank_rows *rows, uint32_t rank)
{
    return (rank - rows->first) / rows->fold;
}

static inline uint32_t ft_row_first_rank(const ft_rank_rows *rows, uint32_t row)
{
    return rows->first + row * rows->fold;
}

static inline bool ft_rank_rows_equal(const ft_rank_rows *rows, const ft_rank_rows *others)
{
    return rows->first == others->first && rows->end == others->end && rows->fold == others->fold;
}

uint32_t ft_row_rank_count(const ft_rank_rows *rows, uint32_t row);

/* Column i covers `width_ns` from from_ns + i * width_ns. */
typedef struct ft_time_columns {
    int64_t from_ns;
    int64_t width_ns; /* at least 1 */
    uint32_t count;
} ft_time_columns;

/* `count` columns, at least 1, that cover the interval. */
ft_time_columns ft_time_columns_fit(int64_t from_ns, int64_t to_ns, uint32_t count);

static inline bool ft_columns_equal(const ft_time_columns *columns, const ft_time_columns *others)
{
    return columns->from_ns == others->from_ns && columns->width_ns == others->width_ns &&
           columns->count == others->count;
}

static inline int64_t ft_column_start_ns(const ft_time_columns *columns, uint32_t column)
{
    return columns->from_ns + columns->width_ns * column;
}

static inline int64_t ft_columns_end_ns(const ft_time_columns *columns)
{
    return ft_column_start_ns(columns, columns->count);
}

static inline bool ft_columns_hold(const ft_time_columns *columns, int64_t time_ns)
{
    return time_ns >= columns->from_ns && time_ns < ft_columns_end_ns(columns);
}

static inline uint32_t ft_column_of_time(const ft_time_columns *columns, int64_t time_ns)
{
    return (uint32_t)((time_ns - columns->from_ns) / columns->width_ns);
}

/* The columns [first, end) that an interval touches; none if it is empty or lies outside. */
typedef struct ft_column_range {
    uint32_t first;
    uint32_t end;
} ft_column_range;

ft_column_range ft_columns_touched(const ft_time_columns *columns, int64_t from_ns, int64_t to_ns);

/* How much of an interval lies in a column that it touches. */
int64_t ft_column_overlap_ns(const ft_time_columns *columns, uint32_t column, int64_t from_ns,
                             int64_t to_ns);

/* What a worker's time goes to, in the order in which these follow each other in the timeline. */
typedef enum ft_activity {
    FT_ACTIVITY_USEFUL,
    FT_ACTIVITY_WAITING,
    FT_ACTIVITY_TRANSFER,
    FT_ACTIVITY_OVERHEAD,
    FT_ACTIVITIES
} ft_activity;

extern const char *const ft_activity_names[FT_ACTIVITIES];

#endif

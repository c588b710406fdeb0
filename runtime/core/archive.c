#include "runtime/core/archive.h"

#include <string.h>

#include "common/hash.h"

enum {
    /* A line covers 2^14 values of its index, which bounds the cost of adding out of order. */
    LINE_BITS = 14,
    WIDEST_GAP = 128, /* that is searched for a name to which the fact applies */
};

typedef struct {
    uint16_t first;
    uint16_t last;
    int32_t value;
} range;

/* Has no padding, so that two compare as bytes. */
typedef struct {
    int64_t index[FT_KEY_MAX_INDICES]; /* without the axis's low bits */
    int64_t home;
    uint32_t name;
    uint16_t index_count;
    uint8_t has_home;
    uint8_t fact;
} line_name;

typedef struct ft_archive_line {
    line_name name;
    FT_ARRAY(range) ranges; /* in order */
} line;

typedef struct {
    line_name name;
    uint64_t axes; /* a bit for each index that counts along the line, the leading one lowest */
    uint16_t offset;
    uint64_t slot; /* in line_of: the line's own, or a free one */
    line *line;
} position;

static uint64_t shape_of(const ft_key *key)
{
    return (uint64_t)key->name << 8 | key->index_count;
}

static uint64_t distance(int64_t left, int64_t right)
{
    return (uint64_t)FT_MAX(left, right) - (uint64_t)FT_MIN(left, right);
}

bool ft_archive_has_axis(const ft_archive *archive, const ft_key *key)
{
    return ft_id_map_find(&archive->axis_of, shape_of(key)) != NULL;
}

bool ft_archive_choose_axis(ft_archive *archive, const ft_key *oldest, const ft_key *newest)
{
    size_t axis = 0;
    for (size_t i = 1; i < oldest->index_count; i++) {
        if (distance(oldest->index[i], newest->index[i]) >=
            distance(oldest->index[axis], newest->index[axis])) {
            axis = i;
        }
    }
    uint64_t step = (uint64_t)newest->index[axis] - (uint64_t)oldest->index[axis];
    uint64_t axes = 1U << axis;
    for (size_t i = 0; i < oldest->index_count && step != 0; i++) {
        axes |= (uint64_t)((uint64_t)newest->index[i] - (uint64_t)oldest->index[i] == step) << i;
    }
    return ft_id_map_put(&archive->axis_of, shape_of(oldest), axes) == 0;
}

static int64_t moved(const position *at, size_t index, int64_t value, int64_t steps)
{
    return at->axes >> index & 1 ? (int64_t)((uint64_t)value + (uint64_t)steps) : value;
}

/* False if the name has no axis. */
static bool locate(const ft_archive *archive, const ft_key *key, ft_fact fact, position *at)
{
    const uint64_t *axes = ft_id_map_find(&archive->axis_of, shape_of(key));
    if (!axes) {
        return false;
    }
    *at = (position){.name = {.home = key->has_home ? key->home : 0,
                              .name = key->name,
                              .index_count = key->index_count,
                              .has_home = key->has_home != 0,
                              .fact = (uint8_t)fact},
                     .axes = *axes};
    if (key->index_count > 0) {
        at->offset = (uint16_t)((uint64_t)key->index[__builtin_ctzll(*axes)] % (1U << LINE_BITS));
    }
    at->slot = shape_of(key) + ((uint64_t)fact << 4) + ((uint64_t)at->name.home << 40);
    for (size_t i = 0; i < key->index_count; i++) {
        at->name.index[i] = moved(at, i, key->index[i], -at->offset);
        at->slot = ft_hash_combine(at->slot, (uint64_t)at->name.index[i]);
    }
    for (const uint64_t *found; (found = ft_id_map_find(&archive->line_of, at->slot)); at->slot++) {
        if (memcmp(&archive->lines.items[*found]->name, &at->name, sizeof at->name) == 0) {
            at->line = archive->lines.items[*found];
            break;
        }
    }
    return true;
}

/* How many ranges begin at or before the offset. */
static size_t count_up_to(const line *within, uint16_t offset)
{
    size_t low = 0;
    size_t high = within->ranges.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (within->ranges.items[middle].first <= offset) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

const int32_t *ft_archive_find(const ft_archive *archive, const ft_key *key, ft_fact fact)
{
    position at;
    size_t count = locate(archive, key, fact, &at) && at.line ? count_up_to(at.line, at.offset) : 0;
    const range *before = count > 0 ? &at.line->ranges.items[count - 1] : NULL;
    return before && at.offset <= before->last ? &before->value : NULL;
}

static bool add_line(ft_archive *archive, position *at)
{
    at->line = calloc(1, sizeof *at->line);
    if (!at->line || ft_array_reserve(&archive->lines, archive->lines.count + 1) != 0 ||
        ft_id_map_put(&archive->line_of, at->slot, archive->lines.count) != 0) {
        free(at->line);
        return false;
    }
    at->line->name = at->name;
    archive->lines.items[archive->lines.count++] = at->line;
    return true;
}

static bool can_join(const position *at, const range *left, const range *right,
                     ft_fact_applies *applies, const void *context)
{
    int gap = right->first - left->last - 1;
    if (left->value != right->value || gap > (applies ? WIDEST_GAP : 0)) {
        return false;
    }
    ft_key between = {.name = at->name.name,
                      .index_count = at->name.index_count,
                      .has_home = at->name.has_home,
                      .home = at->name.home};

    for (int offset = left->last + 1; applies && offset < right->first; offset++) {
        for (size_t i = 0; i < between.index_count; i++) {
            between.index[i] = moved(at, i, at->name.index[i], offset);
        }
        if (applies(context, &between)) {
            return false;
        }
    }
    return true;
}

bool ft_archive_add(ft_archive *archive, const ft_key *key, ft_fact fact, int32_t value,
                    ft_fact_applies *applies, const void *context)
{
    position at;
    if (!locate(archive, key, fact, &at) || (!at.line && !add_line(archive, &at)) ||
        ft_array_reserve(&at.line->ranges, at.line->ranges.count + 1) != 0) {
        return false;
    }
    range *next = at.line->ranges.items + count_up_to(at.line, at.offset);
    size_t later = at.line->ranges.count - (size_t)(next - at.line->ranges.items);
    bool has_previous = next > at.line->ranges.items;
    if (has_previous && at.offset <= next[-1].last) {
        return true;
    }
    range added = {at.offset, at.offset, value};
    bool joins_previous = has_previous && can_join(&at, &next[-1], &added, applies, context);
    bool joins_next = later > 0 && can_join(&at, &added, next, applies, context);
    if (joins_previous && joins_next) {
        next[-1].last = next->last;
        memmove(next, next + 1, (later - 1) * sizeof *next);
        at.line->ranges.count--;
    } else if (joins_previous) {
        next[-1].last = at.offset;
    } else if (joins_next) {
        next->first = at.offset;
    } else {
        memmove(next + 1, next, later * sizeof *next);
        *next = added;
        at.line->ranges.count++;
    }
    return true;
}

void ft_archive_clear(ft_archive *archive)
{
    for (size_t i = 0; i < archive->lines.count; i++) {
        ft_array_free(&archive->lines.items[i]->ranges);
        free(archive->lines.items[i]);
    }
    ft_array_free(&archive->lines);
    ft_id_map_free(&archive->line_of);
    ft_id_map_free(&archive->axis_of);
}

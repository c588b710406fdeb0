/* fragtune_map, and that the balancer really moves work. */
#include <stdatomic.h>

#include "tests/mpi/runtime/cases.h"

typedef struct {
    int64_t value;
    int64_t sleep_us;
} item;

typedef struct {
    int64_t square;
    int64_t ran_on;
} result;

static int square(const void *in, void *out, void *context)
{
    const item *given = in;
    if (given->sleep_us > 0) {
        sleep_us(given->sleep_us);
    }
    *(result *)out = (result){given->value * given->value, ((const fixture *)context)->rank};
    return 0;
}

/* Returns how many of this rank's items ran elsewhere. */
static size_t map_squares(fixture *self, size_t count, int64_t duration_us)
{
    item *items = count ? calloc(count, sizeof *items) : NULL;
    result *results = count ? calloc(count, sizeof *results) : NULL;
    CHECK(count == 0 || (items && results));
    for (size_t i = 0; i < count; i++) {
        items[i] = (item){(int64_t)i * self->ranks + self->rank + 1, duration_us};
    }
    CHECK_OK(fragtune_map(self->runtime, "square", square, self, count, items, sizeof *items,
                          results, sizeof *results));
    size_t moved = 0;
    for (size_t i = 0; i < count; i++) {
        CHECK(results[i].square == items[i].value * items[i].value);
        moved += results[i].ran_on != self->rank;
    }
    free(items);
    free(results);
    return moved;
}

static void counts_may_be_zero_uneven_and_changing(fixture *self)
{
    map_squares(self, 0, 0);
    map_squares(self, self->rank == self->last, 0);
    for (size_t step = 0; step < 30; step++) {
        map_squares(self, (step * 37 + (size_t)self->rank * 101) % 257 * (step % 3), 0);
    }
    CHECK(statistics_of(self).data_names == 0);
}

static void tiny_items_are_batched(fixture *self)
{
    map_squares(self, 200000, 0);
    CHECK(sum_over_ranks(statistics_of(self).fragments) < 10000 * (uint64_t)self->ranks);
}

static int count_call(const void *in, void *out, void *context)
{
    (void)in;
    (void)out;
    sleep_us(100);
    (*(atomic_int *)context)++;
    return 0;
}

static void each_item_runs_once_even_without_bytes(fixture *self)
{
    atomic_int calls = 0;
    size_t count = self->rank == 0 ? 101 : 0;
    CHECK_OK(fragtune_map(self->runtime, "count", count_call, &calls, count, NULL, 0, NULL, 0));
    CHECK(sum_over_ranks((uint64_t)calls) == 101);
}

static int reverse_three(const void *in, void *out, void *context)
{
    (void)context;
    sleep_us(200);
    for (int i = 0; i < 3; i++) {
        ((unsigned char *)out)[i] = ((const unsigned char *)in)[4 - i];
    }
    return 0;
}

static void sizes_may_be_odd(fixture *self)
{
    unsigned char items[99][5];
    unsigned char results[100][3] = {{0}};
    for (size_t i = 0; i < sizeof items; i++) {
        items[i / 5][i % 5] = (unsigned char)(i % 200 + 1);
    }
    size_t count = self->rank == self->last ? 99 : 0;
    CHECK_OK(fragtune_map(self->runtime, "odd", reverse_three, NULL, count, items, 5, results, 3));
    for (size_t i = 0; i < count; i++) {
        CHECK(results[i][0] == items[i][4] && results[i][2] == items[i][2]);
    }
    CHECK(results[count][0] == 0);
}

typedef struct {
    _Alignas(64) int64_t left;
    int64_t right;
    int64_t untouched;
} wide_cell;

static int swap_sides(const void *in, void *out, void *context)
{
    (void)context;
    CHECK(((uintptr_t)in | (uintptr_t)out) % _Alignof(wide_cell) == 0);
    sleep_us(500);
    ((wide_cell *)out)->left = ((const wide_cell *)in)->right;
    ((wide_cell *)out)->right = ((const wide_cell *)in)->left;
    return 0;
}

static void a_map_may_be_in_place_and_of_vectors(fixture *self)
{
    wide_cell cells[60] = {{0}};
    size_t count = self->rank == 0 ? FT_COUNT_OF(cells) : 0;
    for (size_t i = 0; i < count; i++) {
        cells[i] = (wide_cell){(int64_t)i, -1, 77};
    }
    CHECK_OK(fragtune_map(self->runtime, "swap", swap_sides, NULL, count, cells, sizeof *cells,
                          cells, sizeof *cells));
    for (size_t i = 0; i < count; i++) {
        CHECK(cells[i].left == -1 && cells[i].right == (int64_t)i && cells[i].untouched == 77);
    }
}

static void a_map_also_waits_for_spawned_fragments(fixture *self)
{
    fragtune_data own = {FRAGTUNE_NAME("own", self->rank), .keep = true};
    int64_t number = 0;
    CHECK_OK(spawn_simple(self, pinned_to("sum", self->rank + 1), 5, NULL, &own));
    CHECK_OK(fragtune_fetch(self->runtime, &own, &number, sizeof number, NULL));
    map_squares(self, 10, 0);
    CHECK(number == 5);
}

const test_case map_cases[] = {CASE(counts_may_be_zero_uneven_and_changing),
                               CASE(tiny_items_are_batched),
                               CASE(each_item_runs_once_even_without_bytes),
                               CASE(sizes_may_be_odd),
                               CASE(a_map_may_be_in_place_and_of_vectors),
                               CASE(a_map_also_waits_for_spawned_fragments),
                               {0}};

/* ---- These need a balancer and several ranks ---- */

/* On a loaded machine the link measures slow, so the items grow until it must pay to move them. */
static void items_leave_a_loaded_rank(fixture *self)
{
    for (int heavy = 0; heavy < self->ranks; heavy += self->last) {
        int64_t duration_us = 1000;
        while (sum_over_ranks(map_squares(self, self->rank == heavy ? 40 : 0, duration_us)) == 0) {
            duration_us *= 4;
            CHECK(duration_us < 300000);
        }
    }
    CHECK(sum_over_ranks(statistics_of(self).migrations) > 0);
}

static void pinned_fragments_stay(fixture *self)
{
    for (int i = 0; i < 30 && self->rank == 0; i++) {
        CHECK_OK(spawn_simple(self, pinned_to("where", 0), 1000, NULL, NULL));
    }
    CHECK_OK(fragtune_wait(self->runtime));
    CHECK(statistics_of(self).fragments == (self->rank == 0 ? 30 : 0));
}

const test_case balance_cases[] = {
    CASE(items_leave_a_loaded_rank), CASE(pinned_fragments_stay), {0}};

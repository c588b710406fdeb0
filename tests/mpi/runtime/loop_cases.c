/* The maps of <fragtune/map.h>. Rank 0 has all items,
 * and each case repeats until some have moved. */
#include <fragtune/map.h>
#include <string.h>

#include "tests/mpi/runtime/cases.h"

enum {
    ITEMS = 48
};

static int64_t item_us;

static void until_moved(fixture *self, void (*attempt)(fixture *self, fragtune_loop *loop))
{
    item_us = 500;
    do {
        fragtune_loop loop = {
            .name = "loop", .count = self->rank == 0 ? ITEMS : 0, .context = self};
        attempt(self, &loop);
        item_us *= 3;
        CHECK(item_us < 300000);
    } while (self->ranks > 1 && sum_over_ranks(statistics_of(self).migrations) == 0);
}

static int combine(const fragtune_range *range, void *context)
{
    (void)context;
    const char *letters = range->arrays[0];
    double *sums = range->arrays[1];
    size_t *indices = range->arrays[2];
    sleep_us(item_us * (int64_t)range->count);
    for (size_t i = 0; i < range->count; i++) {
        sums[i] += letters[i];
        indices[i] = range->first + i;
    }
    return range->rank;
}

static void map_three_arrays(fixture *self, fragtune_loop *loop)
{
    char letters[ITEMS];
    double sums[ITEMS];
    size_t indices[ITEMS] = {0};
    for (int i = 0; i < ITEMS; i++) {
        letters[i] = (char)i;
        sums[i] = 1000 * i;
    }
    fragtune_array arrays[] = {{letters, 1, FRAGTUNE_IN},
                               {sums, sizeof *sums, FRAGTUNE_INOUT},
                               {indices, sizeof *indices, FRAGTUNE_OUT}};
    CHECK_OK(fragtune_map_range(self->runtime, loop, combine, arrays, 3));
    for (size_t i = 0; i < loop->count; i++) {
        CHECK(sums[i] == 1001.0 * (double)i && indices[i] == i);
    }
}

static void a_range_reads_updates_and_writes(fixture *self)
{
    until_moved(self, map_three_arrays);
}

static int repeat_twice(const void *item, size_t size, fragtune_bytes *result, void *context)
{
    (void)context;
    sleep_us(item_us);
    if (size > 0 && *(const char *)item == '!') {
        return fragtune_fail_with_details("it is loud", "why", 4);
    }
    char *bytes = malloc(2 * size + 1);
    CHECK(bytes);
    memcpy(bytes, item, size);
    memcpy(bytes + size, item, size);
    *result = (fragtune_bytes){bytes, 2 * size};
    return 0;
}

static void map_texts(fixture *self, fragtune_loop *loop)
{
    static char text[] = "the quick brown fox jumps over the lazy dog, and back!";
    fragtune_bytes items[ITEMS];
    fragtune_bytes results[ITEMS];
    for (size_t i = 0; i < ITEMS; i++) {
        items[i] = (fragtune_bytes){text + i % 5, i};
    }
    CHECK_OK(fragtune_map_varying(self->runtime, loop, repeat_twice, items, results));
    for (size_t i = 0; i < loop->count; i++) {
        CHECK(results[i].size == 2 * i);
        CHECK(i == 0 || memcmp((char *)results[i].data + i, items[i].data, i) == 0);
        free(results[i].data);
    }

    items[ITEMS - 1] = (fragtune_bytes){strchr(text, '!'), 1};
    CHECK_FAILURE(fragtune_map_varying(self->runtime, loop, repeat_twice, items, results),
                  FRAGTUNE_ERROR_KERNEL, "loop failed on item 47 of rank 0: it is loud");
    size_t size = 0;
    const char *details = fragtune_failure_details(self->runtime, &size);
    CHECK(size == 4 && strcmp(details, "why") == 0);
    CHECK(loop->count == 0 || !results[1].data);
}

static void sizes_may_vary(fixture *self)
{
    until_moved(self, map_texts);
}

static int take_turn(const void *item, void *result, void *context)
{
    (void)item;
    *(int *)result = __atomic_fetch_add((int *)context, 1, __ATOMIC_RELAXED);
    return 0;
}

static void costly_items_start_first(fixture *self)
{
    fragtune_runtime *alone = NULL;
    CHECK_OK(fragtune_runtime_of(MPI_COMM_SELF, &alone));
    int turn = 0;
    int turns[ITEMS];
    double costs[ITEMS];
    for (int i = 0; i < ITEMS; i++) {
        costs[i] = i == 30 ? 1000 : 1;
    }
    fragtune_loop loop = {.name = "turns", .count = ITEMS, .context = &turn, .costs = costs};
    CHECK_OK(fragtune_map_items(alone, &loop, take_turn, NULL, 0, turns, sizeof *turns));
    CHECK(turn == ITEMS && (self->workers > 1 || turns[30] == 0));

    costs[3] = self->rank == self->last ? -1 : 1;
    CHECK_FAILURE(
        fragtune_map_items(self->runtime, &loop, take_turn, NULL, 0, turns, sizeof *turns),
        FRAGTUNE_ERROR_USAGE, "each cost must lie between");
}

static void one_rank_can_fail_the_next_phase(fixture *self)
{
    if (self->rank == self->last) {
        fragtune_fail_phase(self->runtime, "the mesh is empty");
    }
    CHECK_FAILURE(fragtune_wait(self->runtime), FRAGTUNE_ERROR_USAGE, "the mesh is empty");
    check_still_works(self);
}

static void written_arrays_may_not_overlap(fixture *self)
{
    double values[ITEMS + 1] = {0};
    fragtune_array arrays[] = {{values, sizeof *values, FRAGTUNE_IN},
                               {values + 1, sizeof *values, FRAGTUNE_OUT}};
    fragtune_loop loop = {.name = "shift", .count = ITEMS};
    CHECK_FAILURE(fragtune_map_range(self->runtime, &loop, combine, arrays, 2),
                  FRAGTUNE_ERROR_USAGE, "overlaps another");
}

static void a_communicator_keeps_its_runtime(fixture *self)
{
    MPI_Comm half;
    MPI_Comm_split(MPI_COMM_WORLD, self->rank % 2, 0, &half);
    fragtune_runtime *first = NULL;
    fragtune_runtime *again = NULL;
    CHECK_OK(fragtune_runtime_of(half, &first));
    CHECK_OK(fragtune_runtime_of(half, &again));
    CHECK(first == again && fragtune_finalize(first) == FRAGTUNE_ERROR_USAGE);
    CHECK_OK(fragtune_wait(first));
    MPI_Comm_free(&half);
}

const test_case loop_cases[] = {CASE(a_range_reads_updates_and_writes),
                                CASE(sizes_may_vary),
                                CASE(costly_items_start_first),
                                CASE(one_rank_can_fail_the_next_phase),
                                CASE(written_arrays_may_not_overlap),
                                CASE(a_communicator_keeps_its_runtime),
                                {0}};

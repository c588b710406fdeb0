/* Each way in which a phase can fail ends the wait on every rank, with one status and message. */
#include <string.h>

#include "common/clock.h"
#include "tests/mpi/runtime/cases.h"

static void check_wait_fails(fixture *self, int expected, const char *text)
{
    MPI_Barrier(MPI_COMM_WORLD);
    int64_t start_ns = ft_clock_ns();
    int status = fragtune_wait(self->runtime);
    CHECK(ft_clock_ns() - start_ns < 2 * FT_NS_PER_S);
    CHECK_FAILURE(status, expected, text);
}

static void an_input_that_nothing_produces(fixture *self)
{
    /* The fragment that waits further down the line is not the cause. */
    fragtune_data missing = {FRAGTUNE_NAME("A", 3, 7)};
    fragtune_data blocked = {FRAGTUNE_NAME("B")};
    if (self->rank == 0) {
        spawn_simple(self, pinned_to("where", 0), 0, &blocked, NULL);
        spawn_simple(self, pinned_to("sum", self->last), 0, &missing, &blocked);
    }
    check_wait_fails(self, FRAGTUNE_ERROR_MISSING_INPUT,
                     "sum waits for A[3][7], which nothing produces");
    check_still_works(self);
}

static void a_home_that_one_mention_lacks(fixture *self)
{
    if (self->rank == self->last) {
        put_number(self, &(fragtune_data){FRAGTUNE_NAME("A", 1), .home = fragtune_on(1)}, 1);
    }
    if (self->rank == 0) {
        spawn_simple(self, pinned_to("sum", 0), 0, &(fragtune_data){FRAGTUNE_NAME("A", 1)}, NULL);
    }
    check_wait_fails(self, FRAGTUNE_ERROR_MISSING_INPUT, "every mention gives it the same home");
}

static void a_cycle(fixture *self)
{
    fragtune_data own = {FRAGTUNE_NAME("ring", self->rank)};
    fragtune_data next = {FRAGTUNE_NAME("ring", (self->rank + 1) % self->ranks)};
    spawn_simple(self, pinned_to("sum", self->rank), 0, &next, &own);
    check_wait_fails(self, FRAGTUNE_ERROR_CYCLE, "ring[");
    CHECK(strstr(fragtune_last_error(), "sum"));
    check_still_works(self);
}

static void a_second_write(fixture *self)
{
    fragtune_data twice = {FRAGTUNE_NAME("twice", 4)};
    if (self->rank == 0) {
        spawn_simple(self, pinned_to("sum", 0), 0, NULL, &twice);
        spawn_simple(self, pinned_to("sum", self->last), 0, NULL, &twice);
    }
    check_wait_fails(self, FRAGTUNE_ERROR_SECOND_WRITE, "twice[4]");
    CHECK(strstr(fragtune_last_error(), "sum"));
    check_still_works(self);
}

static void a_second_write_to_kept_data(fixture *self)
{
    fragtune_data kept = {FRAGTUNE_NAME("kept"), .keep = true};
    if (self->rank == 0) {
        put_number(self, &kept, 1);
    }
    CHECK_OK(fragtune_wait(self->runtime));
    if (self->rank == self->last) {
        put_number(self, &kept, 2);
    }
    check_wait_fails(self, FRAGTUNE_ERROR_SECOND_WRITE, "kept");
    check_still_works(self);
}

static void a_read_past_the_stated_count(fixture *self)
{
    fragtune_data once = {FRAGTUNE_NAME("once", 1), .reads = 1};
    if (self->rank == 0) {
        put_number(self, &once, 1);
        spawn_simple(self, pinned_to("sum", 0), 0, &once, NULL);
        spawn_simple(self, pinned_to("sum", self->last), 0, &once, NULL);
    }
    check_wait_fails(self, FRAGTUNE_ERROR_EXTRA_READ, "once[1]");
    check_still_works(self);
}

static int return_argument(fragtune_call *call, void *context)
{
    (void)context;
    return (int)*(const int64_t *)fragtune_arguments(call, NULL);
}

static void a_kernels_error(fixture *self)
{
    CHECK_OK(fragtune_register(self->runtime, "fragile", return_argument, NULL));
    /* Minutes of work are pending, and are dropped. */
    for (int i = 0; i < 20000; i++) {
        spawn_simple(self, pinned_to("where", self->rank), 5000, NULL, NULL);
    }
    if (self->rank == self->last) {
        fragtune_fragment fragile = {.kernel = "fragile", .priority = 1, .pinned = true};
        spawn_simple(self, fragile, 42, NULL, &(fragtune_data){FRAGTUNE_NAME("lost", 2)});
    }
    check_wait_fails(self, FRAGTUNE_ERROR_KERNEL, "fragile");
    CHECK(strstr(fragtune_last_error(), "42") && strstr(fragtune_last_error(), "lost[2]"));
    check_still_works(self);
}

static void an_output_left_unwritten(fixture *self)
{
    CHECK_OK(fragtune_register(self->runtime, "lazy", return_argument, NULL));
    if (self->rank == 0) {
        spawn_simple(self, pinned_to("lazy", self->last), 0, NULL,
                     &(fragtune_data){FRAGTUNE_NAME("blank")});
    }
    check_wait_fails(self, FRAGTUNE_ERROR_KERNEL, "unwritten");
    check_still_works(self);
}

static int fail_if_set(const void *item, void *result, void *context)
{
    (void)context;
    *(int *)result = 0;
    return *(const int *)item;
}

static void a_map_kernels_error(fixture *self)
{
    int items[1000] = {0};
    int results[1000];
    items[617] = self->rank == self->last ? -3 : 0;
    int status = fragtune_map(self->runtime, "react", fail_if_set, NULL, 1000, items, sizeof(int),
                              results, sizeof(int));
    CHECK_FAILURE(status, FRAGTUNE_ERROR_KERNEL, "react returned -3 for item 617 of rank");
    items[617] = 0;
    CHECK_OK(fragtune_map(self->runtime, "react", fail_if_set, NULL, 1000, items, sizeof(int),
                          results, sizeof(int)));
}

static void a_fetch_of_nothing(fixture *self)
{
    int64_t number = 0;
    if (self->rank == self->last) {
        fragtune_data absent = {FRAGTUNE_NAME("absent", 5)};
        CHECK_OK(fragtune_fetch(self->runtime, &absent, &number, sizeof number, NULL));
    }
    check_wait_fails(self, FRAGTUNE_ERROR_MISSING_INPUT, "absent[5]");
    check_still_works(self);
}

static void a_fetch_of_another_size(fixture *self)
{
    fragtune_data number = {FRAGTUNE_NAME("number"), .keep = true};
    int64_t room[2] = {0};
    for (size_t capacity = 4; capacity <= sizeof room; capacity *= 4) {
        if (self->rank == 0) {
            put_number(self, &number, -1);
        }
        if (self->rank == self->last) {
            CHECK_OK(fragtune_fetch(self->runtime, &number, room, capacity, NULL));
        }
        check_wait_fails(self, FRAGTUNE_ERROR_USAGE, "but it has 8");
        CHECK(room[0] == 0);
    }
}

/* ---- Ranks that disagree; one rank cannot ---- */

static void kernels_that_differ(fixture *self)
{
    if (self->ranks == 1) {
        return;
    }
    if (self->rank == self->last) {
        CHECK_OK(fragtune_register(self->runtime, "extra", return_argument, NULL));
        spawn_simple(self, pinned_to("extra", 0), 0, NULL, NULL);
    }
    check_wait_fails(self, FRAGTUNE_ERROR_MISMATCH, "kernel");
    check_wait_fails(self, FRAGTUNE_ERROR_MISMATCH, "extra");
    if (self->rank != self->last) {
        CHECK_OK(fragtune_register(self->runtime, "extra", return_argument, NULL));
    }
    check_still_works(self);
}

static void maps_that_differ(fixture *self)
{
    if (self->ranks == 1) {
        return;
    }
    int items[8] = {0};
    int results[4];
    size_t item_size = self->rank == 0 ? sizeof(int) : 2 * sizeof(int);
    int status = fragtune_map(self->runtime, "same", fail_if_set, NULL, 4, items, item_size,
                              results, sizeof(int));
    CHECK_FAILURE(status, FRAGTUNE_ERROR_MISMATCH, "rank");
    status = self->rank == 0 ? fragtune_wait(self->runtime)
                             : fragtune_map(self->runtime, "same", fail_if_set, NULL, 4, items,
                                            sizeof(int), results, sizeof(int));
    CHECK_FAILURE(status, FRAGTUNE_ERROR_MISMATCH, "rank");
    /* A name that only one rank has used must not set it apart for good. */
    status = fragtune_map(self->runtime, self->rank == 1 ? "odd" : "same", fail_if_set, NULL, 0,
                          NULL, 1, NULL, 1);
    CHECK_FAILURE(status, FRAGTUNE_ERROR_MISMATCH,
                  "rank 0 calls fragtune_map of same while rank 1 calls fragtune_map of odd");
    check_still_works(self);
}

static void a_rank_that_finalizes_early(fixture *self)
{
    if (self->ranks == 1) {
        return;
    }
    for (int wait = 0; wait < 2 && self->rank != self->last; wait++) {
        CHECK(fragtune_wait(self->runtime) == FRAGTUNE_ERROR_MISMATCH);
        CHECK(strstr(fragtune_last_error(), "called fragtune_finalize"));
    }
    int status = fragtune_finalize(self->runtime);
    self->runtime = NULL;
    CHECK(status == (self->rank == self->last ? FRAGTUNE_ERROR_MISMATCH : FRAGTUNE_OK));
}

const test_case failure_cases[] = {CASE(an_input_that_nothing_produces),
                                   CASE(a_home_that_one_mention_lacks),
                                   CASE(a_cycle),
                                   CASE(a_second_write),
                                   CASE(a_second_write_to_kept_data),
                                   CASE(a_read_past_the_stated_count),
                                   CASE(a_kernels_error),
                                   CASE(an_output_left_unwritten),
                                   CASE(a_map_kernels_error),
                                   CASE(a_fetch_of_nothing),
                                   CASE(a_fetch_of_another_size),
                                   CASE(kernels_that_differ),
                                   CASE(maps_that_differ),
                                   CASE(a_rank_that_finalizes_early),
                                   {0}};

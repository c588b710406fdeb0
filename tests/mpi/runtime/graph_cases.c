/* The model: named data, placement, priorities, phases, and living beside the program's own MPI. */
#include <stdatomic.h>
#include <string.h>

#include "tests/mpi/runtime/cases.h"

static void empty_phases_end(fixture *self)
{
    for (int phase = 0; phase < 20; phase++) {
        CHECK_OK(fragtune_wait(self->runtime));
    }
    CHECK(statistics_of(self).phases == 20);
    CHECK(statistics_of(self).fragments == 0);
}

static void consumers_may_be_spawned_first(fixture *self)
{
    enum {
        LINKS = 30
    };
    for (int i = LINKS - 1 - self->rank; i >= 0; i -= self->ranks) {
        fragtune_data input = {FRAGTUNE_NAME("x", i)};
        fragtune_data output = {FRAGTUNE_NAME("x", i + 1)};
        CHECK_OK(spawn_simple(self, (fragtune_fragment){.kernel = "sum"}, i, &input, &output));
    }
    if (self->rank == self->last) {
        put_number(self, &(fragtune_data){FRAGTUNE_NAME("x", 0)}, 1000);
    }
    CHECK(fetch_number(self, &(fragtune_data){FRAGTUNE_NAME("x", LINKS)}) == 1435);
    CHECK(sum_over_ranks(statistics_of(self).fragments) == LINKS + (uint64_t)self->ranks);
}

static void hints_wrap_around(fixture *self)
{
    const int places[] = {0, 1, 7, -1};
    for (size_t i = 0; i < FT_COUNT_OF(places); i++) {
        fragtune_data place = {FRAGTUNE_NAME("place", i), .home = fragtune_on(3), .keep = true};
        if (self->rank == self->last) {
            CHECK_OK(spawn_simple(self, pinned_to("where", places[i]), 0, NULL, &place));
        }
        CHECK(fetch_number(self, &place) == (places[i] + self->ranks) % self->ranks);
    }
}

static void indices_tell_names_apart(fixture *self)
{
    fragtune_data names[] = {{FRAGTUNE_NAME("n")},
                             {FRAGTUNE_NAME("n", 0)},
                             {FRAGTUNE_NAME("n", 0, 0)},
                             {FRAGTUNE_NAME("n", 0, 0, 0, 0)},
                             {FRAGTUNE_NAME("n", -1)},
                             {FRAGTUNE_NAME("n", INT64_C(1) << 32)},
                             {FRAGTUNE_NAME("n", 0, 0, 0, 1)}};
    for (size_t i = 0; i < FT_COUNT_OF(names) && self->rank == 0; i++) {
        names[i].keep = true;
        put_number(self, &names[i], (int64_t)i);
    }
    for (size_t i = 0; i < FT_COUNT_OF(names); i++) {
        CHECK(fetch_number(self, &names[i]) == (int64_t)i);
    }
}

static void kept_data_lives_until_released(fixture *self)
{
    fragtune_data kept = {FRAGTUNE_NAME("kept"), .keep = true};
    for (int64_t life = 0; life < 2; life++) {
        if (self->rank == 0) {
            put_number(self, &kept, life);
        }
        CHECK_OK(fragtune_wait(self->runtime));
        CHECK_OK(fragtune_wait(self->runtime));
        CHECK_OK(spawn_simple(self, pinned_to("sum", self->rank), 0, &kept, NULL));
        CHECK(fetch_number(self, &kept) == life);
        if (self->rank == self->last) {
            CHECK_OK(fragtune_release(self->runtime, &kept));
        }
        CHECK_OK(fragtune_wait(self->runtime));
        CHECK(statistics_of(self).data_names == 0);
    }
}

static void names_are_free_in_the_next_phase(fixture *self)
{
    for (int phase = 0; phase < 10; phase++) {
        check_still_works(self);
    }
}

/* The sizes lie on both sides of each point at which the transport changes its ways. */
static void payloads_of_every_size_arrive(fixture *self)
{
    const size_t sizes[] = {0, 1, 2048, 2049, 32768, 61440, 61441, 4 << 20, (4 << 20) + 1};
    unsigned char *expected = malloc(5 << 20);
    unsigned char *copy = malloc(5 << 20);
    CHECK(expected && copy);
    for (size_t i = 0; i < FT_COUNT_OF(sizes); i++) {
        for (size_t byte = 0; byte < sizes[i]; byte++) {
            expected[byte] = (unsigned char)((byte + i) % 251);
        }
        fragtune_data data = {FRAGTUNE_NAME("bytes", i), .keep = true};
        if (self->rank == 0) {
            CHECK_OK(fragtune_put(self->runtime, &data, expected, sizes[i]));
        }
        size_t size = 99;
        CHECK_OK(fragtune_fetch(self->runtime, &data, copy, 5 << 20, &size));
        CHECK_OK(fragtune_wait(self->runtime));
        CHECK(size == sizes[i] && memcmp(copy, expected, size) == 0);
    }
    free(expected);
    free(copy);
}

/* More messages than the least MPI_TAG_UB, and more large payloads than one envelope lists. */
static void a_fragment_may_have_very_many_inputs(fixture *self)
{
    enum {
        INPUTS = 40000,
        LARGE_INPUTS = 3000
    };
    fragtune_data total = {FRAGTUNE_NAME("total"), .keep = true};
    if (self->rank == 0) {
        fragtune_data *inputs = calloc(INPUTS, sizeof *inputs);
        CHECK(inputs);
        for (int i = 0; i < INPUTS; i++) {
            int64_t term[300] = {i};
            inputs[i] = (fragtune_data){FRAGTUNE_NAME("term", i), .reads = 1};
            CHECK_OK(
                fragtune_put(self->runtime, &inputs[i], term, i < LARGE_INPUTS ? sizeof term : 8));
        }
        fragtune_fragment gather = pinned_to("sum", self->last);
        gather.inputs = inputs;
        gather.input_count = INPUTS;
        gather.outputs = &total;
        gather.output_count = 1;
        CHECK_OK(fragtune_spawn(self->runtime, &gather));
        free(inputs);
    }
    CHECK(fetch_number(self, &total) == (int64_t)INPUTS * (INPUTS - 1) / 2);
}

static int count_down(fragtune_call *call, void *context)
{
    fixture *self = context;
    CHECK(fragtune_call_runtime(call) == self->runtime);
    int64_t left = *(const int64_t *)fragtune_arguments(call, NULL);
    if (left == 0) {
        put_number(self, &(fragtune_data){FRAGTUNE_NAME("bottom"), .keep = true}, self->rank);
        return 0;
    }
    return spawn_simple(self, pinned_to("count_down", self->rank + 1), left - 1, NULL, NULL);
}

static void kernels_spawn_and_put(fixture *self)
{
    CHECK_OK(fragtune_register(self->runtime, "count_down", count_down, self));
    if (self->rank == 0) {
        CHECK_OK(spawn_simple(self, pinned_to("count_down", 0), 50, NULL, NULL));
    }
    CHECK(fetch_number(self, &(fragtune_data){FRAGTUNE_NAME("bottom")}) == 50 % self->ranks);
}

static int note_order(fragtune_call *call, void *context)
{
    int64_t *digits = context;
    *digits = *digits * 10 + *(const int64_t *)fragtune_arguments(call, NULL);
    return 0;
}

static void higher_priorities_run_first(fixture *self)
{
    int64_t digits = 0;
    CHECK_OK(fragtune_register(self->runtime, "note", note_order, &digits));
    const int priorities[] = {2, 5, 1, 4, 3};
    for (size_t i = 0; i < FT_COUNT_OF(priorities) && self->workers == 1; i++) {
        fragtune_fragment note = {.kernel = "note", .pinned = true, .priority = priorities[i] - 3};
        CHECK_OK(spawn_simple(self, note, priorities[i], NULL, NULL));
    }
    CHECK_OK(fragtune_wait(self->runtime));
    CHECK(self->workers > 1 || digits == 54321);
}

static int meet(fragtune_call *call, void *context)
{
    (void)call;
    /* More than the 2 MB that a thread gets by default when the stack's size is unlimited. */
    volatile char locals[3 << 20];
    for (size_t left = sizeof locals; left > 0; left -= 4096) {
        locals[left - 1] = 0;
    }
    atomic_int *missing = context;
    (*missing)--;
    while (*missing > 0) {
        sleep_us(100);
    }
    return 0;
}

/* It would hang unless every worker took one. */
static void all_workers_run_at_once(fixture *self)
{
    atomic_int missing = 0;
    CHECK_OK(fragtune_register(self->runtime, "meet", meet, &missing));
    for (int phase = 0; phase < 3; phase++) {
        missing = self->workers;
        for (int i = 0; i < self->workers; i++) {
            CHECK_OK(spawn_simple(self, pinned_to("meet", self->rank), 0, NULL, NULL));
        }
        CHECK_OK(fragtune_wait(self->runtime));
        CHECK(missing == 0);
    }
}

static void the_programs_messages_are_left_alone(fixture *self)
{
    int received = -1;
    int arrived = 0;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
    check_still_works(self);
    MPI_Test(&request, &arrived, MPI_STATUS_IGNORE);
    CHECK(sum_over_ranks((uint64_t)arrived) == 0);
    MPI_Send(&self->rank, 1, MPI_INT, self->last - self->rank, 1, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(received == self->last - self->rank);
}

static void two_runtimes_do_not_mix(fixture *self)
{
    MPI_Comm half = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, self->rank % 2, -self->rank, &half);
    fixture other = {0};
    MPI_Comm_rank(half, &other.rank);
    CHECK_OK(fragtune_init(half, &(fragtune_options){.quiet = true}, &other.runtime));
    MPI_Comm_free(&half);
    fragtune_data shared_name = {FRAGTUNE_NAME("same"), .keep = true};
    if (self->rank == 0) {
        put_number(self, &shared_name, 7);
    }
    if (other.rank == 0) {
        put_number(&other, &shared_name, self->rank % 2);
    }
    CHECK(fetch_number(&other, &shared_name) == self->rank % 2);
    CHECK(fetch_number(self, &shared_name) == 7);
    CHECK_OK(fragtune_finalize(other.runtime));
}

const test_case graph_cases[] = {CASE(empty_phases_end),
                                 CASE(consumers_may_be_spawned_first),
                                 CASE(hints_wrap_around),
                                 CASE(indices_tell_names_apart),
                                 CASE(kept_data_lives_until_released),
                                 CASE(names_are_free_in_the_next_phase),
                                 CASE(payloads_of_every_size_arrive),
                                 CASE(a_fragment_may_have_very_many_inputs),
                                 CASE(kernels_spawn_and_put),
                                 CASE(higher_priorities_run_first),
                                 CASE(all_workers_run_at_once),
                                 CASE(the_programs_messages_are_left_alone),
                                 CASE(two_runtimes_do_not_mix),
                                 {0}};

/* State that stays in place, data of unknown size, reductions and the bound. */
#include <math.h>
#include <string.h>

#include "tests/mpi/runtime/cases.h"

typedef struct {
    int64_t steps;
    int64_t copies;
    int64_t moves;
    int64_t rank;
    const void *address;
    char ballast[100000];
} state;

static int advance(fragtune_call *call, void *context)
{
    state *own = fragtune_update(call, 0, 0, sizeof *own);
    CHECK(own);
    int rank = ((const fixture *)context)->rank;
    own->copies += own->steps > 0 && own->address != own;
    own->moves += own->rank != rank;
    own->steps++;
    own->rank = rank;
    own->address = own;
    sleep_us(*(const int64_t *)fragtune_arguments(call, NULL));
    return 0;
}

/* Rank 0 spawns all steps of all chains, whose states start on `origin`. Returns their sums. */
static state run_chains(fixture *self, int chains, int origin, bool pinned, int64_t step_us)
{
    enum {
        STEPS = 12
    };
    CHECK_OK(fragtune_register(self->runtime, "advance", advance, self));
    static state first;
    first.rank = origin;
    state *ends[64] = {0};
    size_t size = 0;
    for (int chain = 0; chain < chains; chain++) {
        for (int step = 0; step < STEPS && self->rank == 0; step++) {
            CHECK_OK(spawn_simple(
                self, (fragtune_fragment){.kernel = "advance", .follows = true, .pinned = pinned},
                step_us, &(fragtune_data){FRAGTUNE_NAME("S", chain, step)},
                &(fragtune_data){FRAGTUNE_NAME("S", chain, step + 1), .reads = step + 1 < STEPS}));
        }
        if (self->rank == origin) {
            CHECK_OK(fragtune_put(self->runtime,
                                  &(fragtune_data){FRAGTUNE_NAME("S", chain, 0), .reads = 1},
                                  &first, sizeof first));
        }
        CHECK_OK(fragtune_fetch_new(self->runtime,
                                    &(fragtune_data){FRAGTUNE_NAME("S", chain, STEPS)},
                                    (void **)&ends[chain], &size));
    }
    CHECK_OK(fragtune_wait(self->runtime));
    state sums = {0};
    for (int chain = 0; chain < chains; chain++) {
        CHECK(size == sizeof(state) && ends[chain] && ends[chain]->steps == STEPS);
        sums.copies += ends[chain]->copies;
        sums.moves += ends[chain]->moves;
        free(ends[chain]);
    }
    return sums;
}

static void followers_update_their_state_in_place(fixture *self)
{
    state sums = run_chains(self, 5, self->last, true, 0);
    CHECK(sums.moves == 0 && sums.copies == 0);
}

static void followers_stay_where_the_balancer_put_their_state(fixture *self)
{
    state sums = run_chains(self, 24, 0, false, 1000);
    CHECK(sums.moves <= (int64_t)sum_over_ranks(statistics_of(self).migrations));
}

static void an_input_with_other_readers_is_copied(fixture *self)
{
    CHECK_OK(fragtune_register(self->runtime, "advance", advance, self));
    static state seen[2];
    fragtune_data before = {FRAGTUNE_NAME("before", self->rank), .reads = 2};
    fragtune_data after = {FRAGTUNE_NAME("after", self->rank)};
    CHECK_OK(fragtune_put(self->runtime, &before, &seen[0], sizeof(state)));
    CHECK_OK(spawn_simple(self, (fragtune_fragment){.kernel = "advance", .priority = 1}, 0, &before,
                          &after));
    CHECK_OK(fragtune_fetch(self->runtime, &before, &seen[0], sizeof(state), NULL));
    CHECK_OK(fragtune_fetch(self->runtime, &after, &seen[1], sizeof(state), NULL));
    CHECK_OK(fragtune_wait(self->runtime));
    CHECK(seen[0].steps == 0 && seen[1].steps == 1);
}

static void a_follower_of_nothing_is_diagnosed(fixture *self)
{
    fragtune_fragment follower = {.kernel = "sum", .follows = true};
    fragtune_data names[] = {{FRAGTUNE_NAME("p")}, {FRAGTUNE_NAME("q")}};
    spawn_simple(self, follower, 0, &names[0], NULL);
    CHECK_FAILURE(fragtune_wait(self->runtime), FRAGTUNE_ERROR_MISSING_INPUT, "sum waits for p,");
    for (int i = 0; i < 2 && self->rank == 0; i++) {
        spawn_simple(self, follower, 0, &names[i], &names[1 - i]);
    }
    CHECK_FAILURE(fragtune_wait(self->runtime), FRAGTUNE_ERROR_CYCLE, "cycle");
    spawn_simple(self, follower, 0, NULL, NULL);
    CHECK_FAILURE(fragtune_wait(self->runtime), FRAGTUNE_ERROR_USAGE, "needs an input");
    check_still_works(self);
}

static int write_word(fragtune_call *call, void *context)
{
    (void)context;
    char *text = fragtune_output(call, 0, 1000);
    CHECK(text);
    memcpy(text, "word", 5);
    return fragtune_shrink(call, 0, (size_t) * (const int64_t *)fragtune_arguments(call, NULL));
}

static void an_output_shrinks_but_does_not_grow(fixture *self)
{
    CHECK_OK(fragtune_register(self->runtime, "word", write_word, NULL));
    fragtune_data word = {FRAGTUNE_NAME("word")};
    for (int64_t length = 5; length < 2000; length += 1000) {
        void *text = NULL;
        size_t size = 0;
        if (self->rank == self->last) {
            CHECK_OK(
                spawn_simple(self, (fragtune_fragment){.kernel = "word"}, length, NULL, &word));
        }
        CHECK_OK(fragtune_fetch_new(self->runtime, &word, &text, &size));
        int status = fragtune_wait(self->runtime);
        if (length == 5) {
            CHECK(status == FRAGTUNE_OK && size == 5 && strcmp(text, "word") == 0);
        } else {
            CHECK_FAILURE(status, FRAGTUNE_ERROR_USAGE, "to 1005 bytes, but has made only 1000");
        }
        free(text);
    }
}

static int contribute(fragtune_call *call, void *context)
{
    (void)context;
    int64_t item = *(const int64_t *)fragtune_arguments(call, NULL);
    sleep_us(200);
    return fragtune_contribute(fragtune_call_runtime(call), "total", (int64_t[]){item, 1}) ||
           fragtune_contribute(fragtune_call_runtime(call), "peak", &(double){-1.5 - (double)item});
}

static void reductions_reach_every_rank(fixture *self)
{
    CHECK_OK(fragtune_register(self->runtime, "contribute", contribute, NULL));
    for (int phase = 0; phase < 2; phase++) {
        int64_t total[2] = {7, 7};
        double peak = 0;
        CHECK_OK(fragtune_reduce(self->runtime, "total", FRAGTUNE_SUM_INT64, total, 2));
        CHECK_OK(fragtune_reduce(self->runtime, "peak", FRAGTUNE_MAX_DOUBLE, &peak, 1));
        for (int i = 0; i < 100 && self->rank == 0; i++) {
            CHECK_OK(
                spawn_simple(self, (fragtune_fragment){.kernel = "contribute"}, i, NULL, NULL));
        }
        CHECK_OK(fragtune_wait(self->runtime));
        CHECK(total[0] == 4950 && total[1] == 100 && peak == -1.5);
    }
    fragtune_contribute(self->runtime, "total", &(int64_t){0});
    CHECK_FAILURE(fragtune_wait(self->runtime), FRAGTUNE_ERROR_USAGE,
                  "no fragtune_reduce has opened");
    double least[2];
    CHECK_OK(fragtune_reduce(self->runtime, "least", FRAGTUNE_MIN_DOUBLE, least,
                             self->rank == 1 ? 2 : 1));
    int status = fragtune_wait(self->runtime);
    if (self->ranks > 1) {
        CHECK_FAILURE(status, FRAGTUNE_ERROR_MISMATCH, "call fragtune_reduce alike");
    }
    check_still_works(self);
}

static int offer(fragtune_call *call, void *context)
{
    (void)context;
    double cost = (double)*(const int64_t *)fragtune_arguments(call, NULL);
    sleep_us(2000);
    return fragtune_lower_bound(fragtune_call_runtime(call), cost);
}

/* Only the last rank finds the best solution. The others have 20 s of worse ones. */
static void a_bound_cancels_on_all_ranks(fixture *self)
{
    enum {
        BRANCHES = 10000
    };
    CHECK_OK(fragtune_register(self->runtime, "offer", offer, NULL));
    if (self->rank == self->last) {
        CHECK_OK(spawn_simple(self, (fragtune_fragment){.kernel = "offer", .priority = 1}, -3, NULL,
                              NULL));
    }
    for (int i = 0; i < BRANCHES; i++) {
        CHECK_OK(spawn_simple(
            self, (fragtune_fragment){.kernel = "offer", .cancellable = true, .bound = -3}, 9, NULL,
            NULL));
    }
    CHECK_OK(fragtune_wait(self->runtime));
    CHECK(fragtune_bound(self->runtime) == -3);
    CHECK(sum_over_ranks(statistics_of(self).cancelled) >
          (uint64_t)self->ranks * BRANCHES * 9 / 10);
    CHECK_OK(spawn_simple(self,
                          (fragtune_fragment){.kernel = "offer", .cancellable = true, .bound = 4},
                          5, NULL, NULL));
    CHECK_OK(fragtune_wait(self->runtime));
    CHECK(fragtune_bound(self->runtime) == 5);
    CHECK_OK(fragtune_wait(self->runtime));
    CHECK(isinf(fragtune_bound(self->runtime)));
}

const test_case sharing_cases[] = {CASE(followers_update_their_state_in_place),
                                   CASE(followers_stay_where_the_balancer_put_their_state),
                                   CASE(an_input_with_other_readers_is_copied),
                                   CASE(a_follower_of_nothing_is_diagnosed),
                                   CASE(an_output_shrinks_but_does_not_grow),
                                   CASE(reductions_reach_every_rank),
                                   CASE(a_bound_cancels_on_all_ranks),
                                   {0}};

/* The core on one rank, driven by hand. The simulations cover what takes several. */
#include "runtime/core/core.h"

#include <math.h>

#include "common/rank_set.h"
#include "tests/support/unit.h"

typedef struct {
    ft_core *core;
    uint32_t group;
    int64_t now_ns;
} bench;

static bench make_bench(void)
{
    ft_core_config config = {.rank_count = 1, .settings = ft_settings_default()};
    bench made = {.core = ft_core_create(&config, &(ft_driver){0}, 0)};
    REQUIRE(made.core);
    made.group = ft_core_group(made.core, 0, "kernel");
    return made;
}

/* Items from 100 to 199 take `hot_ns` each, and the others `cold_ns`. */
static ft_outcome run_phase(bench *test, int64_t cold_ns, int64_t hot_ns)
{
    ft_outcome outcome = {0};
    ft_execution job;
    ft_core_wait(test->core, test->now_ns, 0, 0);
    while (ft_core_start(test->core, test->now_ns, 0, &job)) {
        for (uint64_t i = 0; i < job.batch.item_count; i++) {
            test->now_ns += (job.batch.first_item + i) / 100 == 1 ? hot_ns : cold_ns;
        }
        ft_core_finish(test->core, test->now_ns, 0, &(ft_result){0});
    }
    for (int polls = 0; !ft_core_phase_ended(test->core, test->now_ns, &outcome); polls++) {
        REQUIRE(polls < 10);
        ft_core_poll(test->core, ++test->now_ns);
    }
    return outcome;
}

/* The batch size that a map has settled on after a few phases. */
static uint64_t settled_batch(uint64_t item_count, int64_t cold_ns, int64_t hot_ns)
{
    bench test = make_bench();
    uint64_t sizes[6];
    for (size_t phase = 0; phase < FT_COUNT_OF(sizes); phase++) {
        uint64_t size = sizes[phase] = ft_core_batch_items(test.core, test.group, item_count);
        for (uint64_t first = 0; first < item_count; first += size) {
            ft_batch batch = {.first_item = first, .item_count = FT_MIN(size, item_count - first)};
            ft_core_spawn(
                test.core, test.now_ns,
                &(ft_spawn){.group = test.group, .recurrence = first + 1, .batch = batch});
        }
        CHECK_TEXT(run_phase(&test, cold_ns, hot_ns).text, "");
    }
    ft_core_destroy(test.core);
    CU_ASSERT_EQUAL(sizes[2], sizes[5]);
    return sizes[5];
}

static void batches_suit_their_items(void)
{
    CU_ASSERT_EQUAL(settled_batch(1000, 60000000, 60000000), 1);
    CU_ASSERT(settled_batch(1000, 1, 1) >= 1000 / 32);
    uint64_t tiny = settled_batch(100000, 100, 100);
    CU_ASSERT(tiny >= 128 && tiny <= 2048);
    /* The same mean as 10 us throughout, but in a hot spot. */
    CU_ASSERT(settled_batch(2500, 10, 250000) <= 4);
}

static void expect_misuse(bench *test, const ft_spawn *spawn, const char *part)
{
    CU_ASSERT_EQUAL(ft_core_spawn(test->core, test->now_ns, spawn), 0);
    ft_outcome outcome = run_phase(test, 0, 0);
    CU_ASSERT_EQUAL(outcome.failure, FT_FAILURE_USAGE);
    CHECK_CONTAINS(outcome.text, part);
}

static void misuse_fails_only_its_own_phase(void)
{
    bench test = make_bench();
    expect_misuse(&test, &(ft_spawn){.group = test.group, .cost_hint = -1}, "cost hint");
    expect_misuse(&test, &(ft_spawn){.group = test.group, .cost_hint = NAN}, "cost hint");
    ft_key key = {.name = 1, .index_count = FT_KEY_MAX_INDICES + 1};
    expect_misuse(&test, &(ft_spawn){.group = test.group, .inputs = &key, .input_count = 1},
                  "at most 4 indices");
    /* Two names that FNV-1a cannot tell apart. */
    ft_core_name(test.core, test.now_ns, "costarring");
    ft_core_name(test.core, test.now_ns, "liquid");
    expect_misuse(&test, &(ft_spawn){.group = test.group}, "costarring and liquid");
    CU_ASSERT(ft_core_spawn(test.core, test.now_ns, &(ft_spawn){.group = test.group}) != 0);
    CHECK_TEXT(run_phase(&test, 0, 0).text, "");
    CU_ASSERT_EQUAL(ft_core_get_counters(test.core)->fragments_run, 1);
    ft_core_destroy(test.core);
}

static void a_missing_input_is_named_with_all_its_indices(void)
{
    bench test = make_bench();
    ft_key key = {
        .name = ft_core_name(test.core, 0, "A"), .index_count = 3, .index = {3, -7, INT64_MAX}};
    ft_core_spawn(test.core, 0, &(ft_spawn){.group = test.group, .inputs = &key, .input_count = 1});
    CHECK_TEXT(run_phase(&test, 0, 0).text,
               "kernel waits for A[3][-7][9223372036854775807], which nothing produces");
    ft_core_destroy(test.core);
}

static void a_rank_set_outgrows_its_word(void)
{
    enum {
        RANKS = 300
    };
    ft_rank_set set = {0};
    bool added[RANKS] = {0};
    for (int i = 0; i < 200; i++) {
        int rank = i < 20 ? 62 - 3 * i : i * i % RANKS;
        ft_rank_set pair = {0};
        REQUIRE(ft_rank_set_add(i % 2 ? &set : &pair, rank) == 0);
        REQUIRE(ft_rank_set_add(&pair, i < 20 ? 62 : RANKS - 1) == 0);
        REQUIRE(ft_rank_set_unite(&set, pair) == 0);
        ft_rank_set_clear(&pair);
        added[rank] = added[i < 20 ? 62 : RANKS - 1] = true;
        int count = 0;
        int next = -1;
        for (int other = RANKS - 1; other >= 0; other--) {
            next = added[other] ? other : next;
            REQUIRE(ft_rank_set_next(set, other) == next);
            count += added[other];
        }
        REQUIRE(ft_rank_set_count(set) == count);
    }
    ft_rank_set_clear(&set);
    CU_ASSERT(ft_rank_set_is_empty(set));
}

UNIT_MAIN(UNIT_CASE(batches_suit_their_items), UNIT_CASE(misuse_fails_only_its_own_phase),
          UNIT_CASE(a_missing_input_is_named_with_all_its_indices),
          UNIT_CASE(a_rank_set_outgrows_its_word))

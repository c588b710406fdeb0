#include <math.h>
#include <stdio.h>

#include "common/heap.h"
#include "common/id_map.h"
#include "common/names.h"
#include "common/random.h"
#include "common/statistics.h"
#include "tests/support/unit.h"

enum {
    KEYS = 300
};

static void id_map_agrees_with_a_plain_array(void)
{
    ft_random random = {7};
    ft_id_map map = {0};
    uint64_t expected[KEYS] = {0}; /* 0 for an absent key */
    for (uint64_t step = 1; step <= 30000; step++) {
        uint64_t key = ft_random_below(&random, KEYS);
        const uint64_t *found = ft_id_map_find(&map, key);
        CU_ASSERT_EQUAL(found ? *found : 0, expected[key]);
        if (ft_random_below(&random, 2)) {
            REQUIRE(ft_id_map_put(&map, key, step) == 0);
            expected[key] = step;
        } else {
            CU_ASSERT_EQUAL(ft_id_map_remove(&map, key), expected[key] != 0);
            expected[key] = 0;
        }
    }
    size_t visited = 0;
    ft_id_entry entry;
    for (size_t cursor = 0; ft_id_map_next(&map, &cursor, &entry); visited++) {
        CU_ASSERT_EQUAL(entry.value, expected[entry.key]);
    }
    CU_ASSERT_EQUAL(visited, map.count);
    ft_id_map_free(&map);
}

static void heap_sorts_by_key_then_value(void)
{
    ft_random random = {3};
    ft_heap heap = {0};
    for (size_t i = 0; i < KEYS; i++) {
        REQUIRE(ft_heap_push(&heap, (double)ft_random_below(&random, 9), ft_random_next(&random)) ==
                0);
    }
    size_t count = 0;
    ft_heap_entry previous = {-1, 0};
    for (ft_heap_entry entry; ft_heap_pop(&heap, &entry); previous = entry, count++) {
        CU_ASSERT(previous.key < entry.key ||
                  (previous.key == entry.key && previous.value < entry.value));
    }
    CU_ASSERT_EQUAL(count, KEYS);
    ft_heap_free(&heap);
}

static void names_keep_their_first_index(void)
{
    ft_names names = {0};
    uint32_t index = 0;
    for (uint32_t i = 0; i < 2 * KEYS; i++) {
        char name[16];
        snprintf(name, sizeof name, "group%u", i % KEYS);
        REQUIRE(ft_names_intern(&names, name, &index) == 0);
        CU_ASSERT_EQUAL(index, i % KEYS);
        CHECK_TEXT(names.texts.items[index], name);
    }
    CU_ASSERT_FALSE(ft_names_find(&names, "absent", &index));
    ft_names_free(&names);
}

static void array_survives_a_refused_growth(void)
{
    FT_ARRAY(double) values = {0};
    REQUIRE(ft_array_push(&values, 4.0) == 0);
    CU_ASSERT_EQUAL(ft_array_reserve(&values, SIZE_MAX / 4), -1);
    CU_ASSERT_EQUAL(values.count, 1);
    CHECK_NEAR(values.items ? values.items[0] : 0, 4, 0);
    ft_array_free(&values);
}

static void statistics_of_a_known_sample(void)
{
    double values[] = {9, 3, 1, 3};
    CHECK_NEAR(ft_mean(values, 4), 4, 0);
    CHECK_NEAR(ft_deviation(values, 4), sqrt(12), 1e-12);
    CHECK_NEAR(ft_imbalance(values, 4), 1.25, 0);
    CHECK_NEAR(ft_median(values, 4), 3, 0);
    CHECK_NEAR(ft_quantile(values, 4, 1), 9, 0);
}

UNIT_MAIN(UNIT_CASE(id_map_agrees_with_a_plain_array), UNIT_CASE(heap_sorts_by_key_then_value),
          UNIT_CASE(names_keep_their_first_index), UNIT_CASE(array_survives_a_refused_growth),
          UNIT_CASE(statistics_of_a_known_sample))

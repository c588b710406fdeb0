#include "tests/support/unit.h"
#include "tests/unit/sample_graph.h"
#include "tuner/replay/fragments/bound.h"
#include "tuner/replay/fragments/noise.h"

static ft_error error;

static void count_spawns(const ft_graph *graph, int ranks, const ptrdiff_t *expected)
{
    ft_script script;
    REQUIRE_OK(ft_script_create(graph, ranks, &script, &error), &error);
    CU_ASSERT_EQUAL(script.ranks, (uint32_t)ranks);
    for (uint32_t rank = 0; rank < (uint32_t)ranks; rank++) {
        ft_cues cues = ft_script_part(&script, 0, rank).cues;
        CU_ASSERT_EQUAL(cues.end - cues.next, expected[rank]);
    }
    ft_script_free(&script);
}

static void spawns_move_with_their_ranks(void)
{
    ft_graph graph;
    const sample_shape shape = {.ranks = 4, .loaded_ranks = 4, .fragments = 40};
    REQUIRE_OK(sample_graph_start(&shape, &graph, &error), &error);
    REQUIRE_OK(ft_graph_finish(&graph, &error), &error);
    count_spawns(&graph, 4, (ptrdiff_t[]){10, 10, 10, 10});
    count_spawns(&graph, 3, (ptrdiff_t[]){20, 10, 10});
    count_spawns(&graph, 6, (ptrdiff_t[]){10, 10, 0, 10, 10, 0});
    count_spawns(&graph, 1, (ptrdiff_t[]){40});
    ft_graph_free(&graph);
}

/* Rank 0 has 10 items of 1 s and 20 of 0.1 s, and rank 1 has 10 of 2 s; recorded out of order. */
static void build_map(ft_graph *graph)
{
    static const ft_graph_fragment batches[] = {
        {.birth_rank = 1, .first_item = 0, .item_count = 10, .duration_s = 20},
        {.birth_rank = 0, .first_item = 10, .item_count = 20, .duration_s = 2},
        {.birth_rank = 0, .first_item = 0, .item_count = 10, .duration_s = 10}};
    REQUIRE_OK(sample_graph_start(&(sample_shape){.ranks = 2}, graph, &error), &error);
    graph->phases[0].is_map = true;
    for (size_t i = 0; i < FT_COUNT_OF(batches); i++) {
        ft_graph_fragment batch = batches[i];
        batch.spawner = FT_NONE;
        REQUIRE_OK(ft_graph_add_fragment(graph, &batch, NULL, &error), &error);
    }
    REQUIRE_OK(ft_graph_finish(graph, &error), &error);
}

static void check_block(const ft_script *script, uint32_t rank, uint64_t items, double time_s)
{
    ft_part part = ft_script_part(script, 0, rank);
    CU_ASSERT_EQUAL(part.item_count, items);
    CU_ASSERT_PTR_EQUAL(part.cues.next, part.cues.end);
    CHECK_NEAR(ft_script_items_s(script, 0, part.first_item, part.item_count), time_s, 1e-9);
}

static void map_items_keep_their_order_and_their_uneven_spread(void)
{
    ft_graph graph;
    build_map(&graph);
    ft_script script;
    REQUIRE_OK(ft_script_create(&graph, 2, &script, &error), &error);
    check_block(&script, 0, 30, 12);
    check_block(&script, 1, 10, 20);
    CU_ASSERT_EQUAL(ft_script_items_alike(&script, 0, 12), 18);
    ft_script_free(&script);

    REQUIRE_OK(ft_script_create(&graph, 3, &script, &error), &error);
    check_block(&script, 0, 20, 11);
    check_block(&script, 1, 13, 7);
    check_block(&script, 2, 7, 14);
    ft_script_free(&script);
    ft_graph_free(&graph);
}

static void noise_keeps_the_work_of_a_map_however_it_is_cut(void)
{
    ft_graph graph;
    build_map(&graph);
    ft_script script;
    REQUIRE_OK(ft_script_create(&graph, 2, &script, &error), &error);
    double widest_s = 0;
    for (uint64_t seed = 1; seed <= 10; seed++) {
        ft_noise noise;
        CU_ASSERT_FATAL(ft_noise_create(&script, seed, 0.06, &noise) == 0);
        double sum_s = 0;
        for (uint64_t first = 0; first < 40; first += 8) {
            sum_s += ft_noise_items_s(&noise, 0, first, 8);
        }
        CHECK_NEAR(sum_s, 32, 1e-9);
        CHECK_NEAR(ft_noise_items_s(&noise, 0, 0, 40), 32, 1e-9);
        widest_s = fmax(widest_s, fabs(ft_noise_items_s(&noise, 0, 0, 10) - 10));
        ft_noise_free(&noise);
    }
    CHECK_NEAR(widest_s, 0.6, 0.4);
    ft_script_free(&script);
    ft_graph_free(&graph);
}

static void put_homed_data(uint32_t putting_ranks, ft_graph *graph)
{
    REQUIRE_OK(sample_graph_start(&(sample_shape){.ranks = 2}, graph, &error), &error);
    for (uint32_t i = 0; i < 6; i++) {
        ft_graph_data block = ft_graph_default_data();
        block.has_home = true;
        block.home_hint = i;
        block.origin_rank = i % putting_ranks;
        REQUIRE_OK(ft_graph_add_data(graph, &block, NULL, &error), &error);
    }
    REQUIRE_OK(ft_graph_finish(graph, &error), &error);
}

static void puts_follow_their_homes_only_if_they_did(void)
{
    ft_graph graph;
    put_homed_data(2, &graph);
    count_spawns(&graph, 3, (ptrdiff_t[]){2, 2, 2});
    ft_graph_free(&graph);
    put_homed_data(1, &graph);
    count_spawns(&graph, 3, (ptrdiff_t[]){6, 0, 0});
    ft_graph_free(&graph);
}

static ft_bounds bounds_of(sample_shape shape, int ranks)
{
    ft_graph graph;
    ft_script script;
    ft_bounds bounds;
    REQUIRE_OK(sample_graph_start(&shape, &graph, &error), &error);
    REQUIRE_OK(ft_graph_finish(&graph, &error), &error);
    REQUIRE_OK(ft_script_create(&graph, ranks, &script, &error), &error);
    REQUIRE_OK(ft_script_bounds(&script, 1, &bounds, &error), &error);
    ft_script_free(&script);
    ft_graph_free(&graph);
    return bounds;
}

static void the_bound_is_the_work_or_the_critical_path(void)
{
    sample_shape shape = {
        .phases = 2, .fragments = 40, .width = 4, .duration_s = 1, .input_bytes = 8};
    CHECK_NEAR(bounds_of(shape, 2).bound_s, 40, 1e-9);
    CHECK_NEAR(bounds_of(shape, 8).bound_s, 20, 1e-9);
    CHECK_NEAR(bounds_of(shape, 8).even_s, 10, 1e-9);
    CHECK_NEAR(bounds_of(shape, 8).serial_s, 80, 1e-9);
    CHECK_NEAR(bounds_of(shape, 8).pinned_s, 20, 1e-9);
    shape.pinned = true;
    CHECK_NEAR(bounds_of(shape, 8).pinned_s, 80, 1e-9);
}

UNIT_MAIN(UNIT_CASE(spawns_move_with_their_ranks),
          UNIT_CASE(map_items_keep_their_order_and_their_uneven_spread),
          UNIT_CASE(noise_keeps_the_work_of_a_map_however_it_is_cut),
          UNIT_CASE(puts_follow_their_homes_only_if_they_did),
          UNIT_CASE(the_bound_is_the_work_or_the_critical_path))

#include "tests/support/unit.h"
#include "tuner/replay/engine/network.h"

#define LATENCY_S 1e-4
#define MEGABYTE 1000000

enum {
    MOST_SHIPMENTS = 4
};

/* Sends all at time 0 over links of 1 MB/s, and gives each parcel's time of arrival. */
static void carry(ft_links links, const ft_shipment *shipments, size_t count, double *arrivals_s)
{
    ft_model model = ft_model_default();
    ft_model_set(&model, FT_FIGURE_LINKS, links, FT_SOURCE_FLAG);
    ft_model_set(&model, FT_FIGURE_BANDWIDTH, MEGABYTE, FT_SOURCE_FLAG);
    ft_model_set(&model, FT_FIGURE_LATENCY, LATENCY_S, FT_SOURCE_FLAG);
    ft_agenda agenda = {0};
    ft_network *network = ft_network_create(&model, 4, &agenda);
    REQUIRE(network);
    for (size_t i = 0; i < count; i++) {
        ft_network_send(network, 0, &shipments[i]);
    }
    size_t arrived = 0;
    for (ft_step step; ft_agenda_next(&agenda, &step);) {
        if (step.kind == FT_STEP_LINK) {
            ft_network_advance(network, &step);
        } else {
            arrivals_s[step.subject] = ft_seconds(step.time_ns);
            arrived++;
        }
    }
    CU_ASSERT_EQUAL(arrived, count);
    ft_network_destroy(network);
    ft_heap_free(&agenda.heap);
}

static void a_lone_message_takes_its_size_and_the_latency(void)
{
    double arrivals_s[MOST_SHIPMENTS] = {0};
    carry(FT_LINKS_SHARED, &(ft_shipment){0, 1, 1000, 0}, 1, arrivals_s);
    CHECK_NEAR(arrivals_s[0], 0.001 + LATENCY_S, 1e-8);
    carry(FT_LINKS_PER_RANK, &(ft_shipment){0, 1, 500000000, 0}, 1, arrivals_s);
    CHECK_NEAR(arrivals_s[0], 500 + LATENCY_S, 1e-6);
}

static void separate_pairs_contend_only_on_a_shared_link(void)
{
    const ft_shipment shipments[] = {{0, 1, MEGABYTE, 0}, {2, 3, MEGABYTE, 1}};
    double arrivals_s[MOST_SHIPMENTS] = {0};
    carry(FT_LINKS_SHARED, shipments, 2, arrivals_s);
    CHECK_NEAR(arrivals_s[0], 2, 0.07);
    CHECK_NEAR(arrivals_s[1], 2 + LATENCY_S, 1e-6);
    carry(FT_LINKS_PER_RANK, shipments, 2, arrivals_s);
    CHECK_NEAR(arrivals_s[0], 1 + LATENCY_S, 1e-6);
    CHECK_NEAR(arrivals_s[1], 1 + LATENCY_S, 1e-6);
}

static void a_ranks_own_link_limits_what_goes_out_and_what_comes_in(void)
{
    const ft_shipment out[] = {{0, 1, MEGABYTE, 0}, {0, 2, MEGABYTE, 1}, {0, 3, MEGABYTE, 2}};
    const ft_shipment in[] = {{1, 0, MEGABYTE, 0}, {2, 0, MEGABYTE, 1}, {3, 0, MEGABYTE, 2}};
    double arrivals_s[MOST_SHIPMENTS] = {0};
    carry(FT_LINKS_PER_RANK, out, 3, arrivals_s);
    CHECK_NEAR(arrivals_s[2], 3 + LATENCY_S, 1e-6);
    carry(FT_LINKS_PER_RANK, in, 3, arrivals_s);
    CHECK_NEAR(arrivals_s[2], 3 + LATENCY_S, 1e-6);
}

static void a_short_message_passes_a_long_one_only_on_another_connection(void)
{
    const ft_shipment shipments[] = {{0, 1, MEGABYTE, 0}, {0, 1, 100, 1}, {0, 2, 100, 2}};
    double arrivals_s[MOST_SHIPMENTS] = {0};
    carry(FT_LINKS_SHARED, shipments, 3, arrivals_s);
    CU_ASSERT(arrivals_s[1] > arrivals_s[0]);
    CU_ASSERT(arrivals_s[2] < 0.07);
}

UNIT_MAIN(UNIT_CASE(a_lone_message_takes_its_size_and_the_latency),
          UNIT_CASE(separate_pairs_contend_only_on_a_shared_link),
          UNIT_CASE(a_ranks_own_link_limits_what_goes_out_and_what_comes_in),
          UNIT_CASE(a_short_message_passes_a_long_one_only_on_another_connection))

/* Takes the network's figures from the recorded messages. */
#include "analyzer/merge/links.h"

#include "common/statistics.h"

#include <string.h>

enum {
    SMALL_BYTES = 1024,
    LARGE_BYTES = 16384,
    LEAST_EAGER_BYTES = 4096, /* no MPI waits for a receiver below this */
    MOST_SAMPLES = 100000,
    LEAST_SAMPLES = 5
};

typedef FT_ARRAY(double) sample_list;

/* The quick ones met no other delay. */
static double usual(sample_list *samples, double quantile)
{
    double value =
        samples->count >= LEAST_SAMPLES ? ft_quantile(samples->items, samples->count, quantile) : 0;
    ft_spill_free(samples);
    return value;
}

ft_recorded_network ft_measure_network(ft_recording *recording)
{
    sample_list latencies_s = {0};
    sample_list rates = {0};
    ft_recorded_network network = {.eager_bytes = LEAST_EAGER_BYTES};
    const size_t stride = recording->receives.count / MOST_SAMPLES | 1;
    for (size_t index = 0; index < recording->receives.count; index += stride) {
        const ft_receive *receive = &recording->receives.items[index];
        if (receive->link & FT_HIGH_BIT || receive->done == FT_NONE) {
            continue;
        }
        const ft_send *send = &recording->sends.items[receive->link];
        const uint64_t bytes = ft_unpack(recording, send->bytes);
        const int64_t sent_ns = ft_begin_of(recording, send->post);
        const int64_t awaited_ns = ft_begin_of(recording, receive->done);
        const int64_t end_ns = ft_end_of(recording, receive->done);
        if (send->done != FT_NONE &&
            ft_end_of(recording, send->done) < ft_begin_of(recording, receive->post) &&
            !strcasestr(ft_name_of_call(recording, send->post), "bsend")) {
            network.eager_bytes = FT_MAX(network.eager_bytes, bytes);
        }
        if (awaited_ns < sent_ns && end_ns > sent_ns && bytes <= SMALL_BYTES) {
            ft_recording_push(recording, &latencies_s, (double)(end_ns - sent_ns) / 1e9);
        } else if (awaited_ns < sent_ns && end_ns > sent_ns && bytes >= LARGE_BYTES) {
            ft_recording_push(recording, &rates, (double)bytes * 1e9 / (double)(end_ns - sent_ns));
        }
    }
    network.latency_s = usual(&latencies_s, 0.25);
    network.bytes_per_s = usual(&rates, 0.75);
    return network;
}

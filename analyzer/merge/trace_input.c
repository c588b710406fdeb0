#include "analyzer/merge/trace_input.h"

#include "common/bounds.h"

#include <string.h>

/* 104 days. Only a damaged trace reaches further, and sums of such times do not overflow. */
static const int64_t MOST_NS = INT64_C(1) << 53;

int64_t ft_input_time(const ft_rank_input *input, int64_t time_ns)
{
    int64_t since_ns = (int64_t)((uint64_t)time_ns - (uint64_t)input->base_ns);
    return FT_MAX(FT_MIN(since_ns, MOST_NS), -MOST_NS);
}

uint32_t ft_thread_lane(uint32_t thread)
{
    return thread == 0 ? 0 : FT_MAX_WORKERS + thread;
}

void ft_input_disorder(ft_rank_input *input)
{
    ft_recording *recording = input->recording;
    while (input->lane_keys.count < recording->entries.count - input->first_entry &&
           !recording->failed) {
        ft_recording_push(recording, &input->lane_keys, 0);
    }
}

static bool is_annotation(ft_role role)
{
    return role == FT_ROLE_REGION_BEGIN || role == FT_ROLE_REGION_END || role == FT_ROLE_PHASE_END;
}

uint32_t ft_input_entry(ft_rank_input *input, uint32_t lane_key, int64_t begin_ns, int64_t end_ns,
                        uint32_t shape)
{
    ft_recording *recording = input->recording;
    if (lane_key != 0 || input->lane_keys.count > 0) {
        ft_input_disorder(input);
        ft_recording_push(recording, &input->lane_keys, lane_key);
    }
    uint32_t entry = ft_recording_entry(recording, begin_ns, end_ns, shape);
    ft_rank *rank = &recording->ranks[input->rank];
    if (entry == input->first_entry) {
        rank->start_ns = rank->stop_ns = begin_ns;
    }
    if (!input->has_stopped) {
        rank->stop_ns = FT_MAX(rank->stop_ns, end_ns);
    }
    if (lane_key == 0) {
        input->last_entry = entry;
    } else if (!recording->failed && !is_annotation(recording->shapes.items[shape].role)) {
        ft_recording_map(recording, &input->lane_ends, lane_key, (uint64_t)end_ns);
    }
    return entry;
}

void ft_input_extra(ft_rank_input *input, uint32_t entry, ft_extra_kind kind, uint32_t subject,
                    uint64_t value)
{
    ft_recording_push(input->recording, &input->recording->extras,
                      (ft_extra){entry, subject & FT_NO_SUBJECT, kind & 7, value});
}

void ft_input_sample(ft_rank_input *input, uint32_t entry, const ft_trace_record *record)
{
    if (record->counters) {
        ft_counter_sample sample = {.entry = entry, .counted_ns = record->counted_ns};
        memcpy(sample.values, record->counters, input->counter_count * sizeof *sample.values);
        ft_recording_push(input->recording, &input->samples, sample);
    }
}

void ft_add_counts(ft_recording *recording, uint32_t group, uint32_t rank, int64_t counted_ns,
                   const uint64_t *values)
{
    ft_counter_sum *sum = ft_keyed_at(&recording->counter_sums, ft_pair_key(group, rank),
                                      (ft_counter_sum){.group = group, .rank = rank});
    recording->failed |= !sum;
    if (sum) {
        sum->counted_ns += (double)counted_ns;
        for (uint32_t counter = 0; counter < recording->counter_count; counter++) {
            sum->values[counter] += (double)values[counter];
        }
    }
}

uint32_t ft_input_text(const ft_rank_input *input, uint32_t name)
{
    return name == 0 || name > input->names.count ? 0 : input->names.items[name - 1];
}

const char *ft_input_name(const ft_rank_input *input, uint32_t name)
{
    return ft_text_of(input->recording, ft_input_text(input, name));
}

static uint32_t site_of(ft_rank_input *input, const char *name, ft_call_kind kind, uint32_t id)
{
    ft_site site = id == 0 || id > input->places.count ? (ft_site){0} : input->places.items[id - 1];
    site.name = name;
    site.kind = kind;
    return ft_recording_site(input->recording, site);
}

uint32_t ft_input_call_site(ft_rank_input *input, ft_call call, uint32_t site)
{
    return site_of(input, ft_calls[call].name, ft_calls[call].kind, site);
}

uint32_t ft_input_mark_site(ft_rank_input *input, const char *name, uint32_t site)
{
    return site_of(input, name, FT_KIND_LOCAL, site);
}

void ft_input_skip_collectives(ft_rank_input *input, uint32_t communicator, uint32_t count)
{
    ft_recording_push(input->recording, &input->recording->skipped_collectives,
                      (ft_skip){input->first_collective_call, communicator, count});
}

void ft_input_skip_world_collectives(ft_rank_input *input, uint64_t key, uint32_t count)
{
    ft_recording *recording = input->recording;
    ft_input_skip_collectives(
        input,
        ft_join_communicator(recording, key, recording->rank_count, input->rank, input->rank),
        count);
}

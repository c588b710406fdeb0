#include "runtime/core/spawn_record.h"

#include <string.h>

#include "runtime/core/store.h"

static void *arguments_of(const ft_fragment_record *record)
{
    return ft_record_outputs(record) + record->output_count;
}

size_t ft_spawn_record_size(const ft_spawn *spawn)
{
    return sizeof(ft_fragment_record) + spawn->input_count * sizeof(ft_key) +
           spawn->output_count * sizeof(ft_output) + spawn->argument_bytes;
}

void ft_output_write(ft_output *to, const ft_key *key, uint32_t reads, bool keep)
{
    to->key = ft_key_copy(key);
    to->reads = reads;
    to->keep = keep;
}

void ft_spawn_record_write(ft_fragment_record *record, const ft_spawn *spawn, uint64_t id)
{
    *record = (ft_fragment_record){.id = id,
                                   .recurrence = spawn->recurrence,
                                   .first_item = spawn->batch.first_item,
                                   .item_count = spawn->batch.item_count,
                                   .result_bytes = spawn->batch.result_bytes,
                                   .cost_hint = spawn->cost_hint,
                                   .bound = spawn->bound,
                                   .group = spawn->group,
                                   .priority = spawn->priority,
                                   .input_count = (uint32_t)spawn->input_count,
                                   .output_count = (uint32_t)spawn->output_count,
                                   .argument_bytes = (uint32_t)spawn->argument_bytes,
                                   .pinned = spawn->pinned,
                                   .fresh = spawn->spawner != 0,
                                   .follows = spawn->follows,
                                   .cancellable = spawn->cancellable};
    for (size_t i = 0; spawn->inputs && i < spawn->input_count; i++) {
        ft_record_inputs(record)[i] = ft_key_copy(&spawn->inputs[i]);
    }
    for (size_t i = 0; spawn->outputs && i < spawn->output_count; i++) {
        const ft_output *output = &spawn->outputs[i];
        ft_output_write(&ft_record_outputs(record)[i], &output->key, output->reads, output->keep);
        ft_record_outputs(record)[i].size_hint_bytes = output->size_hint_bytes;
    }
    if (spawn->argument_bytes > 0) {
        memcpy(arguments_of(record), spawn->arguments, spawn->argument_bytes);
    }
}

ft_spawn ft_spawn_record_read(const ft_fragment_record *record)
{
    return (ft_spawn){
        .group = record->group,
        .spawner = record->fresh,
        .arguments = arguments_of(record),
        .argument_bytes = record->argument_bytes,
        .inputs = ft_record_inputs(record),
        .input_count = record->input_count,
        .outputs = ft_record_outputs(record),
        .output_count = record->output_count,
        .pinned = record->pinned,
        .priority = record->priority,
        .cost_hint = record->cost_hint,
        .recurrence = record->recurrence,
        .batch = {record->first_item, record->item_count, {0}, record->result_bytes},
        .follows = record->follows,
        .cancellable = record->cancellable,
        .bound = record->bound,
    };
}

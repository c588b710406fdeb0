/* A fragment as it travels between ranks: an ft_spawn in the form of an ft_fragment_record. */
#ifndef FRAGTUNE_RUNTIME_CORE_SPAWN_RECORD_H
#define FRAGTUNE_RUNTIME_CORE_SPAWN_RECORD_H

#include "runtime/core/records.h"

size_t ft_spawn_record_size(const ft_spawn *spawn);

/* Fills a cleared record of that size. Where the spawn's inputs or outputs are NULL, their places
 * are left to the caller. */
void ft_spawn_record_write(ft_fragment_record *record, const ft_spawn *spawn, uint64_t id);

/* The spawn points into the record, and has no items. */
ft_spawn ft_spawn_record_read(const ft_fragment_record *record);

static inline ft_key *ft_record_inputs(const ft_fragment_record *record)
{
    return (ft_key *)(record + 1);
}

static inline ft_output *ft_record_outputs(const ft_fragment_record *record)
{
    return (ft_output *)(ft_record_inputs(record) + record->input_count);
}

/* Field by field, so that no unset padding is sent. */
void ft_output_write(ft_output *to, const ft_key *key, uint32_t reads, bool keep);

#endif

/* Finds out why fragments still wait when nothing runs and no message is in flight. The coordinator
 * starts each stage when the one before has gone quiet:
 *
 *  1. Every waiting fragment claims its outputs at their homes.
 *  2. A name that is wanted, unwritten and unclaimed is an input that nothing produces.
 *  3. If there is none, there is a cycle: follow inputs to their producers until one repeats. */
#ifndef FRAGTUNE_RUNTIME_CORE_DIAGNOSIS_H
#define FRAGTUNE_RUNTIME_CORE_DIAGNOSIS_H

#include "runtime/core/fragments.h"

/* On the coordinator: starts a stage, from 1. `waiting_rank` has a fragment that waits. */
void ft_diagnosis_begin(ft_fragments *fragments, uint32_t stage, int waiting_rank);

/* FT_RECORD_PROBE, FT_RECORD_CLAIM, FT_RECORD_BLAME or FT_RECORD_TRACE. */
void ft_diagnosis_receive(ft_fragments *fragments, const ft_record *record);

#endif

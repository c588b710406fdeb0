/* What a set tells a recording and the runtime's statistics. A kernel's run on a block is a region
 * of <fragtune/annotate.h> and a step is a phase, so the analysis treats both as it always does. */
#ifndef FT_RUNTIME_MPI_BLOCKS_RECORD_H
#define FT_RUNTIME_MPI_BLOCKS_RECORD_H

#include "runtime/mpi/blocks/set.h"

/* The time since set->call_start_ns, as a collective call. */
void ft_record_call(const fragtune_blocks *set, ft_block_call call);

/* `event` is FT_EVENT_SEND or FT_EVENT_RECEIVE, and `kind` an ft_transfer_kind or 0. */
void ft_record_parcel(fragtune_blocks *set, uint32_t event, uint32_t kind, int peer, size_t units);

void ft_record_kernel_begin(const fragtune_blocks *set, const char *name, int64_t id,
                            const void *site);
void ft_record_kernel_end(const fragtune_blocks *set, const void *site);

/* A kernel or a receiver has added this block. */
void ft_record_birth(const fragtune_blocks *set, int64_t id);

/* This block goes, and leaves its time in the step to all of the rank's new blocks. */
void ft_record_end(const fragtune_blocks *set, const ft_block *block);

/* This rank's blocks in the step that the trigger has just counted. */
void ft_record_blocks(fragtune_blocks *set);

/* `verdict` is NULL if there was no review. */
void ft_record_review(fragtune_blocks *set, const ft_step_loads *loads,
                      const ft_review_verdict *verdict);

/* Ends that step, of which the time from `review_start_ns` to `end_ns` went into a review. */
void ft_record_step(const fragtune_blocks *set, int64_t review_start_ns, int64_t end_ns);

#endif

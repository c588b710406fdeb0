/* Runs the program's code on one block, and times it. */
#ifndef FT_RUNTIME_MPI_BLOCKS_KERNEL_H
#define FT_RUNTIME_MPI_BLOCKS_KERNEL_H

#include "runtime/mpi/blocks/set.h"

typedef struct {
    const char *name;
    const void *site;
    int64_t clock_ns; /* when the last block's run ended, which saves a reading for the next */
} ft_kernel_pass;

/* These two enclose the calls. The block's record may move in between. */
void ft_kernel_begin(fragtune_blocks *set, ft_kernel_pass *pass, const ft_block *block);
void ft_kernel_end(fragtune_blocks *set, ft_kernel_pass *pass);

#endif

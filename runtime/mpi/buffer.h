/* The bytes behind an ft_payload, shared by the core and the transport through a reference count.
 * The count is guarded by the runtime's lock. */
#ifndef FT_RUNTIME_MPI_BUFFER_H
#define FT_RUNTIME_MPI_BUFFER_H

#include <stdatomic.h>
#include <stddef.h>

#include "runtime/core/core.h"

/* A kernel compiled for vector types would crash on less, and only once its item had migrated. */
enum {
    FT_BUFFER_ALIGNMENT = 64
};

typedef struct {
    uint32_t references;
    atomic_uint owners; /* 0 unless shared; then the program's handles, and 1 for all references */
    unsigned char *bytes; /* in `storage`, or memory on loan from the program */
    max_align_t storage[];
} ft_buffer;

/* These return one reference, or NULL when out of memory. */
ft_buffer *ft_buffer_create(size_t size_bytes);
/* The bytes must outlive the buffer, and are only read. NULL stands for no bytes. */
ft_buffer *ft_buffer_borrow(const void *bytes);

/* At least the size that it was created with. */
size_t ft_buffer_capacity(ft_buffer *buffer);

/* Accepts NULL. */
void ft_buffer_release(ft_buffer *buffer);

/* Adds and drops an owner that may outlive the runtime. Neither needs the lock, but the first needs
 * a reference. */
void ft_buffer_share(ft_buffer *buffer);
void ft_buffer_unshare(ft_buffer *buffer);

static inline unsigned char *ft_payload_bytes(ft_payload payload)
{
    return ((ft_buffer *)payload.handle)->bytes;
}

#endif

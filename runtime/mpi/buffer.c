#include "runtime/mpi/buffer.h"

#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>

ft_buffer *ft_buffer_create(size_t size_bytes)
{
    /* What is smaller than 32 bytes needs no more alignment than malloc gives. */
    size_t alignment = size_bytes >= FT_BUFFER_ALIGNMENT / 2 ? FT_BUFFER_ALIGNMENT : 1;
    if (size_bytes > PTRDIFF_MAX - sizeof(ft_buffer) - alignment) {
        return NULL;
    }
    ft_buffer *buffer = malloc(sizeof *buffer + size_bytes + alignment - 1);
    if (buffer) {
        unsigned char *storage = (unsigned char *)buffer->storage;
        buffer->references = 1;
        atomic_init(&buffer->owners, 0);
        buffer->bytes = storage + (-(uintptr_t)storage & (alignment - 1));
    }
    return buffer;
}

ft_buffer *ft_buffer_borrow(const void *bytes)
{
    ft_buffer *buffer = ft_buffer_create(0);
    if (buffer && bytes) {
        buffer->bytes = (unsigned char *)bytes;
    }
    return buffer;
}

size_t ft_buffer_capacity(ft_buffer *buffer)
{
    return malloc_usable_size(buffer) - sizeof *buffer;
}

void ft_buffer_release(ft_buffer *buffer)
{
    if (buffer && --buffer->references == 0) {
        ft_buffer_unshare(buffer);
    }
}

void ft_buffer_share(ft_buffer *buffer)
{
    buffer->owners += buffer->owners == 0 ? 2 : 1;
}

void ft_buffer_unshare(ft_buffer *buffer)
{
    if (buffer->owners == 0 || --buffer->owners == 0) {
        free(buffer);
    }
}

#include "runtime/mpi/buffer.h"

#include <stdint.h>
#include <stdlib.h>

ft_buffer *ft_buffer_create(size_t size_bytes)
{
    if (size_bytes > PTRDIFF_MAX - sizeof(ft_buffer)) {
        return NULL;
    }
    ft_buffer *buffer = malloc(sizeof *buffer + size_bytes);
    if (buffer) {
        buffer->references = 1;
        buffer->bytes = (unsigned char *)buffer->storage;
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

void ft_buffer_release(ft_buffer *buffer)
{
    if (buffer && --buffer->references == 0) {
        free(buffer);
    }
}

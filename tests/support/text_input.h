/* Text from memory, for tests of the readers of files. */
#ifndef FRAGTUNE_TESTS_SUPPORT_TEXT_INPUT_H
#define FRAGTUNE_TESTS_SUPPORT_TEXT_INPUT_H

#include <stdlib.h>
#include <string.h>

#include "common/text_file.h"

/* As ft_text_file_read does with a file of these bytes. */
static inline int decode_text(ft_text_file *file, const char *name, const void *bytes, size_t size,
                              ft_error *error)
{
    char *copy = calloc(size + 1, 1);
    if (!copy) {
        abort();
    }
    return ft_text_file_adopt(file, name, size ? memcpy(copy, bytes, size) : copy, size, error);
}

#endif

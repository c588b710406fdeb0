/* Text files that may be compressed, told by their content and not by their name. */
#ifndef FRAGTUNE_ANALYZER_IMPORT_COMPRESSED_H
#define FRAGTUNE_ANALYZER_IMPORT_COMPRESSED_H

#include "common/text_file.h"

/*
 * As ft_text_file_read, for a plain, gzip or Brotli file. `most_bytes` also bounds the size after
 * decompression. On failure there is nothing to free.
 */
int ft_compressed_text_read(ft_text_file *file, const char *path, size_t most_bytes,
                            ft_error *error);

#endif

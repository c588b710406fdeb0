#include "analyzer/import/compressed.h"

#include <limits.h>
#include <zlib.h>

#include "common/array.h"

#ifdef FRAGTUNE_HAVE_BROTLI
#include <brotli/decode.h>

static const char NOT_TEXT[] = "is neither text nor a whole gzip or Brotli file";

typedef struct brotli_source {
    BrotliDecoderState *decoder;
    const uint8_t *next;
    size_t left;
} brotli_source;

static ssize_t read_brotli(void *source, char *bytes, size_t size)
{
    brotli_source *self = source;
    size_t room = size;
    BrotliDecoderDecompressStream(self->decoder, &self->left, &self->next, &room,
                                  &(uint8_t *){(uint8_t *)bytes}, NULL);
    return (ssize_t)(size - room);
}

/* Brotli has no signature, and vt names such files *.json.
 * So a file is one if all of it decodes. */
static int unpack_brotli(const char *path, size_t most_bytes, char **bytes, size_t *size,
                         ft_error *error)
{
    brotli_source source = {BrotliDecoderCreateInstance(NULL, NULL, NULL), (uint8_t *)*bytes,
                            *size};
    char *plain = NULL;
    size_t length = 0;
    int status = source.decoder ? ft_read_source(read_brotli, &source, path, most_bytes, &plain,
                                                 &length, error)
                                : ft_fail_memory(error);
    if (status == 0 && source.left == 0 && BrotliDecoderIsFinished(source.decoder)) {
        free(*bytes);
        *bytes = plain;
        *size = length;
    } else {
        free(plain);
    }
    BrotliDecoderDestroyInstance(source.decoder);
    return status;
}
#else
static const char NOT_TEXT[] =
    "is neither text nor gzip, and this fragtune was built without Brotli";
#define unpack_brotli(...) 0
#endif

/* zlib passes on a file that is not gzip as it is. */
static ssize_t read_gzip(void *source, char *bytes, size_t size)
{
    return gzread(source, bytes, (unsigned)FT_MIN(size, INT_MAX));
}

int ft_compressed_text_read(ft_text_file *file, const char *path, size_t most_bytes,
                            ft_error *error)
{
    *file = (ft_text_file){0};
    gzFile source = gzopen(path, "rbe");
    if (!source) {
        return ft_fail_errno(error, "cannot open %s", path);
    }
    char *bytes = NULL;
    size_t size = 0;
    int status = ft_read_source(read_gzip, source, path, most_bytes, &bytes, &size, error);
    int fault = Z_OK;
    gzerror(source, &fault);
    gzclose(source);
    if (fault == Z_BUF_ERROR || fault == Z_DATA_ERROR) {
        status = ft_fail(error, "%s is a %s gzip file; copy or download it again", path,
                         fault == Z_BUF_ERROR ? "truncated" : "corrupt");
    }
    if (status != 0 || unpack_brotli(path, most_bytes, &bytes, &size, error) != 0) {
        free(bytes);
        return -1;
    }
    if (ft_text_file_adopt(file, path, bytes, size, NULL) != 0) {
        return ft_fail(
            error, "%s %s; save it as UTF-8, or unpack an archive first. A profile needs no import",
            path, NOT_TEXT);
    }
    return 0;
}

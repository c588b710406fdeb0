#include "analyzer/import/compressed.h"

#include <limits.h>
#include <stdbool.h>
#include <string.h>

#define ZLIB_CONST
#include <zlib.h>
#ifdef FRAGTUNE_HAVE_BROTLI
#include <brotli/decode.h>
#endif

#include "common/array.h"
#include "common/units.h"

typedef struct unpacking {
    const char *path;
    const unsigned char *packed;
    size_t packed_size;
    size_t most_bytes;
    FT_ARRAY(unsigned char) plain;
    bool was_packed; /* `plain` holds the content */
} unpacking;

static bool starts_with(const unsigned char *bytes, size_t size, const char *magic)
{
    return size >= strlen(magic) && memcmp(bytes, magic, strlen(magic)) == 0;
}

static int check_size(const unpacking *work, ft_error *error)
{
    if (work->plain.count > work->most_bytes) {
        return ft_fail(error, "%s decompresses to more than the limit of %s", work->path,
                       ft_format_bytes((double)work->most_bytes).text);
    }
    return 0;
}

/* Makes room for the next piece of output. */
static int make_room(unpacking *work, size_t *room, ft_error *error)
{
    *room = FT_MIN((size_t)1 << 16, work->most_bytes + 1 - work->plain.count);
    if (ft_array_reserve(&work->plain, work->plain.count + *room) != 0) {
        return ft_fail(error, "cannot decompress %s: out of memory", work->path);
    }
    return 0;
}

static const char GZIP_MAGIC[] = "\x1f\x8b";

static int inflate_members(unpacking *work, z_stream *stream, ft_error *error)
{
    const unsigned char *end = work->packed + work->packed_size;
    for (;;) {
        size_t room = 0;
        if (make_room(work, &room, error) != 0) {
            return -1;
        }
        stream->avail_in = (uInt)FT_MIN((size_t)(end - stream->next_in), UINT_MAX);
        stream->next_out = work->plain.items + work->plain.count;
        stream->avail_out = (uInt)room;
        int result = inflate(stream, Z_NO_FLUSH);
        work->plain.count += room - stream->avail_out;
        if (check_size(work, error) != 0) {
            return -1;
        }
        /* Parallel compressors write several members, one after another. */
        if (result == Z_STREAM_END) {
            if (!starts_with(stream->next_in, (size_t)(end - stream->next_in), GZIP_MAGIC)) {
                return 0;
            }
            result = inflateReset(stream);
        }
        if (result != Z_OK) {
            return ft_fail(error, "%s is a %s gzip file; copy or download it again", work->path,
                           result == Z_BUF_ERROR ? "truncated" : "corrupt");
        }
    }
}

static int unpack_gzip(unpacking *work, ft_error *error)
{
    enum {
        WITH_GZIP_HEADER = 16
    };
    z_stream stream = {.next_in = work->packed};
    if (inflateInit2(&stream, MAX_WBITS + WITH_GZIP_HEADER) != Z_OK) {
        return ft_fail_memory(error);
    }
    int status = inflate_members(work, &stream, error);
    inflateEnd(&stream);
    work->was_packed = true;
    return status;
}

#ifdef FRAGTUNE_HAVE_BROTLI

static const char NOT_TEXT[] = "is neither text nor a whole gzip or Brotli file";

/* Brotli has no signature: a file is one if all of it decodes. */
static int try_brotli(unpacking *work, ft_error *error)
{
    BrotliDecoderState *decoder = BrotliDecoderCreateInstance(NULL, NULL, NULL);
    if (!decoder) {
        return ft_fail_memory(error);
    }
    const uint8_t *next = work->packed;
    size_t left = work->packed_size;
    BrotliDecoderResult result = BROTLI_DECODER_RESULT_NEEDS_MORE_OUTPUT;
    size_t room = 0;
    int status = 0;
    while (status == 0 && result == BROTLI_DECODER_RESULT_NEEDS_MORE_OUTPUT &&
           (status = make_room(work, &room, error)) == 0) {
        uint8_t *out = work->plain.items + work->plain.count;
        result = BrotliDecoderDecompressStream(decoder, &left, &next, &room, &out, NULL);
        work->plain.count = (size_t)(out - work->plain.items);
        status = check_size(work, error);
    }
    BrotliDecoderDestroyInstance(decoder);
    work->was_packed = result == BROTLI_DECODER_RESULT_SUCCESS && left == 0;
    return status;
}

#else

static const char NOT_TEXT[] = "is neither text nor gzip, and this fragtune was built without "
                               "Brotli; if it is that, decompress it with `brotli -d`";

static int try_brotli(unpacking *work, ft_error *error)
{
    (void)work, (void)error;
    return 0;
}

#endif

static int refuse_binary(const char *path, const unsigned char *bytes, size_t size, ft_error *error)
{
    static const struct {
        size_t offset;
        const char *magic;
        const char *advice;
    } KNOWN[] = {
        {0, "PK\x03\x04", "is a zip archive; unpack it first"},
        {257, "ustar", "is a tar archive; unpack it first"},
        {0, "\xfd\x37zXZ", "is compressed with xz; decompress it first"},
        {0, "BZh", "is compressed with bzip2; decompress it first"},
        {0, "\x28\xb5\x2f\xfd", "is compressed with zstd; decompress it first"},
        {0, "SQLite format 3", "is an SQLite file; if it is a profile, it needs no import"},
    };
    for (size_t i = 0; i < FT_COUNT_OF(KNOWN); i++) {
        size_t offset = KNOWN[i].offset;
        if (size > offset && starts_with(bytes + offset, size - offset, KNOWN[i].magic)) {
            return ft_fail(error, "%s %s", path, KNOWN[i].advice);
        }
    }
    return ft_fail(error, "%s %s", path, NOT_TEXT);
}

/* A short binary file need not hold a NUL, but it soon holds some control code. */
static bool starts_as_text(const ft_text_file *file)
{
    for (size_t i = 0; i < FT_MIN(file->size, 256); i++) {
        unsigned char byte = (unsigned char)file->text[i];
        if (byte < ' ' && !strchr("\t\n\f", byte)) {
            return false;
        }
    }
    return true;
}

static int decode(ft_text_file *file, const char *path, const unsigned char *bytes, size_t size,
                  ft_error *error)
{
    if (ft_text_file_decode(file, path, bytes, size, error) != 0) {
        return memchr(bytes, '\0', size) ? refuse_binary(path, bytes, size, error) : -1;
    }
    if (!starts_as_text(file)) {
        ft_text_file_free(file);
        return refuse_binary(path, bytes, size, error);
    }
    return 0;
}

int ft_compressed_text_read(ft_text_file *file, const char *path, size_t most_bytes,
                            ft_error *error)
{
    *file = (ft_text_file){0};
    char *bytes = NULL;
    unpacking work = {.path = path, .most_bytes = most_bytes};
    if (ft_read_file(path, most_bytes, &bytes, &work.packed_size, error) != 0) {
        return -1;
    }
    work.packed = (const unsigned char *)bytes;
    int status = starts_with(work.packed, work.packed_size, GZIP_MAGIC) ? unpack_gzip(&work, error)
                                                                        : try_brotli(&work, error);
    if (status == 0) {
        status = work.was_packed ? decode(file, path, work.plain.items, work.plain.count, error)
                                 : decode(file, path, work.packed, work.packed_size, error);
    }
    ft_array_free(&work.plain);
    free(bytes);
    return status;
}

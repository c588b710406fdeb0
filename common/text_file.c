#include "common/text_file.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/array.h"
#include "common/units.h"

typedef FT_ARRAY(char) byte_array;

static int refuse_size(const char *path, size_t most_bytes, ft_error *error)
{
    return ft_fail(error, "%s is larger than the limit of %s for this kind of file", path,
                   ft_format_bytes((double)most_bytes).text);
}

static int read_to_end(int descriptor, const char *path, size_t most_bytes, byte_array *content,
                       ft_error *error)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0) {
        return ft_fail_errno(error, "cannot read %s", path);
    }
    size_t expected = S_ISREG(status.st_mode) ? (size_t)status.st_size : 0;
    while (FT_MAX(expected, content->count) <= most_bytes) {
        if (ft_array_reserve(content, FT_MAX(expected, content->count) + 2) != 0) {
            return ft_fail(error, "cannot read %s: out of memory", path);
        }
        size_t room = content->capacity - content->count - 1;
        ssize_t got = read(descriptor, content->items + content->count, room);
        if (got < 0 && errno == EINTR) {
            continue; /* the program that hosts the runtime may have timers of its own */
        }
        if (got < 0) {
            return ft_fail_errno(error, "cannot read %s", path);
        }
        if (got == 0) {
            content->items[content->count] = '\0';
            return 0;
        }
        content->count += (size_t)got;
    }
    return refuse_size(path, most_bytes, error);
}

int ft_read_file(const char *path, size_t most_bytes, char **bytes, size_t *size, ft_error *error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return ft_fail_errno(error, "cannot open %s", path);
    }
    byte_array content = {0};
    int status = read_to_end(descriptor, path, most_bytes, &content, error);
    close(descriptor);
    if (status != 0) {
        ft_array_free(&content);
    }
    *bytes = content.items;
    *size = content.count;
    return status;
}

/* By the BOM or, without one, by the zero halves of the first two ASCII characters. */
static const char *utf16_encoding(const unsigned char *bytes, size_t size)
{
    if (size >= 2 && bytes[0] == 0xff && bytes[1] == 0xfe) {
        return "UTF-16LE";
    }
    if (size >= 2 && bytes[0] == 0xfe && bytes[1] == 0xff) {
        return "UTF-16BE";
    }
    if (size >= 4 && bytes[0] && !bytes[1] && bytes[2] && !bytes[3]) {
        return "UTF-16LE";
    }
    if (size >= 4 && !bytes[0] && bytes[1] && !bytes[2] && bytes[3]) {
        return "UTF-16BE";
    }
    return NULL;
}

/* `file->size` comes in as the room in `file->text` and leaves as the length of the text. */
static bool convert(ft_text_file *file, const char *encoding, const void *bytes, size_t size)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1) {
        return false;
    }
    char *from = (char *)bytes;
    char *to = file->text;
    size_t room = file->size;
    bool converted = iconv(converter, &from, &size, &to, &room) != (size_t)-1;
    iconv_close(converter);
    file->size -= room;
    return converted;
}

/* Drops the BOM and the end-of-file mark of DOS, and turns CRLF and CR into LF. */
static void normalize(ft_text_file *file)
{
    char *text = file->text;
    size_t end = file->size - (file->size > 0 && text[file->size - 1] == '\x1a');
    size_t length = 0;
    bool has_bom = end >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0;
    text[end] = '\0';
    for (size_t i = has_bom ? 3 : 0; i < end; i++) {
        if (text[i] != '\r') {
            text[length++] = text[i];
        } else if (text[i + 1] != '\n') {
            text[length++] = '\n';
        }
    }
    text[length] = '\0';
    file->size = length;
}

int ft_text_file_decode(ft_text_file *file, const char *name, const void *bytes, size_t size,
                        ft_error *error)
{
    const char *encoding = utf16_encoding(bytes, size);
    *file = (ft_text_file){.size = encoding ? size / 2 * 3 : size};
    file->text = malloc(file->size + 1);
    if (!file->text) {
        return ft_fail(error, "cannot read %s: out of memory", name);
    }
    if (!encoding && size > 0) {
        memcpy(file->text, bytes, size);
    }
    if ((encoding && !convert(file, encoding, bytes, size)) ||
        memchr(file->text, '\0', file->size)) {
        ft_text_file_free(file);
        return ft_fail(error, "%s is not a text file", name);
    }
    normalize(file);
    return 0;
}

int ft_text_file_read(ft_text_file *file, const char *path, size_t most_bytes, ft_error *error)
{
    char *bytes = NULL;
    size_t size = 0;
    *file = (ft_text_file){0};
    if (ft_read_file(path, most_bytes, &bytes, &size, error) != 0) {
        return -1;
    }
    int status = ft_text_file_decode(file, path, bytes, size, error);
    free(bytes);
    return status;
}

char *ft_text_file_next_line(ft_text_file *file)
{
    if (file->cursor >= file->size) {
        return NULL;
    }
    char *line = file->text + file->cursor;
    size_t length = (size_t)(strchrnul(line, '\n') - line);
    line[length] = '\0';
    file->cursor += length + 1;
    file->line_number++;
    return line;
}

void ft_text_file_free(ft_text_file *file)
{
    free(file->text);
    *file = (ft_text_file){0};
}

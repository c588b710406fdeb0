#include "common/text_file.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/array.h"
#include "common/units.h"

int ft_read_source(ft_byte_source pull, void *source, const char *path, size_t most_bytes,
                   char **bytes, size_t *size, ft_error *error)
{
    FT_ARRAY(char) content = {0};
    struct stat file;
    bool fits = stat(path, &file) != 0 || (size_t)file.st_size <= most_bytes;
    ssize_t got = 1;
    while (fits && got > 0) {
        got = ft_array_reserve(&content, content.count + BUFSIZ) == 0
                  ? pull(source, content.items + content.count, content.capacity - content.count)
                  : -1;
        content.count += (size_t)FT_MAX(got, 0);
        fits = content.count <= most_bytes;
    }
    if (got == 0) {
        content.items[content.count] = '\0';
    } else if (fits) {
        ft_error_set_errno(error, "cannot read %s", path);
    } else {
        ft_error_set(error, "%s is larger than the limit of %s for this kind of file", path,
                     ft_format_bytes((double)most_bytes).text);
    }
    if (got != 0) {
        ft_array_free(&content);
    }
    *bytes = content.items;
    *size = content.count;
    return got == 0 ? 0 : -1;
}

static ssize_t read_descriptor(void *descriptor, char *bytes, size_t size)
{
    /* The program that hosts the runtime may have timers of its own. */
    return TEMP_FAILURE_RETRY(read(*(int *)descriptor, bytes, size));
}

int ft_read_file(const char *path, size_t most_bytes, char **bytes, size_t *size, ft_error *error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return ft_fail_errno(error, "cannot open %s", path);
    }
    int status = ft_read_source(read_descriptor, &descriptor, path, most_bytes, bytes, size, error);
    close(descriptor);
    return status;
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

int ft_text_file_adopt(ft_text_file *file, const char *name, char *bytes, size_t size,
                       ft_error *error)
{
    *file = (ft_text_file){.text = bytes, .size = size};
    size_t unread = 0;
    if (strncmp(bytes, "\xff\xfe", 2) == 0 || strncmp(bytes, "\xfe\xff", 2) == 0) {
        size_t room = size / 2 * 3;
        unread = size;
        file->text = malloc(room + 1);
        iconv_t converter = iconv_open("UTF-8", "UTF-16");
        char *end = file->text;
        if ((intptr_t)converter != -1) {
            if (end) {
                iconv(converter, &(char *){bytes}, &unread, &end, &room);
            }
            iconv_close(converter);
        }
        file->size = (size_t)(end - file->text);
        free(bytes);
    }
    if (!file->text) {
        return ft_fail(error, "cannot read %s: out of memory", name);
    }
    if (unread > 0 || memchr(file->text, '\0', file->size)) {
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
    return ft_text_file_adopt(file, path, bytes, size, error);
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

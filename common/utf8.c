#include "common/utf8.h"

#include <iconv.h>
#include <stdbool.h>
#include <string.h>

uint32_t ft_text_next(const char **text)
{
    uint32_t code = (unsigned char)**text;
    if (code < 0x80) {
        ++*text;
        return code;
    }
    /* Opening a converter costs as much as fifty characters, so each thread keeps one. */
    static _Thread_local iconv_t decoder;
    decoder = decoder ? decoder : iconv_open("WCHAR_T", "UTF-8");
    const size_t offered = strnlen(*text, 4);
    size_t unread = offered;
    size_t room = sizeof code;
    if ((intptr_t)decoder != -1) {
        iconv(decoder, &(char *){(char *)*text}, &unread, &(char *){(char *)&code}, &room);
    }
    bool is_valid = room == 0 && code <= 0x10ffff;
    *text += is_valid ? offered - unread : 1;
    return is_valid ? code : FT_REPLACEMENT_CHARACTER;
}

int ft_text_width(const char *text)
{
    int width = 0;
    for (; *text; width++) {
        ft_text_next(&text);
    }
    return width;
}

static bool is_safe(uint32_t code)
{
    bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
    bool reorders = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return !control && !reorders && code != FT_REPLACEMENT_CHARACTER;
}

char *ft_text_sanitize(char *safe, size_t size, const char *text)
{
    size_t length = 0;
    while (*text) {
        const char *start = text;
        bool keep = is_safe(ft_text_next(&text));
        size_t width = keep ? (size_t)(text - start) : 1;
        if (length + width >= size) {
            break;
        }
        memmove(safe + length, keep ? start : "?", width);
        length += width;
    }
    if (size > 0) {
        safe[length] = '\0';
    }
    return safe;
}

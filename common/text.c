#include "common/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <string.h>
#include <strings.h>

static const char NO_BREAK_SPACE[] = "\xc2\xa0";

char *ft_text_trim(char *text)
{
    while (isspace((unsigned char)*text) || strncmp(text, NO_BREAK_SPACE, 2) == 0) {
        text += *text == NO_BREAK_SPACE[0] ? 2 : 1;
    }
    size_t length = strlen(text);
    while (length > 0) {
        if (isspace((unsigned char)text[length - 1])) {
            length--;
        } else if (length >= 2 && strncmp(text + length - 2, NO_BREAK_SPACE, 2) == 0) {
            length -= 2;
        } else {
            break;
        }
    }
    text[length] = '\0';
    return text;
}

bool ft_text_is_one_of(const char *word, const char *list)
{
    size_t word_length = strlen(word);
    while (*list) {
        size_t length = strcspn(list, " ");
        if (length == word_length && strncasecmp(word, list, length) == 0) {
            return true;
        }
        list += length + strspn(list + length, " ");
    }
    return false;
}

char *ft_text_format(const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return length < 0 ? NULL : text;
}

void ft_text_write_shell_word(FILE *stream, const char *word)
{
    static const char PLAIN[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,/:@%";
    if (*word && word[strspn(word, PLAIN)] == '\0') {
        fputs(word, stream);
        return;
    }
    fputc('\'', stream);
    for (; *word; word++) {
        if (*word == '\'') {
            fputs("'\\''", stream);
        } else {
            fputc(*word, stream);
        }
    }
    fputc('\'', stream);
}

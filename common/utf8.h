/* The characters of UTF-8 text, and showing text that came from outside. */
#ifndef FRAGTUNE_COMMON_UTF8_H
#define FRAGTUNE_COMMON_UTF8_H

#include <stddef.h>
#include <stdint.h>

enum {
    FT_REPLACEMENT_CHARACTER = 0xfffd
};

/* Decodes one character and steps over it. A byte that is not UTF-8 gives the replacement. */
uint32_t ft_text_next(const char **text);

/* In characters. */
int ft_text_width(const char *text);

/*
 * Copies text from outside (a name in a profile, a line of a file) for showing. Control codes,
 * marks that reorder text and bytes that are not UTF-8 become '?'. Text that does not fit is cut
 * between characters. Returns `safe`, which may be `text` itself.
 */
char *ft_text_sanitize(char *safe, size_t size, const char *text);

#endif

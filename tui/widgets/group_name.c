#include "tui/widgets/group_name.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "common/array.h"

static void cut(char *from, const char *to)
{
    memmove(from, to, strlen(to) + 1);
}

/* Drops each `ending` together with the identifier before it. */
static void drop_words_ending_in(char *text, const char *ending)
{
    for (char *found = strstr(text, ending); found; found = strstr(found, ending)) {
        const char *after = found + strlen(ending);
        while (found > text && (isalnum((unsigned char)found[-1]) || found[-1] == '_')) {
            found--;
        }
        cut(found, after);
    }
}

static void drop_scopes(char *text)
{
    drop_words_ending_in(text, "::");
}

static void drop_prefixes(char *text)
{
    static const char PREFIX[] = "MPI_";
    static const char WIDE_ARROW[] = " -> ";
    static const char ARROW[] = "→";
    for (char *found = strstr(text, PREFIX); found; found = strstr(found, PREFIX)) {
        cut(found, found + strlen(PREFIX));
    }
    char *arrow = strstr(text, WIDE_ARROW);
    if (arrow) {
        cut(arrow + strlen(ARROW), arrow + strlen(WIDE_ARROW));
        memcpy(arrow, ARROW, sizeof ARROW - 1);
    }
}

/* Between two calls in one function, the calls are all that tells groups apart. */
static void drop_calls(char *text)
{
    static const char IN[] = " in ";
    const char *first = strstr(text, IN);
    if (first && strstr(first + 1, IN)) {
        drop_words_ending_in(text, IN);
    }
}

tui_group_name tui_shorten_group(const ft_summary_group *group, int width)
{
    static void (*const STEPS[])(char *text) = {drop_scopes, drop_prefixes, drop_calls};
    tui_group_name name;
    snprintf(name.text, sizeof name.text, "%s", group->name);
    for (size_t step = 0; step < FT_COUNT_OF(STEPS) && group->kind == FT_GROUP_BETWEEN_CALLS &&
                          tui_text_width(name.text) > width;
         step++) {
        STEPS[step](name.text);
    }
    return name;
}

void tui_write_group(tui_pen *pen, tui_style style, int width, const ft_summary_group *group)
{
    tui_group_name name = tui_shorten_group(group, width);
    tui_name_field(pen, style, FT_MIN(tui_text_width(name.text), width), name.text);
}

#include "tui/terminal/style.h"

#include <curses.h>
#include <stdlib.h>

enum {
    DEFAULT = -1,
    RICH_COLOURS = 256
};

/* Middle tones, which show on dark and on light backgrounds. Useful time and waiting are teal and
 * orange, which the colour-blind can tell apart. */
static const struct {
    short rich;
    short basic;
} INKS[TUI_INKS] = {
    [TUI_PLAIN] = {DEFAULT, DEFAULT},      [TUI_FAINT] = {244, DEFAULT},
    [TUI_ACCENT] = {74, COLOR_CYAN},       [TUI_GOOD] = {36, COLOR_GREEN},
    [TUI_FAIR] = {178, COLOR_YELLOW},      [TUI_BAD] = {203, COLOR_RED},
    [TUI_USEFUL] = {36, COLOR_GREEN},      [TUI_WAITING] = {208, COLOR_RED},
    [TUI_TRANSFER] = {104, COLOR_BLUE},    [TUI_OVERHEAD] = {246, DEFAULT},
    [TUI_WAITING_PAPER] = {52, DEFAULT},   [TUI_TRANSFER_PAPER] = {60, DEFAULT},
    [TUI_OVERHEAD_PAPER] = {240, DEFAULT}, [TUI_USEFUL_OTHER] = {43, COLOR_CYAN},
    [TUI_CRITICAL] = {176, COLOR_MAGENTA}, [TUI_WHITE] = {231, DEFAULT},
    [TUI_BLACK] = {16, DEFAULT},           [TUI_HEAT] = {36, COLOR_GREEN},
    [TUI_HEAT + 1] = {107, COLOR_GREEN},   [TUI_HEAT + 2] = {179, COLOR_YELLOW},
    [TUI_HEAT + 3] = {208, COLOR_YELLOW},  [TUI_HEAT + 4] = {203, COLOR_RED},
};

static struct {
    int colours;
    short pairs[TUI_INKS][TUI_INKS]; /* by ink and paper; 0 until first used */
    short pair_count;
} palette;

void tui_style_start(void)
{
    const char *refusal = getenv("NO_COLOR");
    if ((!refusal || !*refusal) && has_colors() && start_color() == OK &&
        use_default_colors() == OK) {
        palette.colours = COLORS;
    }
}

static short pair_of(unsigned ink, unsigned paper)
{
    /* Terminals with direct colour read these numbers as red, green and blue. */
    bool rich = palette.colours == RICH_COLOURS;
    short *pair = &palette.pairs[ink][rich ? paper : TUI_PLAIN];
    if (*pair == 0 && palette.colours > 0 && palette.pair_count + 1 < COLOR_PAIRS) {
        *pair = ++palette.pair_count;
        if (rich) {
            init_pair(*pair, INKS[ink].rich, INKS[paper].rich);
        } else {
            init_pair(*pair, INKS[ink].basic, DEFAULT);
        }
    }
    return *pair;
}

void tui_style_use(tui_style style)
{
    unsigned mask = (1U << TUI_INK_BITS) - 1;
    attr_t attributes = (style & TUI_BOLD ? A_BOLD : 0) | (style & TUI_INVERSE ? A_REVERSE : 0);
    attr_set(attributes, pair_of(style & mask, (style >> TUI_INK_BITS) & mask), NULL);
}

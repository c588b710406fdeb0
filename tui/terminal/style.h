/* Colours by meaning. Nothing may be told by colour alone, as there may be none. */
#ifndef FRAGTUNE_TUI_TERMINAL_STYLE_H
#define FRAGTUNE_TUI_TERMINAL_STYLE_H

/* An ink, or-ed with TUI_ON(paper), TUI_BOLD and TUI_INVERSE as wanted. Papers show only where
 * there are 256 colours. */
typedef unsigned tui_style;

enum {
    TUI_HEAT_LEVELS = 5
};

enum {
    TUI_PLAIN,
    TUI_FAINT,
    TUI_ACCENT,
    TUI_GOOD,
    TUI_FAIR,
    TUI_BAD,
    TUI_USEFUL, /* these four are in the order of ft_activity */
    TUI_WAITING,
    TUI_TRANSFER,
    TUI_OVERHEAD,
    TUI_WAITING_PAPER, /* likewise */
    TUI_TRANSFER_PAPER,
    TUI_OVERHEAD_PAPER,
    TUI_USEFUL_OTHER, /* tells a fragment from its neighbour */
    TUI_CRITICAL,
    TUI_WHITE,
    TUI_BLACK,
    TUI_HEAT, /* the coolest of TUI_HEAT_LEVELS */
    TUI_INKS = TUI_HEAT + TUI_HEAT_LEVELS,

    TUI_INK_BITS = 5,
    TUI_BOLD = 1 << (2 * TUI_INK_BITS),
    TUI_INVERSE = TUI_BOLD << 1,
    TUI_SELECTED = TUI_ACCENT | TUI_INVERSE
};

#define TUI_ON(ink) ((tui_style)(ink) << TUI_INK_BITS)

/* Finds out what the terminal and the user's NO_COLOR allow. */
void tui_style_start(void);

/* Sets the style of what is drawn next. */
void tui_style_use(tui_style style);

#endif

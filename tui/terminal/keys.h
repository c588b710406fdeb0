/* The one table of keys. It gives their actions, the key bar and the help. */
#ifndef FRAGTUNE_TUI_TERMINAL_KEYS_H
#define FRAGTUNE_TUI_TERMINAL_KEYS_H

#include <stddef.h>
#include <stdint.h>

/* Where a key applies: the screens, in the order of their digits, and a sheet above any of them. */
typedef enum tui_scope {
    TUI_OVERVIEW,
    TUI_TIMELINE,
    TUI_GROUPS,
    TUI_TRANSFERS,
    TUI_BALANCER,
    TUI_TUNING,
    TUI_LIVE,
    TUI_FUNCTIONS,
    TUI_SCREENS,
    TUI_SHEET = TUI_SCREENS,
    TUI_EVERYWHERE
} tui_scope;

typedef enum tui_action {
    TUI_NOTHING,
    TUI_UP,
    TUI_DOWN,
    TUI_LEFT,
    TUI_RIGHT,
    TUI_PAGE_UP,
    TUI_PAGE_DOWN,
    TUI_PAGE_LEFT,
    TUI_PAGE_RIGHT,
    TUI_FIRST,
    TUI_LAST,
    TUI_OPEN,
    TUI_BACK,
    TUI_SEARCH,
    TUI_ZOOM_IN,
    TUI_ZOOM_OUT,
    TUI_ZOOM_ALL,
    TUI_NEXT_FRAGMENT,
    TUI_PREVIOUS_FRAGMENT,
    TUI_NEXT_CRITICAL,
    TUI_PREVIOUS_CRITICAL,
    TUI_WORST_STEP,
    TUI_TOGGLE_MARKS,
    TUI_TOGGLE_THREADS,
    TUI_SHOW_VERDICT,
    TUI_SHOW_RANK,
    TUI_REVERSE,
    TUI_CYCLE, /* what a screen shows: bytes or messages, the decisions, the plan */
    TUI_GO_TO_BEST,
    TUI_GO_TO_CURRENT,
    TUI_SET_RANKS,
    TUI_TRY_BALANCE,
    TUI_TRY_SPEEDUP,
    TUI_TRY_NETWORK,
    TUI_SAVE,
    TUI_OVERWRITE,
    TUI_SNAPSHOT,
    TUI_NEXT_SCREEN,
    TUI_PREVIOUS_SCREEN,
    TUI_HELP,
    TUI_REDRAW,
    TUI_QUIT,
    TUI_GO_TO_SCREEN /* plus the screen's number; it stays last */
} tui_action;

enum {
    TUI_MOST_STROKES = TUI_SCREENS
};

typedef struct tui_binding {
    tui_scope scope;
    const char *label; /* the keys, for the help; the bar shows its first word */
    const char *bar;   /* NULL if it is not in the key bar */
    const char *help;
    struct {
        uint32_t key;
        tui_action action;
    } strokes[TUI_MOST_STROKES];
} tui_binding;

/* Within a scope, the most wanted first. */
extern const tui_binding tui_bindings[];
extern const size_t tui_binding_count;

/* A scope's own binding wins over a general one. */
tui_action tui_action_of(tui_scope scope, uint32_t key);

#endif

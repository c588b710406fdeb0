/* Takes over the terminal, reads its keys and mouse, and gives it back on any exit, by a signal
 * too. There is one terminal, so its state is the module's. */
#ifndef FRAGTUNE_TUI_TERMINAL_TERMINAL_H
#define FRAGTUNE_TUI_TERMINAL_TERMINAL_H

#include <stdbool.h>
#include <stdint.h>

#include "common/error.h"

/* Keys that are not characters have codes past the end of Unicode. */
enum {
    TUI_KEY_ESCAPE = 0x1b,
    TUI_KEY_UP = 0x110000,
    TUI_KEY_DOWN,
    TUI_KEY_LEFT,
    TUI_KEY_RIGHT,
    TUI_KEY_PAGE_UP,
    TUI_KEY_PAGE_DOWN,
    TUI_KEY_HOME,
    TUI_KEY_END,
    TUI_KEY_BACK_TAB,
    TUI_KEY_BACKSPACE,
    TUI_KEY_WHEEL_UP,
    TUI_KEY_WHEEL_DOWN
};

#define TUI_CONTROL(letter) ((letter)&0x1f)

typedef enum tui_input_kind {
    TUI_INPUT_NONE,
    TUI_INPUT_KEY,
    TUI_INPUT_CLICK,
    TUI_INPUT_RESIZE,
    TUI_INPUT_HANG_UP
} tui_input_kind;

typedef struct tui_input {
    tui_input_kind kind;
    uint32_t key; /* a character, or a TUI_KEY */
    int x;        /* of a click */
    int y;
} tui_input;

/* Fails if the terminal cannot show a full screen, or has no keyboard. */
int tui_terminal_check(ft_error *error);

int tui_terminal_open(ft_error *error);
void tui_terminal_close(void);

tui_input tui_terminal_read(int timeout_ms);

#endif

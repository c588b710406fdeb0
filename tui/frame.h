/* What surrounds every screen: the tabs and the run's name above it, and the key bar below. */
#ifndef FRAGTUNE_TUI_FRAME_H
#define FRAGTUNE_TUI_FRAME_H

#include "tui/session/session.h"

enum {
    TUI_MOST_BUTTONS = 32
};

/* The parts that can be clicked. */
typedef struct tui_frame {
    struct {
        tui_box box;
        tui_action action;
    } buttons[TUI_MOST_BUTTONS];
    size_t button_count;
} tui_frame;

/* The part of the whole terminal that is left for the screen. */
tui_box tui_frame_body(tui_box whole);

/* `usable` says whether the screen's own keys work. */
void tui_frame_draw(tui_frame *frame, const tui_session *session, tui_box box, bool usable);

tui_action tui_frame_click(const tui_frame *frame, int x, int y);

/* Opens the sheet with the keys of the current screen, and those that work everywhere. */
void tui_show_help(tui_session *session);

#endif

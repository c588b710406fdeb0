/* The screens, each in a file of its own. */
#ifndef FRAGTUNE_TUI_SCREENS_SCREENS_H
#define FRAGTUNE_TUI_SCREENS_SCREENS_H

#include "tui/session/session.h"

extern const tui_screen tui_overview_screen;
extern const tui_screen tui_timeline_screen;
extern const tui_screen tui_groups_screen;
extern const tui_screen tui_transfers_screen;
extern const tui_screen tui_balancer_screen;
extern const tui_screen tui_tuning_screen;
extern const tui_screen tui_live_screen;
extern const tui_screen tui_functions_screen;

extern const tui_screen *const tui_screens[TUI_SCREENS];

/* Only a trace folder has Live. */
bool tui_has_screen(const tui_source *source, tui_scope screen);

/* Why a screen has nothing to show, or NULL. */
const char *tui_screen_obstacle(const tui_source *source, tui_scope screen);

#endif

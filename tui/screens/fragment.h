/* The sheet of one fragment: its code, its inputs, why it started no sooner,
 * and the wait after it. */
#ifndef FRAGTUNE_TUI_SCREENS_FRAGMENT_H
#define FRAGTUNE_TUI_SCREENS_FRAGMENT_H

#include "tui/session/session.h"

/* Its link leads to whatever held up the instant `cursor_ns` of the stretch. */
void tui_show_fragment(tui_session *session, const ft_stretch *stretch, int64_t cursor_ns);

#endif

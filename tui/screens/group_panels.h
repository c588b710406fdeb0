/* The two pictures of a selected group. */
#ifndef FRAGTUNE_TUI_SCREENS_GROUP_PANELS_H
#define FRAGTUNE_TUI_SCREENS_GROUP_PANELS_H

#include "tui/session/session.h"

void tui_draw_histogram(tui_session *session, const ft_summary_group *group, tui_box box);
void tui_draw_rank_split(const ft_summary *summary, const ft_summary_group *group, tui_box box);

#endif

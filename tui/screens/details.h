/* The sheets that tell all about one thing in a profile. */
#ifndef FRAGTUNE_TUI_SCREENS_DETAILS_H
#define FRAGTUNE_TUI_SCREENS_DETAILS_H

#include "common/units.h"
#include "tui/session/session.h"

void tui_show_verdict(tui_session *session);
void tui_show_rank(tui_session *session, uint32_t index);
void tui_show_group(tui_session *session, const ft_summary_group *group);

/* A kind of waiting, as in "waited 2 ms for a late sender". */
const char *tui_wait_phrase(ft_wait_kind kind);

/* A counter's value in few digits, such as "1.25 G". */
ft_formatted tui_format_counter(double value);

#endif

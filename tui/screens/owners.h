/* The part of the Balancer screen that shows which rank had which block, over time. */
#ifndef FRAGTUNE_TUI_SCREENS_OWNERS_H
#define FRAGTUNE_TUI_SCREENS_OWNERS_H

#include "analyzer/browse/browser.h"
#include "tui/widgets/time_axis.h"

/* Takes its room from the top of `box`, and returns the chart's own box. */
tui_box tui_draw_owners(const ft_browser *browser, tui_time_axis *time, tui_box *box);

#endif

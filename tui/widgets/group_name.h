/* Fits a group's name into a field. A name such as "MPI_Wait in NS::Comm::forward -> MPI_Irecv in
 * NS::Comm::reverse" first loses what tells least, down to "forward→reverse". */
#ifndef FRAGTUNE_TUI_WIDGETS_GROUP_NAME_H
#define FRAGTUNE_TUI_WIDGETS_GROUP_NAME_H

#include "analyzer/metrics/summary.h"
#include "tui/terminal/canvas.h"

typedef struct tui_group_name {
    char text[1024];
} tui_group_name;

/* The result may still be wider than `width`. */
tui_group_name tui_shorten_group(const ft_summary_group *group, int width);

/* Writes the name in at most `width` cells, without padding. */
void tui_write_group(tui_pen *pen, tui_style style, int width, const ft_summary_group *group);

#endif

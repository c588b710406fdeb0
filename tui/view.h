/* The interactive terminal view of a profile or of a running job. It computes no metric itself. */
#ifndef FRAGTUNE_TUI_VIEW_H
#define FRAGTUNE_TUI_VIEW_H

#include "common/error.h"

typedef enum tui_outcome {
    TUI_VIEWED,
    TUI_FAILED,
    TUI_NO_SCREEN, /* the terminal cannot show it; the error says why */
    /* The user quit during a merge, which cannot be stopped and is left running. The caller ends
     * the process at once. */
    TUI_LEFT_MERGING
} tui_outcome;

/* Runs until the user quits. `path` is a profile or a trace folder. */
tui_outcome tui_view(const char *path, ft_error *error);

#endif

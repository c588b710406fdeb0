/* Names the call sites of a running job on another thread: the debug information of a large program
 * takes seconds to read. A zeroed namer is ready. */
#ifndef FRAGTUNE_TUI_SCREENS_NAMER_H
#define FRAGTUNE_TUI_SCREENS_NAMER_H

#include "analyzer/browse/live_rank.h"
#include "analyzer/symbols/symbols.h"
#include "tui/session/task.h"

enum {
    TUI_KEPT_PLACES = 64
};

typedef struct tui_namer {
    /* Private. A ring of the sites that were last asked for; the task works on the newest. */
    struct {
        ft_live_site site;
        ft_place place;
    } entries[TUI_KEPT_PLACES];
    size_t count;
    ft_symbols *symbols;
    tui_task task;
} tui_namer;

/* NULL until the site has been looked up: ask again later. Its texts must outlive the namer. */
const ft_place *tui_namer_find(tui_namer *namer, const ft_live_site *site);

void tui_namer_free(tui_namer *namer);

#endif

#include "tui/screens/namer.h"

static size_t newest(const tui_namer *namer)
{
    return (namer->count - 1) % TUI_KEPT_PLACES;
}

static int look_up(void *context, ft_error *error)
{
    (void)error;
    tui_namer *namer = context;
    const ft_live_site *site = &namer->entries[newest(namer)].site;
    ft_symbols_find(namer->symbols, site->module, site->build_id, site->offset,
                    &namer->entries[newest(namer)].place);
    return 0;
}

const ft_place *tui_namer_find(tui_namer *namer, const ft_live_site *site)
{
    tui_task_collect(&namer->task);
    for (size_t i = 0; i < FT_MIN(namer->count, TUI_KEPT_PLACES); i++) {
        const ft_live_site *known = &namer->entries[i].site;
        if (known->module == site->module && known->offset == site->offset) {
            return namer->task.running && i == newest(namer) ? NULL : &namer->entries[i].place;
        }
    }
    if (!namer->symbols) {
        namer->symbols = ft_symbols_create();
    }
    if (namer->symbols && !namer->task.running) {
        namer->count++;
        namer->entries[newest(namer)].site = *site;
        tui_task_start(&namer->task, look_up, namer);
    }
    return NULL;
}

void tui_namer_free(tui_namer *namer)
{
    tui_task_wait(&namer->task);
    if (namer->symbols) {
        ft_symbols_destroy(namer->symbols);
    }
}

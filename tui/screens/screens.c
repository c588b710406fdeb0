#include "tui/screens/screens.h"

const tui_screen *const tui_screens[TUI_SCREENS] = {
    [TUI_OVERVIEW] = &tui_overview_screen, [TUI_TIMELINE] = &tui_timeline_screen,
    [TUI_GROUPS] = &tui_groups_screen,     [TUI_TRANSFERS] = &tui_transfers_screen,
    [TUI_BALANCER] = &tui_balancer_screen, [TUI_TUNING] = &tui_tuning_screen,
    [TUI_LIVE] = &tui_live_screen,         [TUI_FUNCTIONS] = &tui_functions_screen,
};

bool tui_has_screen(const tui_source *source, tui_scope screen)
{
    return screen != TUI_LIVE || source->is_folder;
}

static const char *why_no_run(const tui_source *source)
{
    if (source->merging.running) {
        return "Merging the traces…";
    }
    if (source->problem) {
        return source->problem;
    }
    return source->live.state == FT_JOB_RUNNING ? "Press R for a snapshot of the job so far."
                                                : "No job has written traces here yet.";
}

const char *tui_screen_obstacle(const tui_source *source, tui_scope screen)
{
    if (screen != TUI_LIVE && !source->run) {
        return why_no_run(source);
    }
    return tui_screens[screen]->obstacle ? tui_screens[screen]->obstacle(source) : NULL;
}

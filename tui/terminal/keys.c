#include "tui/terminal/keys.h"

#include "common/array.h"
#include "tui/terminal/terminal.h"

/* clang-format off */
#define VERTICAL {{TUI_KEY_UP, TUI_UP}, {TUI_KEY_DOWN, TUI_DOWN}, {'k', TUI_UP}, {'j', TUI_DOWN}}
#define HORIZONTAL \
    {{TUI_KEY_RIGHT, TUI_RIGHT}, {TUI_KEY_LEFT, TUI_LEFT}, {'l', TUI_RIGHT}, {'h', TUI_LEFT}}
#define ZOOM {'+', TUI_ZOOM_IN}, {'=', TUI_ZOOM_IN}, {'-', TUI_ZOOM_OUT}, {'0', TUI_ZOOM_ALL}
#define ENTER {{'\n', TUI_OPEN}}
#define SLASH {{'/', TUI_SEARCH}}
#define DIGIT(screen) {'1' + (screen), (tui_action)(TUI_GO_TO_SCREEN + (screen))}

const tui_binding tui_bindings[] = {
    {TUI_OVERVIEW, "↑↓ k j", "Rank", "choose a rank", VERTICAL},
    {TUI_OVERVIEW, "Enter", "Open", "unfold the row, or see the rank's worst step", ENTER},
    {TUI_OVERVIEW, "w", "Worst step", "the rank's worst step, even from a folded row",
     {{'w', TUI_WORST_STEP}}},
    {TUI_OVERVIEW, "v", "Verdict", "all findings, notes and settings", {{'v', TUI_SHOW_VERDICT}}},
    {TUI_OVERVIEW, "i", "Info", "the rank's host, waits and MPI calls", {{'i', TUI_SHOW_RANK}}},
    {TUI_OVERVIEW, "/", "Find", "go to a rank or a host", SLASH},

    {TUI_TIMELINE, "+- 0", "Zoom", "zoom in and out at the cursor (or the wheel); 0: the whole run",
     {ZOOM, {TUI_KEY_WHEEL_UP, TUI_ZOOM_IN}, {TUI_KEY_WHEEL_DOWN, TUI_ZOOM_OUT}}},
    {TUI_TIMELINE, "Enter", "Details", "unfold the row, or show the fragment and why it waited", ENTER},
    {TUI_TIMELINE, "w", "Worst step", "the step that lost most to imbalance, then the next",
     {{'w', TUI_WORST_STEP}}},
    {TUI_TIMELINE, "c C", "Critical", "forwards and backwards along the critical path",
     {{'c', TUI_NEXT_CRITICAL}, {'C', TUI_PREVIOUS_CRITICAL}}},
    {TUI_TIMELINE, "n N", "Next", "the rank's next and previous fragment",
     {{'n', TUI_NEXT_FRAGMENT}, {'N', TUI_PREVIOUS_FRAGMENT}}},
    {TUI_TIMELINE, "/", "Go to", "go to a rank (12), a host, a time (1.5s), 'step 40' or 'phase 3'", SLASH},
    {TUI_TIMELINE, "t", "Threads", "a lane for each thread, or for each rank",
     {{'t', TUI_TOGGLE_THREADS}}},
    {TUI_TIMELINE, "m", "Marks", "show or hide migrations and the critical path",
     {{'m', TUI_TOGGLE_MARKS}}},
    {TUI_TIMELINE, "←→ h l", "Time", "move through time", HORIZONTAL},
    {TUI_TIMELINE, "H L", NULL, "pan by half a screen", {{'H', TUI_PAGE_LEFT}, {'L', TUI_PAGE_RIGHT}}},
    {TUI_TIMELINE, "↑↓ k j", "Rank", "choose a rank", VERTICAL},

    {TUI_GROUPS, "←→ h l", "Sort", "sort by another column", HORIZONTAL},
    {TUI_GROUPS, "r", "Reverse", "reverse the order", {{'r', TUI_REVERSE}}},
    {TUI_GROUPS, "/", "Search", "keep the groups whose name or location holds a text", SLASH},
    {TUI_GROUPS, "Enter", "Details", "the group in full, with its counters on each rank", ENTER},
    {TUI_GROUPS, "↑↓ k j", "Group", "choose a group", VERTICAL},

    {TUI_TRANSFERS, "↑↓ k j", "Sender", "choose a sender", VERTICAL},
    {TUI_TRANSFERS, "←→ h l", "Receiver", "choose a receiver", HORIZONTAL},
    {TUI_TRANSFERS, "m", "Bytes/messages", "count bytes or messages", {{'m', TUI_CYCLE}}},
    {TUI_TRANSFERS, "Enter", "Open", "unfold the cell's ranks, or show the sender's MPI calls", ENTER},
    {TUI_TRANSFERS, "/", "Find", "go to a sender, by rank or host", SLASH},

    {TUI_BALANCER, "↑↓ k j", "Decision", "choose a decision", VERTICAL},
    {TUI_BALANCER, "Enter", "Details", "the decision in full", ENTER},
    {TUI_BALANCER, "f", "Filter", "all decisions, only moves, or only refusals", {{'f', TUI_CYCLE}}},
    {TUI_BALANCER, "+- 0", "Zoom", "zoom the loads in and out; 0: the whole run", {ZOOM}},
    {TUI_BALANCER, "/", "Search", "keep the decisions whose reason holds a text", SLASH},
    {TUI_BALANCER, "←→ h l", "Time", "move through time", HORIZONTAL},

    {TUI_TUNING, "s", "Save", "save the chosen settings", {{'s', TUI_SAVE}}},
    {TUI_TUNING, "b", "Best", "go to the best settings", {{'b', TUI_GO_TO_BEST}}},
    {TUI_TUNING, "c", "Current", "go to the settings of the recording", {{'c', TUI_GO_TO_CURRENT}}},
    {TUI_TUNING, "p", "Plan", "the other plan", {{'p', TUI_CYCLE}}},
    {TUI_TUNING, "/ n", "Ranks", "tune for another number of ranks",
     {{'/', TUI_SET_RANKS}, {'n', TUI_SET_RANKS}}},
    {TUI_TUNING, "Enter", "Details", "the chosen settings in full", ENTER},
    {TUI_TUNING, "↑↓ k j", "Threshold", "choose a threshold", VERTICAL},
    {TUI_TUNING, "←→ h l", "Ratio", "choose a ratio", HORIZONTAL},

    {TUI_LIVE, "↑↓ k j", "Rank", "choose a rank", VERTICAL},
    {TUI_LIVE, "Enter", "Details", "unfold the row, or show the rank in full", ENTER},
    {TUI_LIVE, "+-", "Zoom", "a shorter or a longer history", {ZOOM}},
    {TUI_LIVE, "/", "Find", "go to a rank or a host", SLASH},

    {TUI_FUNCTIONS, "b", "Balance", "try evening the function out over the ranks; again to undo",
     {{'b', TUI_TRY_BALANCE}}},
    {TUI_FUNCTIONS, "s", "Speed up", "try making it faster by some factor", {{'s', TUI_TRY_SPEEDUP}}},
    {TUI_FUNCTIONS, "n", "Network", "try a network that takes no time", {{'n', TUI_TRY_NETWORK}}},
    {TUI_FUNCTIONS, "Enter", "Details", "its callers and source lines in full", ENTER},
    {TUI_FUNCTIONS, "/", "Search", "keep the functions whose name or location holds a text", SLASH},
    {TUI_FUNCTIONS, "←→ h l", "Sort", "sort by another column", HORIZONTAL},
    {TUI_FUNCTIONS, "↑↓ k j", "Function", "choose a function", VERTICAL},

    {TUI_SHEET, "Esc q", "Close", "close it", {{TUI_KEY_ESCAPE, TUI_BACK}, {'q', TUI_BACK}}},
    {TUI_SHEET, "↑↓ k j", "Scroll", "scroll", VERTICAL},
    {TUI_SHEET, "Enter", NULL, "follow its link", ENTER},

    {TUI_EVERYWHERE, "Tab Shift-Tab", NULL, "the next and the previous screen",
     {{'\t', TUI_NEXT_SCREEN}, {TUI_KEY_BACK_TAB, TUI_PREVIOUS_SCREEN}}},
    {TUI_EVERYWHERE, "1-8", NULL, "a screen by its number",
     {DIGIT(0), DIGIT(1), DIGIT(2), DIGIT(3), DIGIT(4), DIGIT(5), DIGIT(6), DIGIT(7)}},
    {TUI_EVERYWHERE, "Esc", "Back", "go back, fold the ranks again, or clear a search",
     {{TUI_KEY_ESCAPE, TUI_BACK}, {TUI_KEY_BACKSPACE, TUI_BACK}}},
    {TUI_EVERYWHERE, "PgUp PgDn", NULL, "a page up or down",
     {{TUI_KEY_PAGE_UP, TUI_PAGE_UP}, {TUI_KEY_PAGE_DOWN, TUI_PAGE_DOWN}, {' ', TUI_PAGE_DOWN}}},
    {TUI_EVERYWHERE, "Home End g G", NULL, "the first and the last",
     {{TUI_KEY_HOME, TUI_FIRST}, {TUI_KEY_END, TUI_LAST}, {'g', TUI_FIRST}, {'G', TUI_LAST}}},
    {TUI_EVERYWHERE, "mouse", NULL, "click to choose, again to open; the wheel scrolls",
     {{TUI_KEY_WHEEL_UP, TUI_UP}, {TUI_KEY_WHEEL_DOWN, TUI_DOWN}}},
    {TUI_EVERYWHERE, "R", NULL, "take a new snapshot of a running job", {{'R', TUI_SNAPSHOT}}},
    {TUI_EVERYWHERE, "Ctrl-L", NULL, "draw the screen again", {{TUI_CONTROL('l'), TUI_REDRAW}}},
    {TUI_EVERYWHERE, "? F1", "Help", "this help", {{'?', TUI_HELP}}},
    {TUI_EVERYWHERE, "q", "Quit", "quit", {{'q', TUI_QUIT}}},
};
/* clang-format on */

const size_t tui_binding_count = FT_COUNT_OF(tui_bindings);

tui_action tui_action_of(tui_scope scope, uint32_t key)
{
    for (size_t i = 0; i < tui_binding_count; i++) {
        const tui_binding *binding = &tui_bindings[i];
        if (binding->scope != scope && binding->scope != TUI_EVERYWHERE) {
            continue;
        }
        for (size_t stroke = 0; stroke < TUI_MOST_STROKES; stroke++) {
            if (binding->strokes[stroke].key == key) {
                return binding->strokes[stroke].action;
            }
        }
    }
    return TUI_NOTHING;
}

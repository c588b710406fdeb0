#include "tui/widgets/bars.h"

#include <math.h>

#include "common/array.h"

enum {
    EIGHTHS = 8
};

static const char *const TEXTURES[FT_ACTIVITIES] = {"█", "░", "▒", "▚"};

/* A share that is not a number fills nothing. */
static int filled(double share, int whole)
{
    return share > 0 ? (int)lround(fmin(share, 1) * whole) : 0;
}

static tui_style paper_of(ft_activity activity)
{
    return activity == FT_ACTIVITY_USEFUL
               ? 0
               : TUI_ON(TUI_WAITING_PAPER + activity - FT_ACTIVITY_WAITING);
}

static void fill(tui_pen *pen, ft_activity activity, int count)
{
    tui_repeat(pen, (TUI_USEFUL + activity) | paper_of(activity), TEXTURES[activity], count);
}

void tui_bar(tui_pen *pen, tui_style style, int width, double share, const char *track)
{
    static const char *const TIPS[EIGHTHS] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    int end = pen->x + width;
    int eighths = FT_MAX(filled(share, width * EIGHTHS), share > 0 && width > 0);
    tui_repeat(pen, style, "█", eighths / EIGHTHS);
    if (eighths % EIGHTHS > 0) {
        tui_repeat(pen, style, TIPS[eighths % EIGHTHS], 1);
    }
    tui_repeat(pen, TUI_FAINT, track, end - pen->x);
}

void tui_stacked_bar(tui_pen *pen, int width, const double parts[FT_ACTIVITIES], double whole)
{
    int start = pen->x;
    double sum = 0;
    for (ft_activity activity = 0; activity < FT_ACTIVITIES; activity++) {
        sum += parts[activity];
        fill(pen, activity, start + filled(sum / whole, width) - pen->x);
    }
    tui_repeat(pen, TUI_PLAIN, " ", start + width - pen->x);
}

static int eighths_on_line(double share, int line, int height)
{
    int eighths = filled(share, height * EIGHTHS) - (height - 1 - line) * EIGHTHS;
    return FT_MAX(0, FT_MIN(eighths, EIGHTHS));
}

const char *tui_column_symbol(double share, int line, int height)
{
    static const char *const BLOCKS[] = {NULL, "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    return BLOCKS[eighths_on_line(share, line, height)];
}

/* The other activity that fills most of a line when all are stacked; useful if there is none. */
static ft_activity backdrop(const float shares[FT_ACTIVITIES], int line, int height)
{
    float bottom = (float)(height - 1 - line) / (float)height;
    float top = (float)(height - line) / (float)height;
    float floor = shares[FT_ACTIVITY_USEFUL];
    ft_activity largest = FT_ACTIVITY_USEFUL;
    float largest_part = 0;
    for (ft_activity activity = FT_ACTIVITY_WAITING; activity < FT_ACTIVITIES; activity++) {
        float part = fminf(floor + shares[activity], top) - fmaxf(floor, bottom);
        if (part > largest_part) {
            largest = activity;
            largest_part = part;
        }
        floor += shares[activity];
    }
    /* Time that is mostly unaccounted for stays blank. */
    float room = top - fmaxf(shares[FT_ACTIVITY_USEFUL], bottom);
    return fminf(floor, top) > top - room / 2 ? largest : FT_ACTIVITY_USEFUL;
}

void tui_activity_cell(tui_pen *pen, const float shares[FT_ACTIVITIES], tui_style ink, int line,
                       int height)
{
    const char *block = tui_column_symbol(shares[FT_ACTIVITY_USEFUL], line, height);
    ft_activity other = backdrop(shares, line, height);
    if (eighths_on_line(shares[FT_ACTIVITY_USEFUL], line, height) == EIGHTHS) {
        tui_repeat(pen, ink | TUI_ON(ink), block, 1);
    } else if (block) {
        tui_repeat(pen, ink | paper_of(other), block, 1);
    } else if (other != FT_ACTIVITY_USEFUL) {
        fill(pen, other, 1);
    } else {
        tui_repeat(pen, TUI_PLAIN, " ", 1);
    }
}

tui_style tui_activity_paper(const float shares[FT_ACTIVITIES], tui_style ink, int line, int height)
{
    if (eighths_on_line(shares[FT_ACTIVITY_USEFUL], line, height) >= EIGHTHS / 2) {
        return TUI_ON(ink);
    }
    ft_activity other = backdrop(shares, line, height);
    return other == FT_ACTIVITY_USEFUL ? TUI_ON(TUI_OVERHEAD_PAPER) : paper_of(other);
}

void tui_legend_entry(tui_pen *pen, ft_activity activity, const char *name)
{
    int width = tui_text_width(name) + 3;
    if (width <= tui_room(pen)) {
        tui_pen entry = {.x = pen->end - width, .y = pen->y, .end = pen->end};
        pen->end = entry.x;
        tui_write(&entry, TUI_PLAIN, " ");
        fill(&entry, activity, 1);
        tui_write(&entry, TUI_FAINT, " %s", name);
    }
}

void tui_activity_legend(tui_pen *pen)
{
    for (ft_activity after = FT_ACTIVITIES; after > 0; after--) {
        tui_legend_entry(pen, after - 1, ft_activity_names[after - 1]);
    }
}

tui_style tui_efficiency_ink(double efficiency)
{
    if (efficiency >= 0.9) {
        return TUI_GOOD;
    }
    return efficiency >= 0.75 ? TUI_FAIR : TUI_BAD;
}

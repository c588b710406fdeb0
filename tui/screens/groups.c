/* The groups as a table to sort and search, above the pictures of the selected one. */
#include <math.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

#include "tui/screens/details.h"
#include "tui/screens/group_panels.h"
#include "tui/screens/screens.h"
#include "tui/widgets/group_name.h"
#include "tui/widgets/list.h"

enum {
    NAME,
    COUNT,
    TOTAL,
    WEIGHT,
    SPREAD,
    UNEVEN,
    BLAME,
    IPC,
    FIRST_COUNTER,
    MOST_COLUMNS = FIRST_COUNTER + FT_TRACE_MAX_COUNTERS,
    LEAST_NAME_WIDTH = 22,
    MOST_TITLE_WIDTH = 20,
    LEAST_PANEL_HEIGHT = 7,
    PANEL_GAP = 3
};

static ft_formatted format_count(double count)
{
    return count < 1e7 ? ft_format_count((uint64_t)count) : tui_format_counter(count);
}

static const struct {
    const char *title;
    int width;
    size_t offset; /* of its double in a group */
    ft_formatted (*format)(double value);
} COLUMNS[FIRST_COUNTER] = {
    [NAME] = {"Group", 0, 0, NULL},
    [COUNT] = {"Count", 10, 0, format_count},
    [TOTAL] = {"Total", 9, offsetof(ft_summary_group, total_s), ft_format_duration},
    [WEIGHT] = {"Weight", 9, offsetof(ft_summary_group, mean_s), ft_format_duration},
    [SPREAD] = {"Spread", 9, offsetof(ft_summary_group, deviation_s), ft_format_duration},
    [UNEVEN] = {"Uneven", 9, offsetof(ft_summary_group, imbalance), ft_format_percent},
    [BLAME] = {"Blame", 8, offsetof(ft_summary_group, imbalance_share), ft_format_percent},
    [IPC] = {"IPC", 6, offsetof(ft_summary_group, ipc), tui_format_counter},
};

typedef struct entry {
    const ft_summary_group *group;
    double key;
} entry;

typedef struct groups {
    tui_list list;
    FT_ARRAY(entry) entries; /* those that match, in order */
    bool ordered;
    int columns[MOST_COLUMNS]; /* those that this profile has */
    int column_count;
    int sorted; /* an index into `columns` */
    bool reversed;
    char search[TUI_ANSWER_CAPACITY];
    tui_box titles[MOST_COLUMNS];
} groups;

static double value_of(const ft_summary_group *group, int column)
{
    if (column >= FIRST_COUNTER) {
        return group->counters ? group->counters[column - FIRST_COUNTER] : NAN;
    }
    double value = (double)group->count;
    if (column > COUNT) {
        memcpy(&value, (const char *)group + COLUMNS[column].offset, sizeof value);
    }
    return value;
}

static const char *title_of(const ft_summary *summary, int column)
{
    return column < FIRST_COUNTER ? COLUMNS[column].title
                                  : summary->counters[column - FIRST_COUNTER].name;
}

static int width_of(const ft_summary *summary, int column)
{
    if (column < FIRST_COUNTER) {
        return COLUMNS[column].width;
    }
    return FT_MAX(FT_MIN(tui_text_width(title_of(summary, column)), MOST_TITLE_WIDTH), 7) + 2;
}

static void choose_columns(groups *self, const ft_summary *summary)
{
    bool has_ipc = false;
    for (size_t i = 0; i < summary->group_count; i++) {
        has_ipc |= !isnan(summary->groups[i].ipc);
    }
    int end = (int)FT_MIN(FIRST_COUNTER + summary->counter_count, MOST_COLUMNS);
    for (int column = NAME; column < end; column++) {
        bool is_counted =
            column < FIRST_COUNTER || !*summary->counters[column - FIRST_COUNTER].unavailable;
        if (is_counted && (column != IPC || has_ipc)) {
            self->columns[self->column_count++] = column;
        }
    }
    self->sorted = summary->cause_count > 0 ? BLAME : TOTAL;
}

static int compare_names(const void *left, const void *right)
{
    const entry *first = left;
    const entry *second = right;
    int order = strcasecmp(first->group->name, second->group->name);
    return order != 0 ? order : FT_COMPARE(first->group, second->group);
}

static int compare_keys(const void *left, const void *right)
{
    const entry *first = left;
    const entry *second = right;
    int order = FT_COMPARE(second->key, first->key);
    return order != 0 ? order : FT_COMPARE(first->group, second->group);
}

static int put_in_order(groups *self, const ft_summary *summary, ft_error *error)
{
    int column = self->columns[self->sorted];
    self->entries.count = 0;
    for (size_t i = 0; i < summary->group_count; i++) {
        const ft_summary_group *group = &summary->groups[i];
        double key = value_of(group, column);
        if ((strcasestr(group->name, self->search) || strcasestr(group->location, self->search)) &&
            ft_array_push(&self->entries, (entry){group, isnan(key) ? -1 : key}) != 0) {
            return ft_fail_memory(error);
        }
    }
    ft_sort(self->entries.items, self->entries.count, sizeof(entry),
            column == NAME ? compare_names : compare_keys);
    self->ordered = true;
    self->list.selected = 0;
    return 0;
}

static const ft_summary_group *group_at(const groups *self, size_t place)
{
    return self->entries.items[self->reversed ? self->entries.count - 1 - place : place].group;
}

/* Sets the titles' boxes. Columns that do not fit get none, and the sorted one always fits. */
static void lay_out_columns(groups *self, const ft_summary *summary, tui_box box)
{
    int widths[MOST_COLUMNS] = {0};
    int name_width = FT_MAX(LEAST_NAME_WIDTH, box.width / 3);
    int room = box.width - name_width;
    if (self->sorted != NAME) {
        widths[self->sorted] = width_of(summary, self->columns[self->sorted]);
        room -= widths[self->sorted];
    }
    for (int i = COUNT; i < self->column_count; i++) {
        if (i != self->sorted && width_of(summary, self->columns[i]) <= room) {
            widths[i] = width_of(summary, self->columns[i]);
            room -= widths[i];
        }
    }
    widths[NAME] = name_width + room;
    for (int i = NAME; i < self->column_count; i++) {
        self->titles[i] = tui_take_left(&box, widths[i]);
    }
}

static void draw_titles(const groups *self, const ft_summary *summary, tui_pen *heading)
{
    int hidden = 0;
    for (int i = NAME; i < self->column_count; i++) {
        hidden += self->titles[i].width == 0;
        tui_pen pen = tui_pen_at(self->titles[i], 0);
        bool rising = self->reversed != (i == NAME);
        const char *arrow = i != self->sorted ? " " : rising ? "▲" : "▼";
        tui_field(&pen, i == self->sorted ? TUI_ACCENT | TUI_BOLD : TUI_BOLD,
                  i == NAME ? -tui_room(&pen) : tui_room(&pen), "%s%s", arrow,
                  title_of(summary, self->columns[i]));
    }
    if (hidden > 0) {
        tui_write_right(heading, TUI_FAINT, " ←→ %d more column%s", hidden, hidden > 1 ? "s" : "");
    }
}

static void draw_row(const groups *self, size_t place, tui_pen pen)
{
    const ft_summary_group *group = group_at(self, place);
    tui_style style = tui_begin_item(&pen, place == self->list.selected);
    int name_width = self->titles[NAME].width - 1;
    tui_name_field(&pen, style, name_width, tui_shorten_group(group, name_width).text);
    for (int i = COUNT; i < self->column_count; i++) {
        int column = self->columns[i];
        double value = value_of(group, column);
        ft_formatted text =
            column < FIRST_COUNTER ? COLUMNS[column].format(value) : tui_format_counter(value);
        bool alarming = column == BLAME && value >= 0.2 && style == TUI_PLAIN;
        tui_field(&pen, alarming ? TUI_WAITING : style, self->titles[i].width, "%s", text.text);
    }
}

static void draw_selected(tui_session *session, const ft_summary_group *group, tui_box box)
{
    tui_pen pen = tui_take_line(&box);
    tui_write_group(&pen, TUI_BOLD, box.width, group);
    if (*group->location) {
        pen = tui_take_line(&box);
        tui_name_field(&pen, TUI_PLAIN, box.width, group->location);
    }
    tui_draw_histogram(session, group, tui_take_left(&box, (box.width - PANEL_GAP) / 2));
    tui_take_left(&box, PANEL_GAP);
    tui_draw_rank_split(tui_summary(session), group, box);
}

static tui_pace draw(void *state, tui_session *session, tui_box box)
{
    groups *self = state;
    const ft_summary *summary = tui_summary(session);
    if (self->column_count == 0) {
        choose_columns(self, summary);
    }
    if (!self->ordered && !tui_check(session, put_in_order(self, summary, &session->error))) {
        return TUI_STILL;
    }
    tui_pen heading = tui_take_heading(&box, "Groups");
    if (*self->search) {
        tui_write(&heading, TUI_FAIR, "%zu of %zu match '%s' ", self->entries.count,
                  summary->group_count, self->search);
    } else {
        tui_write(&heading, TUI_FAINT, "%zu of %zu ", self->list.selected + 1,
                  summary->group_count);
    }
    lay_out_columns(self, summary, tui_take_top(&box, 1));
    draw_titles(self, summary, &heading);
    int height = (int)FT_MIN(summary->group_count, (size_t)FT_MAX(box.height * 2 / 5, 2));
    tui_list_layout(&self->list, self->entries.count, tui_take_top(&box, height));
    for (size_t place = self->list.first; place < self->list.end; place++) {
        draw_row(self, place, tui_pen_at(self->list.box, (int)(place - self->list.first)));
    }
    tui_take_top(&box, box.height > LEAST_PANEL_HEIGHT);
    if (self->entries.count > 0) {
        draw_selected(session, group_at(self, self->list.selected), box);
    } else {
        tui_paragraph(box, 0, TUI_PLAIN,
                      "No group's name or location holds that text. Esc clears it.");
    }
    return TUI_STILL;
}

static void sort_by(groups *self, int index)
{
    self->reversed = index == self->sorted && !self->reversed;
    self->sorted = index;
    self->ordered = false;
}

static void answer(void *state, tui_session *session, const char *text)
{
    (void)session;
    groups *self = state;
    snprintf(self->search, sizeof self->search, "%s", text);
    self->ordered = false;
}

static void act(void *state, tui_session *session, tui_action action)
{
    groups *self = state;
    if (action == TUI_LEFT || action == TUI_RIGHT) {
        sort_by(self, (self->sorted + (action == TUI_RIGHT ? 1 : self->column_count - 1)) %
                          self->column_count);
    } else if (action == TUI_REVERSE) {
        sort_by(self, self->sorted);
    } else if (action == TUI_SEARCH) {
        tui_prompt_open(&session->prompt, TUI_ASK_AS_TYPED, action, "Search", self->search);
    } else if (action == TUI_BACK && *self->search) {
        answer(self, session, "");
    } else if (action == TUI_OPEN && self->entries.count > 0) {
        tui_show_group(session, group_at(self, self->list.selected));
    } else {
        tui_list_move(&self->list, action);
    }
}

static tui_action click(void *state, tui_session *session, int x, int y)
{
    (void)session;
    groups *self = state;
    for (int i = NAME; i < self->column_count; i++) {
        if (tui_box_holds(self->titles[i], x, y)) {
            sort_by(self, i);
        }
    }
    return tui_list_click(&self->list, x, y);
}

static const char *obstacle(const tui_source *source)
{
    return source->run->summary.group_count > 0 ? NULL : "No fragment was recorded in this run.";
}

static void release(void *state)
{
    groups *self = state;
    ft_array_free(&self->entries);
}

const tui_screen tui_groups_screen = {
    .title = "Groups",
    .guide = "A group is all the fragments of one piece of code; 'A -> B' is the code between the "
             "MPI calls A and B. Weight is their mean time, and "
             "Spread its standard deviation. Uneven is how far the group's heaviest rank lies "
             "above the mean rank. Blame is its share of the imbalance: of all waiting with a "
             "known cause, the part that this group caused.",
    .state_size = sizeof(groups),
    .obstacle = obstacle,
    .draw = draw,
    .act = act,
    .click = click,
    .answer = answer,
    .release = release,
};

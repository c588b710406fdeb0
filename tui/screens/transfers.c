/* The rank-to-rank matrix, by bytes or by messages. */
#include <math.h>

#include "analyzer/browse/folds.h"
#include "tui/screens/details.h"
#include "tui/screens/screens.h"
#include "tui/widgets/rank_axis.h"

enum {
    LEAST_CELL_WIDTH = 2,
    FIGURE_CELL_WIDTH = 10,
    MOST_CELL_WIDTH = 14,
    MOST_CELL_HEIGHT = 3,
    MOST_MARGIN = 18,
    PAIRS_WIDTH = 28,
    MOST_PAIRS = 32,
    STATUS_HEIGHT = 3
};

static const char *const SHADES[] = {"░", "▒", "▓", "█"};

typedef struct transfers {
    tui_rank_axis senders;
    tui_rank_axis receivers;
    uint32_t receiver;
    ft_traffic_measure measure;
    bool started;
    ft_traffic_matrix matrix;
    tui_box grid;
    int cell_width;
    int cell_height;
} transfers;

static ft_formatted format_amount(double amount, ft_traffic_measure measure)
{
    if (measure == FT_TRAFFIC_BYTES) {
        return ft_format_bytes(amount);
    }
    return amount < 1e6 ? ft_format_count((uint64_t)amount) : tui_format_counter(amount);
}

static void draw_shade(tui_pen *pen, size_t level, int width)
{
    tui_repeat(pen, TUI_ACCENT, SHADES[level], width);
}

static void draw_cell(const transfers *self, double amount, bool selected, tui_box box)
{
    size_t levels = FT_COUNT_OF(SHADES);
    double share = amount / self->matrix.largest.amounts[self->measure];
    size_t level = amount > 0 ? (size_t)ceil(share * (double)levels) - 1 : 0;
    bool with_figure = box.width >= FIGURE_CELL_WIDTH;
    box.width -= box.width > LEAST_CELL_WIDTH;
    for (int line = 0; line < box.height; line++) {
        tui_pen pen = tui_pen_at(box, line);
        bool middle = line == (box.height - 1) / 2;
        if (middle && with_figure && (amount > 0 || selected)) {
            tui_write_right(&pen, selected ? TUI_INVERSE : TUI_PLAIN, "%s%s", selected ? "▶" : " ",
                            format_amount(amount, self->measure).text);
        } else if (middle && selected) {
            tui_repeat(&pen, TUI_INVERSE, "▶", 1);
        }
        if (amount > 0) {
            draw_shade(&pen, level, tui_room(&pen));
        } else if (middle) {
            tui_write_right(&pen, TUI_FAINT, selected ? " " : "·");
        }
    }
}

static void draw_receiver_labels(const transfers *self, tui_pen pen)
{
    const ft_rank_rows *columns = &self->receivers.rows;
    for (uint32_t column = 0; column < columns->count; column++) {
        int x = self->grid.x + (int)column * self->cell_width;
        bool selected = column == self->receivers.selected_row;
        tui_style style = selected ? TUI_ACCENT | TUI_BOLD : TUI_FAINT;
        if (self->cell_width > tui_rank_label_width(columns)) {
            tui_field(&pen, style, self->cell_width, "%s ", tui_rank_label(columns, column).text);
        } else if (x >= pen.x) {
            pen.x = x;
            tui_write(&pen, style, "%u ", ft_row_first_rank(columns, column));
        }
    }
}

static void draw_grid(const transfers *self, int margin_x)
{
    tui_box rest = self->grid;
    for (uint32_t row = 0; row < self->senders.rows.count; row++) {
        tui_box cells = tui_take_top(&rest, self->cell_height);
        cells.height -= cells.height > 1;
        tui_pen label = {margin_x, cells.y + (cells.height - 1) / 2, cells.x};
        tui_rank_axis_label(&self->senders, &label, row);
        for (uint32_t column = 0; column < self->receivers.rows.count; column++) {
            draw_cell(self, ft_traffic_between(&self->matrix, row, column)->amounts[self->measure],
                      row == self->senders.selected_row && column == self->receivers.selected_row,
                      tui_take_left(&cells, self->cell_width));
        }
    }
}

static void draw_pairs(const transfers *self, const ft_summary *summary, tui_box box)
{
    tui_take_heading(&box, "Busiest pairs");
    const ft_summary_traffic *pairs[MOST_PAIRS];
    size_t count =
        ft_busiest_pairs(summary, self->measure, pairs, (size_t)FT_MIN(box.height, MOST_PAIRS));
    for (size_t i = 0; i < count; i++) {
        tui_pen pen = tui_take_line(&box);
        uint64_t amount = self->measure == FT_TRAFFIC_BYTES ? pairs[i]->bytes : pairs[i]->messages;
        tui_write_right(&pen, TUI_PLAIN, "%s", format_amount((double)amount, self->measure).text);
        tui_write(&pen, TUI_PLAIN, "%5u → %u", pairs[i]->from, pairs[i]->to);
    }
}

static void write_amounts(tui_pen *pen, const ft_traffic_cell *cell)
{
    double messages = cell->amounts[FT_TRAFFIC_MESSAGES];
    tui_write(pen, TUI_PLAIN, "%s in %s message%s",
              ft_format_bytes(cell->amounts[FT_TRAFFIC_BYTES]).text,
              format_amount(messages, FT_TRAFFIC_MESSAGES).text, messages == 1 ? "" : "s");
}

static void draw_status(const transfers *self, tui_box box)
{
    uint32_t row = self->senders.selected_row;
    uint32_t column = self->receivers.selected_row;
    ft_formatted sender = tui_rank_label(&self->senders.rows, row);
    ft_formatted receiver = tui_rank_label(&self->receivers.rows, column);
    tui_pen pen = tui_take_line(&box);
    tui_write(&pen, TUI_BOLD, "From %s to %s: ", sender.text, receiver.text);
    write_amounts(&pen, ft_traffic_between(&self->matrix, row, column));
    pen = tui_take_line(&box);
    tui_write(&pen, TUI_FAINT, "From %s to all: ", sender.text);
    write_amounts(&pen, &self->matrix.sent[row]);
    pen = tui_take_line(&box);
    tui_write(&pen, TUI_FAINT, "From all to %s: ", receiver.text);
    write_amounts(&pen, &self->matrix.received[column]);
}

static void draw_heading(const transfers *self, tui_box box)
{
    tui_pen pen =
        tui_take_heading(&box, self->measure == FT_TRAFFIC_BYTES ? "Bytes, row to column"
                                                                 : "Messages, row to column");
    tui_write(&pen, TUI_PLAIN, "%s in all ",
              format_amount(self->matrix.total.amounts[self->measure], self->measure).text);
    tui_rank_axis_note(&self->senders, &pen);
    tui_write_right(&pen, TUI_FAINT, " up to %s",
                    format_amount(self->matrix.largest.amounts[self->measure], self->measure).text);
    pen.x = FT_MAX(pen.x, pen.end - (int)FT_COUNT_OF(SHADES) - 1);
    tui_write(&pen, TUI_PLAIN, " ");
    for (size_t level = 0; level < FT_COUNT_OF(SHADES); level++) {
        draw_shade(&pen, level, 1);
    }
}

/* Both axes have as many rows, so that the diagonal is one. */
static bool update_matrix(transfers *self, tui_session *session, int room)
{
    const ft_summary *summary = tui_summary(session);
    uint32_t ranks = (uint32_t)summary->rank_count;
    tui_rank_axis_layout(&self->senders, ranks, room, session->rank);
    tui_rank_axis_layout(&self->receivers, ranks, room, self->receiver);
    if (ft_rank_rows_equal(&self->matrix.senders, &self->senders.rows) &&
        ft_rank_rows_equal(&self->matrix.receivers, &self->receivers.rows)) {
        return true;
    }
    ft_traffic_matrix_free(&self->matrix);
    return tui_check(session, ft_fold_traffic(summary, self->senders.rows, self->receivers.rows,
                                              &self->matrix, &session->error));
}

static tui_pace draw(void *state, tui_session *session, tui_box box)
{
    transfers *self = state;
    if (!self->started) {
        self->receiver = ft_busiest_receiver(tui_summary(session), session->rank);
        self->started = true;
    }
    tui_box heading = tui_take_top(&box, 1);
    tui_box status = tui_take_bottom(&box, STATUS_HEIGHT);
    if (!update_matrix(self, session,
                       FT_MIN(box.height - 1, (box.width - MOST_MARGIN) / LEAST_CELL_WIDTH))) {
        return TUI_STILL;
    }
    int count = (int)self->receivers.rows.count;
    int margin = tui_rank_label_width(&self->senders.rows) + 2;
    int room = box.width - margin;
    bool figures_fit = room >= count * FIGURE_CELL_WIDTH;
    if (room - PAIRS_WIDTH >= count * (figures_fit ? FIGURE_CELL_WIDTH : LEAST_CELL_WIDTH)) {
        tui_box pairs = tui_take_right(&box, PAIRS_WIDTH);
        tui_take_left(&pairs, 2);
        tui_take_top(&pairs, 1);
        draw_pairs(self, tui_summary(session), pairs);
    }
    tui_pen labels = tui_take_line(&box);
    tui_field(&labels, TUI_FAINT, margin, "to ");
    tui_take_left(&box, margin);
    self->cell_width = FT_MIN(box.width / count, MOST_CELL_WIDTH);
    self->cell_height = FT_MAX(FT_MIN(box.height / count, MOST_CELL_HEIGHT), 1);
    self->grid = tui_take_top(&box, self->cell_height * (int)self->senders.rows.count);
    draw_heading(self, heading);
    draw_receiver_labels(self, labels);
    draw_grid(self, heading.x);
    status.y = FT_MIN(status.y, box.y + 1);
    status.width = box.x + box.width;
    draw_status(self, status);
    return TUI_STILL;
}

static void act(void *state, tui_session *session, tui_action action)
{
    transfers *self = state;
    if (action == TUI_LEFT || action == TUI_RIGHT) {
        tui_rank_axis_act(&self->receivers, action == TUI_LEFT ? TUI_UP : TUI_DOWN,
                          &self->receiver);
    } else if (action == TUI_CYCLE) {
        self->measure = (self->measure + 1) % FT_TRAFFIC_MEASURES;
    } else if (action == TUI_SEARCH) {
        tui_ask_for_rank(session);
    } else if (!tui_rank_axis_act(&self->senders, action, &session->rank)) {
        if (action == TUI_OPEN) {
            tui_show_rank(session, session->rank);
        }
    } else if (action == TUI_OPEN || action == TUI_BACK) {
        tui_rank_axis_act(&self->receivers, action, &self->receiver);
    }
}

static tui_action click(void *state, tui_session *session, int x, int y)
{
    transfers *self = state;
    if (!tui_box_holds(self->grid, x, y)) {
        return TUI_NOTHING;
    }
    tui_action row =
        tui_rank_axis_click(&self->senders, (y - self->grid.y) / self->cell_height, &session->rank);
    tui_action column = tui_rank_axis_click(&self->receivers, (x - self->grid.x) / self->cell_width,
                                            &self->receiver);
    return row == column ? row : TUI_NOTHING;
}

static void answer(void *state, tui_session *session, const char *text)
{
    transfers *self = state;
    if (tui_find_rank(session, text)) {
        self->receiver = ft_busiest_receiver(tui_summary(session), session->rank);
        tui_rank_axis_unfold_fully(&self->senders);
        tui_rank_axis_unfold_fully(&self->receivers);
    }
}

static const char *obstacle(const tui_source *source)
{
    const ft_summary *summary = &source->run->summary;
    return summary->traffic_count > 0 ? NULL : ft_why_no_traffic(summary);
}

static void release(void *state)
{
    transfers *self = state;
    ft_traffic_matrix_free(&self->matrix);
}

const tui_screen tui_transfers_screen = {
    .title = "Transfers",
    .guide = "Rows send and columns receive. The denser a cell, the more went that way, in "
             "quarters of the largest cell; a dot means nothing. A folded cell holds the sum of "
             "its pairs.",
    .state_size = sizeof(transfers),
    .obstacle = obstacle,
    .draw = draw,
    .act = act,
    .click = click,
    .answer = answer,
    .release = release,
};

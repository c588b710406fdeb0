#include "tui/session/session.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "analyzer/browse/steps.h"
#include "common/units.h"

void tui_say(tui_session *session, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    vsnprintf(session->message.message, sizeof session->message.message, format, values);
    va_end(values);
    session->message_is_complaint = false;
}

void tui_complain(tui_session *session, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    vsnprintf(session->message.message, sizeof session->message.message, format, values);
    va_end(values);
    session->message_is_complaint = true;
}

bool tui_check(tui_session *session, int status)
{
    session->failed |= status != 0;
    return status == 0;
}

void tui_jump(tui_session *session, tui_spot spot)
{
    if (session->screen != TUI_TIMELINE) {
        session->came_from = session->screen;
        session->screen = TUI_TIMELINE;
    }
    session->spot = spot;
    session->spot.set = true;
    tui_sheet_close(&session->sheet);
}

tui_spot tui_spot_of_stretch(const ft_stretch *stretch)
{
    return (tui_spot){.rank = stretch->rank,
                      .thread = stretch->thread,
                      .cursor_ns = stretch->start_ns + stretch->time_ns[FT_ACTIVITY_USEFUL] / 2,
                      .from_ns = stretch->start_ns,
                      .to_ns = stretch->end_ns};
}

tui_spot tui_spot_in_step(tui_session *session, const ft_summary_span *step, uint32_t rank)
{
    int64_t from_ns = ft_step_start_ns(step);
    int64_t to_ns = ft_step_end_ns(step);
    ft_stretch longest;
    tui_check(session, ft_stretch_longest(tui_browser(session), rank, from_ns, to_ns, NULL,
                                          &longest, &session->error));
    tui_spot spot = longest.found ? tui_spot_of_stretch(&longest)
                                  : (tui_spot){.rank = rank, .cursor_ns = from_ns};
    spot.from_ns = from_ns;
    spot.to_ns = to_ns;
    return spot;
}

void tui_link(tui_session *session, const char *text, tui_spot spot)
{
    session->sheet.link = text;
    session->link = spot;
}

static const char *host_of(const tui_session *session, uint32_t rank)
{
    if (session->screen != TUI_LIVE) {
        return tui_summary(session)->ranks[rank].host;
    }
    const ft_trace_header *header = session->source.live.ranks[rank].header;
    return header ? header->host : "";
}

bool tui_find_rank(tui_session *session, const char *text)
{
    uint32_t ranks = session->screen == TUI_LIVE ? session->source.live.rank_count
                                                 : tui_browser(session)->run->ranks;
    int64_t number = 0;
    if (ft_parse_integer(text, INT64_MIN, INT64_MAX, &number, NULL) == 0) {
        if (number < 0 || number >= ranks) {
            tui_complain(session, "There is no rank %s: the last is %u.", text, ranks - 1);
            return false;
        }
        session->rank = (uint32_t)number;
        return true;
    }
    for (uint32_t step = 1; step <= ranks; step++) {
        uint32_t rank = (session->rank + step) % ranks;
        if (strcasestr(host_of(session, rank), text)) {
            session->rank = rank;
            return true;
        }
    }
    tui_complain(session, "No rank ran on a host like '%s'.", text);
    return false;
}

void tui_ask_for_rank(tui_session *session)
{
    tui_prompt_open(&session->prompt, TUI_ASK_LINE, TUI_SEARCH, "Rank or host", "");
}

/* What the screens share, and what a screen is. */
#ifndef FRAGTUNE_TUI_SESSION_SESSION_H
#define FRAGTUNE_TUI_SESSION_SESSION_H

#include "analyzer/browse/stretch.h"
#include "tui/session/source.h"
#include "tui/widgets/prompt.h"
#include "tui/widgets/sheet.h"

/* The longest that any work may hold up a key. */
#define TUI_SLICE_NS INT64_C(15000000)

/* A place on the timeline to go to. */
typedef struct tui_spot {
    bool set;
    uint32_t rank;
    uint32_t thread;
    int64_t cursor_ns;
    int64_t from_ns; /* the interval to zoom to; an empty one keeps the zoom */
    int64_t to_ns;
    bool has_fragment; /* the spot is that of a fragment of the graph */
    uint32_t fragment;
    bool with_details;
} tui_spot;

typedef struct tui_session {
    tui_source source;
    tui_scope screen;
    tui_scope came_from; /* by a jump, which Esc undoes; else the screen itself */
    uint32_t rank;       /* the selected one, on every screen */
    tui_spot spot;       /* for the timeline to take */
    tui_sheet sheet;
    tui_spot link; /* where Enter leads from the sheet */
    tui_prompt prompt;
    ft_error message; /* in place of the key bar, until the next key */
    bool message_is_complaint;
    ft_error error; /* ends the session once `failed` is set */
    bool failed;
} tui_session;

/* How soon a screen wants to be drawn again without a key. */
typedef enum tui_pace {
    TUI_STILL,
    TUI_TICKING,
    TUI_BUSY
} tui_pace;

/* A screen's state starts as zeros. It is drawn before any other call, and after each. `obstacle`
 * and `release` may be NULL. */
typedef struct tui_screen {
    const char *title;
    const char *guide; /* how to read it, for the help */
    size_t state_size;
    /* Why the screen does not apply, or NULL. Except for Live, there is a run when it is asked. */
    const char *(*obstacle)(const tui_source *source);
    tui_pace (*draw)(void *state, tui_session *session, tui_box box);
    void (*act)(void *state, tui_session *session, tui_action action);
    tui_action (*click)(void *state, tui_session *session, int x, int y);
    /* Takes the answer to session->prompt. */
    void (*answer)(void *state, tui_session *session, const char *text);
    void (*release)(void *state);
} tui_screen;

static inline const ft_summary *tui_summary(const tui_session *session)
{
    return &session->source.run->summary;
}

static inline const ft_browser *tui_browser(const tui_session *session)
{
    return &session->source.run->browser;
}

void tui_say(tui_session *session, const char *format, ...) FT_PRINTF(2, 3);
void tui_complain(tui_session *session, const char *format, ...) FT_PRINTF(2, 3);

/* Takes the status of a call that was given &session->error. Returns whether it succeeded. */
bool tui_check(tui_session *session, int status);

/* Switches to the timeline at that spot. */
void tui_jump(tui_session *session, tui_spot spot);

/* The rank's longest computation in a step, with the whole step in view. */
tui_spot tui_spot_in_step(tui_session *session, const ft_summary_span *step, uint32_t rank);

/* The middle of a stretch's computation, with the whole stretch in view. */
tui_spot tui_spot_of_stretch(const ft_stretch *stretch);

/* Lets Enter lead from the open sheet to a spot. */
void tui_link(tui_session *session, const char *text, tui_spot spot);

/* Selects the rank with that number, or the next one on a host whose name holds the text, or
 * complains. Returns whether it found one. */
bool tui_find_rank(tui_session *session, const char *text);

/* Asks for that text. */
void tui_ask_for_rank(tui_session *session);

#endif

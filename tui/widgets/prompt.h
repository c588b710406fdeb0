/* A question on the bottom line, and the editing of its answer. A zeroed prompt is shut. */
#ifndef FRAGTUNE_TUI_WIDGETS_PROMPT_H
#define FRAGTUNE_TUI_WIDGETS_PROMPT_H

#include "tui/terminal/canvas.h"
#include "tui/terminal/keys.h"

enum {
    TUI_ANSWER_CAPACITY = 512
};

typedef enum tui_prompt_kind {
    TUI_ASK_LINE,
    TUI_ASK_AS_TYPED, /* each change is an answer, and Esc answers "" */
    TUI_ASK_YES       /* one key: only 'y' answers */
} tui_prompt_kind;

typedef struct tui_prompt {
    bool open;
    tui_prompt_kind kind;
    tui_action action; /* that asked */
    const char *question;
    char answer[TUI_ANSWER_CAPACITY];
} tui_prompt;

void tui_prompt_open(tui_prompt *prompt, tui_prompt_kind kind, tui_action action,
                     const char *question, const char *answer);

/* Returns whether the key gave an answer to act on. */
bool tui_prompt_press(tui_prompt *prompt, uint32_t key);

void tui_prompt_draw(const tui_prompt *prompt, tui_pen pen);

#endif

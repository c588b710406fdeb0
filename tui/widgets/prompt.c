#include "tui/widgets/prompt.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

#include "common/utf8.h"
#include "tui/terminal/terminal.h"

void tui_prompt_open(tui_prompt *prompt, tui_prompt_kind kind, tui_action action,
                     const char *question, const char *answer)
{
    tui_prompt opened = {.open = true, .kind = kind, .action = action, .question = question};
    snprintf(opened.answer, sizeof opened.answer, "%s", answer);
    *prompt = opened;
}

static void erase_last(char *text)
{
    const char *last = text;
    for (const char *next = text; *next; ft_text_next(&next)) {
        last = next;
    }
    text[last - text] = '\0';
}

static void append(char *text, uint32_t character)
{
    char bytes[MB_LEN_MAX];
    size_t count = wcrtomb(bytes, (wchar_t)character, &(mbstate_t){0});
    size_t length = strlen(text);
    if (count != (size_t)-1 && length + count < TUI_ANSWER_CAPACITY) {
        memcpy(text + length, bytes, count);
        text[length + count] = '\0';
    }
}

bool tui_prompt_press(tui_prompt *prompt, uint32_t key)
{
    if (prompt->kind == TUI_ASK_YES) {
        prompt->open = false;
        return key == 'y' || key == 'Y';
    }
    prompt->open = key != '\n' && key != TUI_KEY_ESCAPE;
    if (key == TUI_KEY_ESCAPE || key == TUI_CONTROL('u')) {
        prompt->answer[0] = '\0';
    } else if (key == TUI_KEY_BACKSPACE) {
        erase_last(prompt->answer);
    } else if (key >= ' ' && key < TUI_KEY_UP) {
        append(prompt->answer, key);
    }
    return prompt->kind == TUI_ASK_AS_TYPED || (key == '\n' && prompt->answer[0] != '\0');
}

void tui_prompt_draw(const tui_prompt *prompt, tui_pen pen)
{
    if (prompt->kind == TUI_ASK_YES) {
        tui_write_right(&pen, TUI_FAINT, " y: yes, any other key: no");
        tui_write(&pen, TUI_FAIR | TUI_BOLD, "%s %s", prompt->answer, prompt->question);
        return;
    }
    tui_write(&pen, TUI_ACCENT | TUI_BOLD, "%s: ", prompt->question);
    const char *shown = prompt->answer;
    while (*shown && tui_text_width(shown) >= tui_room(&pen)) {
        ft_text_next(&shown);
    }
    tui_write(&pen, TUI_PLAIN, "%s", shown);
    tui_repeat(&pen, TUI_INVERSE, " ", 1);
}

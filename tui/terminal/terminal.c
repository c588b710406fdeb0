#include "tui/terminal/terminal.h"

#include <curses.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <term.h>
#include <termios.h>
#include <unistd.h>

#include "common/array.h"
#include "tui/terminal/style.h"

enum {
    /* Long enough for an arrow key's bytes to arrive together over ssh. */
    ESCAPE_DELAY_MS = 50
};

static const int FATAL_SIGNALS[] = {SIGINT,  SIGTERM, SIGHUP,  SIGQUIT, SIGABRT,
                                    SIGSEGV, SIGBUS,  SIGFPE,  SIGILL,  SIGPIPE,
                                    SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ};

static struct {
    SCREEN *screen;
    FILE *keyboard;
    struct termios modes;
    char reset[256];
    struct sigaction handlers[FT_COUNT_OF(FATAL_SIGNALS)];
} terminal;

static void restore_handlers(void)
{
    for (size_t i = 0; i < FT_COUNT_OF(FATAL_SIGNALS); i++) {
        sigaction(FATAL_SIGNALS[i], &terminal.handlers[i], NULL);
    }
}

/* endwin is not safe in a handler, so this sends codes that were looked up beforehand. */
static void reset_and_die(int signal_number)
{
    if (write(STDOUT_FILENO, terminal.reset, strlen(terminal.reset)) >= 0) {
        tcsetattr(STDOUT_FILENO, TCSAFLUSH, &terminal.modes);
    }
    restore_handlers();
    raise(signal_number);
}

static void catch_signals(void)
{
    for (size_t i = 0; i < FT_COUNT_OF(FATAL_SIGNALS); i++) {
        if (terminal.handlers[i].sa_handler != SIG_IGN) {
            sigaction(FATAL_SIGNALS[i], &(struct sigaction){.sa_handler = reset_and_die}, NULL);
        }
    }
}

static int append_to_reset(int byte)
{
    size_t length = strlen(terminal.reset);
    if (length + 1 < sizeof terminal.reset) {
        terminal.reset[length] = (char)byte;
    }
    return byte;
}

static void prepare_reset(void)
{
    const char *mouse_off = has_mouse() ? "\033[?1006l\033[?1000l" : NULL;
    const char *codes[] = {mouse_off, exit_attribute_mode, cursor_normal, keypad_local,
                           exit_ca_mode};
    memset(terminal.reset, 0, sizeof terminal.reset);
    for (size_t i = 0; i < FT_COUNT_OF(codes); i++) {
        if (codes[i]) {
            tputs(codes[i], 1, append_to_reset);
        }
    }
}

int tui_terminal_check(ft_error *error)
{
    if (!isatty(STDIN_FILENO) && tcgetpgrp(STDOUT_FILENO) < 0) {
        return ft_fail(error, "there is no keyboard");
    }
    const char *name = getenv("TERM");
    int problem = 0;
    if (!name || setupterm(name, STDOUT_FILENO, &problem) != OK) {
        return ft_fail(error, "the terminal type '%s' is not known here (try TERM=xterm-256color)",
                       name ? name : "");
    }
    bool addressable = cursor_address != NULL;
    del_curterm(cur_term);
    return addressable ? 0 : ft_fail(error, "a '%s' terminal cannot show a full screen", name);
}

static void close_keyboard(void)
{
    if (terminal.keyboard != stdin) {
        fclose(terminal.keyboard);
    }
}

/* ssh passes on the user's locale, which a cluster often lacks. The terminal still speaks UTF-8. */
static void choose_locale(void)
{
    static const char *const VARIABLES[] = {"LC_ALL", "LC_CTYPE", "LANG"};
    if (setlocale(LC_CTYPE, "")) {
        return;
    }
    const char *wanted = NULL;
    for (size_t i = 0; i < FT_COUNT_OF(VARIABLES) && !(wanted && *wanted); i++) {
        wanted = getenv(VARIABLES[i]);
    }
    if (wanted && (strcasestr(wanted, "UTF-8") || strcasestr(wanted, "utf8")) &&
        !setlocale(LC_CTYPE, "C.UTF-8")) {
        setlocale(LC_CTYPE, "en_US.UTF-8");
    }
}

int tui_terminal_open(ft_error *error)
{
    choose_locale();
    terminal.keyboard = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
    if (!terminal.keyboard) {
        return ft_fail_errno(error, "cannot read the keyboard");
    }
    for (size_t i = 0; i < FT_COUNT_OF(FATAL_SIGNALS); i++) {
        sigaction(FATAL_SIGNALS[i], NULL, &terminal.handlers[i]);
    }
    /* Left set by some shells, these would pin the size against every resize. */
    unsetenv("LINES");
    unsetenv("COLUMNS");
    if (tcgetattr(STDOUT_FILENO, &terminal.modes) != 0 ||
        !(terminal.screen = newterm(NULL, stdout, terminal.keyboard))) {
        close_keyboard();
        return ft_fail(error, "the terminal cannot be set up");
    }
    mousemask(BUTTON1_PRESSED | BUTTON4_PRESSED | BUTTON5_PRESSED, NULL);
    mouseinterval(0);
    prepare_reset();
    catch_signals();
    cbreak();
    noecho();
    keypad(stdscr, TRUE);
    curs_set(0);
    set_escdelay(ESCAPE_DELAY_MS);
    tui_style_start();
    return 0;
}

void tui_terminal_close(void)
{
    endwin();
    restore_handlers();
    delscreen(terminal.screen);
    close_keyboard();
}

static tui_input key_input(uint32_t key)
{
    return (tui_input){.kind = TUI_INPUT_KEY, .key = key};
}

static tui_input read_mouse(void)
{
    MEVENT event;
    if (getmouse(&event) != OK) {
        return (tui_input){0};
    }
    if (event.bstate & BUTTON1_PRESSED) {
        return (tui_input){.kind = TUI_INPUT_CLICK, .x = event.x, .y = event.y};
    }
    if (event.bstate & (BUTTON4_PRESSED | BUTTON5_PRESSED)) {
        return key_input(event.bstate & BUTTON4_PRESSED ? TUI_KEY_WHEEL_UP : TUI_KEY_WHEEL_DOWN);
    }
    return (tui_input){0};
}

static tui_input translate_special(wint_t code)
{
    static const struct {
        wint_t code;
        uint32_t key;
    } SPECIAL[] = {
        {KEY_UP, TUI_KEY_UP},
        {KEY_DOWN, TUI_KEY_DOWN},
        {KEY_LEFT, TUI_KEY_LEFT},
        {KEY_RIGHT, TUI_KEY_RIGHT},
        {KEY_PPAGE, TUI_KEY_PAGE_UP},
        {KEY_NPAGE, TUI_KEY_PAGE_DOWN},
        {KEY_HOME, TUI_KEY_HOME},
        {KEY_END, TUI_KEY_END},
        {KEY_BTAB, TUI_KEY_BACK_TAB},
        {KEY_BACKSPACE, TUI_KEY_BACKSPACE},
        {KEY_ENTER, '\n'},
        {KEY_F(1), '?'},
    };
    for (size_t i = 0; i < FT_COUNT_OF(SPECIAL); i++) {
        if (SPECIAL[i].code == code) {
            return key_input(SPECIAL[i].key);
        }
    }
    if (code == KEY_MOUSE) {
        return read_mouse();
    }
    return (tui_input){.kind = code == KEY_RESIZE ? TUI_INPUT_RESIZE : TUI_INPUT_NONE};
}

/* Under nohup a lost connection sends no signal, and every read fails at once. */
static bool has_hung_up(void)
{
    struct pollfd keyboard = {.fd = fileno(terminal.keyboard)};
    return poll(&keyboard, 1, 0) > 0;
}

tui_input tui_terminal_read(int timeout_ms)
{
    timeout(timeout_ms);
    wint_t code = 0;
    int status = get_wch(&code);
    if (status == ERR) {
        return (tui_input){.kind = has_hung_up() ? TUI_INPUT_HANG_UP : TUI_INPUT_NONE};
    }
    if (status == KEY_CODE_YES) {
        return translate_special(code);
    }
    return key_input(code == 0x7f || code == '\b' ? TUI_KEY_BACKSPACE : code);
}

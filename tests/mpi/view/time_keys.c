/*
 * view_time_keys KEYS COMMAND...: runs a view in a terminal of 200 x 50, and prints the seconds
 * until its first screen, and then for each key. A key is followed by Ctrl-L and timed until that
 * has drawn the whole screen again, so the figure is an upper bound that no background drawing can
 * shorten.
 */
#include <poll.h>
#include <pty.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/clock.h"

enum {
    PATIENCE_MS = 10000
};

static const char CLEAR[] = "\033[2J";

/* A whole screen starts with a clear and ends with the key bar, that of a sheet or of a screen. */
static int await_screen(int terminal)
{
    static char output[1 << 22];
    size_t size = 0;
    while (poll(&(struct pollfd){.fd = terminal, .events = POLLIN}, 1, PATIENCE_MS) > 0) {
        ssize_t count = read(terminal, output + size, sizeof output - size - 1);
        if (count <= 0) {
            break;
        }
        size += (size_t)count;
        output[size] = '\0';
        const char *screen = strstr(output, CLEAR);
        if (screen && (strstr(screen, " Quit") || strstr(screen, " Scroll"))) {
            return 0;
        }
    }
    fputs("view_time_keys: the view drew no screen\n", stderr);
    return -1;
}

int main(int argc, char **argv)
{
    int terminal = -1;
    int64_t start_ns = ft_clock_ns();
    pid_t view =
        argc < 3 ? -1
                 : forkpty(&terminal, NULL, NULL, &(struct winsize){.ws_row = 50, .ws_col = 200});
    if (view == 0) {
        setenv("TERM", "xterm-256color", 1);
        execvp(argv[2], &argv[2]);
        _exit(1);
    }
    if (view < 0) {
        return 1;
    }
    int status = 0;
    for (const char *key = argv[1]; (status = await_screen(terminal)) == 0; key++) {
        printf("%.6f\n", ft_seconds(ft_clock_ns() - start_ns));
        start_ns = ft_clock_ns();
        if (!*key || write(terminal, (char[]){*key, '\f'}, 2) != 2) {
            break;
        }
    }
    close(terminal);
    waitpid(view, NULL, 0);
    return status == 0 ? 0 : 1;
}

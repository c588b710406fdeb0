# shellcheck shell=bash
# Drives a program in a real terminal: a tmux server of the test's own. Source it after shell.sh or
# bench.sh.
need_program tmux
unset TMUX NO_COLOR
SCREEN=$SCRATCH/screen

terminal() {
    tmux -u -S "$SCRATCH/tmux" -f /dev/null "$@"
}

terminal new-session -d -s keeper 'sleep 600'
at_exit 'terminal kill-server'

# open_terminal WIDTH HEIGHT COMMAND...: once the command has ended, the terminal shows its status,
# and whether the terminal's modes are as before.
open_terminal() {
    local width=$1 height=$2
    shift 2
    terminal kill-session -t test 2>/dev/null || true
    # shellcheck disable=SC2016  # the inner shell expands them
    terminal new-session -d -s test -x "$width" -y "$height" -c "$PWD" \
        env TERM=xterm-256color PATH="$PATH" bash -c 'trap : INT; modes=$(stty -g); "$@"; status=$?
            [[ $(stty -g) == "$modes" ]] && modes=restored; echo "status $status, modes $modes"
            sleep 600' bash "$@"
}

# press KEY...: tmux's names, such as Enter and Down, or words to type.
press() {
    terminal send-keys -t test -- "$@"
}

# mouse BUTTON COLUMN LINE: 0 is a click, 64 and 65 the wheel. The top left is 1 1.
mouse() {
    terminal send-keys -t test -l "$(printf '\e[<%d;%d;%dM' "$@")"
    if (($1 == 0)); then
        terminal send-keys -t test -l "$(printf '\e[<%d;%d;%dm' "$@")"
    fi
}

# await_screen WHAT COMMAND...: waits until the command, which may read $SCREEN, succeeds.
await_screen() {
    local what=$1 deadline=$((SECONDS + ${TERMINAL_PATIENCE_S:-60}))
    shift
    until terminal capture-pane -p -t test >"$SCREEN" && "$@"; do
        ((SECONDS < deadline)) || fail "expected $what, but the screen is:"$'\n'"$(cat "$SCREEN")"
        sleep 0.01
    done
}

# see PATTERN...: waits until a line matches each extended regular expression.
see() {
    local pattern
    for pattern; do
        await_screen "'$pattern'" grep -qE -- "$pattern" "$SCREEN"
    done
}

lacks_match() {
    ! grep -qE -- "$1" "$SCREEN"
}

see_no() {
    await_screen "no '$1'" lacks_match "$1"
}

# The program has ended with that status, and has left the terminal as it found it.
see_end() {
    see "status $1, modes restored"
    expect_equal "$(terminal display -p -t test '#{alternate_on} #{cursor_flag} #{mouse_any_flag}')" "0 1 0"
}

#!/usr/bin/env bash
# Drives the view by keys and mouse through the screens of made-up runs (tests/unit/lopsided_run.h).
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/terminal.sh
source "$SOURCE_DIR/tests/support/terminal.sh"

make_profile() {
    view_lopsided "$1.raw" "${@:2}"
    fragtune merge "$1.raw" -o "$1.db" >/dev/null 2>&1
}
make_profile small 4 10
make_profile wide 300 5

echo "From the verdict to the rank, the step and the code, and back"
open_terminal 80 24 fragtune view small.db
see '\[1 Overview\]' 'Load imbalance costs up to 52.5 ms of 110 ms' 'Load balance 47.5%' \
    '▶ +3 █+.* 100 ms heaviest' '^ +0 █+░+' 'q Quit'
press Enter
see '\[2 Timeline\]' '^Computes 19.0 ms: ' 'Step 3 took 20.0 ms and lost 12.0 ms' 'Esc Back'
see_no 'c Critical|m Marks|t Threads'
press k Enter
see 'Fragment on rank 2' 'Waited +16.0 ms at a collective' 'Because +rank 3' 'lopsided\+0x'
press Enter
see 'Fragment on rank 3' 'Ran +19.0 ms from 30 ms'
press q
see_no 'Fragment on'
press Escape
see '\[1 Overview\]'
press i
see 'Host +node0' 'MPI_Send .* 10 × +40.0 kB sent'
press q v
see '─ Verdict ─' 'Recoverable +52.5 ms'

echo "The timeline zooms, pans and finds"
press 2 0 g
see 'Rank 3 at 0' '100 ms'
press + + + n
see_no '100 ms'
see 'Rank 3 at 14.5 ms' 'Step 1 ' 'MPI_Recv -> MPI_A'
press L L L
see 'Step 3 '
press / 'step 7' Enter
see 'Step 7 '
press N
see 'Step 6 '
press / 95ms Enter / 1 Enter
see 'Rank 1 at 95' 'Waits 6.00 ms in MPI_Allreduce at a collective, because of rank 3'
press w
see 'Step 3 '
press / 4 Enter
see 'There is no rank 4: the last is 3'
press c
see 'There is no critical path'

echo "Groups sort and search"
press Tab
see '\[3 Groups\]' '▼Blame' '▶.* 36 +172 ms +4.78 ms' 'to +19.0 ms .* 1( |$)' ' 3 █+ +91.0 ms'
press h h h h h r
see '▲Count' '▶.* 4 +[0-9.]+ m?s '
press / mpi_init
see "1 of [0-9]+ match 'mpi_init'" '▶.* 4 +18.0 ms'
press zz
see 'No group'
press BSpace BSpace Enter Enter
see 'Weight +4.50 ms ± [0-9.]+ ms, from 3.00 ms to 9.00 ms'
press Enter
see '\[2 Timeline\]' '^Computes 9.00 ms: ' 'Step 0 '

echo "Transfers, and the screens that do not apply"
press 4
see 'From 3 to 0: 40.0 kB in 10 messages' '3 → 0 +40.0 kB' '100 kB in all'
press k l l l m
see 'From 2 to 3: 30.0 kB' 'Messages, row to column' '40 in all'
press 5
see "does not use fragtune's runtime"
press 6
see 'fragtune search'
press BTab '?'
see 'Help: Balancer' 'only moves, or only refusals'
press G
see 'q +quit'

echo "The mouse"
press q
mouse 0 4 1
see '\[1 Overview\]' 'Who made others wait'
line=$(grep -nE '^ +0 █' "$SCREEN" | cut -d: -f1)
mouse 0 20 "$line"
see 'Rank 0 worked 30.0 ms, waited 7[01].0 ms'
mouse 65 20 "$line"
see 'Rank 1 worked'
mouse 0 $((80 - 6)) 24
see_end 0

echo "Ranks that do not fit are folded, and a resize lays them out again"
open_terminal 80 24 fragtune view wide.db
see 'folded by' '▶ *[0-9]+–299 .* heaviest'
press w
see '^Rank 299 at' '^Computes 19.0 ms: '
press Escape
terminal resize-window -t test -x 150 -y 60
see 'folded by 8 ' '^Efficiency (─){139}$'
press Enter
see '▶ 299 █' ' of 300 '
press Escape
see 'folded by 8 '
press / node10 Enter
see 'Rank 40 worked' '▶ +40 █'
for screen in 2 3 4; do
    terminal resize-window -t test -x 20 -y 6
    see 'too'
    press "$screen" j Enter
    terminal resize-window -t test -x 40 -y 12
    see "\[$screen "
done
press q q
see_end 0

echo "ASCII and no colour; names stay text"
make_profile named 2 5 $'so\e[31mlve\e]0;title\a%n→é'
for screen in 1 2 3 4; do
    open_terminal 80 24 env LC_ALL=C NO_COLOR=1 fragtune view named.db
    press "$screen"
    see "\[$screen " '#{3}' 'q Quit'
    terminal capture-pane -p -e -t test >coloured
    LC_ALL=C grep -P '[\x80-\xff]|\x1b\[([0-9]+;)*(3[0-8]|4[0-8])[;m]' coloured && fail "colour or UTF-8"
done
# ssh may pass on a locale that is not installed.
open_terminal 100 24 env LC_ALL=xx_XX.UTF-8 fragtune view named.db
press 3
see 'so\?\[31mlve\?\]0;title\?%n→é'
[[ $(terminal display -p -t test '#{pane_title}') != title ]] || fail "a name set the title"
terminal capture-pane -p -e -t test >coloured
expect_contains coloured '38;5;'

echo "Any exit restores the terminal"
press C-c
see_end 130
for signal in TERM SEGV; do
    # shellcheck disable=SC2016  # the inner shell expands it
    open_terminal 80 24 bash -c 'ulimit -c 0; echo $$ >pid; exec fragtune view small.db'
    see 'q Quit'
    kill -s "$signal" "$(<pid)"
    see_end $((128 + $(kill -l "$signal")))
done

echo "Without a screen it prints the report; bad input gets one line"
fragtune report small.db >report.txt
fragtune view small.db | cmp - report.txt
open_terminal 120 200 env TERM=dumb fragtune view small.db
see 'cannot show a full screen' 'Load imbalance costs' 'status 0'
expect_error 1 absent.db fragtune view absent.db
open_terminal 80 24 fragtune view report.txt
see '^fragtune: report'
see_end 1

echo "The trace folder of a job that has ended opens like a profile"
open_terminal 80 24 fragtune view small.raw
see '\[1 Overview\]' 'Load imbalance costs up to 52.5 ms'
press 7
see 'no longer running'
open_terminal 80 24 fragtune view small.db.traces
see ' small.db +4 ranks'

#!/usr/bin/env bash
# How long the view takes to open a large profile and to answer a key, and how far the live screen
# is behind a job. The profiles are made up (tests/unit/lopsided_run.h: three events a step).
# shellcheck source=tests/support/bench.sh
source "$(dirname "$0")/../support/bench.sh"
# shellcheck source=tests/support/terminal.sh
source "$SOURCE_DIR/tests/support/terminal.sh"

need_program sqlite3

RUNS=5
# Every screen, zooming to single fragments and back, folds, details, sorting and help.
# Backspace goes back, like Esc. No key may open a prompt, which hides the key bar that ends a screen.
KEYS=$'jkv\bi\b2+++++L+++++H+++++nnN-----0ww\n\bj\n\n\b3ljr\n\b4m\nl\nj\b5jj+lf-\n\b6?\b1\n\n\n'
# Set VIEW_PROFILES to a folder to keep the profiles from run to run.
profiles=${VIEW_PROFILES:-$PWD}

# add_balancing PROFILE: as if a balancer had been very busy, with a million rows in each table.
add_balancing() {
    local rows='WITH RECURSIVE numbers (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers LIMIT 1000000)
        SELECT n, n * (elapsed_ns / 1000000) AS time_ns, n % ranks AS a, (n + 1) % ranks AS b FROM numbers, run'
    sqlite3 "$1" "UPDATE run SET kind = 'runtime';
        INSERT INTO load_reports SELECT n, time_ns, a, n % 7, 1 FROM ($rows);
        INSERT INTO decisions SELECT n, time_ns, 0, n % 2, 'reason ' || (n % 4), a, b, 1, 3, 1, 9 FROM ($rows);
        INSERT INTO transfers SELECT n, 'migration', a, b, 100, time_ns, time_ns + 1000, NULL, NULL FROM ($rows)"
}

# measure RANKS STEPS [BALANCED]
measure() {
    local profile=$profiles/$1x$2${3:+-balanced}.db run
    if [[ ! -e $profile ]]; then
        view_lopsided traces "$1" "$2"
        fragtune merge traces -o "$profile" >/dev/null 2>&1
        rm -r traces
        [[ -z ${3:-} ]] || add_balancing "$profile"
    fi
    for ((run = 0; run < RUNS; run++)); do
        view_time_keys "$KEYS" fragtune view "$profile" >"times.$run"
    done
    local open_s key_s slowest_s
    open_s=$(head -qn 1 times.* | median)
    key_s=$(tail -qn +2 times.* | median)
    slowest_s=$(tail -qn +2 times.* | sort -g | tail -n 1)
    table_row "$1" "$(($1 * $2 * 3))${3:+ + 3000000 of a balancer}" "$(calculate '%.2f s' "$open_s")" \
        "$(calculate '%.0f ms' "1000 * $key_s")" "$(calculate '%.0f ms' "1000 * $slowest_s")"
}

table_header Ranks Events Opens 'Median key' 'Slowest key'
measure 2 1666667
measure 4096 814
measure 64 36459 balanced

# seconds_until PATTERN COMMAND...
seconds_until() {
    local start=$EPOCHREALTIME
    "${@:2}"
    see "$1"
    calculate %.2f "$EPOCHREALTIME - $start"
}

fragtune record -o live.db -- "${MPIRUN[@]}" -np 2 view_gated 5000000 >/dev/null 2>&1 &
at_exit "touch $PWD/first $PWD/second; wait $!"
until [[ -d live.db.traces ]]; do
    sleep 0.1
done
open_terminal 80 24 fragtune view live.db.traces
see '1 MPI_Recv' '0 computing' '5,000,00[0-9] MPI calls'
first_s=$(seconds_until '1 MPI_Recv' open_terminal 80 24 fragtune view live.db.traces)
change_s=$(seconds_until '0 MPI_Barrier' touch first)
echo
table_header 'Live, with 10,000,000 calls in the traces' Time
table_row "From the view's start until it shows the calls" "$first_s s"
table_row "From a rank's entry into a call until it shows" "$change_s s"

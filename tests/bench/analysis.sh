#!/bin/bash
# Time and memory of `merge`, and time of `report`, on made-up traces of up to ten million calls.
# RUNS (default 3) sets the repeats; CASES picks rows, as "halo:16:1000000 allreduce:2:10000000".
# shellcheck source=tests/support/bench.sh
source "$(dirname "$0")/../support/bench.sh"

[[ -x /usr/bin/time ]] || skip "GNU time is not installed"
runs=${RUNS:-3}
cases=${CASES:-halo:16:1000000 halo:16:3000000 halo:16:10000000
    ping-pong:2:10000000 allreduce:2:10000000 sendrecv:2:10000000 halo:4096:10000000}

# measure FILE COMMAND...: appends its seconds and peak kibibytes to the file.
measure() {
    /usr/bin/time -a -o "$1" -f '%e %M' "${@:2}" >/dev/null 2>messages || fail "$(cat messages)"
}

# column FILE NUMBER: the median of that column.
column() {
    cut -d' ' -f"$2" "$1" | median
}

table_header Pattern Ranks Calls 'Merge, s' 'Per call, µs' 'Peak, MB' 'Profile, MB' \
    'Report, s' 'As JSON, s' 'Its last tenth, s'
for each in $cases; do
    IFS=: read -r pattern ranks calls <<<"$each"
    make_traces traces "$pattern" "$ranks" "$calls"
    for ((run = 0; run < runs; run++)); do
        measure merge fragtune merge traces -o run.db
        measure text fragtune report run.db
        measure json fragtune report run.db --format json
    done
    elapsed_s=$(fragtune report run.db --format json | jq .elapsed_s)
    measure window fragtune report run.db --from "$(calculate %.6f "$elapsed_s * 0.9")"
    table_row "$pattern" "$ranks" "$calls" "$(column merge 1)" \
        "$(calculate %.2f "$(column merge 1) * 1e6 / $calls")" \
        "$(calculate %.0f "$(column merge 2) * 1024 / 1e6")" \
        "$(calculate %.0f "$(stat -c %s run.db) / 1e6")" \
        "$(column text 1)" "$(column json 1)" "$(column window 1)"
    rm -r traces run.db merge text json window
done

#!/usr/bin/env bash
# The record command, and the collector in processes that are not MPI's.
# shellcheck disable=SC2016  # jq's variables
# shellcheck source=tests/mpi/collector/tracing.sh
source "$(dirname "$0")/tracing.sh"

record() {
    fragtune record -o run.db "$@"
}

# It exports only what it must, needs no MPI library, and does nothing in a shell.
nm -D --defined-only "$COLLECTOR" | awk '$3 !~ /^(P?MPI_|mpi_|fragtune_|(dlclose|pthread_(create|sigmask)|sched_yield|sig(action|altstack|procmask|(timed)?wait|waitinfo)|(__sysv_)?signal|signalfd)$)/' >others
expect_equal "$(cat others)" ""
readelf -d "$COLLECTOR" | grep NEEDED >needed
expect_lacks needed mpi
expect_lacks needed papi
expect_equal "$(LD_PRELOAD=$COLLECTOR FRAGTUNE_TRACE_DIR=traces sh -c 'ls -A' 2>&1)" $'needed\nothers'

trace 2 collector_scenarios strays
expect_query '[.[] | [.records[] | select(.site) | .call]] | unique' '[["MPI_Init_thread", "MPI_Finalize"]]'
expect_query '[length, .[0].host, .[0].command]' "[2, \"$(uname -n)\", \"collector_scenarios strays\"]"
cpu=$(query '.[0].cpus | split(",")[0] | split("-")[0] | tonumber')
trace 1 taskset -c "$cpu" collector_scenarios strays
expect_query '.[0].cpus' "\"$cpu\""

# The status is the program's, and the traces go once they are merged.
expect_status 3 record -- "${MPIRUN[@]}" -np 2 collector_scenarios exit
expect_contains "$STDERR" "next: fragtune report run.db"
[[ ! -e run.db.traces ]] || fail "the traces were left"
cp run.db before.db

expect_error 1 "nothing was recorded" record -- true
expect_error 5 "nothing was recorded" record -- sh -c 'exit 5'
expect_error 127 "no-such-launcher" record -- no-such-launcher
FRAGTUNE_POLL_GAP=soon expect_error 1 FRAGTUNE_POLL_GAP record -- true
cmp run.db before.db
[[ ! -e run.db.traces ]] || fail "an empty folder was left"

# Each launch has its folder. One that an earlier recording left is neither taken nor lost.
mkdir run.db.traces
cp -r traces/* run.db.traces/old
expect_status 0 record -- sh -c '"$@" 1000 && "$@" 1' - "${MPIRUN[@]}" -np 2 collector_scenarios exchange
expect_contains "$STDERR" "holds 2 other launches"
fragtune report run.db --format json >report.json
expect_json report.json '[.per_rank[].calls.MPI_Send.count] == [1000, 1000]'
expect_equal "$(find run.db.traces -name '*.trace' | wc -l)" 3

if mpicc -I "$SOURCE_DIR/include" -fsanitize=address -o sanitized "$HERE/annotated.c" 2>/dev/null; then
    ASAN_OPTIONS=detect_leaks=0 expect_status 0 record -- "${MPIRUN[@]}" -np 1 ./sanitized
fi

# A moved installation under a path with spaces; the user's own preload stays.
mkdir -p "my tools/bin" "my tools/lib"
cp "$BUILD_DIR/bin/fragtune" "my tools/bin"
cp "$COLLECTOR" "$BUILD_DIR/lib/fragtune-rank-agent" "my tools/lib"
LD_PRELOAD=libm.so.6 expect_status 0 "my tools/bin/fragtune" record -o "my run.db" -- \
    "${MPIRUN[@]}" -np 2 sh -c 'echo "$LD_PRELOAD" && cd / && exec collector_scenarios exchange'
expect_contains "$STDOUT" ":libm.so.6"
expect_contains "$STDERR" "of 2 ranks"
rm "my tools/lib/"*
expect_error 1 "the collector is missing" "my tools/bin/fragtune" record -o run.db -- true

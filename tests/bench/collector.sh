#!/usr/bin/env bash
# What the collector adds to an MPI call, in time and trace bytes, beside EZTrace; and its memory.
# Arguments: the number of interleaved repeats.
# shellcheck source=tests/support/bench.sh
source "$(dirname "$0")/../support/bench.sh"

need_program eztrace
REPEATS=${1:-7}
BATCHES=30

# measure TOOL CASE BATCHES: prints bare and added ns a call, trace bytes a call, and peak kB.
measure() {
    local tool=() bytes
    case $1 in
    fragtune) tool=(env LD_PRELOAD="$BUILD_DIR/lib/libfragtune-collector.so" FRAGTUNE_TRACE_DIR=out) ;;
    eztrace) tool=(eztrace -t openmpi -o out) ;;
    esac
    rm -rf out
    mkdir out
    mpi_run 2 --bind-to core "${tool[@]}" "$BUILD_DIR/tests/bin/collector_overhead" "$2" "$3" &>log
    bytes=$(du -sb out | cut -f1)
    awk -v bytes="$bytes" '$1 == "result" { print $2, $3 - $2, bytes / 2 / $4, $5 }' log | grep .
}

# column FILE NUMBER FORMAT
column() {
    calculate "$3" "$(cut -d' ' -f"$2" "$1" | median)"
}

declare -A TITLES=([pingpong]="8-byte ping-pong" [test]="MPI_Test loop" [exchange]="Irecv, Isend, Waitall")
declare -A TARGETS=([pingpong]=0.25 [test]=0.45 [exchange]=none)
table_header Case "Bare call, ns" "fragtune adds, ns" "EZTrace adds, ns" Ratio Target \
    "fragtune, bytes a call" "EZTrace, bytes a call"
for name in pingpong test exchange; do
    rm -f ours peer
    for ((i = 0; i < REPEATS; i++)); do
        measure fragtune $name $BATCHES >>ours
        measure eztrace $name $BATCHES >>peer
    done
    paste -d' ' ours peer | awk '{ print $2 / $6 }' >ratios
    table_row "${TITLES[$name]}" "$(column ours 1 %.0f)" "$(column ours 2 %.0f)" \
        "$(column peer 2 %.0f)" "$(column ratios 1 %.2f)" "${TARGETS[$name]}" \
        "$(column ours 3 %.1f)" "$(column peer 3 %.1f)"
done

echo
table_header "Calls a rank" "Size limit" "Peak memory added, MB (target 8)"
bare_kb=$(measure none exchange 1 | cut -d' ' -f4)
for run in "1 250MB" "300 250MB" "300 10MB"; do
    read -r batches limit <<<"$run"
    peak_kb=$(FRAGTUNE_TRACE_LIMIT=$limit measure fragtune exchange "$batches" | cut -d' ' -f4)
    table_row $((batches * 30000)) "$limit" "$(calculate %.1f "($peak_kb - $bare_kb) * 1.024 / 1000")"
done

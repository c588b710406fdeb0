#!/usr/bin/env bash
# Past the size limit, or on a full disk, totals stay exact; and no failure to write stops the job.
# shellcheck disable=SC2016  # jq's variables
# shellcheck source=tests/mpi/collector/tracing.sh
source "$(dirname "$0")/tracing.sh"

check_totals() {
    dump_trace traces >trace.json
    expect_query '[.[] | [.warning, .records[-1].kind, count("Irecv", "Send", "Wait", "Barrier", "Finalize"),
        ([operations("send").bytes, totals("traffic").sent] | add),
        ([operations("receive").bytes, totals("call").received] | add)]] | unique' \
        "[[null, \"end\", $1, $1, $1, 10, 1, $(($1 * 8)), $(($1 * 8))]]"
    expect_query '[.[] | [totals("region").count, (records("region_begin") | 1)] | add]' '[10, 10]'
    expect_status 0 fragtune report traces --format json
    expect_json "$STDOUT" '.coverage < 1 and .per_rank[0].useful_s >= 0.6 and .groups[0].count == 20'
}

FRAGTUNE_TRACE_LIMIT=20kB trace 2 collector_scenarios flood 3000
check_totals 3000
expect_json "$STDOUT" '.groups[0].name == "late"'
# Stretches begin at irregular instants, so in a run this short the first may be the last.
expect_trace 'all(.[]; [records("stretch")] | length >= 1)'
(($(cat traces/*/rank-0.trace | wc -c) < 21000)) || fail "the trace outgrew its limit"

# The program checks its own memory.
FRAGTUNE_TRACE_LIMIT=1kB trace 1 collector_scenarios forget 200000
expect_query '.[0] | count("Isend")' 200000

touch not-a-folder
expect_error 0 "the job goes on unrecorded" \
    mpi_run 2 env LD_PRELOAD="$COLLECTOR" FRAGTUNE_TRACE_DIR=not-a-folder/x collector_scenarios exchange
FRAGTUNE_TRACE_LIMIT=much expect_error 0 "FRAGTUNE_TRACE_LIMIT" preloaded 2 collector_scenarios exchange

# on_disk SIZE ARGUMENTS...: records onto a small file system of its own, and copies the traces out.
on_disk() {
    rm -rf traces
    mkdir -p disk
    "${unshare[@]}" sh -c 'mount -t tmpfs -o "size=$0" none disk && "$@" && cp -r disk traces' "$1" \
        "${MPIRUN[@]}" -np 2 env LD_PRELOAD="$COLLECTOR" FRAGTUNE_TRACE_DIR=disk collector_scenarios "${@:2}"
}
unshare=(unshare --mount)
((EUID == 0)) || unshare+=(--map-root-user)
"${unshare[@]}" mount -t tmpfs none . 2>/dev/null || skip "the full disk needs a mount namespace"

FRAGTUNE_TRACE_LIMIT=1GB expect_error 0 "No space left on device; the job goes on, and only totals" on_disk 830k flood 5000
check_totals 5000
expect_query '[.[] | records("detail_end").write_failed]' '[true, true]'
expect_error 0 "No space left on device; the job goes on unrecorded" on_disk 16k exchange

#!/usr/bin/env bash
# Threads lose no counts, a run of polls is one record, and the timer keeps to the real clock.
# shellcheck disable=SC2016  # jq's variables
# shellcheck source=tests/mpi/collector/tracing.sh
source "$(dirname "$0")/tracing.sh"

trace 2 collector_scenarios threads 400
expect_query '[.[] | [calls | select(.thread > 0)] | group_by(.thread)[]
    | [(group_by(.call)[] | [.[0].call, length]), ([.[] | .begin, .end] | . == sort),
       ([.[].operations[].tag] | unique | length), ([.[].operations[] | select(.kind == "receive")] | length)]]
    | [length, unique[]]' '[8, [["MPI_Iprobe", 1], ["MPI_Irecv", 400], ["MPI_Send", 400],
    ["MPI_Wait", 400], true, 1, 400]]'
expect_query '[.[] | [records("region_begin", "region_end")] | length]' '[3200, 3200]'

# Only a busy machine's pauses split the first run; the polls with sleep between them are another.
trace 2 collector_scenarios polls 20000
expect_query '[.[] | [count("Test", "Iprobe", "Testall"), ([calls("Testall")] | length < 5)]] | unique' \
    '[[40000, 20000, 5, true]]'
expect_trace 'all(.[]; [calls] | length < 2000)'
FRAGTUNE_POLL_GAP=1min trace 2 collector_scenarios polls 20000
expect_query '[.[0] | calls | .call[4:]]' \
    '["Init_thread", "Irecv", "Testall", "Barrier", "Send", "Wait", "Finalize"]'
expect_query '[.[0] | count("Test", "Iprobe", "Testall")]' '[40000, 20000, 5]'

trace 1 collector_scenarios time
expect_trace "[[.[0] | calls(\"Barrier\")], $(jq -s . "$STDOUT")] | transpose
    | length == 30 and all(.[]; .[0].begin > .[1][0] - 20000 and .[0].end < .[1][1] + 20000)"

#!/usr/bin/env bash
# Counters give real counts for each computation and thread, or say why they do not.
# shellcheck disable=SC2016  # jq's variables
# shellcheck source=tests/mpi/collector/tracing.sh
source "$(dirname "$0")/tracing.sh"

export FRAGTUNE_COUNTERS=NO_SUCH_EVENT,perf::PAGE-FAULTS,perf::CONTEXT-SWITCHES,PAPI_TOT_CYC
expect_status 0 preloaded 2 collector_scenarios faults 3000
expect_equal "$(grep -c 'NO_SUCH_EVENT will show as n/a' "$STDERR")" 1
dump_trace traces >trace.json
expect_trace 'all(.[]; .problems.NO_SUCH_EVENT != "")'
problem=$(query '.[0].problems["perf::PAGE-FAULTS"]')
[[ $problem == '""' ]] || skip "page faults are not counted here: $problem"

# Each region touches 300 new pages. Only a thread's first may have missed its reading.
expect_trace 'all(.[]; [records("region_end") | select(.counters)]
    | length >= 6 and (map(.thread) | unique | length) == 2
    and all(.[]; .counters["perf::PAGE-FAULTS"] | . >= 300 and . <= 330))'
# A counter either counts or has a reason: no silent zero.
expect_trace 'all(.[]; . as $rank | all("perf::CONTEXT-SWITCHES", "PAPI_TOT_CYC"; . as $name
    | ($rank.problems[$name] != "") != ([$rank | records("region_end").counters[$name]] | add > 0)))'
# Short computations are only sampled.
expect_trace 'all(.[]; [calls("Barrier") | select(.counters)] | length > 0 and length < 300)'

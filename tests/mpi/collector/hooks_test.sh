#!/usr/bin/env bash
# The runtime's fragments reach the trace, from all workers, and past the size limit its totals.
# shellcheck disable=SC2016  # jq's variables
# shellcheck source=tests/mpi/collector/tracing.sh
source "$(dirname "$0")/tracing.sh"

export FRAGTUNE_WORKERS=2 FRAGTUNE_BALANCER=none
program=(fragtune-example-matmul --timed 0.2 --no-check)
RUN_EVENT=7

trace 2 "${program[@]}"
fragments=$(query "[.[] | records(\"runtime\") | select(.event == $RUN_EVENT)] | length")
((fragments > 10)) || fail "only $fragments fragments"
# The runtime's own polling is not the program's.
expect_query '[.[] | count("Test", "Testsome", "Iprobe", "Improbe", "Isend")] | unique' '[0]'

FRAGTUNE_TRACE_LIMIT=1 trace 2 "${program[@]}"
expect_query '[.[] | totals("kernel").count] | add' "$fragments"
expect_trace '[.[] | totals("kernel").time] | add > 1.5e8'
expect_trace '[.[] | name(totals("kernel").name)] | length > 0'

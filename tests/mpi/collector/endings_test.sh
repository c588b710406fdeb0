#!/usr/bin/env bash
# An abort, a crash or a kill loses no call, and leaves the call that each rank was in.
# shellcheck disable=SC2016  # jq's variables
# shellcheck source=tests/mpi/collector/tracing.sh
source "$(dirname "$0")/tracing.sh"

rank_1_is_stranded() {
    dump_trace traces >trace.json 2>/dev/null &&
        [[ $(query "length == 2 and .[1].status.tag == 42 and (.[0] | $1)") == true ]]
}

ranks_are_gone() {
    local pid
    for pid in $(query '.[].pid'); do
        [[ ! -e /proc/$pid/fd/0 ]] || return 1
    done
}

# start SCENARIO CONDITION: returns once the traces, read live, show rank 1 stuck and rank 0 as said.
start() {
    rm -rf go traces
    preloaded 2 collector_scenarios "$1" 100 &>log &
    job=$!
    wait_until rank_1_is_stranded "$2"
}

# finish LAST_CALL_OF_RANK_0
finish() {
    wait $job && fail "the job did not fail"
    wait_until ranks_are_gone
    dump_trace traces >trace.json
    expect_query '[.[] | [.warning, count("Send"), ([operations("receive")] | length), .status.finished]]
        | unique' '[[null, 100, 100, false]]'
    expect_query '.[1] | [(.records[-1] | .call, .unfinished), .status.peer]' '["MPI_Recv", true, 0]'
    expect_query '[.[0] | calls][-1] | [.call, .unfinished]' "$1"
}

# Open MPI's pause before it kills the other ranks.
export OMPI_MCA_odls_base_sigkill_timeout=0

start abort 'count("Wait") == 100'
touch go
finish '["MPI_Abort", true]'

start crash 'count("Wait") == 100'
touch go
finish '["MPI_Wait", false]'

for signal in TERM KILL; do
    start deadlock '.status.tag == 43'
    # The heartbeat lengthens a call that never returns.
    wait_until rank_1_is_stranded '.records[-1] | .end - .begin > 2e8'
    # shellcheck disable=SC2046  # one word for each rank
    kill -s $signal $(query '.[].pid') 2>/dev/null || true
    finish '["MPI_Wait", true]'
    expect_query '.[0].status | [.in_call, .peer, .tag]' '[true, 1, 43]'
done

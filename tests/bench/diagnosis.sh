#!/bin/bash
# The load balance that `report` finds in 9 ms against 3 ms of work a step, however two ranks meet.
# Arguments: the number of runs of each case.
# shellcheck source=tests/support/bench.sh
source "$(dirname "$0")/../support/bench.sh"

runs=${1:-3}

table_header 'Heavy rank' 'Ranks meet by' 'Load balance' Target
for each in stays:allreduce stays:polling alternates:{allreduce,polling,sendrecv,duplicate,split,window,broadcast}; do
    target='0.67 ± 0.03'
    [[ $each != *:broadcast ]] || target='at least 0.95'
    for ((run = 0; run < runs; run++)); do
        fragtune record -o run.db -- "${MPIRUN[@]}" -np 2 --bind-to core \
            analysis_uneven "${each%:*}" "${each#*:}" 100 &>log || fail "$(cat log)"
        fragtune report run.db --format json | jq .efficiency.load_balance
    done >figures
    table_row "${each%:*}" "${each#*:}" "$(calculate %.3f "$(median <figures)")" "$target"
done

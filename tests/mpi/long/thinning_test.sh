#!/usr/bin/env bash
# A trace that is far too small for its run still tells of all of it.
# shellcheck disable=SC2016 # jq has variables of its own
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../../support/shell.sh"

# record PATTERN COMMUNICATION: 20,000 steps, of which the limit holds a tenth.
record() {
    expect_status 0 fragtune record -o run.db --trace-limit 30kB -- \
        "${MPIRUN[@]}" -np 2 --bind-to core:overload-allowed long_steps "$1" "$2" 20000 20
    fragtune report run.db --format json >report.json
    expect_json report.json '.complete and .coverage > 0 and .coverage < 0.5'
    [[ $1 == slow ]] || expect_json report.json '.causes[0].rank == 1'
    expect_json report.json '[.per_rank[].calls | (.MPI_Allreduce // .MPI_Sendrecv).count] == [20000, 20000]'
}

record moving allreduce
expect_json report.json '.pattern == "moving" and (.efficiency.load_balance | near(0.667; 0.08))'
# This imbalance looks steady in a stretch, and even over a gap.
record slow allreduce
expect_status 0 fragtune predict run.db --balance all --format json
expect_json "$STDOUT" ".recorded_s - .predictions[0].elapsed_s > 0.6 * $(jq .recoverable_s report.json)"
record periodic messages
expect_json report.json '.efficiency.load_balance | near(0.833; 0.08)'
record late messages
expect_json report.json '.efficiency.load_balance | near(0.75; 0.08)'
expect_json report.json '.culprits[0].function == "work"'

expect_status 0 fragtune predict run.db --balance all --format json
expect_contains "$STDERR" "of its run in detail"
expect_json "$STDOUT" '.coverage < 0.5 and (.predictions[0].elapsed_s / .recorded_s | near(0.76; 0.1))'
expect_status 0 fragtune diff run.db run.db --format json
expect_json "$STDOUT" '.after.coverage < 0.5'
expect_status 0 fragtune export run.db --to csv --table calls -o calls.csv
expect_contains "$STDERR" "the events cover"
expect_status 0 fragtune export run.db --to html -o page.html
expect_contains page.html "Held in detail"

# The runtime's graph is thinned too. A pause in a stretch counts for its gap as well, so this keeps more.
expect_status 0 fragtune record -o graph.db --trace-limit 600kB -- \
    "${MPIRUN[@]}" -np 2 fragtune-example-hotspot --steps 300 --cells 200 --no-check
elapsed_s=$(fragtune report graph.db --format json | jq .elapsed_s)
expect_status 0 fragtune sbatch graph.db --ranks 2 --format json -- ./app
expect_json "$STDOUT" ".coverage < 0.7 and (.elapsed_s / $elapsed_s | near(1; 0.35))"

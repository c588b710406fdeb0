#!/usr/bin/env bash
# A program's ways of waiting, writing and using threads do not move the blame.
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../../support/shell.sh"

# record CASE: leaves report.json.
record() {
    expect_status 0 fragtune record -o run.db -- "${MPIRUN[@]}" -np "${RANKS:-2}" --bind-to core:overload-allowed causes_cases "$1"
    fragtune report run.db --format json >report.json
}

for polls in yielding-polls pausing-polls; do
    record $polls
    expect_json report.json '.efficiency.load_balance < 0.7 and .notes == []'
done
record busy-yielding-polls
expect_json report.json 'all(.per_rank[]; .useful_s > 0.15)'
record counting-polls
expect_json report.json 'any(.notes[]; test("rank 1.*--poll-gap"))'

record mixed-waits
expect_json report.json '.functions[] | select(.name == "long_wait") | .total_s | near(0.4; 0.1)'

record own-threads
expect_json report.json '.culprits[0] | .rank == 0 and .function == "heavy_forces"'

record deaf-pool
expect_json report.json '.culprits[0] | .rank == 0 and .function == "use_pool"'
record background
expect_json report.json '.culprits[0].function == "sleep_s" and any(.functions[]; .name == "compress_log")'
expect_status 0 fragtune predict run.db --speedup compress_log=10 --format json
expect_json "$STDOUT" '.predictions[0].elapsed_s > 0.8 * .recorded_s and any(.warnings[]; test("other threads"))'
record listener
expect_json report.json 'any(.notes[]; test("only waits in MPI")) and .per_rank[0].useful_s >= 0.6'

record mpi-checkpoint
expect_json report.json '.verdict | startswith("File output")'
expect_json report.json 'any(.findings[]; startswith("Rank 1")) and all(.findings[]; test("even_part") | not)'

RANKS=4 record master
expect_json report.json '.culprits[0].rank == 2 and .per_rank[2].caused_wait_s > 2 * .per_rank[1].caused_wait_s'

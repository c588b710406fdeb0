#!/bin/bash
# shellcheck disable=SC2016  # jq has variables of its own
# Reports on runs that pass the size limit of their traces.
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../../support/shell.sh"

# record LIMIT PROGRAM...: leaves report.json.
record() {
    expect_status 0 fragtune record -o run.db --trace-limit "$1" -- "${MPIRUN[@]}" -np 2 "${@:2}"
    fragtune report run.db --format json >report.json
    expect_json report.json '.complete and .summarized_from_s < .elapsed_s and
        any(.notes[]; contains("size limit"))'
}

expect_work_is_useful_time() {
    expect_json report.json '([.per_rank[] | .useful_s * .threads] | add) as $useful |
        .work_s + ([.other_code[].self_s] | add // 0) | . / $useful | near(1; 0.05)'
}

# The code behind a steady imbalance is still named.
record 600 analysis_uneven stays sendrecv 60
expect_json report.json '[.per_rank[].calls.MPI_Sendrecv | .count, .sent_bytes] == [60, 240, 60, 240]'
expect_json report.json '.groups[0] | .count == 118 and .shortest_s >= 0.003 and .longest_s >= 0.009 and
    .deviation_s > 0.001'
expect_json report.json '.heaviest_rank == 1 and any(.findings[];
    test("furthest above the mean in the code from MPI_Sendrecv|waited .* for rank 1"))'
expect_work_is_useful_time

# Windows show an imbalance that moves slowly, and regions that span the limit count once.
record 3kB analysis_uneven switches allreduce 60 annotated
expect_json report.json '.pattern == "moving" and .efficiency.load_balance < 0.85'
expect_json report.json '[.groups[] | [.name, .count]] == [["run", 2], ["step", 120], ["sleep", 120]]'
expect_json report.json '.work_s as $work | .groups | (.[0].total_s | near($work; 1e-6)) and
    (.[1].total_s - .[1].self_s - .[2].total_s | near(0; 1e-6)) and .[0].shortest_s > 0.35'
expect_work_is_useful_time
# Only the phases that both ranks have in detail are told.
expect_json report.json '.phases | length > 0 and length < 60 and all(.[]; .work_s >= 0.012)'
expect_status 0 fragtune rebalance run.db --format json
expect_json "$STDOUT" ".phases | length == $(jq '.phases | length' report.json)"

# The runtime's fragments count, though its one phase has no room.
FRAGTUNE_WORKERS=2 JOBS_LEFT_THRESHOLD=0 record 1 fragtune-example-matmul --timed 2 --no-check
expect_json report.json '.kind == "runtime" and .work_s > 1.95 and .migrations > 0 and .critical_path_s == null'
expect_work_is_useful_time

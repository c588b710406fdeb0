#!/bin/bash
# shellcheck disable=SC2016  # jq has variables of its own
# 9 ms against 3 ms of work a step, under real MPI, however the ranks communicate.
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../../support/shell.sh"

# record HEAVY_RANK PATTERN: leaves report.json, and the program's own figure in `expected`. The
# long poll gap keeps a rank that loses its CPU between two polls from seeming to work.
record() {
    expected=$(fragtune record -o run.db --poll-gap 1s -- \
        "${MPIRUN[@]}" -np 2 analysis_uneven "$1" "$2" 40 2>/dev/null)
    fragtune report run.db --format json >report.json
}

for pattern in duplicate split sendrecv polling; do
    record alternates $pattern
    expect_json report.json ".efficiency.load_balance | near($expected; 0.03)"
    expect_json report.json '.phases | length >= 40'
done
expect_json report.json '.per_rank[0] | .waiting.late_sender_s > 0 and .calls.MPI_Test.count >= 40'
expect_json report.json '.traffic == [{from: 0, to: 1, messages: 40, bytes: 160},
    {from: 1, to: 0, messages: 40, bytes: 160}]'

# Post, start, complete and wait tie the ranks together, with no messages but the program's puts.
record alternates window
expect_json report.json ".efficiency.load_balance | near($expected; 0.03)"
expect_json report.json 'all(.per_rank[]; .waiting.late_sender_s > 0.05) and [.traffic[].messages] == [40, 40]'

# Whole-run totals are right here, as a broadcast lets the root run ahead.
record alternates broadcast
expect_json report.json '([.per_rank[].useful_s] | add / 2 / max) as $totals |
    .efficiency.load_balance | near($totals; 0.03)'

record stays allreduce
expect_json report.json ".efficiency.load_balance | near($expected; 0.03)"
expect_json report.json '.efficiency | (.load_balance * .communication) as $product |
    .parallel | near($product; 1e-9)'
expect_json report.json '.complete and .heaviest_rank == 1 and (.critical_path_s / .elapsed_s | . > 0.7 and . <= 1)'
expect_json report.json '.causes[0] | .rank == 1 and
    .group == "MPI_Allreduce -> MPI_Allreduce in by_allreduce"'
expect_json report.json '.groups[0].count == 78'
line=$(grep -n 'MPI_SUM, other_world' "$SOURCE_DIR/tests/mpi/analysis/uneven.c" | cut -d: -f1)
expect_json report.json ".groups[0].location == \"uneven.c:$line -> uneven.c:$line\""

from_s=$(jq '.steps[9].end_s' report.json)
fragtune report run.db --from "$from_s" --format json >late.json
expect_json late.json ".elapsed_s | near($(jq .elapsed_s report.json) - $from_s; 1e-6)"
expect_json late.json '[.per_rank[].calls.MPI_Allreduce.count] | max <= 32 and min >= 31'
expect_error 1 'nothing lies after' fragtune report run.db --from 1h
expect_error 2 '--to must lie after --from' fragtune report run.db --from 2 --to 1

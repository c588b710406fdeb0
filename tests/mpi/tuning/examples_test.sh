#!/usr/bin/env bash
# Recordings of programs with a map, and with kernels that spawn.
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../../support/shell.sh"

export FRAGTUNE_QUIET=1
expect_status 0 fragtune record -o map.db -- "${MPIRUN[@]}" -np 2 fragtune-example-hotspot --steps 3 --cells 512
expect_status 0 fragtune tune map.db -o tuned.conf --format json
expect_json "$STDOUT" '.best.elapsed_s <= .baseline.elapsed_s and .study.migrations == 0'
expect_status 0 fragtune predict map.db --ranks 1,5 --set JOBS_LEFT_THRESHOLD=0 --format json
# shellcheck disable=SC2016  # the variable is jq's
expect_json "$STDOUT" '.work_s as $work | all(.predictions[]; .split.work_s * .ranks | near($work; 1e-4))'
expect_json "$STDOUT" '.predictions[1].migrations > 0 and any(.assumptions[]; test("map"))'
work_s=$(jq .work_s "$STDOUT")
expect_status 0 mpi_run 3 fragtune-rehearse map.db --format json
expect_json "$STDOUT" ".work_s > 0.9 * $work_s"

expect_status 0 fragtune record -o tree.db -- "${MPIRUN[@]}" -np 2 fragtune-example-adaptive --swings 50
expect_status 0 fragtune report tree.db --format json
fragments=$(jq .fragments "$STDOUT")
JOBS_LEFT_THRESHOLD=0 expect_status 0 mpi_run 3 fragtune-rehearse tree.db --format json
expect_json "$STDOUT" ".fragments == $fragments"

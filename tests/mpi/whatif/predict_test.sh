#!/usr/bin/env bash
# `predict` on a plain program: rank 0 has 16 parts of forces a step, and rank 1 has 4 and 6 of output.
# A part is no whole millisecond, or the steps would keep time with the samples.
# shellcheck disable=SC2016 # jq has variables of its own
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../../support/shell.sh"

expect_status 0 fragtune record -o run.db -- "${MPIRUN[@]}" -np 2 --bind-to core:overload-allowed \
    whatif_solver fixes 50 16.32 4.08 6.12 102

# expect_share SHARE TOLERANCE OPTION...: of the recorded time.
expect_share() {
    expect_status 0 fragtune predict run.db "${@:3}" --format json
    expect_json "$STDOUT" ".recorded_s as \$recorded | .predictions[0] | .ranks == 2 and
        (.elapsed_s / \$recorded | near($1; $2)) and .low_s < .elapsed_s and .high_s > .elapsed_s"
}

expect_share 1 0.01
expect_json "$STDOUT" '.fixes | (.[0] | .kind == "speedup" and .function == "forces") and
    any(.[]; .kind == "speedup" and .function == "output" and .gain_s < 0.05)'
expect_share 0.8125 0.06 --balance all
expect_share 1 0.08 --balance forces
expect_share 0.5 0.08 --speedup forces=2
expect_share 0.40 0.08 --speedup forces=4 --speedup output=2 --balance all --speedup all=0.625
expect_share 1.94 0.1 --bandwidth 100Mbit/s
expect_share 1.3 0.1 --latency 2.5ms

expect_status 0 fragtune predict run.db
expect_contains "$STDOUT" "off the critical path"
expect_error 1 "forces" fragtune predict run.db --balance forcse
expect_error 2 "such as solve=2" fragtune predict run.db --speedup forces
expect_error 2 "such as solve=2" fragtune predict run.db --speedup forces=0
expect_error 1 "fragtune scale" fragtune predict run.db --ranks 4
expect_error 2 "runtime" fragtune predict run.db --set JOBS_LEFT_THRESHOLD=0

# Which worker a master serves next may change with the work, and the replay says that it cannot follow.
expect_status 0 fragtune record -o any.db -- "${MPIRUN[@]}" -np 3 whatif_solver master 5 1 0 0 0
expect_status 0 fragtune predict any.db --format json
expect_json "$STDOUT" '.warnings[0] | test("any source")'

# One rank takes the recorded work, and not twice the time.
expect_status 0 fragtune sbatch run.db --ranks 1 --format json -- ./app
expect_json "$STDOUT" '.elapsed_s | near(1.33; 0.1)'

#!/usr/bin/env bash
# `predict` tells functions apart that share a group, lie inside each other, or run only in gaps.
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../../support/shell.sh"

LAUNCH=("${MPIRUN[@]}" -np 2 --bind-to core:overload-allowed whatif_solver)

# expect_gain SECONDS TOLERANCE OPTION...
expect_gain() {
    expect_status 0 fragtune predict run.db "${@:3}" --format json
    expect_json "$STDOUT" ".recorded_s - .predictions[0].elapsed_s | near($1; $2)"
}

# In 20 steps, both ranks have 40 ms of forces, and one in turn has 40 ms of output.
expect_status 0 fragtune record -o run.db -- "${LAUNCH[@]}" front 20 40 40 0 0
expect_gain 0 0.15 --balance forces
expect_gain 0.4 0.15 --balance output
expect_gain 1.0 0.15 --speedup step_of_front=2 --speedup forces=2

# Three saves of 400 ms, of which the stretches hold few or none.
expect_status 0 fragtune record -o run.db --trace-limit 30kB -- "${LAUNCH[@]}" saves 6000 0.1 400 0 0
expect_gain 1.08 0.35 --speedup output=10
expect_json "$STDOUT" '.coverage < 0.9'

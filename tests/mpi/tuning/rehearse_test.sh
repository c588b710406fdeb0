#!/usr/bin/env bash
# Times are checked only from below, which holds on a loaded machine too.
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../../support/shell.sh"

export JOBS_LEFT_THRESHOLD=0 JOBS_DIFFERENCE_RATIO=0.1
sample_profile chains.db phases=2 fragments=48 width=12 duration_s=0.005 input_bytes=70000 \
    output_bytes=3000

# A rehearsal is recorded like any program, and keeps the graph. With no balancing it moves no data,
# yet its recording calibrates the model.
FRAGTUNE_BALANCER=none expect_status 0 fragtune record -o run.db -- \
    "${MPIRUN[@]}" -np 2 fragtune-rehearse chains.db --format json
expect_json "$STDOUT" '.fragments == 96 and .migrations == 0 and .elapsed_s >= 0.479'
expect_status 0 fragtune predict run.db --ranks 2 --format json
expect_json "$STDOUT" '.predictions[0] | .migrations == 0 and .elapsed_s >= 0.479'
expect_json "$STDOUT" '.model | [.latency_s, .bandwidth_bytes_per_s, .helper] |
    all(.source == "recording")'
expect_json "$STDOUT" '.critical_path_s >= 0.035 and .settings.FRAGTUNE_BALANCER == "none"'
expect_status 0 fragtune predict run.db --ranks 4 --set JOBS_LEFT_THRESHOLD=0 --format json
expect_json "$STDOUT" '.predictions[0] | .elapsed_s < 0.8 * .balancers.none.elapsed_s'

expect_status 0 mpi_run 3 fragtune-rehearse run.db --helper no --format json
expect_json "$STDOUT" '.fragments == 96 and .migrations > 0 and .elapsed_s >= 0.159'

expect_status 0 mpi_run 4 fragtune-rehearse --calibrate machine.conf
expect_status 0 fragtune predict chains.db --ranks 4 --calibration machine.conf --format json
expect_json "$STDOUT" '.model | del(.helper) | all(.source == "calibration")'

expect_status 1 mpi_run 3 fragtune-rehearse absent.db
expect_equal "$(grep -c '^fragtune-rehearse: .*absent.db' "$STDERR")" 1
expect_status 2 mpi_run 2 fragtune-rehearse chains.db --format yaml
expect_contains "$STDERR" "fragtune-rehearse: --format"

#!/usr/bin/env bash
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../../support/shell.sh"

# The settings reach the ranks: each run notes its threshold. The command is slowed by 1 s under auto,
# so that a finalist wins.
sample_profile pile.db ranks=2 fragments=10 duration_s=0.01
# shellcheck disable=SC2016  # the ranks expand them
expect_status 0 fragtune tune pile.db -o tuned.conf --format json --verify --rounds 2 -- \
    "${MPIRUN[@]}" -np 2 sh -c 'settings="$FRAGTUNE_BALANCER $JOBS_LEFT_THRESHOLD $JOBS_DIFFERENCE_RATIO"
        echo "$settings" >>runs.txt; [ "$settings" != "central auto auto" ] || sleep 1'
# The launcher's own time is unknown, so the gain is checked in seconds.
expect_json "$STDOUT" '.verification.candidates | all(.runs == 2) and
    (.[1].gain * .[0].elapsed_s | near(1; 0.4))'
expect_json "$STDOUT" '.verification.chosen > 0'
expect_json "$STDOUT" '.best.settings == (.verification | .candidates[.chosen].settings)'
expect_equal "$(grep -c 'central auto auto' runs.txt)" 4

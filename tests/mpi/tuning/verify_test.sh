#!/usr/bin/env bash
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../../support/shell.sh"

# The settings reach the ranks: each run notes how many fragments moved.
sample_profile pile.db ranks=2 fragments=30 duration_s=0.04
expect_status 0 fragtune tune pile.db -o tuned.conf --format json --verify --rounds 2 -- \
    "${MPIRUN[@]}" -np 2 sh -c 'fragtune-rehearse pile.db --format json >>runs.json'
# The pile sleeps for 1.2 s on one rank, and half of that is to be won. The launcher's own time is
# unknown, so the gain is checked in seconds.
expect_json "$STDOUT" '.verification.candidates | all(.runs == 2) and
    (.[1].gain * .[0].elapsed_s | near(0.6; 0.3))'
expect_json "$STDOUT" '.best.settings == (.verification | .candidates[.chosen].settings)'
jq -s . runs.json >all.json
expect_json all.json 'any(.migrations == 0) and any(.migrations > 0)'

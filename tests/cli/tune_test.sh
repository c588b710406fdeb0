#!/usr/bin/env bash
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../support/shell.sh"

sample_profile pile.db ranks=2 fragments=100 duration_s=0.01

expect_status 0 fragtune tune pile.db -o tuned.conf --ranks 4 --format json
expect_json "$STDOUT" '(.study.elapsed_s | near(1; 0.03)) and .baseline.elapsed_s < 0.3'
expect_json "$STDOUT" '.verdict == "defaults" and .ranks == 4 and .verification == null'
expect_json "$STDOUT" '.best.settings | .JOBS_LEFT_THRESHOLD == 0 and any(.auto[]; . == "JOBS_LEFT_THRESHOLD")'
expect_equal "$(bash -c 'source tuned.conf && echo "$JOBS_LEFT_THRESHOLD"')" auto
expect_status 0 fragtune predict pile.db --ranks 4 --config tuned.conf --format json
expect_json "$STDOUT" '.predictions[0].elapsed_s < 0.3'

expect_status 0 fragtune tune pile.db -o "two workers.conf" --workers 2
expect_contains "$STDOUT" "Next: fragtune run --config 'two workers.conf' -- mpirun -np 2"
expect_contains "two workers.conf" "FRAGTUNE_WORKERS=2"

# Several recordings, of one program only.
sample_profile small.db ranks=2 fragments=40 duration_s=0.001
expect_status 0 fragtune tune pile.db small.db -o both.conf --format json
expect_json "$STDOUT" '[.recordings[].profile] == ["pile.db", "small.db"]'
expect_json "$STDOUT" 'all(.recordings[]; .best_s <= 1.02 * .baseline_s and .best_s < 0.6 * .study_s)'

# Over a slow link, a second worker is worth more than a second rank.
sample_profile heavy.db ranks=2 fragments=100 duration_s=0.01 input_bytes=1000000
expect_status 0 fragtune tune heavy.db -o cores.conf --cores 2 --bandwidth 10Mbit/s --format json
expect_json "$STDOUT" '.ranks == 1 and .best.settings.FRAGTUNE_WORKERS == 2 and (.shapes | length) == 2'

# A failure leaves the old file as it was.
cp tuned.conf before.conf
expect_error 1 "absent.db" fragtune tune absent.db -o tuned.conf
expect_error 2 "--verify needs the command" fragtune tune pile.db -o tuned.conf --verify
expect_error 2 "only with --verify" fragtune tune pile.db -o tuned.conf -- true
expect_error 2 "--ranks must lie" fragtune tune pile.db -o tuned.conf --ranks 2000000
expect_error 1 "cannot tune for 2 workers" fragtune tune pile.db -o tuned.conf --workers 2 --helper no
expect_status 1 fragtune tune pile.db -o tuned.conf --verify -- false
cmp tuned.conf before.conf

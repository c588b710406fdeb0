#!/usr/bin/env bash
# A search over the balancer's two parameters by real runs of the hot-spot example, on 2 ranks.
# shellcheck source=tests/support/bench.sh
source "$(dirname "$0")/../support/bench.sh"

export JOBS_LEFT_THRESHOLD=5 JOBS_DIFFERENCE_RATIO=0.5
fragtune search --param JOBS_LEFT_THRESHOLD=0.001..5:log --param JOBS_DIFFERENCE_RATIO=0.0..1.0 \
    --runs 20 -o tuned.conf --format json -- \
    "${MPIRUN[@]}" -np 2 --bind-to core fragtune-example-hotspot --steps 20 --no-check >result.json

table_header Runs "Baseline, s" "Best, s" "Gain, %" "95% confidence" Settings
jq -r 'def percent: if . == null then "n/a" else . * 1000 | round / 10 end;
    def seconds: . * 100 | round / 100;
    "| \(.runs) | \(.baseline.elapsed_s | seconds) | \(.best.elapsed_s | seconds) "
    + "| \(.best.gain | percent) | \(.best.gain_low | percent) to \(.best.gain_high | percent) "
    + "| \(.best.settings | to_entries | map("\(.key)=\(.value)") | join(" ")) |"' result.json

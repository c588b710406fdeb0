#!/usr/bin/env bash
# The plans on the true times of a measured DARMA/vt run. Nothing is timed, so it repeats exactly.
# shellcheck source=tests/support/bench.sh
source "$(dirname "$0")/../support/bench.sh"
need_shared_data

fragtune import "$SHARED_DATA/vt/nolb-8color-16nodes-every50phases" -o run.db >/dev/null

# row PLAN RATIO
row() {
    local before after moves
    read -r before after moves < <(fragtune rebalance run.db --format json \
        --set "FRAGTUNE_PLAN=$1" --set "JOBS_DIFFERENCE_RATIO=$2" |
        jq -r '.median | [.before, .after, .moves] | @tsv')
    table_row "$1" "$2" "$(calculate %.4f "$before")" "$(calculate %.4f "$after")" "$moves"
}

table_header Plan Ratio "Imbalance before" "Imbalance after" Moves
for ratio in 0.5 0.1; do
    row classic $ratio
done
for ratio in 0.5 0.1 0.05 0.02; do
    row refine $ratio
done

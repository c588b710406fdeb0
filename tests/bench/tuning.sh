#!/usr/bin/env bash
# tuning [WORKLOAD/NETWORK...]: the settings tuned from one recording, against a real 4 x 3 grid
# and the defaults. Each grid point runs once. The best of them, the tuned settings, the defaults
# and the constant answer (threshold 0, ratio 0.1) then run RUNS (3) more times in turn.
# shellcheck source=tests/mpi/tuning/workloads.sh
source "$(dirname "$0")/../mpi/tuning/workloads.sh"

DEFAULTS="central refine 5 0.5"
cases=("$@")
if ((${#cases[@]} == 0)); then
    cases=(vt/memory montage/link hotspot/memory short-steps/link)
fi

# run_grid RANKS THRESHOLD...: prints the settings of the fastest point.
run_grid() {
    local ranks=$1 threshold ratio time_s
    shift
    for threshold; do
        for ratio in 0.05 0.2 0.5; do
            time_s=$(launch "$ranks" "central refine $threshold $ratio")
            echo "$time_s central refine $threshold $ratio"
        done
    done >grid
    sort -g grid | awk 'NR == 1 { print $2, $3, $4, $5 }'
}

table_header Case Ranks "Tuned settings" "Tuned, s" "Grid's best" "Its time, s" "Tuned / best" \
    "Defaults, s" "Tuned / defaults" "(0, 0.1) / tuned"
for name in "${cases[@]}"; do
    choose_case "$name"
    ranks=${RANKS:-16}
    if $COMPUTES; then
        ranks=2
    fi
    launch "$ranks" "$DEFAULTS" fragtune record -o run.db -- >/dev/null
    fragtune tune run.db -o tuned.conf --format json >tuning.json 2>/dev/null
    tuned=$(jq -r '.best.settings | [.FRAGTUNE_BALANCER, .FRAGTUNE_PLAN, .JOBS_LEFT_THRESHOLD,
        .JOBS_DIFFERENCE_RATIO] | join(" ")' tuning.json)
    read -ra thresholds <<<"$(jq -r '[.landscape[].threshold_s] | unique | [.[0, 2, 3, 4]] |
        join(" ")' tuning.json)"
    best=$(run_grid "$ranks" "${thresholds[@]}")

    rm -f times.*
    for ((run = 0; run < ${RUNS:-3}; run++)); do
        launch "$ranks" "$tuned" >>times.tuned
        launch "$ranks" "$best" >>times.best
        launch "$ranks" "central refine 0 0.1" >>times.constant
        launch "$ranks" "$DEFAULTS" >>times.defaults
    done
    tuned_s=$(median <times.tuned)
    defaults_s=$(median <times.defaults)
    best_s=$(median <times.best)
    table_row "$name" "$ranks" "$tuned" "$(calculate %.3f "$tuned_s")" "${best#central refine }" \
        "$(calculate %.3f "$best_s")" "$(calculate %.3f "$tuned_s / $best_s")" \
        "$(calculate %.3f "$defaults_s")" "$(calculate %.3f "$tuned_s / $defaults_s")" \
        "$(calculate %.3f "$(median <times.constant) / $tuned_s")"
done

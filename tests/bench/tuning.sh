#!/usr/bin/env bash
# tuning [WORKLOAD/NETWORK...]: auto, and the settings tuned from one recording, against a real
# 4 x 3 grid and no balancer. Each grid point runs once. The best of them and the other three then
# run RUNS (3) more times in turn.
# shellcheck source=tests/mpi/tuning/workloads.sh
source "$(dirname "$0")/../mpi/tuning/workloads.sh"

AUTO="central refine auto auto"
cases=("$@")
if ((${#cases[@]} == 0)); then
    cases=(vt/memory montage/link hotspot/memory short-steps/link {matmul,diagonal}-timed/link)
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

table_header Case Ranks "Auto, s" "Grid's best" "Auto / best" "Auto / none" Tuned "Tuned / auto"
for name in "${cases[@]}"; do
    choose_case "$name"
    ranks=${RANKS:-16}
    if $COMPUTES; then
        ranks=2
    fi
    launch "$ranks" "$AUTO" fragtune record -o run.db -- >/dev/null
    fragtune tune run.db -o tuned.conf --format json >tuning.json 2>/dev/null
    # shellcheck disable=SC2016  # that shell expands them
    tuned=$(bash -c 'source tuned.conf; echo "$FRAGTUNE_BALANCER $FRAGTUNE_PLAN" \
        "$JOBS_LEFT_THRESHOLD $JOBS_DIFFERENCE_RATIO ${FRAGTUNE_MAP_BATCH:-auto}"')
    read -ra thresholds <<<"$(jq -r '[.landscape[].threshold_s] | unique | [.[0, 2, 3, 4]] |
        join(" ")' tuning.json)"
    best=$(run_grid "$ranks" "${thresholds[@]}")

    rm -f times.*
    for ((run = 0; run < ${RUNS:-3}; run++)); do
        launch "$ranks" "$tuned" >>times.tuned
        launch "$ranks" "$best" >>times.best
        launch "$ranks" "$AUTO" >>times.auto
        launch "$ranks" "none refine auto auto" >>times.none
    done
    auto_s=$(median <times.auto)
    table_row "$name" "$ranks" "$(calculate %.3f "$auto_s")" "${best#central refine }" \
        "$(calculate %.3f "$auto_s / $(median <times.best)")" \
        "$(calculate %.3f "$auto_s / $(median <times.none)")" "$tuned" \
        "$(calculate %.3f "$(median <times.tuned) / $auto_s")"
done

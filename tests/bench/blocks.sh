#!/bin/bash
# Simulations on blocks, with no settings. Arguments choose among the cases at the foot.
# shellcheck source=tests/bench/runtime/cases.sh
source "$(dirname "$0")/runtime/cases.sh"

# repeat COMMAND...: into the file `runs`.
repeat() {
    local run
    for ((run = 0; run < ${REPEATS:-3}; run++)); do
        "$@"
    done >runs
}

case_drift() {
    can_shape_link || return 0
    local steps
    for steps in 100 300; do
        repeat sleeping_on_link 16 runtime-bench drift $steps $((steps * 16 / 10)) 20000
        table_row "A cloud that drifts in $steps steps, 16 ranks, 1 Gbit/s (slept): share of the ideal speedup" \
            "$(median_of efficiency runs)" "≥ 0.90"
        table_row "Its traffic, over that of 4 × 4 tiles" "$(median_of traffic runs)" "≤ 1.5"
    done
}

case_even() {
    computing 2 runtime-bench even-blocks 1500 1.5 20000 >runs
    table_row "Even blocks at 1 ms a step, 2 ranks (computed), own halo: time over plain MPI's" \
        "$(median_of own_halo runs)" "< 1.01"
    table_row "The same with \`exchange\`" "$(median_of exchange runs)" "< 1.01"
}

case_planning() {
    repeat mpi_run 1 runtime-bench planning 1048576
    table_row "Planning 1,048,576 blocks on 16,384 ranks (simulated), s" "$(median_of elapsed_s runs)" "< 1"
    table_row "Its imbalance before and after" "$(median_of before runs), $(median_of after runs)" ""
}

# predict_row TITLE RANKS LAUNCHER PROGRAM...
predict_row() {
    local predicted
    rm -f run.db
    FRAGTUNE_BALANCER=none fragtune record -o run.db -- \
        "${MPIRUN[@]}" -np "$2" --mca mpi_yield_when_idle 0 "${@:4}" >unbalanced 2>record.log
    predicted=$(fragtune predict run.db --ranks "$2" --set FRAGTUNE_BALANCER=central --format json |
        jq '.predictions[0].elapsed_s')
    repeat "$3" "$2" "${@:4}"
    table_row "$1: speedup over no balancer" \
        "$(calculate %.2f "$(field elapsed_s <unbalanced) / $(median_of elapsed_s runs)")" ""
    table_row "Its prediction from the run with no balancer, over the real time" \
        "$(calculate %.2f "$predicted / $(median_of elapsed_s runs)")" "0.9 to 1.1"
}

case_prediction() {
    predict_row "The particle example on 2 ranks (computed)" 2 computing fragtune-example-particles --no-check
    predict_row "40 steps of the cloud on 16 ranks, shared memory (slept)" 16 sleeping runtime-bench drift 40 48 20000
}

(($#)) || set -- drift even planning prediction
table_header "Case" "Result" "Target"
for name; do
    "case_$name"
done

#!/bin/bash
# Speedups of work that is all born on rank 0. Arguments choose among the cases at the foot.
# shellcheck source=tests/bench/runtime/cases.sh
source "$(dirname "$0")/runtime/cases.sh"

# speedup TITLE TARGET SERIAL_S COMMAND...
speedup() {
    local run
    for ((run = 0; run < ${REPEATS:-3}; run++)); do
        "${@:4}"
    done >runs
    table_row "$1" "$(calculate %.2f "$3 / $(median_of elapsed_s runs)")" "$2"
}

# against_one_rank TITLE TARGET LAUNCHER RANKS PROGRAM...
against_one_rank() {
    local run one many
    for ((run = 0; run < ${REPEATS:-3}; run++)); do
        one=$("$3" 1 "${@:5}" | field elapsed_s)
        many=$("${@:3}" | field elapsed_s)
        calculate %f "$one / $many"
    done >runs
    table_row "$1" "$(calculate %.3f "$(median <runs)")" "$2"
}

case_link() {
    speedup "1,000 × 60 ms, 400 kB each, 16 ranks, 1 Gbit/s (slept)" "≥ 14.5" 60.43 \
        sleeping_on_link 16 runtime-bench timed 1000 60.43 400000
}

case_map() {
    speedup "The same through \`fragtune_map\`" "" 60.43 \
        sleeping_on_link 16 runtime-bench timed-map 1000 60.43 400000
}

case_plain() {
    speedup "The same through \`fragtune_map\` after a plain \`MPI_Init\`" "" 60.43 \
        sleeping_on_link 16 runtime-bench timed-map-plain 1000 60.43 400000
}

case_wide() {
    speedup "4,000 × 60 ms, 64 bytes each, 64 ranks, shared memory (slept)" "≥ 60" 241.72 \
        sleeping 64 runtime-bench timed 4000 241.72 64
}

case_heavy() {
    balancing 0 0.1 against_one_rank \
        "1,000 × 2 ms, 600 kB each, 8 ranks, 1 Gbit/s, threshold 0 (slept)" "≥ 0.98" \
        sleeping_on_link 8 runtime-bench timed 1000 2 600000
}

case_product() {
    balancing 0 0.1 against_one_rank "Matrix product, 2 ranks, threshold 0 (computed)" "≥ 1.85" \
        computing 2 fragtune-example-matmul --block-size 150 --no-check
}

(($#)) || set -- link map plain wide heavy product
table_header "Case" "Speedup" "Target"
for name; do
    if [[ $name == wide || $name == product ]] || can_shape_link; then
        balancing 0.5 0.1 "case_$name"
    else
        table_row "$name" "n/a: no link can be shaped here" ""
    fi
done

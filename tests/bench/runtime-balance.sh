#!/bin/bash
# Speedups of work that is all born on rank 0, with no settings. Arguments choose among the cases at the foot.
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

case_link() {
    speedup "1,000 × 60 ms, 400 kB each, 16 ranks, 1 Gbit/s (slept)" "≥ 14.5" 60.43 \
        sleeping_on_link 16 runtime-bench timed 1000 60.43 400000
}

case_uneven() {
    speedup "1,000 log-normal times (40 ms median, σ 0.8), 300 kB each, 16 ranks, 1 Gbit/s (slept)" \
        "≥ 14.2" 55.09 sleeping_on_link 16 runtime-bench timed-uneven 1000 55.09 300000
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
    local run one eight program=(runtime-bench timed 1000 2 600000)
    for ((run = 0; run < ${REPEATS:-3}; run++)); do
        one=$(sleeping_on_link 1 "${program[@]}" | field elapsed_s)
        eight=$(sleeping_on_link 8 "${program[@]}" | field elapsed_s)
        calculate %f "$one / $eight"
    done >runs
    table_row "1,000 × 2 ms, 600 kB each, 8 ranks, 1 Gbit/s (slept)" \
        "$(calculate %.2f "$(median <runs)")" "≥ 0.98"
}

# A shared core's speed wanders, so this takes many runs, and shows their spread.
case_product() {
    local run program=(fragtune-example-matmul --blocks 6 --block-size 250 --no-check)
    for ((run = 0; run < ${REPEATS:-15}; run++)); do
        computing 1 "${program[@]}" >>one
        computing 2 "${program[@]}" >>two
    done
    table_row "Matrix product, 2 ranks (computed)" \
        "$(calculate %.2f "$(median_of elapsed_s one) / $(median_of elapsed_s two)")" "≥ 1.85"
    table_row "Its share of time in kernels" "$(median_of busy two)" ""
    table_row "Its fastest and slowest run on one rank, s" "$(range_of elapsed_s one)" ""
    table_row "The same on two" "$(range_of elapsed_s two)" ""
}

(($#)) || set -- link uneven map plain wide heavy product
table_header "Case" "Speedup" "Target"
for name; do
    if [[ $name == wide || $name == product ]] || can_shape_link; then
        "case_$name"
    else
        table_row "$name" "n/a: no link can be shaped here" ""
    fi
done

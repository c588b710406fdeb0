#!/usr/bin/env bash
# prediction [WORKLOAD/NETWORK...]: predicted against real times. Each case is recorded once, and
# then predicted and run on other rank counts and settings. RUNS (3) real runs give each median,
# but on 4 ranks, where times hardly vary, there is one.
# shellcheck source=tests/mpi/tuning/workloads.sh
source "$(dirname "$0")/../mpi/tuning/workloads.sh"

cases=("$@")
if ((${#cases[@]} == 0)); then
    cases=({montage,1000genome,seismology,rnaseq,vt,{matmul,diagonal,adaptive,hotspot}-timed}/{memory,link}
        {hotspot,matmul,diagonal,adaptive}/memory)
fi

# predict RANKS SETTINGS
predict() {
    assignments "$2" | tr ' ' '\n' >case.conf
    fragtune predict "$recording" --ranks "$1" --config case.conf --format json |
        jq '.predictions[0].elapsed_s'
}

# report CASE RANKS SETTINGS REAL PREDICTED
report() {
    local error
    error=$(calculate %+.1f "100 * ($5 / $4 - 1)")
    echo "${error#[+-]}" >>errors
    table_row "$1" "$2" "$3" "$(calculate %.3f "$4")" "$(calculate %.3f "$5")" "$error%"
}

# compare CASE RANKS SETTINGS
compare() {
    local real_s run
    real_s=$(for ((run = 0; run < ${RUNS:-3}; run++)); do launch "$2" "$3"; done | median)
    report "$@" "$real_s" "$(predict "$2" "$3")"
}

# A virtual machine's speed drifts, so a computing case is recorded anew before each of three runs.
compare_computed() {
    local settings="central refine 0 0.1"
    rm -f real predicted
    for _ in 1 2 3; do
        launch 2 "none refine 5 0.5" fragtune record -o "$recording" -- >/dev/null
        launch 2 "$settings" >>real
        predict 2 "$settings" >>predicted
    done
    report "$1" 2 "$settings" "$(median <real)" "$(median <predicted)"
}

table_header Case Ranks Settings "Real, s" "Predicted, s" Error
for name in "${cases[@]}"; do
    choose_case "$name"
    recording=$PROFILES/recorded-${name/\//-}.db
    if $COMPUTES; then
        compare_computed "$name"
        continue
    fi
    if [[ $name == vt/* ]]; then
        # Its tasks start on 32 ranks, which a recording on fewer could not tell apart.
        launch 32 "none refine 5 0.5" fragtune record -o "$recording" -- >/dev/null
    else
        launch 8 "central classic 0 0.5" fragtune record -o "$recording" -- >/dev/null
    fi
    RUNS=1 compare "$name" 4 "central refine 0.1 0.3"
    compare "$name" 16 "decentral refine 0 0.1"
    compare "$name" 32 "central refine 0 0.1"
done
echo
echo "Over $(wc -l <errors) predictions, the error is $(median <errors)% at the median" \
    "and $(sort -g errors | tail -n 1)% at worst."

#!/usr/bin/env bash
# prediction [WORKLOAD/NETWORK...]: predicted against real times. Each case is recorded once, and
# then predicted and run on other rank counts and settings. RUNS (3) real runs give each median.
# shellcheck source=tests/mpi/tuning/workloads.sh
source "$(dirname "$0")/../mpi/tuning/workloads.sh"

cases=("$@")
if ((${#cases[@]} == 0)); then
    cases=({montage,1000genome,seismology,rnaseq,vt,{matmul,diagonal,adaptive,hotspot}-timed}/{memory,link}
        {hotspot,matmul,diagonal,adaptive}/memory)
fi

# predict RANKS SETTINGS: prints the time and its interval.
predict() {
    assignments "$2" | tr ' ' '\n' >case.conf
    fragtune predict "$recording" --ranks "$1" --config case.conf --format json |
        jq -r '.predictions[0] | "\(.elapsed_s) \(.low_s) \(.high_s)"'
}

# report CASE RANKS SETTINGS REAL "PREDICTED LOW HIGH"
report() {
    local error predicted_s low_s high_s kind=many
    read -r predicted_s low_s high_s <<<"$5"
    error=$(calculate %+.1f "100 * ($predicted_s / $4 - 1)")
    (($2 > 4)) || kind=few
    echo "${error#[+-]} $(calculate %d "$4 >= $low_s && $4 <= $high_s")" \
        "$(calculate %.0f "100 * ($high_s - $low_s) / $predicted_s")" >>$kind
    table_row "$1" "$2" "$3" "$(calculate %.3f "$4")" "$(calculate %.3f "$predicted_s")" "$error%" \
        "$(calculate %.3f "$low_s") to $(calculate %.3f "$high_s")"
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
    report "$1" 2 "$settings" "$(median <real)" "$(sort -g predicted | sed -n 2p)"
}

table_header Case Ranks Settings "Real, s" "Predicted, s" Error Interval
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
    compare "$name" 4 "central refine 0.1 0.3"
    compare "$name" 16 "decentral refine 0 0.1"
    compare "$name" 32 "central refine 0 0.1"
done
echo
for kind in few many; do
    [[ -e $kind ]] || continue
    echo "Over $(wc -l <$kind) predictions on $kind ranks, the error is $(cut -d' ' -f1 $kind | median)% at the" \
        "median and $(sort -g $kind | tail -n 1 | cut -d' ' -f1)% at worst. $(grep -c ' 1 ' $kind) lie in their" \
        "intervals, which are $(cut -d' ' -f3 $kind | median)% wide at the median."
done

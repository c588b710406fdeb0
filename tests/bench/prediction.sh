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

# compare CASE RANKS SETTINGS
compare() {
    local predicted_s real_s error run
    assignments "$3" | tr ' ' '\n' >case.conf
    predicted_s=$(fragtune predict run.db --ranks "$2" --config case.conf --format json |
        jq '.predictions[0].elapsed_s')
    real_s=$(for ((run = 0; run < ${RUNS:-3}; run++)); do launch "$2" "$3"; done | median)
    error=$(calculate %+.1f "100 * ($predicted_s / $real_s - 1)")
    echo "${error#[+-]}" >>errors
    table_row "$1" "$2" "$3" "$(calculate %.3f "$real_s")" "$(calculate %.3f "$predicted_s")" "$error%"
}

table_header Case Ranks Settings "Real, s" "Predicted, s" Error
for name in "${cases[@]}"; do
    choose_case "$name"
    if $COMPUTES; then
        launch 2 "none refine 5 0.5" fragtune record -o run.db -- >/dev/null
        compare "$name" 2 "central refine 0 0.1"
        continue
    fi
    if [[ $name == vt/* ]]; then
        # Its tasks start on 32 ranks, which a recording on fewer could not tell apart.
        launch 32 "none refine 5 0.5" fragtune record -o run.db -- >/dev/null
    else
        launch 8 "central classic 0 0.5" fragtune record -o run.db -- >/dev/null
    fi
    RUNS=1 compare "$name" 4 "central refine 0.1 0.3"
    compare "$name" 16 "decentral refine 0 0.1"
    compare "$name" 32 "central refine 0 0.1"
done
echo
echo "Over $(wc -l <errors) predictions, the error is $(median <errors)% at the median" \
    "and $(sort -g errors | tail -n 1)% at worst."

#!/usr/bin/env bash
# replay [speed|tune|scale]...: how fast the tuner itself is. All fragments are simulated.
# shellcheck source=tests/support/bench.sh
source "$(dirname "$0")/../support/bench.sh"

EAGER=(JOBS_LEFT_THRESHOLD=0 JOBS_DIFFERENCE_RATIO=0.1)
declare -A SHAPES=(
    [independent]="phases=1"
    [inputs]="input_bytes=10000"
    [chains]="width=1000 output_bytes=10000"
)

# make_profile SHAPE FRAGMENTS RANKS: a quarter of the ranks start with all the work.
make_profile() {
    local fields
    read -ra fields <<<"${SHAPES[$1]}"
    sample_profile run.db "fragments=$2" "ranks=$3" "loaded_ranks=$(($3 / 4))" duration_s=0.01 \
        spread=0.5 "${fields[@]}"
}

wall_time() {
    local start=$EPOCHREALTIME
    "$@" >/dev/null 2>&1
    calculate "%.1f s" "$EPOCHREALTIME - $start"
}

speed() {
    make_profile "$1" 1000000 16
    table_row "Replay, 1,000,000 fragments, 16 ranks" "$1" "$(for _ in 1 2 3; do
        replay_speed run.db 16 "${EAGER[@]}" | cut -d ' ' -f 1
    done | median) fragments/s" "1,000,000 fragments/s"
}

tune() {
    make_profile "$1" 100000 16
    table_row "tune, 100,000 fragments, 16 ranks" "$1" \
        "$(wall_time fragtune tune run.db -o tuned.conf)" "30 s"
}

scale() {
    make_profile "$1" 1000000 4096
    table_row "predict, 1,000,000 fragments, 4,096 ranks" "$1" "$(wall_time fragtune predict run.db \
        --ranks 4096 --set "${EAGER[0]}" --set "${EAGER[1]}")" "60 s"
}

parts=("$@")
((${#parts[@]})) || parts=(speed tune scale)
table_header Case Graph Measured Target
for part in "${parts[@]}"; do
    [[ $part =~ ^(speed|tune|scale)$ ]] || fail "there is no part '$part'"
    for shape in independent inputs chains; do
        "$part" "$shape"
    done
done

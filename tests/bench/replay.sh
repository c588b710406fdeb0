#!/usr/bin/env bash
# replay [PART/GRAPH...]: how fast the tuner itself is. All fragments are simulated. The parts are
# speed, tune and scale. PROFILES names a folder in which to keep the graphs between runs.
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
    profile=${PROFILES:-.}/$1-$2-$3.db
    [[ -f $profile ]] || sample_profile "$profile" "fragments=$2" "ranks=$3" \
        "loaded_ranks=$(($3 / 4))" duration_s=0.01 spread=0.5 "${fields[@]}"
}

wall_time() {
    local start=$EPOCHREALTIME
    "$@" >/dev/null 2>&1
    calculate "%.1f s" "$EPOCHREALTIME - $start"
}

speed() {
    make_profile "$1" 1000000 16
    local rate messages
    read -r rate messages <<<"$(replay_speed "$profile" 16 "${EAGER[@]}")"
    table_row "Replay, 1,000,000 fragments, 16 ranks" "$1" \
        "$rate fragments/s, with $messages messages each" "1,000,000 fragments/s"
}

tune() {
    make_profile "$1" 100000 16
    table_row "tune, 100,000 fragments, 16 ranks" "$1" \
        "$(wall_time fragtune tune "$profile" -o tuned.conf)" "30 s"
}

scale() {
    make_profile "$1" 1000000 4096
    table_row "predict, 1,000,000 fragments, 4,096 ranks" "$1" "$(wall_time fragtune predict "$profile" \
        --ranks 4096 --set "${EAGER[0]}" --set "${EAGER[1]}")" "60 s"
}

cases=("$@")
((${#cases[@]})) || cases=({speed,tune,scale}/{independent,inputs,chains})
table_header Case Graph Measured Target
for name in "${cases[@]}"; do
    [[ $name =~ ^(speed|tune|scale)/(independent|inputs|chains)$ ]] || fail "there is no case '$name'"
    "${name%/*}" "${name#*/}"
done

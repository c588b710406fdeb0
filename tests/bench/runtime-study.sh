#!/bin/bash
# The two tasks of the study of centralized balancing in LuNA, with timed fragments on a link of
# 1 Gbit/s: runtime-study.sh [product|diagonal]...
# RANKS and BALANCERS narrow the table, and THRESHOLD and RATIO replace auto.
# shellcheck source=tests/bench/runtime/cases.sh
source "$(dirname "$0")/runtime/cases.sh"
can_shape_link || skip "no link can be shaped here"

read -ra rank_counts <<<"${RANKS:-1 2 3 4 8 12 16}"
read -ra balancers <<<"${BALANCERS:-refine classic decentral none}"

declare -A programs=(
    [product]="fragtune-example-matmul --blocks 10 --block-size 90 --timed 60.43"
    [diagonal]="fragtune-example-diagonal --blocks 40 --block-size 40 --timed 6.19"
)

# run_one TASK BALANCER RANKS
run_one() {
    local program balancer=$2 plan=refine
    read -ra program <<<"${programs[$1]}"
    if [[ $2 == refine || $2 == classic ]]; then
        balancer=central plan=$2
    fi
    FRAGTUNE_BALANCER=$balancer FRAGTUNE_PLAN=$plan balancing "${THRESHOLD:-auto}" "${RATIO:-auto}" \
        sleeping_on_link "$3" "${program[@]}" >>"$1.$2.$3" </dev/null
}

# A launch takes the cores for a while, which only a run of 15 s or more can bear. So those go side
# by side, each on a link of its own, and the others alone.
is_long() {
    [[ $1 == product && ($2 == none || $3 -le 4) ]]
}

run_if_long() {
    is_long "$@" || return 0
    while (($(jobs -rp | wc -l) >= 10)); do
        wait -n
    done
    run_one "$@" &
    sleep 0.5
}

run_if_short() {
    is_long "$@" || run_one "$@"
}

# each_run TASK COMMAND. With one rank there is nothing to balance, so that run serves every row.
each_run() {
    local run ranks balancer
    for ((run = 0; run < ${REPEATS:-3}; run++)); do
        "$2" "$1" none 1
        for ranks in "${rank_counts[@]}"; do
            for balancer in "${balancers[@]}"; do
                ((ranks == 1)) || "$2" "$1" "$balancer" "$ranks"
            done
        done
    done
    wait
}

print_rows() {
    local balancer ranks one cells file
    one=$(median_of elapsed_s "$1.none.1")
    for balancer in "${balancers[@]}"; do
        cells=()
        for ranks in "${rank_counts[@]}"; do
            file=$1.$balancer.$ranks
            ((ranks > 1)) || file=$1.none.1
            cells+=("$(calculate %.2f "$one / $(median_of elapsed_s "$file")")")
        done
        table_row "$1 ($(calculate %.2f "$one") s), $balancer" "${cells[@]}"
    done
}

(($#)) || set -- product diagonal
table_header "Speedup on ranks" "${rank_counts[@]}"
for task; do
    each_run "$task" run_if_long
    each_run "$task" run_if_short
    print_rows "$task"
done

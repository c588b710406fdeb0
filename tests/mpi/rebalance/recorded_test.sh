#!/usr/bin/env bash
# `rebalance` and `diff` on recordings of the three kinds of program.
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../../support/shell.sh"

# expect_same_loads PROFILE: the plan starts from the report's imbalance. It leaves plan.json.
expect_same_loads() {
    fragtune rebalance "$1" --set JOBS_DIFFERENCE_RATIO=0.05 --format json >plan.json
    fragtune report "$1" --format json >report.json
    jq -s '[.[0].phases, .[1].phases] | transpose | map(select(.[0] and .[1]))' \
        plan.json report.json >pairs.json
    expect_json pairs.json 'length >= 2 and
        all(.[0].id == .[1].id and (.[0].work_s - .[1].work_s | near(0; 1e-6)) and
            (.[0].before - .[1].imbalance | near(0; 1e-6)))'
}

expect_status 0 fragtune record -o annotated.db -- "${MPIRUN[@]}" -np 2 rebalance_blocks
expect_same_loads annotated.db
# A block moves once, with both of its visits; the region without an item stays.
# shellcheck disable=SC2016  # the variable is for jq
expect_json plan.json '.phases[:2] | all(.id as $heavy | .after < .before and (.moves
    | length == (map(.fragment) | unique | length) and length > 0
      and all(.group == "advance" and .fragment >= 100 and .from == $heavy and .time_s >= 0.02)))'

echo FRAGTUNE_BALANCER=none >none.conf
hotspot=("${MPIRUN[@]}" -np 2 fragtune-example-hotspot --steps 3 --substeps 2000 --no-check)
FRAGTUNE_CONFIG=none.conf expect_status 0 fragtune record -o runtime.db -- "${hotspot[@]}"
expect_same_loads runtime.db
expect_json plan.json '[.phases[].moves[]] | length > 0 and all(.items.count > 0)'

expect_status 0 fragtune record -o balanced.db -- "${hotspot[@]}"
expect_status 0 fragtune diff runtime.db balanced.db --format json
expect_json "$STDOUT" '.settings == [{key: "FRAGTUNE_BALANCER", before: "none", after: "central"}]
    and (.groups | length > 0 and all(.in == "both"))'

expect_status 0 fragtune record -o plain.db -- "${MPIRUN[@]}" -np 2 rebalance_blocks plain
expect_error 1 "annotate.h" fragtune rebalance plain.db
expect_status 0 fragtune diff plain.db plain.db --format json --fail-if-slower 0%
expect_json "$STDOUT" '.groups + .calls | length > 2 and all(.in == "both" and .total_s.change == 0)'

#!/bin/bash
# What the runtime costs in time and memory. Arguments choose among the cases at the foot.
# shellcheck source=tests/bench/runtime/cases.sh
source "$(dirname "$0")/runtime/cases.sh"

case_empty() {
    local shape ours peer starpu="STARPU_NCPU=1 STARPU_SILENT=1 STARPU_HOME=$SCRATCH starpu-bench"
    if ! command -v starpu-bench >/dev/null; then
        table_row "Empty fragments beside StarPU" "n/a: StarPU is not installed" ""
        return
    fi
    for shape in independent chained; do
        interleave "$shape" "computing 1 runtime-bench $shape 100000" \
            "$shape.peer" "$starpu $shape 100000"
        ours=$(median_of each_ns "$shape") peer=$(median_of each_ns "$shape.peer")
        table_row "An empty fragment, $shape" \
            "$ours ns; StarPU $peer ns: $(calculate %.2f "$ours / $peer")×" "≤ 0.25×"
    done
}

case_hop() {
    local ours raw
    interleave hop "computing 2 runtime-bench hop 50000"
    ours=$(median_of each_ns hop) raw=$(median_of raw_ns hop)
    table_row "A dependency hop between 2 ranks" \
        "$ours ns; raw MPI $raw ns: $(calculate %.1f "$ours / $raw")×" "≤ 15×"
}

# added_cost TITLE TARGET FILE BASELINE
added_cost() {
    table_row "$1" "$(calculate %+.2f "100 * ($(median_of over_plain "$3") / $4 - 1)")%" "$2"
}

case_balanced() {
    local program="runtime-bench balanced 500 0.05" none
    local collector="LD_PRELOAD=$BUILD_DIR/lib/libfragtune-collector.so FRAGTUNE_TRACE_DIR=traces"
    balancing 0 0.1 interleave none "FRAGTUNE_BALANCER=none computing 2 $program" \
        central "computing 2 $program" \
        decentral "FRAGTUNE_BALANCER=decentral computing 2 $program" \
        recorded "computing 2 env $collector $program"
    [[ -d traces ]] || fail "the collector recorded nothing"
    none=$(median_of over_plain none)
    added_cost "Balanced, 100 µs fragments: no balancer, over a plain loop" "" none 1
    added_cost "The central balancer, over none" "≤ 1%" central "$none"
    added_cost "The decentral balancer, over none" "≤ 1%" decentral "$none"
    added_cost "The collector, over no collector" "≤ 2%" recorded "$(median_of over_plain central)"
}

case_maps() {
    interleave maps "computing 2 runtime-bench short-maps 20000"
    table_row "A map of 1,000 trivial items a rank, 2 ranks" \
        "$(calculate %.1f "$(median_of each_ns maps) / 1000") µs" ""
}

case_pending() {
    REPEATS=${REPEATS:-3} interleave million "computing 1 runtime-bench pending 1000000" \
        ten-million "computing 1 runtime-bench pending 10000000"
    table_row "A million pending fragments" "$(median_of each_bytes million) bytes each" "≤ 300"
    table_row "Time a fragment, at one and at ten million" \
        "$(median_of each_ns million) and $(median_of each_ns ten-million) ns" "linear"
}

case_phases() {
    balancing 0 0.1 interleave phases "computing 2 runtime-bench phases 10000"
    table_row "Growth of a rank from phase 1,000 to 10,000" "$(median_of growth_kb phases) kB" "flat"
}

case_idle() {
    local balancer
    for balancer in central decentral; do
        FRAGTUNE_BALANCER=$balancer REPEATS=${REPEATS:-3} balancing 0 0.1 \
            interleave "idle.$balancer" "computing 2 runtime-bench idle 2 2"
        table_row "An idle rank, $balancer" "$(median_of core_percent "idle.$balancer")% of a core" "≤ 3%"
    done
}

(($#)) || set -- empty hop balanced maps pending phases idle
table_header "Case" "Measured" "Target"
for name; do
    "case_$name"
done

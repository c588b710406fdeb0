#!/bin/bash
# Maps from Python, over a range and of varying sizes. All of them compute, on 2 ranks.
# shellcheck source=tests/bench/runtime/cases.sh
source "$(dirname "$0")/runtime/cases.sh"
source "$SOURCE_DIR/tests/support/python.sh"

export PYTHONPATH=$BUILD_DIR/lib/python3/dist-packages
script=$SOURCE_DIR/tests/bench/runtime/python_map.py

# speedup FILE
speedup() {
    calculate %.2f× "$(median_of seconds plain) / $(median_of seconds "$1")"
}

table_header "Case" "Measured" "Target"
for item_s in 0.0001 0.01; do
    rm -f plain map pool crowded
    interleave plain "computing 1 $PYTHON $script plain $item_s" \
        map "computing 2 $PYTHON $script map $item_s" \
        pool "computing 2 $PYTHON -m mpi4py.futures $script pool $item_s" \
        crowded "mpi_run 3 $PYTHON -m mpi4py.futures $script pool $item_s"
    table_row "Python, items of $item_s s: the map; MPIPoolExecutor with 1 and 2 workers" \
        "$(speedup map); $(speedup pool), $(speedup crowded)" "≥ 1.8×, and the fastest"
done
interleave staying "computing 2 $PYTHON $script staying"
table_row "Python, added to an item that stays" "$(calculate %.3f "$(median_of seconds staying)") µs" "< 2 µs"

REPEATS=${REPEATS:-3} interleave range "computing 2 runtime-bench range 1000000" \
    varying "computing 2 runtime-bench varying 400"
table_row "A million even items of $(median_of plain_ns range) ns a rank, as a range" \
    "$(calculate %+.1f "100 * ($(median_of over_plain range) - 1)")%" "< 2%"
table_row "Rows of up to 40 kB" "$(calculate %.2f "1 / $(median_of over_plain varying)")×" "1.6× is perfect"

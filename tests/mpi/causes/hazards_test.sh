#!/usr/bin/env bash
# Sampling neither hangs, crashes nor interrupts a program. RUNS sets how many seeds are tried.
# shellcheck disable=SC2016 # jq has variables of its own
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../../support/shell.sh"

need_program mpicxx
mpicxx -O1 -DOMPI_SKIP_MPICXX -pthread "$SOURCE_DIR/tests/mpi/causes/hazards.cpp" -o hazards -ldl

for ((seed = 1; seed <= ${RUNS:-4}; seed++)); do
    expect_status 0 fragtune record -o run.db --sample-rate 1000 -- "${MPIRUN[@]}" -np "${RANKS:-2}" ./hazards $seed 0.1
    expect_status 0 fragtune report run.db --format json
    expect_json "$STDOUT" '.complete and (.functions | length > 0)'
done

mpicc -D_GNU_SOURCE -O1 -pthread "$SOURCE_DIR/tests/mpi/causes/signals.c" -o signals
expect_status 0 fragtune record -o run.db -- "${MPIRUN[@]}" -np 1 ./signals

# The collector must add no report to a program in which ThreadSanitizer finds nothing.
for compiler in gcc clang; do
    if OMPI_CC=$compiler mpicc -D_GNU_SOURCE -O1 -fsanitize=thread -I"$SOURCE_DIR" -I"$SOURCE_DIR/include" \
        "$SOURCE_DIR/tests/mpi/causes/cases.c" -o checked 2>/dev/null &&
        "${MPIRUN[@]}" -np 1 ./checked none 2>/dev/null; then
        expect_status 0 fragtune record -o run.db -- "${MPIRUN[@]}" -np 1 ./checked own-threads
    else
        echo "skipped: ThreadSanitizer does not work with $compiler here" >&2
    fi
done

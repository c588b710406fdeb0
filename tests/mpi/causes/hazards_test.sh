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

#!/bin/bash
# The public API under MPICH, and what a mix of the two families says.
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../../support/shell.sh"
need_program runtime-cases-mpich mpiexec.mpich mpicc.mpich gfortran

mpich=("${MPIRUN[@]:0:4}" mpiexec.mpich -np)
expect_status 0 "${mpich[@]}" 1 runtime-cases-mpich graph sharing blocks map loop failure misuse
expect_status 0 "${mpich[@]}" 2 runtime-cases-mpich graph sharing blocks map loop balance failure misuse
expect_status 0 "${mpich[@]}" 2 runtime-cases-mpich --multiple thread transport
FRAGTUNE_BALANCER=decentral FRAGTUNE_WORKERS=2 \
    expect_status 0 "${mpich[@]}" 3 runtime-cases-mpich graph loop balance

# expect_mix TEXT COMMAND...
expect_mix() {
    "${@:2}" >"$STDOUT" 2>"$STDERR" && fail "'${*:2}' ran"
    expect_contains "$STDERR" "$1"
    expect_lacks "$STDOUT" divisors
}

source=$SOURCE_DIR/examples/languages/divisors.c
flags=(-I"$SOURCE_DIR/include" -L"$BUILD_DIR/lib" "-Wl,-rpath,$BUILD_DIR/lib")
mpicc "$source" "${flags[@]}" -lfragtune -o open
mpicc.mpich "$source" "${flags[@]}" -lfragtune-mpich -o right
expect_status 1 mpicc.mpich "$source" "${flags[@]}" -lfragtune
expect_contains "$STDERR" built_for_MPICH_and_not_Open_MPI
mpifort.mpich "$SOURCE_DIR"/include/fragtune/*.f90 "${source%.c}.f90" "${flags[@]}" -lfragtune -lmpi -o mixed
expect_mix "uses Open MPI, but MPICH's mpiexec" "${mpich[@]}" 2 ./open
expect_mix "uses MPICH, but Open MPI's mpirun" mpi_run 2 ./right
expect_mix "built for Open MPI, but the program uses MPICH" "${mpich[@]}" 2 ./mixed

expect_status 0 fragtune record -o run.db -- "${mpich[@]}" 2 ./right
fragtune report run.db --format json >report.json
expect_json report.json 'any(.groups[]; .name == "divisors")'

#!/usr/bin/env bash
# The collector for MPICH records the same, and a mismatch of families does no harm.
# shellcheck disable=SC2016  # jq's variables
# shellcheck source=tests/mpi/collector/tracing.sh
source "$(dirname "$0")/tracing.sh"
# shellcheck source=tests/mpi/collector/expectations.sh
source "$HERE/expectations.sh"

open_mpi_run=("${MPIRUN[@]}")
open_mpi_collector=$COLLECTOR
use_mpich
for name in messages collectives access; do
    mpicc.mpich -I "$SOURCE_DIR" -o $name "$HERE/$name.c"
done
trace 2 ./messages
check_messages
trace 3 ./collectives
check_collectives
trace 2 ./access
check_access
if mpif90.mpich --version &>/dev/null; then
    check_fortran mpif90.mpich
fi

# record chooses by the launcher, or by the program where there is none.
expect_status 0 fragtune record -o run.db -- "${MPIRUN[@]}" -np 2 ./access
expect_contains "$STDERR" "of 2 ranks"

# The wrong collector says so once, and the program runs as ever.
COLLECTOR=$open_mpi_collector expect_error 0 "the program uses MPICH" preloaded 2 ./messages
MPIRUN=("${open_mpi_run[@]}")
expect_error 0 "the program uses Open MPI" preloaded 2 collector_messages

#!/bin/bash
# The Fortran module, compiled as a user would compile it.
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../../support/shell.sh"

need_program mpifort
printf 'use mpi\nend\n' >probe.f90
mpifort -c probe.f90 2>/dev/null || skip "mpifort has no compiler that can use MPI's module"

mpifort -std=f2018 -Wall -Werror -c "$SOURCE_DIR"/include/fragtune/*.f90
for name in fortran fortran_blocks fortran_graph; do
    mpifort -o $name "$SOURCE_DIR/tests/mpi/runtime/$name.f90" fragtune*.o \
        -L"$BUILD_DIR/lib" -Wl,-rpath,"$BUILD_DIR/lib" -lfragtune
    expect_status 0 mpi_run 2 ./$name
done

expect_status 0 fragtune record -o run.db -- "${MPIRUN[@]}" -np 2 ./fortran annotate
fragtune report run.db --format json >report.json
expect_json report.json '[.groups[] | select(.name == "prepare" or .name == "clear").count] == [6, 6]'
expect_json report.json '.phases | length == 3'

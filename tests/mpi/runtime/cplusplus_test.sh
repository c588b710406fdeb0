#!/bin/bash
# The runtime's header from C++.
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../../support/shell.sh"

need_program mpicxx
mpicxx --version >/dev/null 2>&1 || skip "mpicxx has no compiler"

mpicxx -std=c++20 -Wall -Wpedantic -Werror -DOMPI_SKIP_MPICXX -I"$SOURCE_DIR/include" -o program \
    "$SOURCE_DIR/tests/mpi/runtime/cplusplus.cpp" \
    -L"$BUILD_DIR/lib" -Wl,-rpath,"$BUILD_DIR/lib" -lfragtune
expect_status 0 mpi_run 1 ./program

#!/bin/bash
# Running out of memory is an error on every rank, and leaks nothing.
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../../support/shell.sh"

expect_status 0 mpi_run 2 runtime-cases memory

expect_status 0 mpi_run 3 runtime-random 1 40 starve
expect_lacks "$STDOUT" "failed_rounds=0 "

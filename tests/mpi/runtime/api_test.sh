#!/bin/bash
# The public API under real MPI: its model, maps, failures and misuse.
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../../support/shell.sh"

expect_status 0 mpi_run 1 runtime-cases graph sharing blocks map loop failure misuse
expect_status 0 mpi_run 3 runtime-cases graph sharing blocks map loop balance failure misuse
# Each failure is also said once on stderr.
expect_equal "$(grep -c '^fragtune: sum waits for A\[3\]\[7\], which nothing produces' "$STDERR")" 1

expect_status 0 mpi_run 2 runtime-cases --plain graph map balance failure
expect_status 0 mpi_run 2 runtime-cases --multiple thread transport map

ulimit -s "$(ulimit -H -s)"
FRAGTUNE_BALANCER=decentral FRAGTUNE_WORKERS=3 \
    expect_status 0 mpi_run 3 runtime-cases graph sharing map balance failure
OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo FRAGTUNE_PLAN=classic \
    expect_status 0 mpi_run 2 runtime-cases graph blocks map loop balance

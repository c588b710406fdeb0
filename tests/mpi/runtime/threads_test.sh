#!/bin/bash
# Several workers and the helper, for a build with -DFRAGTUNE_SANITIZE=thread above all.
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../../support/shell.sh"

# MPI's own threads and its shared memory are not instrumented, so their doings are left out.
export TSAN_OPTIONS="halt_on_error=1 ignore_noninstrumented_modules=1 ${TSAN_OPTIONS:-}"
export FRAGTUNE_WORKERS=3

expect_status 0 mpi_run 2 runtime-cases map loop balance
for balancer in central decentral; do
    FRAGTUNE_BALANCER=$balancer expect_status 0 mpi_run 3 runtime-random 100 6
    expect_lacks "$STDERR" ThreadSanitizer
done

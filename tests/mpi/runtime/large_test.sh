#!/bin/bash
# A payload over 2 GiB crosses between two ranks.
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../../support/shell.sh"

available_kb=$(awk '$1 == "MemAvailable:" { print $2 }' /proc/meminfo)
((available_kb > 5000000)) || skip "it needs 5 GB of free memory"
expect_status 0 mpi_run 2 runtime-cases large

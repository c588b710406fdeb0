#!/usr/bin/env bash
# All three Fortran bindings are recorded, once each, at the program's own call sites.
# shellcheck disable=SC2016  # jq's variables
# shellcheck source=tests/mpi/collector/tracing.sh
source "$(dirname "$0")/tracing.sh"
# shellcheck source=tests/mpi/collector/expectations.sh
source "$HERE/expectations.sh"

need_program mpif90
mpif90 --version &>/dev/null || skip "mpif90 has no compiler"
check_fortran mpif90

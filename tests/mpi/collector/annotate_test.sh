#!/usr/bin/env bash
# The annotations need no linking, in C and C++, position-independent or not.
# shellcheck disable=SC2016  # jq's variables
# shellcheck source=tests/mpi/collector/tracing.sh
source "$(dirname "$0")/tracing.sh"

flags=(-I "$SOURCE_DIR/include" -Wall -Wextra -Wpedantic -Wconversion -Werror)
mpicc "${flags[@]}" -std=c99 -O0 -fno-PIE -no-pie -o fixed "$HERE/annotated.c"
programs=(collector_annotated : -np 1 ./fixed)
if mpicxx --version &>/dev/null; then
    mpicxx "${flags[@]}" -std=c++11 -O2 -DOMPI_SKIP_MPICXX -fno-PIE -no-pie -o plus -x c++ "$HERE/annotated.c"
    programs+=(: -np 1 ./plus)
fi

expect_status 0 mpi_run 1 "${programs[@]}"
trace 1 "${programs[@]}"
expect_query '[.[] | . as $rank | [.records[] | select(.site)
    | .call // if .name > 0 then [(.name as $id | $rank | name($id)), .item] else .kind end]] | unique' \
    '[["MPI_Init", ["outer", -5], ["Outer", 1099511627776], "MPI_Barrier", "region_end", "region_end",
       "phase_end", "MPI_Finalize"]]'
expect_trace 'all(.[]; [.records[].site // empty] | unique | length == 8)'

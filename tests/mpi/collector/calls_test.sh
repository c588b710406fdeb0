#!/usr/bin/env bash
# Every kind of C call is recorded with its true peers and bytes.
# shellcheck disable=SC2016  # jq's variables
# shellcheck source=tests/mpi/collector/tracing.sh
source "$(dirname "$0")/tracing.sh"
# shellcheck source=tests/mpi/collector/expectations.sh
source "$HERE/expectations.sh"

trace 2 collector_messages
check_messages
trace 3 collector_collectives
check_collectives
trace 2 collector_access
check_access

# Ranks load at different addresses, but agree on a site; and it lies on the line of the call.
sites='[.[] | calls("Win_free").site as $id | records("site") | select(.id == $id).offset] | unique'
expect_query "$sites | length" 1
if command -v addr2line >/dev/null && readelf -S "$(command -v collector_access)" | grep debug_line >/dev/null; then
    place=$(addr2line -e "$(command -v collector_access)" "$(printf %x "$(query "$sites | .[0] - 1")")")
    place=${place% (*}
    expect_equal "${place##*/}" "access.c:$(grep -n MPI_Win_free "$HERE/access.c" | cut -d: -f1)"
fi

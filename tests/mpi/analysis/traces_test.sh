#!/bin/bash
# shellcheck disable=SC2016  # jq has variables of its own
# Reports on trace folders: a deadlock that was killed, a rebuilt program, and a stale profile.
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../../support/shell.sh"

cp "$(command -v analysis_uneven)" program
"${MPIRUN[@]}" -np 2 -x LD_PRELOAD="$BUILD_DIR/lib/libfragtune-collector.so" \
    -x FRAGTUNE_TRACE_DIR="$PWD/run.db.traces" ./program stays deadlock 1 >stuck 2>&1 &
launcher=$!
at_exit "kill $launcher 2>/dev/null"
for ((tries = 0; tries < 300; tries++)); do
    fragtune report run.db.traces >report.txt 2>&1 && grep -q deadlocked report.txt && break
    sleep 0.2
done
kill "$launcher"
wait "$launcher" || true

# A missing profile stands for the traces beside it.
fragtune report run.db >report.txt
expect_contains report.txt 'looks deadlocked'
expect_contains report.txt 'Where the ranks stopped'
expect_status 0 fragtune merge run.db.traces -o run.db --format json
expect_json "$STDOUT" '.ranks == 2 and .complete == false'
fragtune report run.db --format json >report.json
expect_json report.json '[.per_rank[] | [.last_call, .in_last_call, .last_peer, .last_function]] ==
    [["MPI_Recv", true, 1, "by_deadlock"], ["MPI_Recv", true, 0, "by_deadlock"]]'
expect_json report.json 'all(.per_rank[]; .waiting_s > 0.4)'

# Another build's symbols would name the wrong code.
rm program
cp "$(command -v fragtune)" program
expect_status 0 fragtune merge run.db.traces -o rebuilt.db
expect_contains "$STDERR" 'program has changed or gone'
fragtune report rebuilt.db --format json >report.json
expect_json report.json '.per_rank[0] | .last_function == null and
    (.last_location | startswith("program+0x"))'

cp run.db before.db
mkdir empty
expect_error 1 'holds no traces' fragtune merge empty -o run.db
expect_error 1 'absent' fragtune merge absent -o run.db
(ulimit -f 8 && trap '' XFSZ && expect_status 1 fragtune merge run.db.traces -o run.db)
expect_contains "$STDERR" 'cannot write the profile'
cmp run.db before.db
expect_equal "$(find . -maxdepth 1 -name '*run.db*' | wc -l)" 2

# A profile that is older than the traces beside it says so.
expect_status 0 fragtune report run.db
expect_lacks "$STDOUT" 'not the latest run'
touch -d '1 hour ago' run.db
expect_status 0 fragtune report run.db
expect_contains "$STDOUT" 'not the latest run'

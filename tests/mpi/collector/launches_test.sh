#!/usr/bin/env bash
# record and run reach the ranks however the launcher is called, and beside other tools.
# shellcheck disable=SC2016  # inner shells expand them
# shellcheck source=tests/mpi/collector/tracing.sh
source "$(dirname "$0")/tracing.sh"

program=(collector_scenarios exchange 10)
tool=$BUILD_DIR/tests/bin/libsite_tool.so

expect_recording() {
    expect_status 0 fragtune record -o run.db -- "$@"
    expect_lacks "$STDERR" warning
    fragtune report run.db --format json >report.json
    expect_json report.json '.complete and [.per_rank[].calls.MPI_Send.count] == [10, 10]'
}

expect_both_tools() {
    expect_recording "$@"
    expect_equal "$(grep -c 'the tool saw 10 sends' "$STDOUT")" 2
}

expect_recording sh -c 'FLAGS="-np 2 -x HOME"; timeout 60 mpirun $FLAGS "$@"' - "${program[@]}"
printf -- '-np 1 %s\n' "${program[*]}" "${program[*]}" >app
expect_recording "${MPIRUN[@]}" --app app

LD_PRELOAD=$tool expect_both_tools "${MPIRUN[@]}" -np 2 "${program[@]}"
expect_both_tools "${MPIRUN[@]}" -np 2 -x LD_PRELOAD="$tool" "${program[@]}"
expect_both_tools "${MPIRUN[@]}" -np 2 env LD_PRELOAD="$tool" "${program[@]}"
expect_both_tools "${MPIRUN[@]}" -np 2 sh -c 'LD_PRELOAD=$0:$LD_PRELOAD exec "$@"' "$tool" "${program[@]}"

# Behind another tool, the runtime's own messages still stay out of the recording.
expect_status 0 fragtune record -o map.db -- "${MPIRUN[@]}" -np 2 \
    sh -c 'LD_PRELOAD=$0:$LD_PRELOAD exec "$@"' "$tool" fragtune-example-hotspot --steps 1 --no-check
expect_equal "$(sqlite3 map.db "SELECT count(*) FROM sites WHERE module LIKE '%libfragtune.so%'")" 0

# A rank that is out of reach is named, with the cause.
expect_status 1 fragtune record -o none.db -- "${MPIRUN[@]}" -np 2 \
    sh -c 'export LD_PRELOAD=; exec "$@"' - fragtune-example-hotspot --steps 2
expect_contains "$STDERR" "nothing was recorded: fragtune-example-hotspot runs without the collector"
echo JOBS_LEFT_THRESHOLD=1 >tuned.conf
dropping=("${MPIRUN[@]}" -np 2 env -u JOBS_LEFT_THRESHOLD fragtune-example-hotspot --steps 2)
expect_status 1 fragtune run --config tuned.conf -- "${dropping[@]}"
expect_contains "$STDERR" "JOBS_LEFT_THRESHOLD=1 did not arrive"
expect_status 1 fragtune search --param JOBS_LEFT_THRESHOLD=1,2 -o found.conf -- "${dropping[@]}"
expect_contains "$STDERR" "did not arrive"
expect_status 1 fragtune search --param N=1,2 -o found.conf -- \
    sh -c 'N=4 exec fragtune-example-hotspot --steps 2'
expect_contains "$STDERR" "set it to 4"

# record and every reader of its folder take the same launch.
fragtune record --keep-traces -o two.db -- \
    sh -c 'timeout 60 mpirun -np 2 "$@" && timeout 60 mpirun -np 1 collector_annotated' - "${program[@]}"
fragtune report two.db.traces --format json >report.json
expect_json report.json '.per_rank | length == 2'

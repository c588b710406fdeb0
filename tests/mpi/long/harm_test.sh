#!/usr/bin/env bash
# Trouble with files and pipes harms no job, loses no profile, and changes no figure unnoticed.
# shellcheck disable=SC2016 # jq has variables of its own
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../../support/shell.sh"

JOB=("${MPIRUN[@]}" -np 2 long_steps steady allreduce)

wait_for_state() {
    local deadline=$((SECONDS + 60))
    until [[ $(find "$1" -name 'rank-*.state' -size +0 2>/dev/null | wc -l) == 2 ]]; do
        ((SECONDS < deadline)) || fail "the job did not start"
        sleep 0.02
    done
}

# Touching a mapped page that has lost its file raises SIGBUS, as a full copy-on-write disk does.
fragtune record -o cut.db -- "${JOB[@]}" 300 1000 2>cut.log &
recorder=$!
wait_for_state cut.db.traces
expect_error 1 "cut.db" fragtune record -o cut.db -- "${JOB[@]}" 1 1000
sleep 0.2
truncate -s 0 cut.db.traces/*/rank-1.state
wait $recorder || fail "the job died: $(cat cut.log)"
expect_contains cut.log "goes on"

fragtune record -o piped.db -- "${JOB[@]}" 20 1000 2>&1 | true
expect_status 0 fragtune report piped.db --format json
expect_json "$STDOUT" .complete

expect_status 0 fragtune record -o run.db --keep-traces -- "${JOB[@]}" 100 1000
expect_error 1 "small.db" bash -c 'ulimit -f 20 && exec fragtune merge run.db.traces -o small.db'
[[ ! -e small.db ]] || fail "a part of a profile was left"

rm run.db.traces/*/rank-1.*
expect_status 0 fragtune report run.db.traces --format json
expect_json "$STDOUT" '(.verdict | test("balanced") | not) and (.verdict | test("trace"))'

# Past the limit, the sums are in the state file.
expect_status 0 fragtune record -o sums.db --keep-traces --trace-limit 3kB -- "${JOB[@]}" 5000 20
printf '\1' | dd of="$(echo sums.db.traces/*/rank-1.state)" bs=1 seek=100000 conv=notrunc status=none
expect_status 0 fragtune report sums.db.traces --format json
expect_json "$STDOUT" 'any(.notes[]; test("damaged|checksum"))'

# More traces than files may be open.
make_traces many halo 200 20000
expect_status 0 bash -c 'ulimit -n 64 && exec fragtune merge many -o many.db'

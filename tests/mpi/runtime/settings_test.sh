#!/bin/bash
# Where settings come from, and the advice that the runtime gives.
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../../support/shell.sh"

# expect_ranks TEXT: both ranks printed a line that starts with it.
expect_ranks() {
    expect_equal "$(grep -c "^$1" "$STDOUT")" 2
}

# expect_advice COUNT TEXT
expect_advice() {
    [[ $(grep -c "^fragtune: .*$2" "$STDERR" || true) == "$1" ]] ||
        fail "not $1 lines with '$2' in: $(<"$STDERR")"
}

# Options, then the file, then the environment. Only rank 0's count.
echo "FRAGTUNE_WORKERS=3" >"my settings.conf"
options="FRAGTUNE_WORKERS=2 FRAGTUNE_QUIET=1"
expect_status 0 mpi_run 2 runtime-start threads "$options"
expect_ranks "status=0 workers=2 helper=1 link=measured"
expect_advice 0 ""
from_file=(env "FRAGTUNE_CONFIG=my settings.conf")
other_rank=(: -np 1 env FRAGTUNE_WORKERS=nonsense runtime-start threads)
expect_status 0 mpi_run 1 "${from_file[@]}" runtime-start threads "$options" "${other_rank[@]}"
expect_ranks "status=0 workers=3"
FRAGTUNE_WORKERS=4 expect_status 0 mpi_run 2 "${from_file[@]}" runtime-start threads "$options"
expect_ranks "status=0 workers=4"

# A bad setting is one line, and an error on every rank.
printf '# tuned\nJOBS_DIFFERENCE_RATIO=5\n' >bad.conf
FRAGTUNE_CONFIG=bad.conf expect_status 0 mpi_run 2 runtime-start threads
expect_ranks "status=2 "
expect_equal "$(<"$STDERR")" \
    "fragtune: bad.conf:2: JOBS_DIFFERENCE_RATIO is 5, but must lie between 0 and 1"

# Idleness under the threshold is named at the exit, and only then.
JOBS_LEFT_THRESHOLD=5 expect_status 0 mpi_run 2 runtime-start threads
expect_advice 1 "idle for [45][0-9]\.[0-9]% .* JOBS_LEFT_THRESHOLD=5 held back"
JOBS_LEFT_THRESHOLD=5 expect_status 0 mpi_run 2 runtime-start blocks
expect_advice 1 "idle for 50\.0% .* on blocks, while JOBS_LEFT_THRESHOLD=5 held back"
FRAGTUNE_BALANCER=none expect_status 0 mpi_run 2 runtime-start threads
expect_advice 0 ""

# After a plain MPI_Init there is one worker, and one line says what to change.
FRAGTUNE_WORKERS=2 JOBS_LEFT_THRESHOLD=0 expect_status 0 mpi_run 2 runtime-start plain
expect_ranks "status=0 workers=1 helper=0"
expect_advice 1 ""
expect_advice 1 "MPI_Init_thread with MPI_THREAD_SERIALIZED"

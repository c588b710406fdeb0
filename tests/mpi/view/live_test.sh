#!/usr/bin/env bash
# The view follows a real job: from before its start, through its calls, to its end or its death.
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../../support/shell.sh"
# shellcheck source=tests/support/terminal.sh
source "$SOURCE_DIR/tests/support/terminal.sh"

start_job() {
    fragtune record -o "$1" -- "${MPIRUN[@]}" -np 2 view_gated 1000 >job.log 2>&1 &
    job=$!
}
job=
# shellcheck disable=SC2016  # it is expanded at the exit
at_exit '[[ -z $job ]] || { kill "$job"; wait "$job"; }'

mkdir run.db.traces
open_terminal 80 24 fragtune view run.db.traces
see '\[7 Live\]' 'Waiting for a job'
start_job run.db
see '0 computing ' '1 MPI_Recv from 0 ' '1 computing +1 in MPI'
press j
see 'Rank 1 on .*: 1,00[0-9] MPI calls' 'In MPI_Recv, called .*main' '1 MPI_Recv .*░' '0 computing .*█'
press Enter
see 'Tag +7'
press q 1
see 'snapshot \(R renews it\)' 'Efficiency'
touch first
press 7
see '0 MPI_Barrier ' '1 computing '
touch second
wait "$job"
job=
see 'The job has ended, and' '2 ended'
press 4
see '0 → 1 +4 B'
see_no 'snapshot|incomplete'
press q
see_end 0

echo "A deadlock, and then a rank that is killed"
touch deadlock
start_job stuck.db
await_screen "a trace folder" test -d stuck.db.traces
open_terminal 80 24 fragtune view stuck.db
see '0 MPI_Recv from 1 ' '1 MPI_Recv from 0 ' 'may be a deadlock'
kill "$job"
wait "$job" || true
job=
see 'The job has ended unfinished'
press 1
see 'incomplete' 'was last in MPI_Recv'

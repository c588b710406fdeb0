# shellcheck shell=bash
# What the runtime's benchmarks share. REPEATS sets how many runs a median is taken over.
# shellcheck source=tests/support/bench.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../support/bench.sh"

export FRAGTUNE_QUIET=1

# field KEY: the value of each KEY=value on stdin.
field() {
    grep -oE "(^| )$1=[^ ]+" | cut -d= -f2
}

# median_of KEY FILE
median_of() {
    field "$1" <"$2" | median
}

# side_by_side COMMAND...: gives a launch its own session folder, so that others may start with it.
side_by_side() {
    OMPI_MCA_orte_tmpdir_base=$(mktemp -d "$SCRATCH/.mpi/XXXXXX") "$@"
}

# sleeping RANKS PROGRAM...: for fragments that sleep, on shared memory.
sleeping() {
    mpi_run "$1" --mca mpi_yield_when_idle 0 "${@:2}"
}

# sleeping_on_link RANKS PROGRAM...: the same on one shared link of 1 Gbit/s. Each launch has a
# network of its own.
sleeping_on_link() {
    side_by_side on_shaped_link 1gbit "${MPIRUN[@]}" -np "$1" --mca mpi_yield_when_idle 0 "${@:2}"
}

# computing RANKS PROGRAM...: each rank on a core of its own.
computing() {
    mpi_run "$1" --bind-to core "${@:2}"
}

# on_core CORE PROGRAM...: a single rank there.
on_core() {
    side_by_side mpi_run 1 taskset -c "$@" </dev/null
}

# balancing THRESHOLD RATIO COMMAND...
balancing() {
    JOBS_LEFT_THRESHOLD=$1 JOBS_DIFFERENCE_RATIO=$2 "${@:3}"
}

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

# range_of KEY FILE
range_of() {
    field "$1" <"$2" | sort -g | awk 'NR == 1 { least = $1 } END { printf "%.2f, %.2f", least, $1 }'
}

# sleeping RANKS PROGRAM...: for fragments that sleep, on shared memory.
sleeping() {
    mpi_run "$1" --mca mpi_yield_when_idle 0 "${@:2}"
}

# sleeping_on_link RANKS PROGRAM...: the same on one shared link of 1 Gbit/s. Each launch has a
# network and a session folder of its own, so several can run side by side.
sleeping_on_link() {
    OMPI_MCA_orte_tmpdir_base=$(mktemp -d "$SCRATCH/.mpi/XXXXXX") \
        on_shaped_link 1gbit "${MPIRUN[@]}" -np "$1" --mca mpi_yield_when_idle 0 "${@:2}"
}

# computing RANKS PROGRAM...: each rank on a core of its own.
computing() {
    mpi_run "$1" --bind-to core "${@:2}"
}

# balancing THRESHOLD RATIO COMMAND...
balancing() {
    JOBS_LEFT_THRESHOLD=$1 JOBS_DIFFERENCE_RATIO=$2 "${@:3}"
}

# interleave FILE COMMAND [FILE COMMAND]...: runs the commands in turn, each into its file.
interleave() {
    local run i pairs=("$@")
    for ((run = 0; run < ${REPEATS:-5}; run++)); do
        for ((i = 0; i < $#; i += 2)); do
            eval "${pairs[i + 1]}" >>"${pairs[i]}"
        done
    done
}

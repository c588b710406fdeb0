#!/usr/bin/env bash
# Functions are named in stripped programs, in Python, and in the threads of both OpenMP runtimes.
# shellcheck disable=SC2016 # jq has variables of its own
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../../support/shell.sh"

need_program mpicc objcopy taskset python3
HERE=$SOURCE_DIR/tests/mpi/causes

record() {
    expect_status 0 fragtune record -o run.db -- "${MPIRUN[@]}" -np "$@"
    fragtune report run.db --format json >report.json
}

cp "$(command -v causes_cases)" stripped
objcopy --only-keep-debug stripped stripped.debug
objcopy --strip-all --add-gnu-debuglink=stripped.debug stripped
record 2 ./stripped functions
expect_json report.json '.functions[0] | .name == "heavy_forces" and (.location | test("cases.c"))'

# At most two, for four threads to share.
CPUS=$(python3 -c 'import os; print(*sorted(os.sched_getaffinity(0))[:2], sep=",")')

# On a busy host the threads get less done, and the report must say why.
expect_half_idle() {
    expect_json report.json "((.efficiency.threads | near(0.5; 0.13)) and any(.findings[]; test(\"$1\"))) or
        (.efficiency.threads < 0.63 and any(.findings[]; test(\"share the cores\")))"
}

check_threads() {
    record 1 ./threads uneven
    expect_half_idle "more evenly"
    KMP_BLOCKTIME=0 record 1 ./threads stray
    expect_json report.json '.efficiency.threads > 0.5'
    record 2 --bind-to none taskset -c "$CPUS" ./threads even
    expect_json report.json 'all(.findings[]; test("more evenly") | not)'
    record 1 ./threads asleep forked
    expect_json report.json '(.efficiency.threads | near(0.53; 0.2)) and .functions[0].name == "sleep_s"'
    record 1 ./threads serial
    expect_half_idle "more of the code"
}
mpicc -D_GNU_SOURCE -g -O1 -fopenmp -I"$SOURCE_DIR" "$HERE/threads.c" -o threads
check_threads
if OMPI_CC=clang mpicc -D_GNU_SOURCE -g -O1 -fopenmp -I"$SOURCE_DIR" "$HERE/threads.c" -o threads 2>/dev/null; then
    check_threads
else
    echo "skipped: clang with libomp is not installed" >&2
fi

/usr/bin/python3 -c 'import mpi4py' 2>/dev/null || skip "mpi4py is not installed"
cat >slow.py <<'END'
import time
from mpi4py import MPI

def slow_filter(seconds):
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        sum(range(200))

for step in range(30):
    slow_filter(0.01 * MPI.COMM_WORLD.rank)
    MPI.COMM_WORLD.Barrier()
END
record 2 /usr/bin/python3 slow.py
expect_json report.json '.culprits[0] | .rank == 1 and .function == "slow_filter"'
expect_json report.json '.functions[0].location | test("slow.py:[0-9]+")'

/usr/bin/python3 -c 'import numpy' 2>/dev/null || skip "numpy is not installed"
cat >sort.py <<'END'
import numpy
from mpi4py import MPI

def sort_it(count):
    numpy.sort(numpy.random.rand(count))

for step in range(20):
    sort_it(1 + 300000 * MPI.COMM_WORLD.rank)
    MPI.COMM_WORLD.Barrier()
END
record 2 /usr/bin/python3 sort.py
expect_json report.json '.culprits[0].function == "sort_it" and .functions[0].location == "sort.py:5"'
# A few samples may have no Python frame, as when the interpreter ends.
expect_json report.json '([.functions[] | select(.name | test("(python|numpy|umath).*0x")).self_s] | add // 0) <
    0.2 * .functions[0].self_s'

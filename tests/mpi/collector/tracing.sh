# shellcheck shell=bash
# What the collector's tests share: runs under a plain LD_PRELOAD, and queries of their traces.
# shellcheck source=tests/support/shell.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../support/shell.sh"

HERE=$SOURCE_DIR/tests/mpi/collector
COLLECTOR=$BUILD_DIR/lib/libfragtune-collector.so
MPICH_COLLECTOR=$BUILD_DIR/lib/libfragtune-collector-mpich.so
export HERE

# use_mpich: later runs are MPICH's. Skips the test where it is absent.
use_mpich() {
    need_program mpicc.mpich mpiexec.mpich
    [[ -e $MPICH_COLLECTOR ]] || skip "there is no collector for MPICH in this build"
    COLLECTOR=$MPICH_COLLECTOR
    MPIRUN[-1]=mpiexec.mpich
}

# preloaded RANKS PROGRAM...: runs it with the collector, into a new folder `traces`.
preloaded() {
    rm -rf traces
    LD_PRELOAD=$COLLECTOR FRAGTUNE_TRACE_DIR=traces mpi_run "$@"
}

# trace RANKS PROGRAM...: likewise, checks that all goes quietly, and writes trace.json.
trace() {
    expect_status 0 preloaded "$@"
    expect_lacks "$STDERR" fragtune
    dump_trace traces >trace.json
    expect_trace 'all(.[]; .warning == null and .status.finished)'
}

# Helpers for conditions on one rank's part of trace.json.
# shellcheck disable=SC2016  # jq's variables
QUERIES='
    def records($kind): .records[] | select(.kind == $kind);
    def calls: records("call");
    def calls($name): calls | select(.call == "MPI_" + $name);
    def operations($kind): calls | .operations[] | select(.kind == $kind);
    def totals($kind): records("total") | select(.total == $kind);
    def name($id): records("name") | select(.id == $id) | .text;
    def count($name): [(calls($name) | 1), (calls | .polls["MPI_" + $name] // 0),
        (totals("call") | select(.call == "MPI_" + $name) | .count)] | add;'

# query FILTER: prints it for trace.json.
query() {
    jq -c "$QUERIES $1" trace.json
}

# expect_query FILTER JSON
expect_query() {
    local actual
    actual=$(query "$1")
    [[ $actual == "$(jq -c . <<<"$2")" ]] || fail "$1"$'\n'"is  ${actual:0:2000}"$'\n'"not $2"
}

# expect_trace CONDITION
expect_trace() {
    expect_query "$1" true
}

# wait_until COMMAND...
wait_until() {
    local deadline=$((SECONDS + 60))
    until "$@"; do
        ((SECONDS < deadline)) || fail "never came true: $*"
        sleep 0.05
    done
}

# need_packaged PROGRAM FILE: skips unless the system has both, and its MPI is the one under test.
need_packaged() {
    export OMPI_MCA_mpi_yield_when_idle=1
    need_program "$1"
    [[ -r $2 ]] || skip "$2 is absent"
    [[ $(realpath "$(command -v mpirun)") == /usr/bin/* ]] || skip "$1 is built with another MPI"
}

# profile RANKS PROGRAM...: records it into run.db, and writes report.json.
profile() {
    expect_status 0 fragtune record -o run.db -- "${MPIRUN[@]}" -np "$@"
    expect_lacks "$STDERR" "fragtune: warning"
    fragtune report run.db --format json >report.json
    expect_json report.json ".complete and .ranks == $1"
}

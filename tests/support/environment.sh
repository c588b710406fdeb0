# shellcheck shell=bash
# What tests and benchmarks share: the built programs on PATH, an empty scratch folder to work in,
# and ways to start MPI on a small machine.
set -euo pipefail

SOURCE_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD_DIR=${FRAGTUNE_BUILD_DIR:-$SOURCE_DIR/build}
SHARED_DATA=$SOURCE_DIR/../shared/data
PATH=$BUILD_DIR/bin:$BUILD_DIR/tests/bin:$PATH:/usr/sbin:/sbin
unset "${!FRAGTUNE_@}" "${!JOBS_@}"
export SOURCE_DIR BUILD_DIR SHARED_DATA LC_ALL=C.UTF-8

# More ranks than cores, as root too, under Open MPI 4 and 5. Naming the shared-memory transport
# saves each launch the search for a network.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
export OMPI_MCA_hwloc_base_binding_policy=none PRTE_MCA_hwloc_default_binding_policy=none
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=^openib,ofi,uct,usnic,tcp OMPI_MCA_osc=^ucx
export OMPI_MCA_oob_tcp_if_include=lo

SCRATCH=$(mktemp -d "${TMPDIR:-/tmp}/fragtune-test.XXXXXX")
# Open MPI's session folders race when two jobs start at once under one parent.
export OMPI_MCA_orte_tmpdir_base=$SCRATCH/.mpi
mkdir "$SCRATCH/.mpi" "$SCRATCH/work"
cd "$SCRATCH/work"

exit_commands=()

# at_exit COMMAND: runs it when the script ends, the last one given first.
at_exit() {
    exit_commands=("$1" "${exit_commands[@]}")
}

clean_up() {
    local command
    for command in "${exit_commands[@]}"; do
        eval "$command" || true
    done
    cd /
    chmod -R u+rwX "$SCRATCH" 2>/dev/null || true
    rm -rf "$SCRATCH"
}
trap clean_up EXIT
trap 'exit 143' INT TERM

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

skip() {
    echo "skipped: $*" >&2
    exit 77
}

need_program() {
    local program
    for program; do
        command -v "$program" >/dev/null || skip "$program is not installed"
    done
}

need_shared_data() {
    [[ -d $SHARED_DATA ]] || skip "$SHARED_DATA is absent"
}

# The launcher, with a time-out: `"${MPIRUN[@]}" -np 2 program`, also after `fragtune record --`.
MPIRUN=(timeout -k 5 "${MPI_TIMEOUT_S:-120}" mpirun)

# mpi_run RANKS PROGRAM...
mpi_run() {
    "${MPIRUN[@]}" -np "$@"
}

can_shape_link() {
    command -v tc >/dev/null && on_shaped_link 1gbit true 2>/dev/null
}

# on_shaped_link RATE COMMAND...: runs it in a new network namespace where all ranks share one TCP
# link of that rate, such as 1gbit. After a pause it lets 256 kB through at once; with
# SHAPED_PACKET set, only one packet of that many bytes, as a real link does.
on_shaped_link() {
    local unshare=(unshare --net)
    ((EUID == 0)) || unshare+=(--map-root-user)
    # shellcheck disable=SC2016  # the inner shell expands them
    OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo "${unshare[@]}" sh -c \
        'ip link set lo up mtu "${SHAPED_PACKET:-65536}" &&
        tc qdisc add dev lo root tbf rate "$0" burst $((${SHAPED_PACKET:-262044} + 100)) latency 400ms &&
         exec "$@"' "$@"
}

# shellcheck shell=bash
# The workloads of the prediction and tuning benchmarks, and how to run them. A case is written
# WORKLOAD/NETWORK, where the network is `memory` or `link` (one shared link of 1 Gbit/s).
# shellcheck source=tests/support/bench.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../support/bench.sh"

export FRAGTUNE_QUIET=1 OMPI_MCA_mpi_yield_when_idle=0
WORK_S=10
DATA_BYTES=100e6
# A folder in which to keep the workloads' profiles, when a benchmark is run in pieces.
PROFILES=${PROFILES:-$PWD}
declare -A COMPUTED_SIZES=([hotspot]="--steps 24" [matmul]="" [diagonal]="--block-size 60" [adaptive]="")

# import_scaled PATH PROFILE: to WORK_S of work, and no more than DATA_BYTES of files.
import_scaled() {
    [[ ! -f $2 ]] || return 0
    local scales
    read -ra scales <<<"$(fragtune import "$1" -o "$2" --format json 2>/dev/null |
        jq -r "[$WORK_S / .work_s, $DATA_BYTES / ([.bytes, $DATA_BYTES] | max)] | @tsv")"
    fragtune import "$1" -o "$2" --time-scale "${scales[0]}" --size-scale "${scales[1]}" \
        >/dev/null 2>&1
}

# choose_case WORKLOAD/NETWORK: sets PROGRAM, NETWORK, LAUNCH_FLAGS and COMPUTES.
choose_case() {
    local workload=${1%/*}
    local profile=$PROFILES/$workload.db
    NETWORK=${1#*/}
    COMPUTES=false
    PROGRAM=(fragtune-rehearse "$profile" --format json)
    case $workload in
    montage | 1000genome | seismology | rnaseq)
        need_shared_data
        import_scaled "$SHARED_DATA/wfformat/$workload"*.json "$profile"
        ;;
    vt)
        need_shared_data
        import_scaled "$SHARED_DATA"/vt/nolb-* "$profile"
        ;;
    short-steps)
        # Nearly even already, in phases so short that the balancer's messages cost more than they win.
        sample_profile "$profile" ranks=16 loaded_ranks=16 phases=150 fragments=64 duration_s=0.0002 \
            spread=0.5
        ;;
    matmul-timed) PROGRAM=(fragtune-example-matmul --timed "$WORK_S") ;;
    diagonal-timed) PROGRAM=(fragtune-example-diagonal --timed "$WORK_S" --blocks 40 --block-size 39) ;;
    hotspot | matmul | diagonal | adaptive)
        COMPUTES=true
        read -ra PROGRAM <<<"fragtune-example-$workload --no-check ${COMPUTED_SIZES[$workload]}"
        ;;
    hotspot-timed | adaptive-timed)
        # These two cannot sleep, so what they computed on one rank is rehearsed.
        local sizes=(--substeps 66000)
        [[ $workload == hotspot-timed ]] || sizes=(--points 60000)
        [[ -f $profile ]] || fragtune record -o "$profile" -- "${MPIRUN[@]}" -np 1 \
            "fragtune-example-${workload%-timed}" --no-check "${sizes[@]}" >/dev/null 2>&1
        ;;
    *) fail "there is no workload '$workload'" ;;
    esac
    [[ $NETWORK == memory ]] || can_shape_link || skip "a shaped link needs tc and a network namespace"
    LAUNCH_FLAGS=(--bind-to none)
    if $COMPUTES; then
        LAUNCH_FLAGS=(--bind-to core)
    fi
}

# launch RANKS SETTINGS [WRAPPER...]: runs the case, and prints the time that it reports, from its
# first spawn to the end of its last wait. SETTINGS is "BALANCER PLAN THRESHOLD RATIO [BATCH]".
launch() {
    local ranks=$1 network=() variables
    read -ra variables <<<"$(assignments "$2")"
    shift 2
    [[ $NETWORK == memory ]] || network=(on_shaped_link 1gbit)
    "${network[@]}" env "${variables[@]}" "$@" "${MPIRUN[@]}" "${LAUNCH_FLAGS[@]}" -np "$ranks" \
        "${PROGRAM[@]}" >run.out 2>run.err || fail "${PROGRAM[*]}: $(cat run.err)"
    grep -oE 'elapsed_s(=|": )[0-9.e-]+' run.out | grep -oE '[0-9][0-9.e-]*$'
}

# assignments SETTINGS: the same as KEY=VALUE words.
assignments() {
    local balancer plan threshold ratio batch
    read -r balancer plan threshold ratio batch <<<"$1"
    echo "FRAGTUNE_BALANCER=$balancer FRAGTUNE_PLAN=$plan JOBS_LEFT_THRESHOLD=$threshold" \
        "JOBS_DIFFERENCE_RATIO=$ratio FRAGTUNE_MAP_BATCH=${batch:-auto}"
}

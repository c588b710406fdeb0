# shellcheck shell=bash
# A one-node Slurm of the test's own: 8 processors, on loopback, with private paths and ports. It
# is stopped when the test ends. Source it after tests/support/shell.sh.

CLUSTER=$SCRATCH/slurm

# wait_until SECONDS COMMAND...
wait_until() {
    local deadline=$((SECONDS + $1))
    shift
    until "$@"; do
        ((SECONDS < deadline)) || fail "timed out: $*"$'\n'"$(tail -n 15 "$CLUSTER"/*.log)"
        sleep 0.1
    done
}

# start_daemon NAME ARGUMENT...: it must stay in the foreground, so that its id is known.
start_daemon() {
    "$@" &>"$CLUSTER/$1.log" &
    at_exit "kill $!; wait $!"
}

# A port below those that the kernel hands out, which no socket holds.
free_port() {
    local port
    while port=$((20000 + RANDOM % 10000)); [[ $port == "${1:-}" ]] ||
        grep -qs "$(printf ':%04X ' "$port")" /proc/net/tcp /proc/net/tcp6; do :; done
    echo "$port"
}

# write_configuration HOST ADDRESS
write_configuration() {
    local port
    port=$(free_port)
    cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=$1($2)
SlurmctldPort=$port
SlurmdPort=$(free_port "$port")
SlurmUser=root
AuthInfo=socket=$CLUSTER/munge.socket
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation=$CLUSTER/state
SlurmdSpoolDir=$CLUSTER/spool
SlurmctldPidFile=$CLUSTER/slurmctld.pid
SlurmdPidFile=$CLUSTER/slurmd.pid
TmpFS=$CLUSTER
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=pmix
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
EnforcePartLimits=ALL
KillWait=2
JobCompType=jobcomp/filetxt
JobCompLoc=$CLUSTER/completed
NodeName=$1 NodeAddr=$2 CPUs=8
PartitionName=all Nodes=$1 Default=YES MaxTime=60 State=UP
END
}

node_is_idle() {
    [[ $(sinfo --noheader --format=%t 2>/dev/null) == idle ]]
}

queue_is_empty() {
    local jobs
    jobs=$(squeue --noheader) && [[ -z $jobs ]]
}

cancel_jobs() {
    scancel --partition=all
    (wait_until 20 queue_is_empty)
}

start_cluster() {
    need_program munged slurmctld slurmd sbatch srun sacct
    ((EUID == 0)) || skip "slurmd needs root"
    # The daemons listen on the address of the host's name.
    local host=${HOSTNAME%%.*} address
    address=$(getent -s files ahostsv4 "$HOSTNAME" | awk 'NR == 1 { print $1 }') || true
    [[ $address == 127.* ]] || skip "/etc/hosts does not put $HOSTNAME on loopback"

    # Nothing may lead a command to a real cluster, or to a search of DNS for one.
    unset "${!SLURM_@}" "${!SBATCH_@}" "${!SRUN_@}" "${!SQUEUE_@}" "${!SCANCEL_@}" "${!SACCT_@}" "${!SINFO_@}"
    export SLURM_CONF=$CLUSTER/slurm.conf
    mkdir -p "$CLUSTER"/{state,spool}
    write_configuration "$host" "$address"

    chmod 755 "$SCRATCH" "$CLUSTER"
    (umask 077 && head -c 128 /dev/urandom >"$CLUSTER/munge.key")
    start_daemon munged --foreground --socket="$CLUSTER/munge.socket" \
        --key-file="$CLUSTER/munge.key" --pid-file="$CLUSTER/munge.pid" \
        --seed-file="$CLUSTER/munge.seed"
    wait_until 60 test -S "$CLUSTER/munge.socket"
    start_daemon slurmctld -D
    start_daemon slurmd -D -N "$host"
    wait_until 60 node_is_idle
    at_exit cancel_jobs
}

#!/usr/bin/env bash
# Generated scripts, and record and run over srun, on a real Slurm.
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../../support/shell.sh"
# shellcheck source=tests/mpi/batch/cluster.sh
source "$SOURCE_DIR/tests/mpi/batch/cluster.sh"

start_cluster
SRUN=(srun --time=2)
# Eight processors are declared on however few the machine has.
export OMPI_MCA_mpi_yield_when_idle=1

# record and run reach every rank through srun.
expect_status 0 fragtune record -o ring.db -- "${SRUN[@]}" -n 3 batch_ring
fragtune report ring.db --format json >report.json
expect_json report.json '.ranks == 3 and .complete and ([.traffic[].bytes] | add) == 3e6'

printf 'JOBS_LEFT_THRESHOLD=0\nJOBS_DIFFERENCE_RATIO=0.125\n' >tuned.conf
expect_status 0 fragtune run --config tuned.conf -- "${SRUN[@]}" -n 2 batch_ring
expect_equal "$(grep -c 'of 2, ratio 0.125' "$STDOUT")" 2

# A plain program's script: the recorded ranks, the settings, and a hostile argument intact.
# shellcheck disable=SC2016  # nothing is to expand it
argument='it'\''s $(touch hacked) `a` "b"; *'
# shellcheck disable=SC2016  # the job expands it
fragtune sbatch ring.db --config tuned.conf -o ring.sh --directive=--output=ring.out \
    --launcher 'srun -n $SLURM_NTASKS' -- batch_ring "$argument"
sbatch --export=NONE,PATH,"$(IFS=, && echo "${!OMPI_*}")" ring.sh
wait_until 120 queue_is_empty
expect_equal "$(grep -cF "of 3, ratio 0.125, argument <$argument>" ring.out)" 3
[[ ! -e hacked ]] || fail "the argument was run"

# srun --export=NONE drops the environment.
expect_status 0 fragtune record -o bare.db -- "${SRUN[@]}" -n 2 \
    --export="NONE,$(IFS=, && echo "${!OMPI_*}")" "$(command -v batch_ring)"
expect_contains "$STDERR" "of 2 ranks"

# A signal for the batch script reaches the program, and mpirun leaves a rank its processors.
FRAGTUNE_WORKERS=2 fragtune record -o wide.db -- "${MPIRUN[@]}" -np 1 fragtune-example-hotspot --steps 1
# shellcheck disable=SC2016  # the rank expands them
fragtune sbatch wide.db --ranks 1 --launcher 'mpirun -np 1' -o signal.sh -- \
    sh -c 'trap "touch warned; exit" USR1; nproc >cpus; for i in $(seq 600); do sleep 0.1; done'
id=$(OMPI_MCA_hwloc_base_binding_policy=core sbatch --parsable signal.sh)
wait_until 60 test -s cpus
scancel --batch --signal=USR1 "$id"
wait_until 120 queue_is_empty
[[ -e warned ]] || fail "the program never got the signal"
expect_equal "$(($(<cpus) > 1 || $(nproc) == 1))" 1

# A tuned job: record, tune, and run with the tuned settings while recording again.
program=(fragtune-example-hotspot --steps 6)
FRAGTUNE_BALANCER=none expect_status 0 fragtune record -o run.db -- "${SRUN[@]}" -n 2 "${program[@]}"
expect_status 0 fragtune tune run.db -o tuned.conf
fragtune sbatch run.db --config tuned.conf --ranks 2 --record 'second run.db' -o job.sh -- \
    "${program[@]}"
id=$(sbatch --parsable job.sh)
wait_until 120 queue_is_empty
scontrol show job "$id" >job.txt
expect_contains job.txt 'JobState=COMPLETED'
expect_contains job.txt 'NumTasks=2 '
fragtune report 'second run.db' --format json >report.json
expect_json report.json '.ranks == 2 and .complete'
fragtune predict 'second run.db' --ranks 2 --format json >used.json
fragtune predict run.db --config tuned.conf --ranks 2 --format json >tuned.json
fixed='.settings | delpaths(.auto | map([.]))'
expect_equal "$(jq -c "$fixed" used.json)" "$(jq -c "$fixed" tuned.json)"

# A tiled batch. The plan is for 4 of the 8 processors, so only the dependencies hold jobs back.
# One job fails, which must not strand those that follow it.
cat >work <<'END'
echo "start $SLURM_JOB_NAME $SLURM_NTASKS" >>events
sleep "$1"
echo "end $SLURM_JOB_NAME $SLURM_NTASKS" >>events
END
cat >night.csv <<'END'
id,procs,time,command
a,3,2,sh work 0.2; exit 1
b,2,2,sh work 0.2
c,4,1,sh work 0.1
d,2,2,sh work 0.2
e,1,2,sh work 1
END
fragtune schedule night.csv --procs 4 --policy tile --scripts 'the night' --format json >plan.json
expect_json plan.json '.makespan_s == 5'
'the night/submit.sh' --partition=all
wait_until 120 queue_is_empty
expect_equal "$(grep -c '^end' events)" 5
awk '{ busy += ($1 == "start" ? $3 : -$3) } busy > 4 { exit 1 }' events ||
    fail "more processors were busy than planned:"$'\n'"$(cat events)"
jq -Rs 'split("\n")[:-1] | map(split(" ")) | to_entries
    | map({key: "\(.value[0]) \(.value[1])", value: .key}) | from_entries' events >order.json
jq -s '{plan: .[0].starts, order: .[1]}' plan.json order.json >both.json
# shellcheck disable=SC2016  # jq's variables
expect_json both.json '. as {$plan, $order} | all($plan[] | select(.start_s > 0); . as $job
    | any($plan[]; .end_s == $job.start_s and $order["end \(.id)"] < $order["start \($job.id)"]))'

# Slurm's own account of all that reads back, in each of its layouts.
columns=JobID,JobName,Start,End,NNodes,State
for layout in --parsable --parsable2 --allusers '-P --delimiter=<>' '-p --noheader' --noheader; do
    read -ra options <<<"$layout"
    named=()
    [[ $layout != *noheader ]] || named=(--columns "$columns")
    SLURM_TIME_FORMAT=%FT%T%z sacct --completion "${options[@]}" --format="$columns" >history.txt
    expect_status 0 fragtune schedule history.txt --procs 8 --policy fifo --format json "${named[@]}"
    expect_json "$STDOUT" '.jobs + .dropped == 12 and .dropped_by_cause.unreadable == 0'
done

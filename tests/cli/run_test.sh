#!/usr/bin/env bash
# `run` checks the file, hands its values to every rank, and returns the program's status.
# shellcheck disable=SC2016  # the ranks expand the variables
source "$(dirname "$0")/../support/shell.sh"

printf 'export jobs_left_threshold = "0,25"\r\nOMP_SCHEDULE="dynamic, 4"\r\n' >'my tuned.conf'
run=(fragtune run --config 'my tuned.conf' --)
show=(sh -c 'echo "$JOBS_LEFT_THRESHOLD/$OMP_SCHEDULE/${MINE:-}"')
both_ranks() {
    printf '%s\n%s' "$1" "$1"
}

expect_equal "$("${run[@]}" "${MPIRUN[@]}" -np 2 "${show[@]}")" "$(both_ranks '0.25/dynamic, 4/')"

# Open MPI refuses -x beside mca_base_env_list; the user's choice of either must keep working.
mine=$(both_ranks '0.25/dynamic, 4/1')
expect_equal "$("${run[@]}" "${MPIRUN[@]}" -x MINE=1 -np 2 "${show[@]}")" "$mine"
printf '#!/bin/sh\nexec timeout 60 mpirun -x MINE=1 -np 2 "$@"\n' >wrapper
chmod +x wrapper
expect_equal "$("${run[@]}" ./wrapper "${show[@]}")" "$mine"
printf 'timeout 60 mpirun -np 2 \\\n\t-x MINE=1 "$@"\n' >job.slurm
expect_equal "$("${run[@]}" sh job.slurm "${show[@]}")" "$mine"
if mpirun --version | grep -q ' 4\.'; then
    expect_equal "$(OMPI_MCA_mca_base_env_list=MINE=1 "${run[@]}" "${MPIRUN[@]}" -np 2 "${show[@]}")" "$mine"
    expect_equal "$("${run[@]}" "${MPIRUN[@]}" --mca mca_base_env_list MINE=1 -np 2 "${show[@]}")" "$mine"
    mkdir .openmpi
    echo 'mca_base_env_list = MINE=1' >.openmpi/mca-params.conf
    expect_equal "$(HOME=$PWD "${run[@]}" "${MPIRUN[@]}" -np 2 "${show[@]}")" "$mine"
fi

JOBS_LEFT_THRESHOLD=2 expect_status 0 "${run[@]}" "${show[@]}"
expect_contains "$STDOUT" '2/dynamic'
expect_contains "$STDERR" "JOBS_LEFT_THRESHOLD=2 in the environment wins over the file's 0.25"

echo THRESHOLD=1 >short.conf
expect_status 0 fragtune run --config short.conf -- true
expect_contains "$STDERR" 'did you mean JOBS_LEFT_THRESHOLD?'
expect_status 0 fragtune run --config /dev/null -- true
expect_contains "$STDERR" 'sets nothing'

expect_status 7 "${run[@]}" sh -c 'exit 7'
expect_status 137 "${run[@]}" sh -c 'kill -9 $$'
expect_error 127 'cannot run ./absent' "${run[@]}" ./absent

# A signal reaches the program, and fragtune waits for it to end.
for signal in TERM USR1 ALRM; do
    "${run[@]}" sh -c 'trap "exit 9" $0; touch $0; for i in $(seq 600); do sleep 0.1; done' "$signal" &
    until [[ -e $signal ]]; do sleep 0.02; done
    kill -s "$signal" $!
    expect_status 9 wait $!
done

echo JOBS_DIFFERENCE_RATIO=5 >bad.conf
expect_error 1 'bad.conf:1: JOBS_DIFFERENCE_RATIO is 5, but must lie between 0 and 1' \
    fragtune run --config bad.conf -- touch ran
FRAGTUNE_PLAN=best expect_error 1 'in the environment: FRAGTUNE_PLAN' "${run[@]}" touch ran
expect_error 1 'cannot open absent.conf' fragtune run --config absent.conf -- touch ran
expect_error 1 'Is a directory' fragtune run --config . -- touch ran
expect_error 1 'larger than the limit' fragtune run --config /dev/zero -- touch ran
[[ ! -e ran ]] || fail "the program ran in spite of a bad setting"

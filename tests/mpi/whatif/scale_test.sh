#!/usr/bin/env bash
# `scale`, and the rank counts that `sbatch` and `place` choose from the same recordings.
# shellcheck disable=SC2016 # jq has variables of its own
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../../support/shell.sh"

export OMPI_MCA_mpi_yield_when_idle=1

# record RANKS ARGUMENT...: leaves RANKS.db. A fit multiplies any pause in its largest runs, whose ranks
# also queue for the cores, so those are the fastest of three.
record() {
    local tries=$(($1 < 4 ? 1 : 3)) least_ns='' elapsed_ns
    for (( ; tries > 0; tries--)); do
        expect_status 0 fragtune record -o try.db -- "${MPIRUN[@]}" -np "$1" whatif_solver "${@:2}"
        elapsed_ns=$(sqlite3 try.db 'SELECT elapsed_ns FROM run')
        if [[ -z $least_ns ]] || ((elapsed_ns < least_ns)); then
            least_ns=$elapsed_ns
            mv try.db "$1.db"
        fi
    done
}

# A step takes 480/p + 60/p^(2/3) + 30 + 3 log p ms: 66 on 32 ranks. These parts are too short for
# a handful of samples to tell apart, so the limiter comes from the calls' exact times.
for ranks in 1 2 4 8; do
    FRAGTUNE_SAMPLE_RATE=0 record $ranks parts 4 480 60 30 3
done
expect_status 0 fragtune scale {8,1,2,4}.db --ranks 16,32,1000 --format json
expect_json "$STDOUT" '.predictions[1] | .ranks == 32 and (.elapsed_s | near(0.3; 0.1)) and .low_s < .elapsed_s and
    .high_s > .elapsed_s and .efficiency < 0.5'
expect_json "$STDOUT" '.predictions[2] | .elapsed_s == null and (.refusal | test("factor of 32"))'
expect_json "$STDOUT" '.scaling == "strong" and (.recommended_ranks == 4 or .recommended_ranks == 8) and
    (.limiter.name | test("serial|tree")) and [.measured[].ranks] == [1, 2, 4, 8]'
expect_status 0 fragtune scale {1,2,4,8}.db
expect_contains "$STDOUT" "What will stop the scaling"

expect_error 1 "a run on 4 ranks would help most" fragtune scale 1.db 2.db 2.db
expect_error 1 "cannot be predicted" fragtune scale {1,2,4}.db --ranks 5000
expect_status 0 fragtune record -o other.db -- "${MPIRUN[@]}" -np 3 long_steps steady allreduce 5 1000
expect_error 1 "different programs" fragtune scale {1,2,other}.db

expect_status 0 fragtune sbatch {1,2,4,8}.db --deadline 0.87s --format json -- ./app
expect_json "$STDOUT" '.ranks == 4 and .predicted and .high_s <= 0.87'
expect_status 0 fragtune sbatch {1,2,4,8}.db --budget 0.001 --format json -- ./app
expect_json "$STDOUT" '.ranks >= 4 and .ranks * .high_s <= 3.6'
expect_error 1 "deadline" fragtune sbatch {1,2,4,8}.db --deadline 10ms -- ./app
expect_error 1 "budget" fragtune sbatch {1,2,4,8}.db --budget 0.0001 -- ./app
printf '[cluster home]\nfree = 64\nprice = 1\n' >sites.ini
expect_status 0 fragtune place sites.ini --home home --profile={1,2,4,8}.db --deadline 0.87s --format json
expect_json "$STDOUT" '.nodes == 4'

for ranks in 1 2 4; do
    record $ranks lumped 3 200 0 0 10 weak
done
expect_status 0 fragtune scale {1,2,4}.db --ranks 16 --format json
expect_json "$STDOUT" '.scaling == "weak" and (.predictions[0].efficiency | near(0.83; 0.15))'
expect_error 1 "the work grows with the ranks" fragtune sbatch {1,2,4}.db -- ./app

# Scripts that share an interpreter, and no code.
sqlite3 other.db "UPDATE run SET source = 'python3 -u other.py'"
for ranks in 1 2; do
    sqlite3 $ranks.db "UPDATE run SET source = 'python3 -u solver.py'"
done
expect_error 1 "different programs" fragtune scale {1,2,other}.db

# A run takes 400/p + 12 p^2 ms: 3.1 s on 16 ranks.
for ranks in 1 2 4 8; do
    record $ranks growing 1 400 0 12 2
done
expect_status 0 fragtune scale {1,2,4,8}.db --ranks 16 --scaling strong --format json
expect_json "$STDOUT" '(.predictions[0].elapsed_s | near(3.1; 0.7)) and .limiter.name == "serial"'

# No law fits p^6.
for ranks in 2 4 8; do
    record $ranks growing 1 2400 0 0.0006 6
done
expect_status 1 fragtune scale {2,4,8}.db --ranks 16 --scaling strong

# 28 blocks divide evenly on all but 8 ranks, and that leap is no growth.
for ranks in 2 4 8; do
    record $ranks blocks 2 40 28 0 0
done
expect_status 0 fragtune scale {2,4,8}.db --ranks 14 --format json
expect_json "$STDOUT" '.predictions[0] | .elapsed_s > 0.1 and .low_s < 0.25'

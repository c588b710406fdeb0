#!/usr/bin/env bash
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../support/shell.sh"

sample_profile run.db ranks=4 fragments=24 duration_s=500 input_bytes=100000000
printf 'JOBS_LEFT_THRESHOLD=0\r\njobs_difference_ratio=0,1\r\nOTHER="it is"\r\n' >tuned.conf

# The script agrees with predict, also on another network.
for options in "" "--ranks 3" "--ranks 16 --bandwidth 100Mbit/s"; do
    read -ra words <<<"$options"
    fragtune predict run.db --config tuned.conf "${words[@]}" --format json >predict.json
    fragtune sbatch run.db --config tuned.conf "${words[@]}" --margin 50% --format json -- ./app \
        >script.json
    jq -s '{predict: .[0], job: .[1]}' predict.json script.json >both.json
    # shellcheck disable=SC2016  # jq's variables
    expect_json both.json '.job as $job | $job.ranks == .predict.recommended_ranks
        and any(.predict.predictions[]; .ranks == $job.ranks and .whole_s == $job.elapsed_s)
        and $job.high_s > $job.elapsed_s
        and $job.time_limit_s == ((1.5 * $job.high_s + 30) / 60 | ceil) * 60
        and ($job.script | test("#SBATCH --ntasks=\($job.ranks)\n") and test("margin of 50%"))'
done

# Each argument arrives as it was, and the settings need no file.
mkdir bin
cat >bin/srun <<'END'
#!/bin/sh
printf '[%s]' "$JOBS_DIFFERENCE_RATIO" "$FRAGTUNE_BALANCER" "$OTHER" "$@"
END
chmod +x bin/srun
# shellcheck disable=SC2016,SC2088  # nothing is to expand them
program=('./my app' '' "it's" '$(touch hacked)' $'a\n#SBATCH --ntasks=99' '*' '~/x' '{a,b}' 'A=1')
expect_status 0 fragtune sbatch run.db --config tuned.conf --ranks 1 -o job.sh \
    --launcher 'srun --mpi=pmix' --directive=--partition=short -- "${program[@]}"
expect_contains "$STDERR" "submit with: sbatch job.sh"
expect_equal "$(PATH=$PWD/bin:$PATH bash job.sh)" \
    "$(printf '[%s]' 0.1 central 'it is' --mpi=pmix "${program[@]}")"
expect_equal "$(head -n 5 job.sh)" "#!/bin/bash
#SBATCH --job-name=my_app
#SBATCH --ntasks=1
#SBATCH --time=04:24:00
#SBATCH --partition=short"

echo FRAGTUNE_WORKERS=4 >workers.conf
expect_status 0 fragtune sbatch run.db --config workers.conf --record 'new run.db' -- mpirun ./app
expect_contains "$STDOUT" "#SBATCH --cpus-per-task=4"
expect_contains "$STDOUT" "/bin/fragtune record -o 'new run.db' -- mpirun ./app"

# A launcher behind a wrapper is not itself started on every rank. --launcher may use variables.
expect_status 0 fragtune sbatch run.db --ranks 1 -- env A=1 mpirun ./app
expect_equal "$(tail -n 1 "$STDOUT")" "exec env 'A=1' mpirun ./app"
# shellcheck disable=SC2016  # the job expands it
expect_status 0 fragtune sbatch run.db --ranks 1 --launcher 'srun -n $SLURM_NTASKS' -- ./app mpirun
expect_contains <(SLURM_NTASKS=7 PATH=$PWD/bin:$PATH bash "$STDOUT") '[-n][7][./app][mpirun]'

cp job.sh before.sh
echo JOBS_DIFFERENCE_RATIO=5 >bad.conf
expect_error 1 "bad.conf:1:" fragtune sbatch run.db --config bad.conf -o job.sh -- ./app
expect_error 1 "tuned.conf" fragtune sbatch tuned.conf -o job.sh -- ./app
expect_error 1 "more ranks than the limit" fragtune sbatch run.db --ranks 2000000 -o job.sh -- ./app
expect_error 2 "one line" fragtune sbatch run.db --directive=$'-p a\nrm x' -o job.sh -- ./app
expect_status 2 fragtune sbatch run.db -o job.sh
cmp job.sh before.sh

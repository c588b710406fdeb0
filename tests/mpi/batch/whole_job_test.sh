#!/usr/bin/env bash
# A script asks for all that the job needs, also outside what is replayed.
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../../support/shell.sh"

# One rank sleeps for 1.2 s, of which 0.8 s lie between the maps.
expect_status 0 fragtune record -o divided.db -- "${MPIRUN[@]}" -np 4 batch_job divided
expect_status 0 fragtune sbatch divided.db --ranks 1 --format json -- batch_job divided
expect_json "$STDOUT" '.predicted and .high_s >= 1.2'
expect_status 0 fragtune predict divided.db --ranks 1 --format json
expect_json "$STDOUT" '.predictions[0].high_s >= 0.8'

expect_status 0 fragtune record -o outside.db --keep-traces -- "${MPIRUN[@]}" -np 2 batch_job outside
for source in outside.db outside.db.traces; do
    expect_status 0 fragtune sbatch $source --format json -- batch_job outside
    expect_json "$STDOUT" '.outside_s >= 3 and .elapsed_s >= .outside_s and .cpus_per_task == 1'
done

sqlite3 outside.db 'UPDATE rank_usage SET team = 3, serial_ns = 1e8, parallel_ns = 1e9 WHERE rank = 1'
expect_status 0 fragtune sbatch outside.db -- batch_job outside
expect_contains "$STDOUT" "#SBATCH --cpus-per-task=3"

# The settings' threads count, and fewer than were recorded need more time.
for threads in 8 1; do
    echo OMP_NUM_THREADS=$threads >threads.conf
    expect_status 0 fragtune sbatch outside.db --config threads.conf --format json -- batch_job outside
    expect_contains "$STDERR" "OMP_NUM_THREADS=$threads"
    expect_json "$STDOUT" ".cpus_per_task == $threads"
done
recorded_s=$(fragtune report outside.db --format json | jq .elapsed_s)
expect_json "$STDOUT" ".elapsed_s - .outside_s > 2.9 * $recorded_s"

# A team that hardly worked gets no processors.
sqlite3 outside.db 'UPDATE rank_usage SET parallel_ns = 1e6 WHERE rank = 1'
expect_status 0 fragtune sbatch outside.db --format json -- batch_job outside
expect_json "$STDOUT" '.cpus_per_task == 1'

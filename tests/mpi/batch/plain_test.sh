#!/usr/bin/env bash
# A profile without a graph still gives a script, a row of a list, and traffic for a placement.
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../../support/shell.sh"

expect_status 0 fragtune record -o ring.db -- "${MPIRUN[@]}" -np 4 batch_ring
elapsed_s=$(fragtune report ring.db --format json | jq .elapsed_s)

expect_status 0 fragtune sbatch ring.db --format json -- batch_ring
expect_json "$STDOUT" ".ranks == 4 and (.elapsed_s | near($elapsed_s; 1e-6)) and (.predicted | not)"
expect_status 0 fragtune sbatch ring.db --ranks 2 --format json -- batch_ring
expect_json "$STDOUT" ".ranks == 2 and (.high_s | near(2 * $elapsed_s; 1e-6)) and .elapsed_s <= .high_s"
guess_s=$(jq .elapsed_s "$STDOUT")
expect_contains "$STDERR" "has no graph to replay and was recorded on 4 ranks"
expect_status 0 fragtune sbatch ring.db --ranks 8 --format json -- batch_ring
expect_json "$STDOUT" ".elapsed_s | near($elapsed_s; 1e-6)"
expect_error 1 "ring.db" fragtune sbatch ring.db --bandwidth 1Gbit/s -- batch_ring

# 4 MB over 12 ordered pairs of ranks; 8 of those pairs cross between the two clusters.
cat >sites.ini <<'END'
[network]
topology = shared
[cluster a]
free = 2
hosts = localhost
[cluster b]
free = 2
[link a b]
bandwidth = 1MB/s
END
expect_status 0 fragtune place sites.ini --home a --profile ring.db --format json
expect_json "$STDOUT" ".split == {a: 2, b: 2} and (.exchange_s | near(8 / 3; 1e-9))
    and (.run_s | near($elapsed_s; 1e-6))"
expect_status 0 fragtune place sites.ini --home a --profile ring.db --ranks-per-node 2 \
    --split a=1,b=1 --format json
expect_json "$STDOUT" '.exchange_s | near(8 / 3; 1e-9)'

# Over a range, the recorded count is not the only one: two nodes at home are enough.
expect_status 0 fragtune place sites.ini --home a --profile ring.db --nodes 2..8 --format json
expect_json "$STDOUT" ".split == {a: 2} and (.run_s | near($guess_s; 1e-6))"
expect_status 0 fragtune place sites.ini --home a --profile ring.db --nodes 1..3 --serial-time 1h \
    --goal time --format json
expect_json "$STDOUT" '.nodes == 3 and .run_s == 1200'

# Open MPI takes the hostfile, and fills its slots.
expect_status 0 fragtune place sites.ini --home a --profile ring.db --ranks-per-node 4 --hostfile hosts
expect_status 0 "${MPIRUN[@]}" --hostfile hosts batch_ring
expect_contains "$STDOUT" "rank 3 of 4"

printf 'id,procs,time\nring,,ring.db\n' >jobs.csv
expect_status 0 fragtune schedule jobs.csv --procs 16 --policy tile --format json
expect_json "$STDOUT" ".starts[0].procs == 4 and (.makespan_s | near($elapsed_s; 1e-5))"

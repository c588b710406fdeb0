#!/usr/bin/env bash
# Every version must open the traces and the profile of each format. Never make an archive anew.
# `whole` is a run of tests/mpi/collector/messages.c, and whole.db its profile. `crashed` is 100
# exchanges that pass the size limit, after which rank 0 crashes while rank 1 waits for it.
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../support/shell.sh"

tar -xzf "$SOURCE_DIR/tests/compatibility/format-1.tar.gz" --no-same-owner

for source in whole whole.db; do
    expect_status 0 fragtune report $source --format json
    expect_json "$STDOUT" '.complete and .ranks == 2 and .per_rank[0].calls.MPI_Isend.count == 110'
    expect_json "$STDOUT" '[.traffic[] | [.from, .to, .messages, .bytes]] == [[0, 1, 128, 401]]'
done

expect_status 0 fragtune report crashed --format json
expect_json "$STDOUT" '(.complete | not) and [.per_rank[].last_call] == ["MPI_Wait", "MPI_Recv"]'
expect_json "$STDOUT" '[.per_rank[].calls.MPI_Send | .count, .sent_bytes] == [100, 800, 100, 800]'

# Format 2. `auto` is a run of the hot-spot example with no settings, and tuned.conf is from it.
tar -xzf "$SOURCE_DIR/tests/compatibility/format-2.tar.gz" --no-same-owner
for source in auto auto.db; do
    expect_status 0 fragtune predict $source --ranks 2 --config tuned.conf --format json
    expect_json "$STDOUT" '.predictions[0].migrations > 0 and (.settings.auto | length) == 3'
done

# `blocks` is 4 steps of the particle example on 16 blocks.
for source in blocks blocks.db; do
    expect_status 0 fragtune predict $source --ranks 2 --format json
    expect_json "$STDOUT" '.predictions[0].migrations > 0'
    expect_status 0 fragtune report $source --format json
    expect_json "$STDOUT" '.groups[0] | .name == "push" and .count == 64'
done

# `thinned` is 8,000 steps of tests/mpi/long/steps.c, and teams.db a run of tests/mpi/tuning/teams.c.
for source in thinned thinned.db; do
    expect_status 0 fragtune report $source --format json
    expect_json "$STDOUT" '.coverage < 0.5 and .per_rank[1].calls.MPI_Allreduce.count == 8000 and .causes[0].rank == 1'
done
expect_status 0 fragtune predict thinned.db --balance work --format json
expect_json "$STDOUT" '.predictions[0].elapsed_s < 0.95 * .recorded_s'
expect_status 0 fragtune predict teams.db --ranks 2 --format json
expect_json "$STDOUT" '.work_s | near(0.5; 0.05)'

# The trials of a search by real runs.
expect_status 0 fragtune search --param A=1,2 --runs 3 --trials trials.db -o searched.conf -- true

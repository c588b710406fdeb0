#!/usr/bin/env bash
# Every command on a recording of a program on blocks.
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../../support/shell.sh"
# shellcheck source=tests/support/terminal.sh
source "$SOURCE_DIR/tests/support/terminal.sh"

program=(fragtune-example-particles --boxes 64 --particles 60000 --steps 20 --no-check)
FRAGTUNE_BALANCER=none expect_status 0 fragtune record -o still.db -- "${MPIRUN[@]}" -np 2 "${program[@]}"
expect_status 0 fragtune record -o moved.db -- "${MPIRUN[@]}" -np 2 "${program[@]}"
migrations=$(sed 's/.* migrations=//; s/ .*//' "$STDOUT")

expect_equal "$(sqlite3 moved.db 'SELECT count(*), count(DISTINCT step) FROM blocks')" '1280|20'
expect_equal "$(sqlite3 moved.db 'SELECT sum(moved_blocks) FROM block_steps')" "$migrations"
expect_equal "$(sqlite3 moved.db 'SELECT count(*) FROM block_links WHERE step = 1')" 128

expect_status 0 fragtune report still.db --format json
expect_json "$STDOUT" '.groups[0].name == "push" and .groups[0].count == 1280'
expect_json "$STDOUT" '.efficiency.load_balance < 0.65 and (.phases | length) == 20'

expect_status 0 fragtune predict still.db --ranks 1,2 --set FRAGTUNE_BALANCER=central --format json
expect_json "$STDOUT" '.predictions[1].migrations > 0 and .predictions[1].elapsed_s < 0.85 * .predictions[0].elapsed_s'
expect_status 0 fragtune tune still.db -o tuned.conf --format json
expect_json "$STDOUT" '.best.settings.FRAGTUNE_BALANCER == "central"'
expect_status 0 fragtune sbatch still.db --config tuned.conf -o job.sh -- "${program[@]}"
expect_contains job.sh "#SBATCH --ntasks="
expect_status 0 fragtune rebalance still.db --format json
expect_json "$STDOUT" '.median.after < .median.before / 2'
expect_status 0 mpi_run 3 fragtune-rehearse still.db --format json
expect_json "$STDOUT" '.migrations > 0'

# Blocks that replace each other, beside a map, and blocks that the program runs itself.
for mode in map weigh; do
    FRAGTUNE_BALANCER=none expect_status 0 fragtune record -o $mode.db -- "${MPIRUN[@]}" -np 2 refine $mode
    expect_status 0 fragtune report $mode.db --format json
    expect_json "$STDOUT" '.work_s > 0.35 and (.phases | length) == 16'
    expect_status 0 fragtune predict $mode.db --ranks 1,2 --set FRAGTUNE_BALANCER=central --format json
    expect_json "$STDOUT" '.predictions[1].elapsed_s < 0.75 * .predictions[0].elapsed_s'
done
expect_status 0 fragtune record -o refined.db -- "${MPIRUN[@]}" -np 2 refine
expect_equal "$(sqlite3 refined.db 'SELECT count(*) > 2 FROM blocks WHERE step = 15 AND rank = 1 AND block % 24 < 12')" 1

# Without balancing, new blocks stay with those they come from: rank 0 keeps all heavy ones.
for mode in renew regrid bud; do
    expect_status 0 fragtune record -o $mode.db -- "${MPIRUN[@]}" -np 2 refine $mode
    expect_equal "$(sqlite3 $mode.db 'SELECT count(*) FROM block_moves')" \
        "$(sqlite3 $mode.db 'SELECT sum(moved_blocks) FROM block_steps')"
    expect_status 0 fragtune predict $mode.db --ranks 2 --format json
    expect_json "$STDOUT" '.predictions[0].balancers.none.split | .work_s + .idle_s > 16 * 12 * 0.002'
done
expect_status 0 fragtune tune regrid.db -o tuned.conf --format json
expect_json "$STDOUT" '.best.settings.FRAGTUNE_BALANCER != "none"'

expect_status 0 fragtune record -o sets.db -- "${MPIRUN[@]}" -np 2 refine sets
work_s=$(sqlite3 sets.db 'SELECT total(time_ns) / 1e9 FROM blocks')
expect_status 0 fragtune predict sets.db --ranks 1 --format json
expect_json "$STDOUT" "(.work_s | near($work_s; 1e-6)) and .predictions[0].elapsed_s > $work_s"
expect_status 0 mpi_run 2 fragtune-rehearse sets.db --format json
expect_json "$STDOUT" '.fragments == 384'

# Two teams use the same ids, and a fifth rank has no runtime.
FRAGTUNE_BALANCER=none expect_status 0 fragtune record -o teams.db -- "${MPIRUN[@]}" -np 5 refine teams
expect_equal "$(sqlite3 teams.db 'SELECT count(DISTINCT block_set) FROM blocks')" 2
work_s=$(sqlite3 teams.db 'SELECT total(time_ns) / 1e9 FROM blocks JOIN block_team USING (rank)')
expect_status 0 fragtune predict teams.db --ranks 2 --format json
expect_json "$STDOUT" "(.work_s | near($work_s; 1e-6)) and .predictions[0].elapsed_s > 0.38 and
    any(.assumptions[]; test(\"ended last\"))"
expect_status 0 fragtune sbatch teams.db --format json -- refine teams
expect_json "$STDOUT" '.ranks == 5'

open_terminal 100 40 fragtune view moved.db
press 5
see '^Owners the rank of each block' '^ +[0-9]+ +(0+1|1+0)'

#!/usr/bin/env bash
# Replays of runtimes on subcommunicators, and of graphs with a name for each task.
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../../support/shell.sh"

expect_status 0 fragtune record -o run.db -- "${MPIRUN[@]}" -np 4 tuning_teams
expect_status 0 fragtune predict run.db --ranks 1,2,32 --format json
expect_json "$STDOUT" '(.work_s | near(0.5; 0.06)) and (.critical_path_s | near(0.07; 0.02)) and
    (.predictions[1].elapsed_s | near(0.27; 0.05)) and any(.assumptions[]; test("ended last"))'
expect_json "$STDOUT" '.model.copy_bytes_per_s.source == "recording"'

jq -n '{workflow: {tasks: [range(100000) | {name: "t\(.)", runtime: 0.01, category: "kind\(.)x"}]}}' >names.json
expect_status 0 fragtune import names.json -o names.db --format json
expect_json "$STDOUT" '.groups == 100000'
expect_status 0 fragtune predict names.db --ranks 8 --format json
expect_json "$STDOUT" '(.predictions[0].elapsed_s | near(125; 5)) and any(.assumptions[]; test("too many groups"))'

# The same recording, as if Python had run it: the GIL may keep a second worker idle.
expect_status 0 fragtune tune run.db --cores 2 -o tuned.conf --format json
expect_json "$STDOUT" '[.shapes[].workers] == [1, 2]'
sqlite3 run.db "INSERT INTO functions SELECT count(*), 'crunch', 'app.py', 0 FROM functions"
expect_status 0 fragtune tune run.db --cores 2 -o tuned.conf --format json
expect_json "$STDOUT" '[.shapes[].workers] == [1]'
expect_status 0 fragtune predict run.db --ranks 1 --set FRAGTUNE_WORKERS=2 --format json
expect_json "$STDOUT" '.predictions[0].high_s > .work_s and any(.assumptions[]; test("GIL"))'

#!/usr/bin/env bash
# Imports small files, and takes them through report, rebalance and diff.
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../support/shell.sh"

cat >'my flow.json' <<'END'
{"workflow": {"tasks": [
  {"name": "split", "runtime": 1, "files": [{"name": "f", "size": 4000, "link": "output"}]},
  {"name": "work_1", "runtime": 6, "files": [{"name": "f", "size": 4000, "link": "input"}]},
  {"name": "work_2", "runtime": 5, "parents": ["split"]}]}}
END
expect_status 0 fragtune import 'my flow.json' -o flow.db
expect_contains "$STDOUT" "Next: fragtune predict flow.db"
expect_status 0 fragtune report flow.db --format json
expect_json "$STDOUT" '.ranks == 1 and .fragments == 3 and .work_s == 12 and .critical_path_s == 7
    and (.groups[] | select(.name == "work") | .count == 2 and .mean_s == 5.5)'

gzip <'my flow.json' >packed
expect_status 0 fragtune import packed -o slow.db --time-scale 1.5 --size-scale 0.25 --format json
expect_json "$STDOUT" '.work_s == 18 and .bytes == 1000'

cp flow.db kept.db
head -c 100 'my flow.json' >cut.json
expect_error 1 "cut.json:2: not valid JSON" fragtune import cut.json -o flow.db
expect_error 1 "absent.json" fragtune import absent.json -o flow.db
expect_error 1 "needs no import" fragtune import kept.db -o flow.db
expect_error 1 "smaller scale" fragtune import packed -o flow.db --time-scale 1e12
expect_error 2 "--time-scale" fragtune import packed -o flow.db --time-scale 0
cmp flow.db kept.db

expect_status 0 fragtune diff flow.db slow.db --format json --fail-if-slower 50%
expect_json "$STDOUT" '.elapsed_s == {before: 12, after: 18, change: 6, relative: 0.5}
    and [.groups[] | .name, .total_s.change] == ["work", 5.5, "split", 0.5]'
expect_status 1 fragtune diff flow.db slow.db --fail-if-slower 5%
expect_contains "$STDOUT" "slow.db takes 50.0% more time than flow.db"
expect_contains "$STDERR" "past the limit of 5%"
expect_status 0 fragtune diff slow.db flow.db --fail-if-slower 0%
expect_error 2 "such as 5%" fragtune diff flow.db slow.db --fail-if-slower 5
expect_error 1 "cut.json" fragtune diff flow.db cut.json

# Rank 0 holds 3 s that are pinned, and 2 + 1 s that are not. The second phase is even.
mkdir loads
cat >loads/data.0.json <<'END'
{"phases": [{"id": 5, "tasks": [{"entity": {"id": 1, "migratable": false}, "time": 3},
                                {"entity": {"id": 5000000000}, "time": 2},
                                {"entity": {"id": 3}, "time": 1}, {"entity": {"id": 4}, "time": 0}]},
            {"id": 9, "tasks": [{"entity": {"id": 3}, "time": 1}]}]}
END
echo '{"phases": [{"id": 5}, {"id": 9, "tasks": [{"entity": {"id": 4}, "time": 1}]}]}' \
    >loads/data.1.json
expect_status 0 fragtune import loads/ -o loads.db
for plan in classic refine; do
    expect_status 0 fragtune rebalance loads.db --format json \
        --set FRAGTUNE_PLAN=$plan --set JOBS_DIFFERENCE_RATIO=0.1
    expect_json "$STDOUT" '.saved_s == 3 and
        [.phases[] | [.id, .before, .after, [.moves[] | [.fragment, .from, .to]]]] ==
        [[5, 1, 0, [[5000000000, 0, 1], [3, 0, 1]]], [9, 0, 0, []]]'
done
expect_status 0 fragtune rebalance loads.db --phase 5
expect_contains "$STDOUT" "could save 3.00 s of 6.00 s (50.0%), with 2 moves."
expect_status 0 fragtune rebalance loads.db --phase 5 --set JOBS_DIFFERENCE_RATIO=0.5
expect_contains "$STDOUT" "could save 2.00 s of 6.00 s (33.3%), with 1 move."
expect_contains "$STDOUT" "--set JOBS_DIFFERENCE_RATIO=0.05"
expect_status 0 fragtune rebalance loads.db --set JOBS_LEFT_THRESHOLD=7
expect_contains "$STDOUT" "Nothing moves: the total load was below JOBS_LEFT_THRESHOLD"
expect_error 1 "no phase 6" fragtune rebalance loads.db --phase 6
expect_status 0 fragtune rebalance flow.db
expect_contains "$STDOUT" "one rank"

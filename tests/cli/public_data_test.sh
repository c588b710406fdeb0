#!/usr/bin/env bash
# Public measurements against values that an independent script computed from them.
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../support/shell.sh"
need_shared_data

while read -r name tasks work_s path_s; do
    expect_status 0 fragtune import "$SHARED_DATA/wfformat/$name"-*.json -o run.db
    expect_status 0 fragtune report run.db --format json
    expect_json "$STDOUT" ".fragments == $tasks and (.work_s | near($work_s; 0.0005))
        and (.critical_path_s | near($path_s; 0.0005))"
done <<'END'
montage    310   854.867  26.385
1000genome 328 21720.413 372.872
seismology 201   147.193   4.437
rnaseq     197  2580.360 759.454
END

expect_status 0 fragtune import "$SHARED_DATA/vt/synthetic-blocks" -o run.db --format json
expect_json "$STDOUT" '.ranks == 4 and .fragments == 9'

loads=$SHARED_DATA/vt/nolb-8color-16nodes-every50phases
if ! fragtune import "$loads" -o run.db >"$STDOUT" 2>"$STDERR"; then
    expect_contains "$STDERR" "built without Brotli"
    skip "the rest needs Brotli"
fi
expect_status 0 fragtune report run.db --format json
expect_json "$STDOUT" '.ranks == 32 and .fragments == 20 * 480 and (.phases | length) == 20'
while read -r phase work_s imbalance; do
    expect_json "$STDOUT" ".phases[] | select(.id == $phase)
        | (.work_s | near($work_s; 0.000005)) and (.imbalance | near($imbalance; 0.000005))"
done <<'END'
  2 0.52231 0.22433
252 1.52715 1.72275
952 1.93989 1.08851
END

# The reference's five steps stop at the first pair with no move, where `classic` passes over it,
# so only the imbalances agree. `refine` ends near half the ratio, and in few moves.
while read -r plan ratio condition; do
    expect_status 0 fragtune rebalance run.db --format json \
        --set "FRAGTUNE_PLAN=$plan" --set "JOBS_DIFFERENCE_RATIO=$ratio"
    expect_json "$STDOUT" ".median | (.before | near(1.04; 0.005)) and $condition"
done <<'END'
classic 0.5  (.after | near(0.395; 0.0005))
classic 0.1  (.after | near(0.139; 0.0005))
refine  0.1  .after <= 0.0525 and .moves <= 26
refine  0.05 .after <= 0.025 and .moves <= 40
refine  0.02 .after <= 0.01 and .moves <= 40
END

head -c 10000 "$loads/stats.0.json" >cut.json
expect_error 1 "whole gzip or Brotli" fragtune import cut.json -o run.db

#!/usr/bin/env bash
# The queue policies' speed on a large log, and tile's distance from known optima.
# Arguments: the number of repeats, which are tile's seeds too.
# shellcheck source=tests/support/bench.sh
source "$(dirname "$0")/../support/bench.sh"

need_shared_data
REPEATS=${1:-3}
POLICIES=(fifo first-fit easy)

# timed COMMAND...: prints its wall time in seconds, and leaves its output in out.json.
timed() {
    local start=$EPOCHREALTIME
    "$@" --format json >out.json 2>/dev/null
    calculate %.3f "$EPOCHREALTIME - $start"
}

for ((repeat = 0; repeat < REPEATS; repeat++)); do
    for policy in "${POLICIES[@]}"; do
        timed fragtune schedule "$SHARED_DATA/swf/RICC-2010-2.swf.gz" --policy "$policy" >>"$policy.times"
    done
done
jobs=$(jq .jobs out.json)
table_header "RICC log, $jobs jobs" "Time, s" "Jobs a second"
for policy in "${POLICIES[@]}"; do
    time_s=$(median <"$policy.times")
    table_row "$policy" "$(calculate %.2f "$time_s")" "$(calculate %.0f "$jobs / $time_s")"
done

echo
table_header Instances Seed "Mean gap" "At the optimum" "Longest, s"
for set in C BKW; do
    for ((seed = 1; seed <= REPEATS; seed++)); do
        grep "^$set" "$SHARED_DATA/tiling-optima.csv" | while IFS=, read -r name procs optimum; do
            time_s=$(timed fragtune schedule "$SHARED_DATA/tiling/$name.csv" --procs "$procs" \
                --policy tile --seed "$seed")
            echo "$time_s $optimum $(jq .makespan_s out.json)"
        done | awk -v set="$set" -v seed="$seed" '
            { gap += $3 / $2 - 1; optimal += $3 == $2; if ($1 > longest) longest = $1 }
            END { printf "| %s | %d | %.2f%% | %d of %d | %.2f |\n",
                  set, seed, 100 * gap / NR, optimal, NR, longest }'
    done
done

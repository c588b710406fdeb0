#!/usr/bin/env bash
# The queue policies' speed on a large log, and tile's distance from known optima.
# Arguments: the number of repeats, which are tile's seeds too.
# shellcheck source=tests/support/bench.sh
source "$(dirname "$0")/../support/bench.sh"

need_shared_data
REPEATS=${1:-3}
POLICIES=(fifo first-fit easy)

# timed COMMAND...: prints its user CPU time in seconds, and leaves its output in out.json.
timed() {
    local TIMEFORMAT=%U
    { time "$@" --format json >out.json 2>/dev/null; } 2>&1
}

# All are submitted at once. The narrow ones are long and the wide ones short, so few can backfill.
awk 'BEGIN { print "id,procs,time"
    for (i = 1; i <= 600000; i++) print i "," (procs = 1 + i * 7919 % 512) "," (520 - procs) * 20 + i % 97 }' \
    >burst.csv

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

for ((repeat = 0; repeat < REPEATS; repeat++)); do
    timed fragtune schedule burst.csv --procs 1024 --policy easy >>burst.times
done
time_s=$(median <burst.times)
table_row "easy, 600000 jobs at once" "$(calculate %.2f "$time_s")" "$(calculate %.0f "600000 / $time_s")"

# These print a line for each instance: its processors, optimum and file.
published() {
    awk -F, -v set="$1" -v folder="$SHARED_DATA/tiling" \
        'index($1, set) == 1 { print $2, $3 + 0, folder "/" $1 ".csv" }' "$SHARED_DATA/tiling-optima.csv"
}

# generated PROCS SPAN
generated() {
    local jobs
    for jobs in 10 15 20 30 40 50 75 100 150 200 300 500; do
        awk -v procs="$1" -v span="$2" -v jobs="$jobs" -v seed=$(($2 + jobs)) \
            -f "$SOURCE_DIR/tests/bench/cut_rectangle.awk" >"cut-$2-$jobs.csv"
        echo "$1 $2 cut-$2-$jobs.csv"
    done
}

echo
table_header Instances Seed "Mean gap" "Worst gap" "At the optimum" "Longest, s"
for set in "published C" "published BKW" "generated 64 240" "generated 512 43200"; do
    $set >instances
    for ((seed = 1; seed <= REPEATS; seed++)); do
        while read -r procs optimum file; do
            time_s=$(timed fragtune schedule "$file" --procs "$procs" --policy tile --seed "$seed")
            echo "$time_s $optimum $(jq .makespan_s out.json)"
        done <instances | awk -v set="$set" -v seed="$seed" '
            { gap = $3 / $2 - 1; sum += gap; optimal += gap == 0 }
            gap > worst { worst = gap }
            $1 > longest { longest = $1 }
            END { printf "| %s | %d | %.2f%% | %.2f%% | %d of %d | %.2f |\n",
                  set, seed, 100 * sum / NR, 100 * worst, optimal, NR, longest }'
    done
done

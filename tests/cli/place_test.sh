#!/usr/bin/env bash
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../support/shell.sh"

place() {
    expect_status 0 fragtune place "$@" --format json
}

# The paper's exchange factors: 300 nodes that each send 1 byte over links of 300^2 bytes a second.
equal_sites() {
    local names=(a b c d e) i k
    printf '[network]\ntopology = %s\n' "$1"
    for i in {0..4}; do
        printf '[cluster %s]\nfree = 300\n' "${names[i]}"
        for ((k = 0; k < i; k++)); do
            printf '[link %s %s]\nbandwidth = 90kB/s\n' "${names[k]}" "${names[i]}"
        done
    done
}
while read -r topology split factor; do
    equal_sites "$topology" >equal.ini
    place equal.ini --home a --nodes 300 --runtime 1 --pair-volume 1 --split "$split"
    expect_json "$STDOUT" ".exchange_s | near($factor; 1e-12)"
done <<'END'
shared a=150,b=150 1/2
shared a=60,b=240 8/25
shared a=100,b=100,c=100 2/3
shared a=75,b=75,c=150 5/8
shared a=60,b=60,c=60,d=60,e=60 4/5
mesh a=100,b=100,c=100 1/9
mesh a=75,b=75,c=150 1/8
mesh a=60,b=60,c=60,d=60,e=60 1/25
END

cat >sites.ini <<'END'
[cluster alpha]
free = 4
memory = 16GB
wait = 10min
idle_price = 0.01
price = 0.1
hosts = a[08-11]
[cluster beta]
free = 6
memory = 64GB
wait = 1min
price = 0.2
[link alpha beta]
bandwidth = 1Gbit/s
price = 0.5
END
job=(sites.ini --home alpha --pair-volume 25MB --data-per-node 250MB --image 1GB)

place "${job[@]}" --nodes 4 --runtime 100
expect_json "$STDOUT" '.mode == "local" and .split == {alpha: 4} and .time_s == 700 and .cost == 64
    and .exact and .runners_up[0].mode == "migrate"
    and (.clusters[1].bandwidth_per_free_node_bytes_per_s | near(125e6 / 6; 1e-3))'
place "${job[@]}" --nodes 4 --runtime 100 --memory 32GB
expect_json "$STDOUT" '.mode == "migrate" and .stage_s == 16 and .time_s == 176 and .cost == 88'
place "${job[@]}" --nodes 4 --runtime 100 --goal time
expect_json "$STDOUT" '.mode == "migrate"'
place "${job[@]}" --nodes 8 --runtime 100 --hostfile hosts --ranks-per-node 2
expect_json "$STDOUT" '.mode == "coallocate" and .split == {alpha: 4, beta: 4} and .wait_s == 600
    and .run_s == 100 and .exchange_s == 3.2 and (.cost | near(8 + 3.2 + 24 + 120; 1e-9))'
expect_contains "$STDERR" "sites.ini:8: cluster beta has no hosts key"
expect_equal "$(grep -v '^#' hosts | tr '\n' ' ')" \
    "$(printf '%s slots=2 ' a08 a09 a10 a11 beta-{1..4})"

# Each node adds 1 to the cost of staging, so the budget caps their number.
place "${job[@]}" --nodes 2..6 --serial-time 600 --memory 32GB --goal time --budget 129
expect_json "$STDOUT" '.split == {beta: 5} and .run_s == 120'
place "${job[@]}" --nodes 5..6 --serial-time 600 --memory 32GB --budget 100
expect_json "$STDOUT" '.mode == "wait" and .time_s == null and (.reason | test("costs 129"))'
expect_status 0 fragtune place "${job[@]}" --nodes 11 --runtime 100
expect_contains "$STDOUT" "Wait: the job needs 11 nodes, but sites.ini has 10 free."
expect_error 1 "cannot write hosts" fragtune place "${job[@]}" --nodes 11 --runtime 1 --hostfile hosts
expect_contains hosts a08

expect_status 0 fragtune place "${job[@]}" --nodes 8 --runtime 100
expect_contains "$STDOUT" "Co-allocate on 8 nodes (alpha=4,beta=4)"
expect_contains "$STDOUT" "the search was exact"
expect_contains "$STDOUT" "167 Mbit/s"
expect_status 0 fragtune place equal.ini --home a --nodes 900 --runtime 1 --pair-volume 1 --effort 0.001
expect_contains "$STDOUT" "the search was not exact"

place "${job[@]}" --nodes 1..12 --serial-time 1h --sweep --svg curves.svg
expect_json "$STDOUT" '.nodes == [range(1; 13)] and (.curves | length) == 9
    and (.curves[0].speedup[9] | near(3600 / 370; 1e-9)) and .curves[8].speedup[10] == null'
expect_contains curves.svg "fifths, mesh"
expect_status 0 fragtune place "${job[@]}" --nodes 1..12 --serial-time 1h --sweep
expect_contains "$STDOUT" "Speedup with the pair volume divided"

# A profile gives the run time and the traffic on each node count.
sample_profile run.db ranks=4 fragments=240 duration_s=1 input_bytes=1000000
printf 'JOBS_LEFT_THRESHOLD=0\nJOBS_DIFFERENCE_RATIO=0.05\n' >tuned.conf
elapsed_s=$(fragtune predict run.db --config tuned.conf --ranks 6 --format json |
    jq '.predictions[0].whole_s')
place sites.ini --home beta --profile run.db --config tuned.conf --nodes 2..8 --goal time
expect_json "$STDOUT" ".split == {beta: 6} and (.run_s | near($elapsed_s; 1e-9))
    and (.pair_volume_bytes * 30 | near(200e6; 20e6))"

# A wide range is sampled, but never past the count that fills a cluster, and the report says so.
printf '[cluster a]\nfree = 11\n[cluster b]\nfree = 9\nwait = 1h\n[link a b]\nbandwidth = 1GB/s\n' >odd.ini
expect_status 0 fragtune place odd.ini --home a --profile run.db --config tuned.conf \
    --nodes 1..100000 --goal time
expect_contains "$STDOUT" "Run locally on 11 nodes"
expect_contains "$STDOUT" "Only 11 node counts from 1 to 20 were replayed"

# A missing link is an error where the job needs it, and a warning where it can do without.
printf '[cluster gamma]\nfree = 2\n' >>sites.ini
place "${job[@]}" --nodes 8 --runtime 100
expect_contains "$STDERR" "sites.ini:16: [link alpha gamma] is missing"
expect_error 1 "sites.ini:16: the job needs a link between beta and gamma, which is missing" \
    fragtune place "${job[@]}" --nodes 12 --runtime 100
expect_error 1 "add [link alpha gamma]" fragtune place "${job[@]}" --runtime 1 --split gamma=1

expect_error 1 "sites.ini:1: cluster alpha has 4 free nodes" \
    fragtune place "${job[@]}" --runtime 1 --split alpha=5
expect_error 1 "sites.ini:1: cluster alpha has 16.0 GB" \
    fragtune place "${job[@]}" --runtime 1 --split alpha=1 --memory 32GB
expect_error 1 "did you mean alpha?" fragtune place sites.ini --home alfa --nodes 1 --runtime 1
expect_error 2 "unknown cluster 'delta'" fragtune place "${job[@]}" --runtime 1 --split delta=1
expect_error 2 "but --nodes is 3" fragtune place "${job[@]}" --runtime 1 --split beta=2 --nodes 3
expect_error 2 "rising range" fragtune place "${job[@]}" --runtime 1 --nodes 8..4
expect_error 2 "not both" fragtune place "${job[@]}" --runtime 1 --serial-time 1 --nodes 8
expect_error 2 "needs a unit" fragtune place "${job[@]}" --runtime 1 --nodes 1 --memory 32000
expect_error 2 "how long" fragtune place "${job[@]}" --nodes 8
expect_error 1 "several node counts" fragtune place "${job[@]}" --nodes 8 --serial-time 1 --sweep

# A semicolon that may be meant to separate earns a warning, and a plain comment none.
printf '[cluster a]\nfree = 2; Memory = 1GB\nhosts = n1;n2\nwait = 1; s\n; price = 1\n' >marks.ini
place marks.ini --home a --nodes 1 --runtime 1 --pair-volume 0
expect_contains "$STDERR" "marks.ini:2: took '; Memory = 1GB' for a comment"
expect_contains "$STDERR" "marks.ini:3: took ';n2' for a comment"
expect_equal "$(wc -l <"$STDERR")" 2

printf '[cluster %s]\nfree = 2\nhosts = n[1-2]\n' a b >alike.ini
printf '[link a b]\nbandwidth = 1GB/s\n' >>alike.ini
place alike.ini --home a --nodes 2 --runtime 1 --pair-volume 0 --hostfile hosts
expect_error 1 "alike.ini:4: cluster b repeats the host n1" \
    fragtune place alike.ini --home a --nodes 3 --runtime 1 --pair-volume 0 --hostfile hosts

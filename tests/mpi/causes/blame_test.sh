#!/usr/bin/env bash
# The waiting is charged to the right function, region or resource.
# shellcheck disable=SC2016 # jq has variables of its own
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../../support/shell.sh"

# record CASE [OPTION...]: leaves CASE.db and report.json.
record() {
    expect_status 0 fragtune record -o "$1.db" "${@:2}" -- "${MPIRUN[@]}" -np "${RANKS:-2}" --bind-to core:overload-allowed causes_cases "$1"
    fragtune report "$1.db" --format json >report.json
}

record functions
expect_json report.json '.culprits[0] | .rank == 0 and .function == "heavy_forces" and .path[0] == "main" and
    .path[-1] == "heavy_forces" and (.wait_s | near(0.36; 0.09))'
expect_json report.json '.culprits[1] | .function == "neighbours" and (.wait_s | near(0.12; 0.07))'
expect_json report.json '.functions[0] | .name == "heavy_forces" and (.location | test("cases.c:[0-9]+")) and
    (.per_rank[0].self_s | near(0.48; 0.1))'
expect_json report.json 'any(.findings[]; test("waited .* for rank 0.*heavy_forces"))'
expect_json report.json 'all(.per_rank[]; .cpu_s + .blocked_s + .descheduled_s - .useful_s | near(0; 1e-6))'
expect_json report.json '.efficiency | .serialization * .transfer - .communication | near(0; 1e-6)'

expect_status 0 fragtune export functions.db --to folded-waiting -o waiting.txt
[[ $(sort -k2 -nr waiting.txt | head -1) == main*heavy_forces\ [0-9]* ]] || fail "$(cat waiting.txt)"
expect_status 0 fragtune export functions.db --to folded --ranks 1 -o times.txt
[[ $(awk '{ sum += $NF } END { print (sum > 250000 && sum < 450000) }' times.txt) == 1 ]] || fail "$(cat times.txt)"
expect_status 0 fragtune export functions.db --to html -o page.html
expect_contains page.html "What the others waited for"
expect_contains page.html ">heavy_forces</div>"
expect_status 0 fragtune export functions.db --to csv --table culprits -o culprits.csv
expect_contains culprits.csv '0,"heavy_forces",0.'

record balanced
expect_json report.json '.functions[0].name == "even_part"'
expect_status 0 fragtune diff balanced.db functions.db --format json
expect_json "$STDOUT" '.functions[0] | .name == "heavy_forces" and .in == "after" and .self_s.change > 0.4'
record balanced --sample-rate 0
expect_json report.json '.functions == [] and .culprits == []'
expect_error 1 "holds no samples" fragtune export balanced.db --to folded -o none.txt

record wrapper
expect_json report.json '[.culprits[:2][] | [.rank, .function]] == [[0, "heavy_forces"], [1, "chemistry"]]'
expect_json report.json '[.groups[] | select(.total_s > 0.2)] | length == 2'

record regions
# Each region gets its share of the waiting, which is no more than it ran for.
expect_json report.json '(.groups | map({(.name): .per_rank[0].total_s}) | add) as $ran |
    [.causes[] | select(.rank == 0 and $ran[.group] > 0.1) | .wait_s / $ran[.group]] |
    length == 3 and all(near(0.9; 0.15))'

record busy-polls
expect_json report.json '.efficiency.parallel > 0.7'
record sleepy-polls
expect_json report.json '.efficiency.load_balance | near(0.55; 0.06)'

record checkpoint
expect_json report.json 'any(.findings[]; startswith("Rank 0'"'"'s file output"))'
expect_json report.json '.culprits[0].function == "checkpoint"'

for lost in truncated freed; do
    record $lost
    expect_json report.json '.causes[0] | .rank == 0 and .wait_s > 0.15'
done

for roles in roles-by-function roles; do
    RANKS=3 record $roles
    expect_json report.json 'any(.findings[]; startswith("The ranks have 2 roles"))'
done

# A busy loop on the core of rank 1.
if (($(nproc) > 1)); then
    core=$(jq -r '.per_rank[1].binding' report.json)
    taskset -c "$core" timeout 60 sh -c 'while :; do :; done' &
    at_exit "kill $!"
    record wrapper
    expect_json report.json '.per_rank[1] | .descheduled_s > 0.15 * .useful_s'
fi

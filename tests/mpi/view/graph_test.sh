#!/usr/bin/env bash
# The screens that need a graph of fragments: on an imported workflow, and on a real balanced run.
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../../support/shell.sh"
# shellcheck source=tests/support/terminal.sh
source "$SOURCE_DIR/tests/support/terminal.sh"

# One task splits a file for 16 that take 0.1 s each, but the last takes 0.3 s; one more joins them.
jq -n '[range(16) | "part\(.)"] as $parts | {schemaVersion: "1.5", workflow: {
    specification: {
        files: [($parts[], "whole") | {id: ., sizeInBytes: 1000}],
        tasks: [{id: "split", name: "split", parents: [], outputFiles: ["whole"]},
            ($parts[] | {id: ., name: ., parents: ["split"], inputFiles: ["whole"], outputFiles: [.]}),
            {id: "join", name: "join", parents: $parts, inputFiles: $parts}]},
    execution: {tasks: [(("split", "join") | {id: ., runtimeInSeconds: 0.05, command: {program: .}}),
        ($parts[] | {id: ., runtimeInSeconds: (if . == "part15" then 0.3 else 0.1 end),
            command: {program: "work"}})]}}}' >flow.json
fragtune import flow.json -o flow.db >/dev/null

echo "A link leads to the very fragment, even to one that took no time"
jq '.workflow.execution.tasks[0].runtimeInSeconds = 0' flow.json >instant.json
fragtune import instant.json -o instant.db >/dev/null
open_terminal 80 24 fragtune view instant.db
press 2 G C C C
see '^Computes 0 s: split'
press Enter
see 'Task +split'

echo "The critical path, and why a fragment waited"
open_terminal 80 24 fragtune view flow.db
press 2
see '◆ critical path'
press g c c
see '^Computes 300 ms: work'
press c Enter
see 'Task +join' 'on the critical path' 'for its last input, part' 'It read 16 \(16.0 kB\)'
press Enter
see 'Group +work'
press q / 'phase 1' Enter
see 'There is no phase 1'
press / 'phase 0' Enter
see '^Computes 300 ms: work'
press 5
see 'was imported'

echo "Tuning saves what the command would, and replaces no file unasked"
press 6
see "on $(fragtune tune flow.db -o any.conf --format json 2>/dev/null | jq .ranks) ranks" '★ +Best' 'None +1.[89][0-9] s' '●[0-9]'
press n 4 Enter
see 'on 4 ranks' '★ +Best'
press s Enter
see 'Saved'
fragtune tune flow.db --ranks 4 -o expected.conf >/dev/null 2>&1
diff <(grep -v '^#' tuned.conf) <(grep -v '^#' expected.conf)
press c p
see 'classic plan' 'Chosen +6[0-9][0-9] ms +central, classic'
press s Enter n
see 'q Quit'
diff <(grep -v '^#' tuned.conf) <(grep -v '^#' expected.conf)
press s Enter
see 'tuned.conf exists. Replace it'
press y
see 'Saved'
expect_contains tuned.conf FRAGTUNE_PLAN=classic
press s C-u absent/tuned.conf Enter
see 'absent/tuned.conf.*No such file'
press q
see_end 0

echo "The values that auto stood for"
fragtune record -o auto.db -- "${MPIRUN[@]}" -np 2 fragtune-rehearse flow.db >/dev/null 2>&1
open_terminal 120 30 fragtune view auto.db
press 5
see 'auto: threshold 0 s, ratio 0\.[0-9]'
press q
see_end 0

echo "The balancer's moves and refusals"
JOBS_LEFT_THRESHOLD=0.5 JOBS_DIFFERENCE_RATIO=0.1 \
    fragtune record -o run.db -- "${MPIRUN[@]}" -np 2 fragtune-rehearse flow.db >/dev/null 2>&1
# It is wide enough for the marks' legend, whatever the cell under the cursor holds.
open_terminal 120 30 fragtune view run.db
press 5
see '^Loads .*a full lane is' '^ +0 .*█' '0 → 1: '
press f
see '^Moves 1 of'
see_no 'refused  '
press f / threshold
see '^Refusals' '▶.*refused.*below JOBS_LEFT_THRESHOLD'
press Enter Enter
see 'Decision of rank 0' 'JOBS_LEFT_THRESHOLD +0.5'
press Enter
see '\[2 Timeline\]' '^ *moves .*↓' '↑ leaves'

echo "With several workers in one lane, a step along the path names the path's own fragment"
FRAGTUNE_WORKERS=3 JOBS_LEFT_THRESHOLD=0 \
    fragtune record -o workers.db -- "${MPIRUN[@]}" -np 2 fragtune-rehearse flow.db >/dev/null 2>&1
open_terminal 100 30 fragtune view workers.db
press 2 t G C C Enter
see 'Group +work' 'on the critical path'

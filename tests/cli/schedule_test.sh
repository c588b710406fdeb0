#!/usr/bin/env bash
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../support/shell.sh"

schedule() {
    expect_status 0 fragtune schedule "$@" --format json
}

# Under first-fit, c passes b and delays it; easy lets only the short d pass.
printf 'id,procs,time,submit\na,3,100,0\nb,4,50,10\nc,1,200,20\nd,1,30.5,20\n' >'my jobs.csv'
while read -r policy starts; do
    schedule 'my jobs.csv' --procs 4 --policy "$policy"
    expect_json "$STDOUT" ".jobs == 4 and [.starts[].id] == [\"a\", \"b\", \"c\", \"d\"]
        and [.starts[].start_s] == $starts"
done <<'END'
fifo [0,100,150,150]
first-fit [0,220,20,100]
easy [0,100,150,20]
END
expect_json "$STDOUT" '.mean_wait_s == 55 and .worst_wait_s == 130 and .makespan_s == 350
    and (.mean_bounded_slowdown | near(6.45 / 4; 1e-12)) and (.utilization | near(730.5 / 1400; 1e-12))
    and .starts[3].end_s == 50.5'

schedule 'my jobs.csv' --procs 4 --new-job 1x1min --at 30
expect_json "$STDOUT" '[.policies[] | [.policy, .makespan_s, .new_job.start_s]]
    == [["fifo", 350, 150], ["first-fit", 270, 100], ["easy", 350, 150], ["tile", 260, 160]]'
expect_status 0 fragtune schedule 'my jobs.csv' --procs 4 --draw --new-job 4x1h --svg plan.svg
expect_contains "$STDOUT" "tile finishes soonest"
expect_contains "$STDOUT" "lower bound of"
expect_contains "$STDOUT" "under easy       at 350 s"
expect_equal "$(grep -c 'processors x time' "$STDOUT")" 4
expect_equal "$(grep -c '<title>b: 4 processors' plan.svg)" 4

printf 'id,procs,time\nx,2,10\ny,1,30\n' >two.csv
expect_status 0 fragtune schedule two.csv --procs 2 --policy fifo
expect_contains "$STDOUT" "2 |$(printf 'A%.0s' {1..17})$(printf '.%.0s' {1..51})"
expect_contains "$STDOUT" "  |$(printf 'A%.0s' {1..17})$(printf 'B%.0s' {1..51})"

# A log gives the machine's size, and may be compressed or piped. Many jobs are drawn as a load.
awk 'BEGIN { print "; MaxProcs: 8"
    for (i = 1; i <= 5000; i++) print i, i, -1, 2, 2, -1, -1, 2, 9, -1, 1, 1, 1, -1, -1, -1, -1, -1 }' |
    gzip >log.swf.gz
schedule <(cat log.swf.gz) --policy easy
expect_json "$STDOUT" '.procs == 8 and .makespan_s == 5001 and (.starts | length) == 5000'
expect_status 0 fragtune schedule log.swf.gz --policy easy --svg load.svg
expect_equal "$(grep -c '|####' "$STDOUT")" 4
(($(wc -c <load.svg) < 20000)) || fail "the drawing of a large log should stay small"
head -c 3000 log.swf.gz >cut.gz
expect_error 1 "cut.gz is a truncated" fragtune schedule cut.gz

# Bad rows are counted in both formats, until there are too many to trust the rest.
damaged_log() {
    awk -v bad="$1" 'BEGIN { print "; MaxProcs: 8 (6 2)"
        for (i = 1; i <= 200; i++) print i, i, -1, i <= bad ? -5 : i < 200, 2, -1, -1, 2, 9 }'
}
damaged_log 20 >damaged.swf
schedule damaged.swf --policy fifo
expect_json "$STDOUT" '.procs == 8 and .jobs == 179 and .dropped == 21
    and .dropped_by_cause == {unreadable: 20, no_run_time: 1, no_procs: 0, too_large: 0}'
expect_status 0 fragtune schedule damaged.swf --policy fifo
expect_contains "$STDOUT" "Dropped 21 jobs: 20 that cannot be read, 1 with no run time."
expect_error 1 ":2: field 4: -5 s is negative (21 of 200 rows" fragtune schedule <(damaged_log 21)

# A list that is too long is refused before its rows are read, or the repeated id would be.
awk 'BEGIN { print "id,procs,time"; for (i = 0; i <= 1e7; i++) print "1,1,1" }' | gzip -1 >long.gz
expect_error 1 "more rows than the limit of 10,000,000" fragtune schedule <(cat long.gz) --procs 1
if [[ -x /usr/bin/time ]]; then
    expect_status 1 /usr/bin/time -o peak -f %M fragtune schedule long.gz --procs 1
    expect_contains "$STDERR" "more rows than the limit"
    (($(tail -n 1 peak) < 55000)) || fail "the 60 MB of a file that is too long should not be kept"
fi

schedule <(echo '5|4|00:01:00') --procs 4 --policy fifo --columns JobID,NCPUS,Elapsed
expect_json "$STDOUT" '.starts == [{id: "5", start_s: 0, end_s: 60, procs: 4}]'

printf 'JobID|Submit|Elapsed|NCPUS\n1|2024-05-17T09:00:00|01:00:00|4\n' >history
expect_status 0 fragtune schedule history --procs 4 --policy easy --new-job 1x5 --at 2024-05-17T09:45
expect_contains "$STDOUT" "at 2024-05-17T10:00:00, after a wait of 15m00s"
expect_contains "$STDOUT" "4  2024-05-17T09:00:00  2024-05-17T10:00:00"

# Names stay text.
printf 'id,procs,time,command\n"<b>&""../x y\xc2\x9b\xff",1,5,true\n' >odd.csv
expect_status 0 fragtune schedule odd.csv --procs 1 --policy tile --svg odd.svg --scripts odd
expect_contains "$STDOUT" '<b>&"../x y??'
expect_contains odd.svg '&#60;b&#62;&#38;'
expect_contains odd/001-_b___.._x_y___.sbatch '--job-name=_b___.._x_y___'
schedule odd.csv --procs 1 --policy tile
expect_json "$STDOUT" '.starts[0].id | startswith("<b>&\"../x y")'

# Scripts, submitted to a stand-in. Under fifo, c has a free processor from the start, and must
# still wait until b starts.
mkdir bin
cat >bin/sbatch <<'END'
#!/bin/sh
case "$*" in *"$REFUSE"*) exit 1 ;; esac
echo "$*" >>calls
echo "$((100 + $(wc -l <calls)));cluster"
END
chmod +x bin/sbatch
echo 'OMPI_MCA_example="a b"' >my.conf
printf '%s\n' id,procs,time,submit,limit,config,command a,2,100,0,,my.conf,'echo "a b"' \
    b,3,25h,0,2d,,true c,1,10,0,,,true d,1,10,500,,,true >night.csv
expect_status 0 fragtune schedule night.csv --procs 4 --policy fifo --scripts night
REFUSE=none PATH=$PWD/bin:$PATH night/submit.sh --account=x >/dev/null
expect_equal "$(cat calls)" "--parsable --account=x night/001-a.sbatch
--parsable --dependency=afterany:101 --account=x night/002-b.sbatch
--parsable --dependency=afterany:101 --account=x night/003-c.sbatch
--parsable --dependency=afterany:103 --begin=now+500 --account=x night/004-d.sbatch"
expect_contains night/001-a.sbatch "--time=00:03:00"
expect_contains night/001-a.sbatch "export OMPI_MCA_example='a b'"
expect_contains night/002-b.sbatch "--time=2-00:00:00"
expect_equal "$(bash night/001-a.sbatch)" "a b"
REFUSE=003 PATH=$PWD/bin:$PATH expect_status 1 night/submit.sh
expect_contains "$STDERR" "scancel 105 106"

# A rank takes a processor for each of its workers.
echo FRAGTUNE_WORKERS=4 >workers.conf
printf 'id,procs,time,config,command\nw,%d,60,workers.conf,true\n' 8 >workers.csv
schedule workers.csv --procs 8 --policy tile --scripts workers
expect_contains workers/001-w.sbatch "--ntasks=2"
expect_contains workers/001-w.sbatch "--cpus-per-task=4"
echo v,6,60,workers.conf,true >>workers.csv
expect_error 1 "workers.csv:3: each rank of job v has 4 workers" fragtune schedule workers.csv --procs 8

# Rows that name a profile: tile trades ranks between them, where a queue takes the recommendation.
mkdir 'a folder'
sample_profile 'a folder/run.db' ranks=4 fragments=240 duration_s=1
printf 'JOBS_LEFT_THRESHOLD=0\nJOBS_DIFFERENCE_RATIO=0.05\n' >'a folder/tuned.conf'
printf '%s\n' id,procs,time,config,command fixed,2,run.db,tuned.conf,true \
    free,,run.db,tuned.conf,true >'a folder/list.csv'
schedule 'a folder/list.csv' --procs 8 --policy fifo
expect_json "$STDOUT" '[.starts[].procs] == [2, 8] and (.starts[0].end_s | near(122; 4))'
schedule 'a folder/list.csv' --procs 8 --policy tile --scripts tiled
expect_json "$STDOUT" '.makespan_s == .starts[0].end_s and .starts[1].procs <= 6'
expect_contains tiled/002-free.sbatch "--ntasks=$(jq '.starts[1].procs' "$STDOUT")"
expect_contains tiled/002-free.sbatch "It may take up to"
expect_contains tiled/002-free.sbatch "export JOBS_DIFFERENCE_RATIO=0.05"
expect_error 1 "list.csv:2: job fixed is too large" fragtune schedule 'a folder/list.csv' --procs 1
printf 'id,procs,time\n\n1,2,absent.db\n' >lost.csv
expect_error 1 "lost.csv:3: " fragtune schedule lost.csv --procs 4

# Lists that could be misread.
printf 'JobID,CPUs,Time,Submit\n7,4,60,5\n' >titles.csv
schedule titles.csv --procs 4 --policy fifo
expect_json "$STDOUT" '.starts == [{id: "7", start_s: 5, end_s: 65, procs: 4}]'
printf 'id,procs,time,command\na,1,1, "echo ""x,y""" \nb,1,1,"./my app" "x"\n' >quotes.csv
expect_error 1 "quotes.csv:3: a cell goes on after its closing quote" \
    fragtune schedule quotes.csv --procs 4
printf '# id,procs,time\n1,4,60\n' >hidden.csv
expect_error 1 "hidden.csv:1: the # makes this header a comment" fragtune schedule hidden.csv --procs 4
printf 'JobID|NCPUS|Elapsed\n5|4|00:01:00\n%s|4|00:01:00\n' 6 7 >joined.txt
schedule joined.txt --procs 4
expect_contains "$STDERR" "joined.txt:5: a job id is repeated in 1 row;"
printf 'id,procs,time,limit\n1,1,30min,60\n' >minutes.csv
schedule minutes.csv --procs 1
expect_contains "$STDERR" "minutes.csv:2: job 1 takes 30m00s and is cut at its limit of 60.0 s"

# The gap to the bound is never understated: the best plan takes 220 s, and the bound is 180 s.
printf '%s\n' id,procs,time a,6,40 b,4,120 c,8,90 d,2,180 >gap.csv
expect_status 0 fragtune schedule gap.csv --procs 10 --policy tile --effort 0
expect_contains "$STDOUT" "at most 22.23% longer"
expect_status 0 fragtune schedule gap.csv --procs 10 --policy tile
expect_contains "$STDOUT" "optimal: it meets the lower bound of 220 s"

# Refusals leave earlier output alone.
cp plan.svg before.svg
expect_error 1 "my jobs.csv:3: job b is too large: it needs 4 processors, but the machine has 3" \
    fragtune schedule 'my jobs.csv' --procs 3 --svg plan.svg
expect_error 1 "two.csv:2: job x has no command" \
    fragtune schedule two.csv --procs 2 --policy tile --scripts night --svg plan.svg
expect_error 1 "cannot write into two.csv" \
    fragtune schedule night.csv --procs 4 --policy tile --scripts two.csv --svg plan.svg
cmp plan.svg before.svg
expect_error 1 "the new job needs 9 processors" fragtune schedule two.csv --procs 2 --new-job 9x1h
expect_error 1 "absent.csv" fragtune schedule absent.csv --procs 2
expect_error 2 "add --procs N" fragtune schedule two.csv
expect_error 2 "did you mean first-fit?" fragtune schedule two.csv --procs 2 --policy firstfit
expect_error 2 "such as 16x2h" fragtune schedule two.csv --procs 2 --new-job 16
expect_error 2 "has no dates" fragtune schedule two.csv --procs 2 --new-job 1x1 --at 2024-05-17
expect_error 2 "needs one plan" fragtune schedule night.csv --procs 4 --scripts night

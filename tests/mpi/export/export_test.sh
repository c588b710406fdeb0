#!/usr/bin/env bash
# Every format holds the run's events, and keeps a program's names as plain text.
source "$(dirname "$0")/../../support/shell.sh"
need_program sqlite3

markup='<script>alert("x")</script>\n'
formula='=SUM(A1,"2")'
expect_status 0 fragtune record -o plain.db -- "${MPIRUN[@]}" -np 3 export_ring
expect_status 0 fragtune record -o regions.db -- "${MPIRUN[@]}" -np 2 export_ring "$markup" "$formula" $'\e[2J\xff'
JOBS_LEFT_THRESHOLD=0 expect_status 0 fragtune record -o graph.db -- \
    "${MPIRUN[@]}" -np 2 fragtune-example-matmul --timed 0.2

reported() {
    fragtune report "$1" --format json | jq "$2"
}

# query FILE SQL: reads a CSV file as the table t, with SQLite's own parser.
query() {
    sqlite3 :memory: ".import --csv $1 t" "$2"
}

# As if rank 1 had made its calls on a second thread.
cp plain.db threads.db
sqlite3 threads.db 'UPDATE ranks SET threads = 2 WHERE rank = 1; UPDATE timeline SET thread = 1 WHERE rank = 1'

for profile in plain.db threads.db regions.db graph.db; do
    fragments=$(reported $profile .fragments)
    fragtune export $profile --to csv -o rows.csv
    expect_equal "$(query rows.csv 'SELECT count(*) FROM t')" "$fragments"
    fragtune export $profile --to perfetto -o "$profile.json"
    expect_json "$profile.json" "[.traceEvents[] | select(.cat == \"fragment\")] | length == $fragments"
    # Both ends of every arrow lie in a slice, or Perfetto would drop it.
    # shellcheck disable=SC2016  # jq's variables
    expect_json "$profile.json" '.traceEvents | map(select(.cat == "flow" or .ph == "X"))
        | [group_by(.tid)[] | foreach sort_by(.ts, .ph != "X")[] as $event (-1;
            if $event.ph == "X" then [., $event.ts + $event.dur] | max else . end; $event.ts <= . + 1e-6)]
        | all'
    fragtune export $profile --to html -o "$profile.html"
    expect_contains "$profile.html" '<h2>Timeline</h2>'
    if grep -qiE '<script|<link|<img|src=|href=|url\(' "$profile.html"; then
        fail "$profile.html runs or fetches something"
    fi
done

expect_json plain.db.json '[.traceEvents[] | select(.ph == "s")] | length == 15'
expect_json plain.db.json '[.traceEvents[] | select(.name == "MPI_Sendrecv").args.sent_bytes] | add == 12000'
expect_json graph.db.json 'any(.traceEvents[]; .ph == "f" and .name == "migration")'
expect_contains graph.db.html '<h2>Scaling</h2>'
expect_contains graph.db.html '<b>best</b>'
expect_lacks plain.db.html '<h2>Scaling</h2>'

fragtune export plain.db --to perfetto --ranks 0-1 -o some.json
expect_json some.json '(.traceEvents | map(.pid) | unique) == [1, 2]
    and ([.traceEvents[] | select(.ph == "s")] | length) == 5'
middle=$(reported graph.db '.elapsed_s / 2')
fragtune export graph.db --to perfetto --from "$middle" -o late.json
expect_json late.json "[.traceEvents[] | select(.ph == \"X\") | .ts + .dur] | min >= $middle * 1e6 - 0.01"

fragtune export plain.db --to csv --table traffic -o traffic.csv
expect_equal "$(tail -n +2 traffic.csv | xargs)" '0,1,5,4000 1,2,5,4000 2,0,5,4000'
fragtune export plain.db --to csv --table calls -o calls.csv
expect_equal "$(query calls.csv "SELECT sum(sent_bytes) FROM t WHERE call = 'MPI_Sendrecv'")" 12000
for table in fragments calls groups ranks phases causes traffic; do
    fragtune export regions.db --to csv --table $table -o $table.csv
    expect_status 0 query $table.csv 'SELECT count(*) FROM t'
    expect_equal "$(cat "$STDERR")" '' # it warns of rows that differ from the header
    expect_lacks $table.csv $'\e'
done
expect_equal "$(query groups.csv "SELECT \"group\" FROM t WHERE \"group\" LIKE '%SUM%'")" "'$formula"
expect_equal "$(jq -r 'first(.traceEvents[].name | select(startswith("<")))' regions.db.json)" "$markup"
expect_contains regions.db.html '&#60;script&#62;alert(&#34;x&#34;)'
expect_lacks regions.db.html $'\e'

# Calls and fragments carry the phases' own numbers, and only a region's item has a sign.
sqlite3 regions.db 'UPDATE phases SET label = 50; UPDATE fragments SET label = -1'
sqlite3 graph.db 'UPDATE fragments SET label = -1'
fragtune export regions.db --to csv --table calls -o calls.csv
expect_equal "$(query calls.csv "SELECT DISTINCT phase FROM t WHERE call = 'MPI_Sendrecv'")" 50
for expected in regions.db:-1 graph.db:18446744073709551615; do
    fragtune export "${expected%:*}" --to csv -o rows.csv
    expect_equal "$(query rows.csv 'SELECT DISTINCT id FROM t')" "${expected#*:}"
done

# Sums past a trace's size limit are no events, and the user is told.
sqlite3 graph.db 'UPDATE run SET summarized_from_ns = 0'
expect_status 0 fragtune export graph.db --to perfetto -o cut.json
expect_contains "$STDERR" FRAGTUNE_TRACE_LIMIT
expect_json graph.db.json 'any(.traceEvents[]; .cat == "runtime")'
expect_json cut.json 'all(.traceEvents[]; .cat != "runtime")'

echo old >kept.json
expect_error 1 'must lie between 0 and 2' fragtune export plain.db --to perfetto --ranks 3 -o kept.json
expect_error 1 absent.db fragtune export absent.db --to perfetto -o kept.json
expect_equal "$(cat kept.json)" old
expect_error 1 'both the input and the output' fragtune export plain.db --to csv -o plain.db
expect_error 2 'did you mean perfetto?' fragtune export plain.db --to perfeto -o kept.json

if ! fragtune export plain.db --to otf2 -o archive 2>"$STDERR"; then
    expect_contains "$STDERR" 'built without OTF2'
    exit
fi
need_program otf2-print
expect_status 0 otf2-print --warnings-as-errors archive/traces.otf2
expect_equal "$(grep -c '^MPI_SEND' "$STDOUT") $(grep -c '^MPI_RECV' "$STDOUT")" '15 15'
expect_equal "$(grep -c '^ENTER .*Region: "MPI_Sendrecv"' "$STDOUT")" 15
for profile in regions.db graph.db; do
    fragtune export $profile --to otf2 --ranks 1 -o run.otf2
    expect_status 0 otf2-print --warnings-as-errors --show-all run.otf2
    expect_equal "$(grep -c '^ENTER' "$STDOUT")" "$(grep -c '^LEAVE' "$STDOUT")"
done
mkdir thesis
echo mine >thesis/chapter.tex
expect_error 1 'is in the way' fragtune export plain.db --to otf2 -o thesis.otf2
expect_equal "$(cat thesis/chapter.tex)" mine
expect_equal "$(find . -name '.otf2-*')" ''

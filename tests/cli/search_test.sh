#!/usr/bin/env bash
# `fragtune search` on real processes. How it chooses and judges is tested on simulated ones.
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../support/shell.sh"

cat >app <<'END'
#!/bin/sh
echo "${MODE:-default}" >>log
echo "chatter on stdout"
case $MODE in
"very fast") ;;
broken) echo "cannot open the mesh" >&2 && exit 3 ;;
stuck) sleep 600 & echo $! >stuck.pid; wait ;;
stop) [ -e stopped ] || { touch stopped; kill -TERM $PPID; sleep 600; } ;;
*) sleep "${PAUSE:-0}" ;;
esac
END
chmod +x app

# The result is JSON alone, and a file that `run` applies.
PAUSE=1 expect_status 0 fragtune search --param 'MODE=broken,very fast' --runs 5 \
    -o 'my tuned.conf' --format json -- ./app
expect_json "$STDOUT" '.best.settings == {MODE: "very fast"} and .best.elapsed_s < .baseline.elapsed_s
    and .runs == 5 and ([.trials[].outcome] | sort) == ["failed", "ok"]'
expect_contains "$STDERR" "MODE=broken: failed with status 3 (cannot open the mesh)"
expect_equal "$(fragtune run --config 'my tuned.conf' -- printenv MODE)" "very fast"

# A finished search costs nothing more, until the program changes.
expect_status 0 fragtune search --param 'MODE=broken,very fast' --runs 5 -o 'my tuned.conf' -- ./app
expect_contains "$STDOUT" "Next: fragtune run --config 'my tuned.conf' -- ./app"
expect_equal "$(wc -l <log)" 5
echo "# rebuilt" >>app
expect_status 0 fragtune search --param 'MODE=broken,very fast' --runs 2 -o 'my tuned.conf' -- ./app
expect_contains "$STDERR" "starting afresh"
expect_equal "$(wc -l <log)" 7

# An overlong trial is stopped with its children, and the settings to start from are kept.
echo JOBS_LEFT_THRESHOLD=2 >start.conf
expect_status 0 fragtune search --param MODE=stuck --trial-limit 0.3 --config start.conf \
    -o kept.conf -- ./app
expect_contains "$STDOUT" "Keep the defaults: no trial succeeded"
expect_equal "$(grep -v '^#' kept.conf)" JOBS_LEFT_THRESHOLD=2
if [[ -s stuck.pid ]] && grep -qs '^State:.[RS]' "/proc/$(<stuck.pid)/status"; then
    fail "the child of an overlong trial is still running"
fi

# An interrupted search leaves the old result alone, and resumes.
rm log
echo OLD=1 >resumed.conf
expect_status 1 fragtune search --param MODE=stop,broken --runs 3 -o resumed.conf -- ./app
expect_contains "$STDERR" "the same command resumes"
expect_equal "$(<resumed.conf)" OLD=1
expect_status 0 fragtune search --param MODE=stop,broken --runs 3 -o resumed.conf -- ./app
expect_equal "$(xargs <log)" "default broken stop stop"

# Every rank sees a trial's values, under the real launcher.
# shellcheck disable=SC2016  # each rank expands it
expect_status 0 fragtune search --param OMPI_MCA_btl_tcp_eager_limit=1024..65536:log --param X=1..3 \
    --runs 2 --trial-limit 2min -o mpi.conf --format json -- \
    "${MPIRUN[@]}" -np 2 sh -c 'echo "$OMPI_MCA_btl_tcp_eager_limit$X" >>ranks'
expect_equal "$(xargs <ranks)" "81922 81922"
expect_json "$STDOUT" '.trials[0].settings == {OMPI_MCA_btl_tcp_eager_limit: 8192, X: 2}'

MODE=broken expect_error 1 "the baseline run failed with status 3 (cannot open the mesh)" \
    fragtune search --param X=1,2 -o new.conf -- ./app
expect_error 1 "cannot run ./absent" fragtune search --param X=1,2 -o new.conf -- ./absent
expect_error 2 "--param X=9..1" fragtune search --param X=9..1 -o new.conf -- ./app
expect_error 2 "--runs" fragtune search --param X=1,2 --runs 1 -o new.conf -- ./app
expect_error 2 "two files" fragtune search --param X=1,2 --trials new.conf -o new.conf -- ./app
expect_error 2 "would override" \
    fragtune search --param OMPI_MCA_btl=a,b -o new.conf -- mpirun --mca btl self ./app
[[ ! -e new.conf ]] || fail "a failed search wrote its output"

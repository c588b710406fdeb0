#!/usr/bin/env bash
# What search minimizes and checks, and that it leaves no rank behind.
# shellcheck disable=SC2016  # the commands expand them
source "$(dirname "$0")/../support/shell.sh"

search() {
    rm -f found.conf.trials.db
    expect_status 0 fragtune search -o found.conf --format json "$@"
}

# A takes 8 off the figure, and B 2. The best figure of all comes with a wrong answer.
unset A B
cat >app <<'END'
echo "Loop time of 99"
echo "Loop time of $((20 - 4 * ${A:-0} - 2 * ${B:-0})).0D+00 on 4 procs"
[ "${A:-0}" = 3 ] || echo PASSED
END
search --param 'A=[0, 2, 3]' --param 'B={"0","1"}' --minimize 'Loop time of' --check 'grep -q PASSED' -- sh app
expect_json "$STDOUT" '.best.settings == {A: 2, B: 1} and .best.cost == 10 and .baseline.cost == 20'
expect_json "$STDOUT" '.best.elapsed_s < 5 and .gain_shares == {A: 0.8, B: 0.2}'
expect_json "$STDOUT" '[.trials[] | select(.settings.A == 3).outcome] == ["failed", "failed"]'
expect_error 1 "printed no number above 0" fragtune search --param A=1,2 --minimize absent -o x -- sh app
expect_error 2 "regular expression" fragtune search --param A=1,2 --minimize '(' -o x -- sh app

# A figure that went wrong fails the trial, whatever numbers stand after it or above it.
for pattern in 'Loop time of' 'Loop time of ([0-9]+\.[0-9]+) on'; do
    search --param 'T=9.0,nan,-NaN,+Inf,****' --minimize "$pattern" -- \
        sh -c 'echo "Loop time of 1.0 on 4"; echo "Loop time of ${T:-15.0} on 4 procs"'
    expect_json "$STDOUT" '.best.cost == 9 and ([.trials[] | select(.outcome == "failed")] | length) == 4'
done

for line in 'residual $T error $T seconds' '$T seconds in all'; do
    search --param 'T=9.0,nan,****' --minimize '([0-9.]+) seconds' -- \
        sh -c "T=\${T:-15.0}; echo 1.0 seconds; echo \"$line\"; echo '*** seconds ***'"
    expect_json "$STDOUT" '.best.cost == 9 and ([.trials[] | select(.outcome == "failed")] | length) == 2'
done

search --param T=9.0 --minimize '^ *([0-9.]+)' -- sh -c 'echo "${T:-15.0}"; echo "*** Run finished"'
expect_json "$STDOUT" '.best.cost == 9'

# Four ranks are a little faster than one, and far dearer.
search --param RANKS=1,4 --minimize core-hours --runs 5 -- \
    sh -c 'timeout 60 mpirun -np "${RANKS:-4}" sleep "0.$((5 - ${RANKS:-4} / 2))"'
expect_json "$STDOUT" '.best.settings.RANKS == 1'

# The wrapper puts mpirun in a session of its own, and ends without it.
search --param SLOW=1 --runs 2 --trial-limit 1s -- sh -c \
    '[ -z "${SLOW:-}" ] || { setsid mpirun -np 2 sh -c "echo \$\$ >>ranks; exec sleep 100" & wait; }'
expect_equal "$(wc -l <ranks)" 2
while read -r rank; do
    ! kill -0 "$rank" 2>/dev/null || fail "rank $rank was left behind"
done <ranks

# Where every lock fails, as on some Lustre mounts.
cat >no_locks.c <<'END'
#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>
long syscall(long, ...);
int refuse(int file, int command, long argument) __asm__("fcntl64");
int refuse(int file, int command, long argument)
{
    int is_lock = command == F_SETLK || command == F_SETLKW || command == F_GETLK;
    return is_lock ? (errno = ENOSYS, -1) : (int)syscall(SYS_fcntl, file, command, argument);
}
END
cc -shared -fPIC no_locks.c -o no_locks.so
LD_PRELOAD=$PWD/no_locks.so search --param A=1,2 --runs 3 -- sh app
expect_equal "$(sqlite3 found.conf.trials.db 'SELECT count(*) FROM runs')" 3

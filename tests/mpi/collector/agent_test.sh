#!/usr/bin/env bash
# The rank agent adds fragtune's variables and changes nothing else; and what it cannot see, it says.
# shellcheck disable=SC2016  # inner shells expand them
# shellcheck source=tests/mpi/collector/tracing.sh
source "$(dirname "$0")/tracing.sh"

echo N=7 >n.conf
run=(fragtune run --config n.conf --)
cat >show.c <<'END'
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
int only_in_the_program;
int main(int count, char **words)
{
    MPI_Init(&count, &words);
    for (int i = 1; i < count; i++) {
        printf("%s:%s\n", words[i], getenv(words[i]) ? getenv(words[i]) : "");
    }
    usleep(500000);
    return MPI_Finalize();
}
END
mpicc -rdynamic show.c -o show

# This library loads into that program only.
echo 'extern int only_in_the_program; int *use = &only_in_the_program;' >tool.c
cc -shared -fPIC tool.c -o tool.so
if ! readelf -l "$BUILD_DIR/lib/fragtune-rank-agent" | grep -q INTERP; then
    launch=("${MPIRUN[@]}" -np 1 -x LD_PRELOAD="$PWD/tool.so" -x LC_ALL=xx_YY.UTF-8 -x RANDOM=1 show)
    expect_status 0 "${run[@]}" "${launch[@]}" N RANDOM
    expect_equal "$(cat "$STDOUT" "$STDERR")" $'N:7\nRANDOM:1'
    echo LD_PRELOAD=libm.so.6 >preload.conf
    expect_status 0 fragtune record -o run.db -- "${launch[@]}" LD_PRELOAD=abc
    expect_equal "$(<"$STDOUT")" LD_PRELOAD=abc:
    expect_status 0 fragtune record --config preload.conf -o run.db -- "${MPIRUN[@]}" -np 1 ./show
    expect_lacks "$STDERR" warning
fi

# The command's own value wins over the file, with one warning.
expect_status 0 "${run[@]}" "${MPIRUN[@]}" -np 1 ./show N : -np 1 -x N=3 ./show N
expect_equal "$(sort "$STDOUT")" $'N:3\nN:7'
expect_equal "$(grep -c "N=3 in the launch wins over the file's 7" "$STDERR")" 1
expect_status 0 "${run[@]}" sh -c 'N=1 "$@" -np 1 ./show N' - "${MPIRUN[@]}"
expect_equal "$(<"$STDOUT")" N:1

# The user's own agent and prolog still run.
if mpirun --version | grep -q ' 4\.'; then
    echo "orte_fork_agent = $(command -v env) MINE=1" >mine.conf
    OMPI_MCA_mca_base_param_files=$PWD/mine.conf expect_status 0 "${run[@]}" "${MPIRUN[@]}" -np 1 ./show MINE
    expect_equal "$(<"$STDOUT")" MINE:1
    printf '#!/bin/sh\nMINE=2 exec "$@"\n' >agent
    chmod +x agent
    echo "-mca mpi_yield_when_idle 1 -mca orte_fork_agent $PWD/agent" >tune.conf
    expect_status 0 "${run[@]}" "${MPIRUN[@]}" -np 1 -tune tune.conf ./show MINE N
    expect_equal "$(<"$STDOUT")" $'MINE:2\nN:7'
fi
printf '#!/bin/sh\necho print hello; echo export MINE=1\n' >prolog
chmod +x prolog
SLURM_TASK_PROLOG=$PWD/prolog expect_status 0 "${run[@]}" sh -c 'unset N; exec "$SLURM_TASK_PROLOG"'
expect_equal "$(<"$STDOUT")" $'print hello\nexport MINE=1\nexport N=7'

# A host that may lack fragtune still gets the settings.
mkdir -p copy/bin copy/lib
cp "$BUILD_DIR/bin/fragtune" copy/bin
cp "$BUILD_DIR/lib/fragtune-rank-agent" copy/lib
mv copy 'a copy'
expect_status 0 'a copy/bin/fragtune' run --config n.conf -- \
    sh -c 'rm "a copy/lib/"*; unset N; exec "$@"' - "${MPIRUN[@]}" -np 1 show N
expect_equal "$(<"$STDOUT")" N:7

# The shell that stands in for it leaves the program no child and no descriptor, and is spared where it can be.
echo 'import os
print(sorted(os.listdir("/dev/fd"), key=int)[-1] == "63")
try: print(os.waitpid(-1, os.WNOHANG))
except ChildProcessError: print("childless")' >heir.py
expect_status 0 "${run[@]}" "${MPIRUN[@]}" -np 1 --host localhost /usr/bin/python3 heir.py
expect_equal "$(<"$STDOUT")" $'False\nchildless'
expect_status 0 env SHELLOPTS=errexit "${run[@]}" "${MPIRUN[@]}" -np 1 --host localhost printenv SHELLOPTS
expect_equal "$(<"$STDOUT")" errexit
expect_status 1 "${run[@]}" sh -c 'printenv OMPI_FRAGTUNE_STAND_IN' Si-H.in

# This ssh starts nothing that fragtune can see.
printf '#!/bin/sh\nsleep "$1"\n' >ssh
chmod +x ssh
expect_status 0 "${run[@]}" ./ssh 0
expect_contains "$STDERR" "cannot confirm"
expect_status 0 fragtune search --param N=1,2 --runs 3 -o found.conf -- ./ssh 0
expect_equal "$(grep -c "cannot confirm" "$STDERR")" 1
expect_status 0 "${run[@]}" sleep 0.1
expect_equal "$(<"$STDERR")" ""
expect_status 1 fragtune record -o none.db -- ./ssh 8
expect_contains "$STDERR" "no trace has appeared"
expect_contains "$STDERR" "no launcher was seen"

# Only a whole option raises a doubt, and a rank that has the values settles it.
expect_status 0 fragtune search --param N=1 --runs 2 -o a.conf -- "${MPIRUN[@]}" -np 1 ./show envlist.txt
expect_lacks "$STDERR" warning
expect_status 0 fragtune search --param N=1 --runs 2 -o b.conf -- "${MPIRUN[@]}" -np 1 ./show -genvlist
expect_contains "$STDERR" "warning: the launcher's option -genvlist"
expect_status 1 fragtune search --param N=1 --runs 2 -o c.conf -- ./ssh 0 -genvnone
expect_contains "$STDERR" "no rank was seen to have them"

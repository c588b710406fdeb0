#!/usr/bin/env bash
# mpi4py loads MPI privately, with dlopen, and calls it from inside MPI_Finalize.
# shellcheck disable=SC2016  # jq's variables
# shellcheck source=tests/mpi/collector/tracing.sh
source "$(dirname "$0")/tracing.sh"

/usr/bin/python3 -c 'import mpi4py' 2>/dev/null || skip "mpi4py is not installed"
library=$(/usr/bin/python3 -c 'import mpi4py; mpi4py.rc.initialize = False
from mpi4py import MPI; print(MPI.Get_library_version())' | tr -d '\0')
[[ $library == *"v$(mpirun --version | awk 'NR == 1 { print $NF }')"* ]] || skip "mpi4py has another MPI"

trace 2 /usr/bin/python3 "$HERE/objects.py"
expect_query '[.[] | [count("Bcast", "Allreduce", "Finalize")]] | unique' '[[1, 1, 1]]'
expect_query '[.[] | calls("Allreduce").operations[].bytes]' '[24, 24]'
expect_trace '[.[0] | operations("send") | [.tag, .bytes]] as $sent
    | $sent == [.[1] | operations("receive") | [.tag, .bytes]] and $sent[0][1] > 1000'

#!/usr/bin/env bash
# LAMMPS's melt example gives the counts and bytes that Open MPI's own monitoring gives.
# shellcheck disable=SC2016  # jq's variables
# shellcheck source=tests/mpi/collector/tracing.sh
source "$(dirname "$0")/tracing.sh"

input=/usr/share/lammps/examples/melt/in.melt
need_packaged lmp $input
profile 2 lmp -in $input -log none
expect_json report.json '[.per_rank[].calls | [.MPI_Send, .MPI_Irecv, .MPI_Wait, .MPI_Allreduce,
    .MPI_Bcast, .MPI_Sendrecv | .count]] | unique == [[1017, 1017, 1017, 90, 64, 39]]'
expect_json report.json '[.per_rank[].calls.MPI_Send.sent_bytes] == [30074840, 30072256]'

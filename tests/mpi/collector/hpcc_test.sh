#!/usr/bin/env bash
# The HPC Challenge gives the same results when recorded.
# shellcheck disable=SC2016  # jq's variables
# shellcheck source=tests/mpi/collector/tracing.sh
source "$(dirname "$0")/tracing.sh"

input=/usr/share/doc/hpcc/examples/_hpccinf.txt
need_packaged hpcc $input
# A small matrix, on a 1 by 2 grid.
sed -E 's/^[0-9]+( +Ns)/200\1/; s/^[0-9]+( +Ps)/1\1/' $input >hpccinf.txt

results() {
    grep -E '^(Success|HPL_[A-Za-z]*norm.*|PTRANS_residual|MPIFFT_maxErr|MPIRandomAccess.*_Errors)=' hpccoutf.txt
    rm hpccoutf.txt
}

mpi_run 2 hpcc
results >plain
expect_contains plain Success=1
profile 2 hpcc
results >recorded
diff plain recorded
expect_json report.json 'all(.per_rank[].calls; .MPI_Alltoall.count > 0 and .MPI_Sendrecv.count > 0)'

#!/usr/bin/env bash
# GROMACS gives the same coordinates, bit for bit, when recorded.
# shellcheck disable=SC2016  # jq's variables
# shellcheck source=tests/mpi/collector/tracing.sh
source "$(dirname "$0")/tracing.sh"

need_packaged gmx_mpi /usr/share/gromacs/top/spc216.gro
need_program gmx
cat >water.top <<'END'
#include "oplsaa.ff/forcefield.itp"
#include "oplsaa.ff/spc.itp"
[ system ]
water
[ molecules ]
SOL 216
END
printf '%s\n' nsteps=40 nstxout=40 coulombtype=PME rcoulomb=0.5 rvdw=0.5 >water.mdp
expect_status 0 gmx grompp -f water.mdp -p water.top -c /usr/share/gromacs/top/spc216.gro -maxwarn 5

simulation=(gmx_mpi mdrun -s topol.tpr -ntomp 1 -pin off -reprod -deffnm)
expect_status 0 mpi_run 2 "${simulation[@]}" plain
profile 2 "${simulation[@]}" recorded
cmp plain.trr recorded.trr
expect_json report.json 'all(.per_rank[].calls; .MPI_Sendrecv.count > 40)'

#!/bin/bash
# LAMMPS with nearly all atoms in rank 1's half of the box. Debian's build is stripped.
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../../support/shell.sh"

need_program lmp
[[ $(ldd "$(command -v lmp)" | awk '/libmpi\.so/ { print $3 }') == \
    "$(ldd "$(command -v analysis_uneven)" | awk '/libmpi\.so/ { print $3 }')" ]] ||
    skip "lmp was built for another MPI"

cat >in.lopsided <<'INPUT'
units lj
processors 2 1 1
lattice fcc 0.8442
region box block 0 30 0 12 0 12
create_box 1 box
region crowd block 14 27 0 12 0 12
create_atoms 1 region crowd
mass 1 1.0
velocity all create 1.0 87287
pair_style lj/cut 4.0
pair_coeff 1 1 1.0 1.0
neigh_modify every 20 delay 0 check no
fix 1 all nve
run 60
INPUT
fragtune record -o run.db -- "${MPIRUN[@]}" -np 2 lmp -in in.lopsided -log none -screen none 2>/dev/null
fragtune report run.db --format json >report.json
expect_json report.json '.heaviest_rank == 1 and .pattern == "steady" and
    .efficiency.load_balance < 0.8'
# The forces are computed between these two exchanges. On a busy machine, ranks also wait for one
# that has lost its CPU inside MPI.
expect_json report.json '[.causes[] | select(.location)][0] | .rank == 1 and
    (.group | test("CommBrick::forward_comm -> .*CommBrick::reverse_comm"))'

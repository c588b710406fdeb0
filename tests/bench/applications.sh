#!/usr/bin/env bash
# applications [questions|cost]...: Debian's LAMMPS, GROMACS and HPCC on 2 ranks. `questions` checks
# what `predict` answers by really making each change, and `cost` times runs with and without the
# collector. ROUNDS sets the interleaved repeats.
# shellcheck source=tests/support/bench.sh
source "$(dirname "$0")/../support/bench.sh"
need_program lmp gmx gmx_mpi hpcc

export SHAPED_PACKET=4000
LAUNCH=("${MPIRUN[@]}" -np 2 --bind-to core)

cat >in.box <<'END'
variable fill index 40
variable cutoff index 2.5
variable every index 10
variable even index 0
units lj
boundary f p p
lattice fcc 0.8442
region box block 0 41 0 9 0 9
region fill block 1 ${fill} 0 9 0 9
create_box 1 box
create_atoms 1 region fill
mass 1 1.0
velocity all create 0.3 1
pair_style lj/cut ${cutoff}
pair_coeff 1 1 1.0 1.0
neigh_modify every ${every} delay 0 check no
fix 1 all nve
fix 2 all wall/reflect xlo EDGE xhi EDGE
if "${even} == 1" then "balance 1.0 shift x 10 1.0"
run 400
END

# water NAME LENGTH: 5 nm of water, in a box of that length.
water() {
    printf '%s\n' '#include "oplsaa.ff/forcefield.itp"' '#include "oplsaa.ff/spc.itp"' '[ system ]' water '[ molecules ]' >"$1.top"
    printf '%s\n' nsteps=1000 coulombtype=reaction-field rcoulomb=0.9 rvdw=0.9 >water.mdp
    { gmx solvate -box 5 3 3 -o filled.gro -p "$1.top" &&
        gmx editconf -f filled.gro -box "$2" 3 3 -noc -o "$1.gro" &&
        gmx grompp -f water.mdp -p "$1.top" -c "$1.gro" -o "$1.tpr" -maxwarn 5; } &>log || fail "$(cat log)"
}

# program NAME [VARIABLE=VALUE...]: sets the array `words`.
program() {
    local setting
    words=(lmp -in in.box -log none -screen none)
    [[ $1 == lammps ]] || words=(gmx_mpi mdrun -s "$1.tpr" -ntomp 1 -pin off -dd 2 1 1 -noconfout -nobackup)
    for setting in "${@:2}"; do
        if [[ $1 == lammps ]]; then words+=(-var "${setting%=*}" "${setting#*=}"); else words+=("-${setting%=*}" "${setting#*=}"); fi
    done
}

# record FILE LINK PROGRAM...: LINK is `memory` or a rate.
record() {
    local network=()
    [[ $2 == memory ]] || network=(on_shaped_link "$2")
    program "${@:3}"
    "${network[@]}" fragtune record -o "$1" -- "${LAUNCH[@]}" "${words[@]}" &>log || fail "$(cat log)"
}

predicted_s() {
    fragtune predict "$@" --format json | jq '.predictions[0].elapsed_s'
}

# ask 'PROGRAM' 'QUESTION' LINK 'CHANGE'
ask() {
    local before after question round error
    read -ra before <<<"$1"
    read -ra question <<<"$2"
    read -ra after <<<"$1 $4"
    [[ $4 != dlb=* ]] || after=("${before[0]}" "$4")
    [[ $4 != every=* ]] || after=("${before[@]:0:2}" "$4")
    rm -f ratios gains
    for ((round = 0; round < ${ROUNDS:-3}; round++)); do
        record before.db memory "${before[@]}"
        record after.db "$3" "${after[@]}"
        fragtune predict before.db --latency 0 --format json | jq .recorded_s >recorded
        calculate %f "$(predicted_s before.db "${question[@]}") / $(fragtune report after.db --format json | jq .elapsed_s)" >>ratios
        calculate %f "$(fragtune report after.db --format json | jq .elapsed_s) / $(cat recorded)" >>gains
    done
    error=$(calculate %+.1f "100 * ($(median <ratios) - 1)")
    echo "${error#[+-]}" >>errors
    calculate %.2f "100 * sqrt(($(predicted_s before.db) / $(cat recorded) - 1) ^ 2)" >>identities
    table_row "$1" "$2" "$(calculate %.2f "$(median <gains)")" "$error%"
}

questions() {
    local build=NPairHalfBinAtomonlyNewton::build fill rate
    water slab 8
    water wide 10
    table_header Program Question 'Real time, over that before' Error
    for fill in 22 26 30 34; do
        ask "lammps fill=$fill" '--balance all' memory even=1
    done
    ask 'lammps fill=26 cutoff=3.2' '--balance all' memory even=1
    ask 'lammps fill=26 every=4' '--balance all' memory even=1
    ask 'slab dlb=no' '--balance all' memory dlb=yes
    ask 'wide dlb=no' '--balance all' memory dlb=yes
    for rate in 1000 400 150; do
        ask 'lammps fill=40' "--bandwidth ${rate}Mbit/s --latency 10us" ${rate}mbit ''
        ask 'slab dlb=no' "--bandwidth ${rate}Mbit/s --latency 10us" ${rate}mbit ''
    done
    ask 'lammps fill=26' '--balance all --bandwidth 400Mbit/s --latency 10us' 400mbit even=1
    ask 'lammps fill=26' '--bandwidth 150Mbit/s --latency 10us' 150mbit ''
    ask 'lammps fill=26 every=5' "--speedup $build=2" memory every=10
    ask 'lammps fill=26 every=4' "--speedup $build=5" memory every=20
    ask 'lammps fill=40 every=5' "--speedup $build=4" memory every=20
    ask 'lammps fill=34 every=10' "--speedup $build=2" memory every=20
    echo
    echo "The error is $(median <errors)% at the median and $(sort -g errors | tail -n 1)% at worst." \
        "With nothing changed, it is at most $(sort -g identities | tail -n 1)%."
}

# ratio NAME FUNCTION: the function prints a time, and runs its arguments before the launcher.
ratio() {
    local round plain recorded
    for ((round = 0; round < ${ROUNDS:-15}; round++)); do
        # Each goes first in turn, since a run affects the next.
        ((round % 2)) || plain=$("$2")
        recorded=$("$2" fragtune record -o run.db --)
        ((round % 2 == 0)) || plain=$("$2")
        calculate %f "$recorded / $plain"
    done >ratios
    table_row "$1" "$(calculate %+.1f "100 * ($(median <ratios) - 1)")%" \
        "$(calculate %.2f "100 * ($(predicted_s run.db) / $(fragtune report run.db --format json | jq .elapsed_s) - 1)")%"
}

lammps_s() {
    "$@" "${LAUNCH[@]}" lmp -in in.box -log none 2>/dev/null | awk '/^Loop time/ { print $4 }'
}

random_access_s() {
    rm -f hpccoutf.txt
    "$@" "${LAUNCH[@]}" hpcc &>log || fail "$(cat log)"
    sed -n 's/^MPIRandomAccess_time=//p' hpccoutf.txt
}

cost() {
    sed -E 's/^[0-9]+( +Ps)/1\1/; s/^[0-9]+( +Ns)/1500\1/' /usr/share/doc/hpcc/examples/_hpccinf.txt >hpccinf.txt
    table_header Program 'Recording adds' 'Error of a replay that changes nothing'
    ratio LAMMPS lammps_s
    ratio "HPCC's RandomAccess" random_access_s
}

(($# > 0)) || set -- questions cost
for part; do
    "$part"
done

#!/bin/bash
# soak_test.sh [SIMULATIONS [REAL_RUNS [FIRST_SEED]]]: a short slice, unless scripts/soak asks for more.
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../../support/shell.sh"

simulations=${1:-100} real_runs=${2:-4} first_seed=${3:-1001}

# CUnit builds the simulations, and is optional for the slice.
if ((simulations > 0)) && { (($# > 0)) || command -v sim_protocol_test >/dev/null; }; then
    FRAGTUNE_SIM_FIRST_SEED=$first_seed FRAGTUNE_SIM_SEEDS=$simulations \
        expect_status 0 sim_protocol_test
    echo "$simulations simulations passed, from seed $first_seed"
fi

# Any 180 seeds in a row meet every combination.
balancers=(central decentral central none) plans=(refine refine classic refine)
migrations=0
for ((seed = first_seed; seed < first_seed + real_runs; seed++)); do
    ranks=$((2 + seed * 7 % 15)) workers=$((1 + (seed / 60 + seed) % 3)) choice=$((seed % 4))
    echo "seed $seed: $ranks ranks, $workers workers, ${balancers[choice]}, ${plans[choice]}"
    FRAGTUNE_WORKERS=$workers FRAGTUNE_BALANCER=${balancers[choice]} FRAGTUNE_PLAN=${plans[choice]} \
        expect_status 0 mpi_run "$ranks" runtime-random $((2 * seed)) 2
    migrations=$((migrations + $(sed -n 's/^failed_rounds=0 migrations=//p' "$STDOUT")))
done
echo "$real_runs real runs passed, with $migrations migrations"

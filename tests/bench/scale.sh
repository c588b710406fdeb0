#!/usr/bin/env bash
# `scale` from 1, 2, 4 and 8 ranks that sleep, against real runs on 32.
# shellcheck source=tests/support/bench.sh
source "$(dirname "$0")/../support/bench.sh"

export OMPI_MCA_mpi_yield_when_idle=1

table_header 'Parts are' 'Volume, surface, serial, tree, ms' 'Real, s' Error Interval Limiter
for each in {parts,lumped}:{'400 100 20 8','640 0 40 0','240 160 8 16'}; do
    read -ra figures <<<"${each#*:}"
    for ranks in 1 2 4 8 32; do
        fragtune record -o $ranks.db -- "${MPIRUN[@]}" -np $ranks whatif_solver "${each%:*}" 8 "${figures[@]}" &>log ||
            fail "$(cat log)"
    done
    real_s=$(fragtune report 32.db --format json | jq .elapsed_s)
    fragtune scale {1,2,4,8}.db --ranks 32 --format json >scale.json
    mapfile -t cells < <(jq -r --argjson real "$real_s" '(.predictions[0] | (.elapsed_s, .low_s, .high_s) |
        (. / $real - 1) * 1000 | round / 10), .limiter.name' scale.json)
    table_row "${each%:*}" "${each#*:}" "$(calculate %.2f "$real_s")" "${cells[0]}%" "${cells[1]}% to ${cells[2]}%" "${cells[3]}"
done

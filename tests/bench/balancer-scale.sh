#!/usr/bin/env bash
# balancer-scale [RANKS]...: the balancers on more ranks than there are here, by replay. There are
# 100 fragments of 50 ms for each rank, and a tenth of the ranks start with them all.
# shellcheck source=tests/support/bench.sh
source "$(dirname "$0")/../support/bench.sh"

# efficiencies RANKS PLAN: of the central and the decentral balancer, in percent.
efficiencies() {
    fragtune predict run.db --ranks "$1" \
        --set "FRAGTUNE_PLAN=$2" --links per-rank \
        --bandwidth 1Gbit/s --latency 50us --message-cost 5us --plan-cost 100ns --format json |
        jq -r '.predictions[0].balancers | [.central, .decentral] |
            map(.efficiency * 1000 | round / 10) | @tsv'
}

(($#)) || set -- 1024 4096
table_header "Ranks (simulated)" "central, refine" "central, classic" decentral Target
for ranks; do
    sample_profile run.db "fragments=$((100 * ranks))" "ranks=$ranks" \
        "loaded_ranks=$((ranks / 10))" duration_s=0.05
    read -r refine decentral < <(efficiencies "$ranks" refine)
    read -r classic _ < <(efficiencies "$ranks" classic)
    table_row "$ranks" "$refine%" "$classic%" "$decentral%" "$( ((ranks != 4096)) || echo "≥ 95%")"
done

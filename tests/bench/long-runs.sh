#!/usr/bin/env bash
# What a trace of 2% of the full size tells of a run, against the whole recording of another run.
# Arguments: RANKS:STEPS:MICROSECONDS for each size. PATTERNS picks the kinds of imbalance.
# shellcheck source=tests/support/bench.sh
source "$(dirname "$0")/../support/bench.sh"

# record NAME OPTION...: runs $job, and leaves NAME.json.
record() {
    rm -rf "$1.db.traces"
    fragtune record -o "$1.db" --keep-traces "${@:2}" -- "${MPIRUN[@]}" "${job[@]}" &>log || fail "$(cat log)"
    fragtune report "$1.db" --format json >"$1.json"
}

(($# > 0)) || set -- 2:60000:15 64:2000:1000
table_header Ranks Imbalance Communication Coverage 'Recoverable, error' 'Load balance, error' 'Same cause'
for size; do
    IFS=: read -r ranks steps microseconds <<<"$size"
    for pattern in ${PATTERNS:-steady moving late periodic}; do
        for communication in allreduce messages; do
            job=(-np "$ranks" --bind-to core:overload-allowed long_steps "$pattern" "$communication" "$steps" "$microseconds")
            record whole
            record thin --trace-limit $(($(cat whole.db.traces/*/rank-0.trace | wc -c) / 50))
            mapfile -t cells < <(jq -rs '.[0] as $whole | .[1] |
                "\(.coverage * 1000 | round / 10)%",
                "\((.recoverable_s / $whole.recoverable_s - 1) * 1000 | round / 10)%",
                ((.efficiency.load_balance - $whole.efficiency.load_balance) * 1000 | round / 1000),
                (.causes[0] | [.rank, .group]) == ($whole.causes[0] | [.rank, .group])' whole.json thin.json)
            table_row "$ranks" "$pattern" "$communication" "${cells[@]}"
        done
    done
done

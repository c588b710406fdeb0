# shellcheck shell=bash
# Helpers for benchmarks. A benchmark sources this file and prints a Markdown table.
# shellcheck source=tests/support/environment.sh
source "$(dirname "${BASH_SOURCE[0]}")/environment.sh"

# The median of the numbers on stdin, one a line.
median() {
    sort -g | awk '{ value[NR] = $1 }
        END { if (!NR) exit 1; print (value[int((NR + 1) / 2)] + value[int(NR / 2) + 1]) / 2 }'
}

# calculate FORMAT EXPRESSION, as in: calculate %.2f "$serial / $parallel"
calculate() {
    awk "BEGIN { printf \"$1\\n\", ($2) }"
}

# table_row CELL...
table_row() {
    printf '| %s ' "$@"
    echo '|'
}

# table_header TITLE...
table_header() {
    table_row "$@"
    printf '|---%.0s' "$@"
    echo '|'
}

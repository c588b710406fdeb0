#!/usr/bin/env bash
# Dependencies point one way, no type name means two things, and the pure parts stay pure.
source "$(dirname "$0")/../support/shell.sh"

# A folder may include only from the lines above its own. Folders on one line do not use each other.
# The second table orders the subfolders of each folder in the same way.
cat >layers <<'END'
include
common
trace
collector runtime launch
analyzer
tuner
tui
cli
END
cat >sublayers <<'END'
include/fragtune
common
common/json
trace
collector
launch
runtime/balance
runtime/core runtime/blocks
runtime/mpi
runtime/mpi/blocks
analyzer/profile analyzer/symbols
analyzer/graph analyzer/whatif
analyzer/merge
analyzer/metrics analyzer/import
analyzer/browse analyzer/report analyzer/compare
analyzer/export
tuner/replay/engine tuner/scale tuner/search tuner/rebalance
tuner/replay/blocks
tuner/replay/fragments
tuner/replay
tuner/tune tuner/rehearse tuner/batch tuner/batch/draw
tuner/forecasts tuner/batch/jobs tuner/batch/place
tuner/batch/schedule
tuner/batch/slurm
tui/terminal
tui/widgets
tui/session
tui/screens
tui
cli
cli/commands
END

# Reads lines of `grep -H '#include "'`, and prints those that break the order.
wrong_includes() {
    awk 'function folder(path) { sub(/\/[^\/]*$/, "", path); return path }
        function top(path) { sub(/\/.*/, "", path); return path }
        FILENAME == "layers" { for (i = 1; i <= NF; i++) layer[$i] = FNR; next }
        FILENAME == "sublayers" { for (i = 1; i <= NF; i++) sublayer[$i] = FNR; next }
        {
            split($0, part, /:#include "|"/)
            from = folder(part[1])
            to = part[2] ~ /^fragtune\// ? "include/fragtune" : folder(part[2])
            if (part[2] !~ /\//) next # generated
            if (!(from in sublayer && to in sublayer)) print $0 ": the folder has no layer"
            else if (from == to) next
            else if (top(from) == top(to) ? sublayer[to] >= sublayer[from] \
                                          : layer[top(to)] >= layer[top(from)]) print $0 ": goes upward"
            else if (top(from) != top(to) && to ~ /^(collector|runtime\/mpi)/) print $0 ": is a library apart"
            else if (from ~ /^(trace|collector|runtime)/ && to == "common/json") print $0 ": runs in a job"
        }' layers sublayers -
}

for wrong in 'collector/a.c:#include "runtime/core/core.h"' 'runtime/mpi/a.c:#include "collector/a.h"' \
    'analyzer/profile/a.c:#include "analyzer/merge/merge.h"' 'common/a.c:#include "launch/launch.h"' \
    'tuner/replay/engine/a.c:#include "tuner/replay/fragments/script.h"' \
    'analyzer/report/a.c:#include "analyzer/compare/diff.h"' 'analyzer/new/a.c:#include "common/a.h"' \
    'cli/a.c:#include "runtime/mpi/a.h"' 'runtime/core/a.c:#include "common/json/a.h"'; do
    [[ $(wrong_includes <<<"$wrong") ]] || fail "this passes: $wrong"
done

# search PATTERN [FOLDER...]: in the C files of the whole product, unless folders are given.
search() {
    local folders=("${@:2}")
    ((${#folders[@]})) || mapfile -t folders < <(tr ' ' '\n' <layers)
    (cd "$SOURCE_DIR" && grep -rE --include='*.[ch]' "$1" "${folders[@]}")
}

search '^#include "' >includes
expect_equal "$(wrong_includes <includes)" ""

search '^(\} |typedef [^{(]* \*?)ft_[a-z_0-9]+;' | sed -E 's/:.*[ *](ft_[a-z_0-9]+);.*/ \1/' | sort -u >types
expect_contains types "common/error.h ft_error"
expect_equal "$(cut -d' ' -f2 types | sort | uniq -d)" ""

if search '#include <(mpi|pthread|threads|time|unistd)\.h>|ft_(clock|realtime|sleep_until)_ns' \
    runtime/core runtime/balance runtime/blocks; then
    fail "the core must leave these to its drivers"
fi

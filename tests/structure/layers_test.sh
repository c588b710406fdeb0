#!/usr/bin/env bash
# Dependencies point one way, and the runtime's core stays free of MPI, threads and clocks.
source "$(dirname "$0")/../support/shell.sh"
cd "$SOURCE_DIR"

# may_include FOLDER PATTERN: beside its own headers and common's.
may_include() {
    local allowed="$1|common|fragtune${2:+|$2}"
    [[ -d $1 ]] || fail "there is no folder $1"
    if grep -rnE '^#include "[a-z]+/' "$1" | grep -vE "#include \"($allowed)/"; then
        fail "$1 may include only from $allowed"
    fi
}

core='runtime/(core|balance)'
may_include common
may_include runtime/balance
may_include runtime/core runtime/balance
may_include runtime/mpi "$core|collector"
may_include collector runtime/core
may_include analyzer "$core|collector/format"
may_include tuner "$core|analyzer"
may_include tui 'tuner|analyzer'

if grep -rnE '#include <(mpi|pthread|threads|time|unistd)\.h>|ft_(clock|realtime|sleep_until)_ns' runtime/{core,balance}; then
    fail "the core must leave these to its drivers"
fi

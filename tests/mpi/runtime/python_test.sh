#!/bin/bash
# The Python package, and the tools on a program that uses it.
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../../support/shell.sh"
source "$SOURCE_DIR/tests/support/python.sh"

export PYTHONPATH=$BUILD_DIR/lib/python3/dist-packages
job=("${MPIRUN[@]}" -np 2 "$PYTHON" -m mpi4py "$SOURCE_DIR/tests/mpi/runtime/python_cases.py")
expect_status 0 "${job[@]}"
expect_contains "$STDERR" "slowly 100% |########################| 10/10"
grep -q 'fragtune: .*ValueError: bad mesh' "$STDERR" || fail "$(cat "$STDERR")"

FRAGTUNE_BALANCER=none expect_status 0 fragtune record -o run.db -- "${job[@]}" steps
expect_contains "$STDOUT" "False"
fragtune report run.db --format json >report.json
expect_json report.json '[.groups[].name] == ["slowly"]'
expect_equal "$(sqlite3 run.db "SELECT name FROM groups WHERE kind = 'region'")" prepare
expect_status 0 fragtune tune run.db -o tuned.conf
expect_status 0 fragtune run --config tuned.conf -- "${job[@]}" steps
expect_contains "$STDOUT" "True"

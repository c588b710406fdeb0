#!/usr/bin/env bash
# pip builds the package, with its own copy of the runtime, from a git URL.
source "$(dirname "$0")/outside.sh"
source "$SOURCE_DIR/tests/support/python.sh"
"$PYTHON" -c 'import setuptools, wheel, pip' 2>/dev/null || skip "pip cannot build here"
git -C "$SOURCE_DIR" rev-parse HEAD >/dev/null 2>&1 || skip "this is not a git checkout of this user's"

expect_status 0 "$PYTHON" -m pip install --no-index --no-deps --no-build-isolation --no-cache-dir \
    --target packages "git+file://$SOURCE_DIR"
[[ -e packages/fragtune/py.typed ]] || fail "the package is not marked as typed"
PYTHONPATH=packages expect_status 0 mpi_run 2 "$PYTHON" "$SOURCE_DIR/examples/languages/divisors.py"
expect_contains "$STDOUT" "100360 has 32 divisors"

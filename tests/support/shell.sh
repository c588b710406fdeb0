# shellcheck shell=bash
# Checks for shell tests. A test sources this file, and ends at its first failed check or command.
# shellcheck source=tests/support/environment.sh
source "$(dirname "${BASH_SOURCE[0]}")/environment.sh"

set -E
trap 'echo "FAILED: ${BASH_SOURCE[0]##*/}:$LINENO: $BASH_COMMAND" >&2' ERR

# Where expect_status and expect_error leave the command's output.
STDOUT=$SCRATCH/stdout
STDERR=$SCRATCH/stderr

# expect_status STATUS COMMAND...
expect_status() {
    local expected=$1 status=0
    shift
    "$@" >"$STDOUT" 2>"$STDERR" || status=$?
    ((status == expected)) ||
        fail "'$*' gave status $status, not $expected:"$'\n'"$(tail -n 30 "$STDOUT" "$STDERR")"
}

# expect_error STATUS TEXT COMMAND...: it prints nothing but one line on stderr, which holds TEXT.
expect_error() {
    local status=$1 text=$2
    shift 2
    expect_status "$status" "$@"
    expect_contains "$STDERR" "$text"
    [[ ! -s $STDOUT && $(wc -l <"$STDERR") == 1 ]] ||
        fail "'$*' printed more than one line:"$'\n'"$(cat "$STDOUT" "$STDERR")"
}

# expect_contains FILE TEXT
expect_contains() {
    grep -qF -- "$2" "$1" || fail "'$2' is not in:"$'\n'"$(head -n 80 "$1")"
}

# expect_lacks FILE TEXT
expect_lacks() {
    [[ -r $1 ]] || fail "$1 does not exist"
    if grep -qF -- "$2" "$1"; then
        fail "'$2' is in:"$'\n'"$(head -n 80 "$1")"
    fi
}

# expect_equal ACTUAL EXPECTED
expect_equal() {
    [[ $1 == "$2" ]] || fail "line ${BASH_LINENO[0]}: got '$1', expected '$2'"
}

# expect_json FILE CONDITION: the file is one JSON value for which the jq condition is true. The
# condition may use `near(VALUE; TOLERANCE)`.
expect_json() {
    local near="def near(\$value; \$tolerance): (. - \$value | fabs) <= \$tolerance;"
    [[ $(jq "$near $2" "$1") == true ]] || fail "not true: $2"$'\n'"$(jq -c . "$1" | head -c 3000)"
}
